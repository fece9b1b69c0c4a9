/* The model in service. It follows its file, and changes go through that file.
 *
 * A request holds one snapshot from start to end. The next is built and indexed on the side, and
 * takes over by the swap of a pointer, so that no prediction waits for it. */
#ifndef SERVER_SERVE_LIVE_H
#define SERVER_SERVE_LIVE_H

#include "base/memory.h"
#include "os/threads.h"
#include "server/serve/changes.h"
#include "server/server.h"

/* It outlives the snapshots, so that the count runs on when the model changes. */
typedef struct label_count {
    _Atomic uint64_t given;
    char label[];
} label_count;

typedef struct lent_scorer {
    bagwise_scorer *scorer;
    size_t bytes; /* that it has read; the borrower adds to this */
} lent_scorer;

typedef struct snapshot {
    bagwise_model *model;
    bagwise_summary summary;
    bagwise_mix *mix; /* of the texts seen lately, which the next snapshot takes over */
    size_t holders;
    BW_ARRAY(lent_scorer) idle;
    label_count *counts[]; /* for each class */
} snapshot;

typedef BW_ARRAY(change *) change_list;

typedef struct live_model {
    const server_options *options;
    serve_options settings;
    _Atomic uint64_t reloads, rewrites;
    _Atomic bool stale; /* the file cannot be loaded */
    _Atomic bool rewriting;
    _Atomic uint64_t waiting; /* changes that have no answer yet */

    bw_mutex serving; /* held for moments: `current`, and all that changes in a snapshot */
    snapshot *current;

    bw_mutex replacing; /* held while the next snapshot is made: what follows, and `current` */
    BW_ARRAY(label_count *) counts; /* sorted by label */
    uint64_t refused_checksum;
    double retry_at;

    bw_mutex queueing; /* guards what follows */
    bw_condition changes_done;
    change_list queue;
    bool has_writer;
} live_model;

/* Set `options` and `settings` first, and zero the rest. Close it even if this fails. */
bagwise_status live_open(live_model *self, bagwise_error *error);
void live_close(live_model *self);

snapshot *live_hold(live_model *self);
void live_release(live_model *self, snapshot *held);

bagwise_status live_borrow_scorer(live_model *self, snapshot *held, lent_scorer *lent,
                                  bagwise_error *error);
void live_return_scorer(live_model *self, snapshot *held, lent_scorer lent);

/* Takes up the file if it has been replaced. */
void live_watch(live_model *self);

/* Returns once the change is in the file and in effect, or has failed. */
bagwise_status live_apply(live_model *self, change *wanted);

#endif

/* A person labelling a pool: what to show next, and a model that follows in the background. */
#ifndef SERVER_TEACH_SITTING_H
#define SERVER_TEACH_SITTING_H

#include "os/threads.h"
#include "server/server.h"
#include "server/teach/round.h"

typedef struct sitting {
    const server_options *options;
    text_pool pool;
    bw_thread learner;
    bool has_learner;
    uint64_t own_checksum; /* of the last model in the file that was ours; for the learner alone */

    bw_mutex lock; /* for all that follows; the functions below need it, but for open and close */
    bw_condition changed;
    notebook book;
    teach_round *round;    /* the latest that was trained; NULL at first */
    uint64_t tried;        /* the revision that the learner last finished with */
    unsigned folds_left;   /* to test, for that revision */
    bagwise_error problem; /* why it could not train or save the model, if it could not */
    size_t shown;          /* the item in front of the person, or BAGWISE_NONE */
    bool shown_at_random, closing;
} sitting;

/* Reads the input and the notebook. Close it even if this fails. */
bagwise_status sitting_open(sitting *self, const server_options *options,
                            const teach_options *teaching, bagwise_error *error);
bagwise_status sitting_start_learner(sitting *self);

/* Waits for the model to catch up, and says whether it was saved. */
bagwise_status sitting_close(sitting *self, bagwise_error *error);

/* For a page that is opening: gives the learner a moment, and then chooses afresh what to show. */
void sitting_start(sitting *self);

/* The item to show. It stays the same until it has an entry. */
size_t sitting_shown(sitting *self);

/* Edits, for between notebook_begin and notebook_end. To choose BAGWISE_NONE is to skip. */
bagwise_status sitting_label(sitting *self, size_t item, size_t chosen, bagwise_error *error);
void sitting_undo(sitting *self);

/* The input with every row's category, from a model that has learnt every label so far. */
bagwise_status sitting_download(sitting *self, bagwise_buffer *out, bagwise_error *error);

/* view.c: all that the page shows, as JSON. */
bagwise_status sitting_json(sitting *self, bagwise_buffer *out, bagwise_error *error);

#endif

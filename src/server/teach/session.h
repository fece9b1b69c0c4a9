/* A person labelling a dataset: what to ask next, and a model that follows in the background. */
#ifndef SERVER_TEACH_SESSION_H
#define SERVER_TEACH_SESSION_H

#include "os/threads.h"
#include "server/server.h"
#include "server/teach/round.h"

typedef enum asking_reason { DRAWN_AT_RANDOM, COMMON, HARD } asking_reason;

typedef struct session {
    const server_options *options;
    dataset data;
    bw_thread learner;
    bool has_learner;

    /* For the learner alone. */
    bagwise_options *model_options;
    uint64_t own_checksum;              /* of the last model in the file that was ours */
    size_t proposed_at, proposed_among; /* the entries and categories behind `proposal` */

    bw_mutex lock; /* for all that follows; the functions below need it, but for open and close */
    bw_condition changed;
    label_store store;
    double encoded;        /* the share of its first work that the encoder has done; else 1 */
    teach_round *round;    /* the latest that was trained; NULL at first */
    uint64_t tried;        /* the revision that the learner last finished with */
    bagwise_error problem; /* why it could not train or save the model, if it could not */
    proposal proposal;
    bool proposal_is_due, proposal_is_new; /* new: of texts that a model could not place */
    size_t shown;                          /* the item in front of the person, or BAGWISE_NONE */
    asking_reason shown_because;
    bool only_at_random, closing;
} session;

/* Reads the input and the store. Close it even if this fails. */
bagwise_status session_open(session *self, const server_options *options,
                            const teach_options *teaching, bagwise_error *error);

/* Waits for the model to catch up, and says whether it was saved. */
bagwise_status session_close(session *self, bagwise_error *error);

/* Takes in what another program wrote, and waits until `round` has learnt all of it. */
bagwise_status session_catch_up(session *self, bagwise_error *error);

/* For a page that is opening: gives the learner a moment, and then chooses afresh what to show. */
void session_start(session *self);

/* The item to show. It stays the same until it has an answer. */
size_t session_shown(session *self);

/* Shows an item whose answer has been taken back. */
void session_show_again(session *self, size_t item);

/* first_start.c: takes what the command's options give into a store that is new. */
bagwise_status session_take_options(session *self, const teach_options *teaching,
                                    bagwise_error *error);

/* download.c: the input with every row's category, and the shares as a CSV table. */
bagwise_status session_download(session *self, bagwise_buffer *out, bagwise_error *error);
bagwise_status session_summary(session *self, bagwise_buffer *out, bagwise_error *error);

/* view.c: as JSON, all that the page always shows; and the shares by `column`, or NULL. */
bagwise_status session_view(session *self, bagwise_buffer *out, bagwise_error *error);
bagwise_status session_results(session *self, const char *column, bagwise_buffer *out,
                               bagwise_error *error);

/* view.c: adds the names as `key`, and the `confidence` of the model's first. */
void verdict_json(bagwise_buffer *out, const char *key, const verdict *self);

/* list.c: as JSON, the items that pass a filter; and one item with its categories. */
typedef enum labeller { ANYONE, PERSON, MODEL, NOBODY } labeller;

typedef struct text_filter {
    bagwise_text query;
    size_t category; /* or BAGWISE_NONE for any */
    labeller by;
} text_filter;

bagwise_status session_search(session *self, text_filter filter, bagwise_buffer *out,
                              bagwise_error *error);
bagwise_status session_describe(session *self, size_t item, bagwise_buffer *out,
                                bagwise_error *error);

#endif

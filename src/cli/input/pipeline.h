/* Runs a job over the command's input, a batch at a time.
 *
 * A worker carries one batch through three steps: read (one at a time), decode and work (all at
 * once), emit (in input order). Threads take up idle workers, of which there are a few for each. So
 * memory is bounded, results never depend on the number of threads, and the error that is reported
 * is the first in the input.
 */
#ifndef CLI_INPUT_PIPELINE_H
#define CLI_INPUT_PIPELINE_H

#include "input/account.h"

typedef struct pipeline pipeline;

typedef struct worker {
    read_batch *batch;
    const read_record *records; /* all of them: see selection_takes */
    size_t count;
    uint64_t records_before; /* in earlier batches; known only to `emit` */
    bagwise_scorer *scorer;  /* lent by the thread: `emit` may get another than `work` had */
    bagwise_buffer scratch;  /* the job's own; empty at the start of each batch */
    screen out;              /* written to standard output in the batch's turn */
    bagwise_error why;
    uint64_t ticket; /* the batch's number, from 0 */

    /* The pipeline's own. */
    pipeline *owner;
    struct worker *next_idle;
    uint64_t bytes_read, input_bytes;
    bool worked, all_taken;
} worker;

typedef struct job {
    const char *activity; /* for the progress bar */
    selection takes;
    const bagwise_model *model; /* for the columns that it remembers; may be NULL */
    bool scores;                /* whether workers need a scorer for that model */
    void *context;
    /* Each may be NULL. `work` runs on many threads at once, and must not change the context. */
    bool (*work)(void *context, worker *self);
    bool (*emit)(void *context, worker *self);
    bool (*finish)(void *context, const reader *input, bagwise_error *why);
} job;

bool pipeline_run(invocation *call, const job *task);

bool worker_score(worker *self, const read_record *record, bagwise_answer *answer);

/* Call this between documents. It keeps `out` small, by waiting for the batch's turn if need be. */
bool worker_drain(worker *self);

#endif

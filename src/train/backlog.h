/* The runs that a trainer has yet to merge. They are merged early whenever they take much more room
 * than the largest of them, so that memory follows the model and not the input or the threads. */
#ifndef BW_TRAIN_BACKLOG_H
#define BW_TRAIN_BACKLOG_H

#include "os/threads.h"
#include "train/sample.h"

#include <stdatomic.h>

typedef struct bw_backlog {
    unsigned levels;
    atomic_uint shards;                             /* that are making runs for it */
    _Atomic uint64_t sample_limit[BW_SAMPLE_KINDS]; /* no higher hash can get into that sample */
    atomic_bool merging;                            /* so a shard that brings a run must wait */
    bool closing;                                   /* the final merge is about to come */
    bw_mutex lock;
    BW_ARRAY(bw_run) runs;
} bw_backlog;

void bw_backlog_init(bw_backlog *backlog, unsigned levels);
void bw_backlog_release(bw_backlog *backlog);

/* The bytes that one shard may fill before it must make a run. */
size_t bw_shard_budget(const bw_backlog *backlog);

/* Takes the run over, even if it fails. Any thread may call these. */
bagwise_status bw_backlog_add(bw_backlog *backlog, bw_run run, bagwise_error *error);
bagwise_status bw_backlog_add_model(bw_backlog *backlog, const bagwise_model *model,
                                    bagwise_error *error);

/* Merges and releases all the runs. `merged` starts zeroed; release its pool even after a failure.
 */
bagwise_status bw_backlog_finish(bw_backlog *backlog, unsigned threads, bw_run *merged,
                                 bagwise_error *error);

#endif

/* The runs that a trainer has yet to merge. They are merged early whenever they take much more room
 * than the largest of them, so that memory follows the model and not the input. */
#ifndef BW_TRAIN_BACKLOG_H
#define BW_TRAIN_BACKLOG_H

#include "train/run.h"

/* The bytes that all of a trainer's shards may fill before they must make a run. */
extern const size_t bw_training_budget;

/* Starts zeroed. */
typedef BW_ARRAY(bw_run) bw_backlog;

void bw_run_release(bw_run *run);
void bw_backlog_release(bw_backlog *backlog);

/* Takes the run over, even if it fails. */
bagwise_status bw_backlog_add(bw_backlog *backlog, bw_run run);
bagwise_status bw_backlog_add_model(bw_backlog *backlog, const bagwise_model *model);

/* Merges runs of one kind, if it is time to. */
bagwise_status bw_backlog_trim(bw_backlog *backlog, bool withdrawn, unsigned threads,
                               bagwise_error *error);

/* Merges and releases all the runs. `merged` starts zeroed; release its arena even after a failure.
 */
bagwise_status bw_backlog_finish(bw_backlog *backlog, unsigned threads, bw_run *merged,
                                 bagwise_error *error);

#endif

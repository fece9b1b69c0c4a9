/* Going through a batch of texts on several threads, each with a scorer. */
#ifndef BW_SCORE_BATCH_H
#define BW_SCORE_BATCH_H

#include "score/scorer.h"

/* Records that each start with a text. */
typedef struct bw_batch {
    const void *records;
    size_t size, count;
    bool is_left_out; /* so an index would not help */
} bw_batch;

#define BW_TEXTS_IN(first, number) ((bw_batch){first, sizeof *(first), number, false})

typedef bagwise_status bw_text_task(void *context, size_t index, bagwise_text text,
                                    bagwise_scorer *scorer, bagwise_error *error);

/* Calls `task` for each text, in no order. A failure is blamed on the first text that had one. */
bagwise_status bw_score_each(const bagwise_model *model, bw_batch batch, unsigned threads,
                             bw_text_task *task, void *context, bagwise_error *error);

#endif

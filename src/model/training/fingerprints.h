/* A hash of every learnt document, by which forgetting tells them from strangers. */
#ifndef BW_MODEL_TRAINING_FINGERPRINTS_H
#define BW_MODEL_TRAINING_FINGERPRINTS_H

#include "model/tables.h"

typedef struct bw_fingerprints {
    bw_u64s all;
    /* While there is one, `all` is sorted, and at the first of each run of equals this says how
     * many of them have been removed. */
    uint32_t *removed;
} bw_fingerprints;

/* Empties `more` into the set, which starts zeroed. */
bagwise_status bw_fingerprints_take(bw_fingerprints *set, bw_u64s *more);
bagwise_status bw_fingerprints_remove(bw_fingerprints *set, uint64_t fingerprint, bool *held);

/* The column points into the set. */
bagwise_status bw_fingerprints_store(bw_fingerprints *set, unsigned threads, bw_column *column);
void bw_fingerprints_release(bw_fingerprints *set);

#endif

/* A hash of every learnt document, by which forgetting tells them from strangers. */
#ifndef BW_TRAIN_FINGERPRINTS_H
#define BW_TRAIN_FINGERPRINTS_H

#include "model/tables.h"
#include "train/cells.h"

/* `all` is sorted once, at the first removal. Changes after that are counted in a hash table, so
 * that adding and removing in turn never sorts it again. */
typedef struct bw_fingerprints {
    bw_u64s all, removed;
    size_t sorted;    /* how many of `all` there were at the first removal */
    bw_cells changes; /* a cell's term is a fingerprint, and its sum the net change */
} bw_fingerprints;

/* Empties `more` into the set, which starts zeroed. */
bagwise_status bw_fingerprints_take(bw_fingerprints *set, bw_u64s *more);

/* If the fingerprint was not `held`, the set can only be released. */
bagwise_status bw_fingerprints_remove(bw_fingerprints *set, uint64_t fingerprint, bool *held);

/* The column points into the set, which can then only be released. */
bagwise_status bw_fingerprints_store(bw_fingerprints *set, unsigned threads, bw_column *column);
void bw_fingerprints_release(bw_fingerprints *set);

#endif

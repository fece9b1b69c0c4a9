/* Removing terms, and every token and node that nothing needs any more. */
#ifndef BW_MODEL_PRUNE_H
#define BW_MODEL_PRUNE_H

#include "model/tables.h"

/* Keeps the terms that `bounds` (see bw_bound) allow, or if it is NULL, all that have sums. */
bagwise_status bw_prune(bw_tables *tables, const uint64_t *bounds, bw_pool *pool);

static inline bool bw_within_bounds(const uint64_t *bounds, unsigned level, size_t node,
                                    uint64_t documents) {
    bool past_tie = ((uint64_t)level << 32 | node) > bounds[BW_LAST_TIE];
    return documents >= bounds[BW_LEAST_DOCUMENTS] + past_tie &&
           documents <= bounds[BW_MOST_DOCUMENTS];
}

#endif

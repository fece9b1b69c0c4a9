/* Removing terms, and every token and node that nothing needs any more. */
#ifndef BW_TRAIN_PRUNE_H
#define BW_TRAIN_PRUNE_H

#include "model/tables.h"

/* Keeps the terms that `bounds` (see bw_bound) allow, or if it is NULL, all that have sums. */
bagwise_status bw_prune(bw_tables *tables, const uint64_t *bounds, bw_pool *pool);

#endif

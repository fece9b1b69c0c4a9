/* The shards that a trainer lends to threads. Once they have filled their budget, no more are lent
 * until all have come back and been flushed into a run. */
#ifndef BW_TRAIN_SHARD_SET_H
#define BW_TRAIN_SHARD_SET_H

#include "train/backlog.h"
#include "train/shard.h"

typedef struct bw_shard_set {
    bw_shard_commons *commons;
    bw_backlog *backlog;
    bool withdraws; /* its documents are to be taken out */
    atomic_size_t bytes;

    bw_mutex lock; /* guards what follows */
    bw_condition all_back;
    BW_ARRAY(bw_shard *) shards;
    size_t lent;
    bagwise_error failure; /* once set, the shards cannot be trusted */
} bw_shard_set;

void bw_shard_set_release(bw_shard_set *set);

/* Any thread may call these three. `status` is that of the work that was done with the shard, and
 * is handed on. */
bagwise_status bw_borrow_shard(bw_shard_set *set, bw_shard **lent, bagwise_error *error);
bagwise_status bw_return_shard(bw_shard_set *set, bw_shard *shard, bagwise_status status);

/* Call it between documents. If it is true, return the shard and borrow another. */
bool bw_shard_is_wanted_back(bw_shard_set *set, bw_shard *shard);

/* Adds all that the shards hold to the backlog. None may be lent. */
bagwise_status bw_shard_set_flush(bw_shard_set *set, unsigned threads, bagwise_error *error);

#endif

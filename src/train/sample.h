/* The training texts with the lowest content hashes. Which texts those are does not depend on order
 * or sharding, so samples merge exactly. */
#ifndef BW_TRAIN_SAMPLE_H
#define BW_TRAIN_SAMPLE_H

#include "model/tables.h"

/* Some copies of a text have a label. Negative counts take copies back. */
typedef struct bw_vote {
    uint64_t hash;
    uint32_t label;
    uint32_t length;
    size_t first_token;
    int64_t documents;
    int64_t copies; /* a document with several labels is counted under one of them */
} bw_vote;

typedef struct bw_sample {
    BW_ARRAY(bw_vote) votes;
    bw_ids tokens;
    size_t settled_votes;
    bool full;
    uint64_t highest; /* when full, no higher hash can get in */
} bw_sample;

/* `sample` starts zeroed. `tokens` has `vote.length` entries. */
bagwise_status bw_sample_add(bw_sample *sample, bw_vote vote, const uint32_t *tokens);
void bw_sample_release(bw_sample *sample);

/* Drops the texts that lie beyond the bounds above. */
bagwise_status bw_sample_cut(bw_sample *sample);

/* Copies all of `other` in, under new numbers for its tokens and labels. */
bagwise_status bw_sample_absorb(bw_sample *sample, const bw_sample *other,
                                const uint32_t *token_numbers, const uint32_t *label_numbers);

/* Votes for labels from `classes` up are dropped. */
bagwise_status bw_sample_store(bw_sample *sample, size_t classes, bw_sample_table *table,
                               bw_pool *pool);

#endif

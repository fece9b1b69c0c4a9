/* One thread's share of a trainer's sums, under its own numbers for tokens and labels. */
#ifndef BW_TRAIN_SHARD_H
#define BW_TRAIN_SHARD_H

#include "model/labels.h"
#include "model/settings.h"
#include "text/bag.h"
#include "train/sample.h"
#include "train/strips.h"

typedef struct bw_shard {
    const bw_settings *settings;
    bw_analyzer analyzer;
    bw_labels labels;
    bw_strips strips;
    bw_cells level[BAGWISE_MAX_NGRAMS];
    uint64_t counts[BW_COUNTS];
    bw_u64s fingerprints;
    bw_sample sample, withdrawn;

    /* The document last read. */
    bw_bag bag;
    bw_u64s spellings; /* key << 32 | spelling, one for each class */
    bw_ids values, prefixes;
} bw_shard;

bagwise_status bw_shard_new(const bw_settings *settings, bw_shard **shard, bagwise_error *error);
void bw_shard_free(bw_shard *shard);

/* Reads a document and gives the hash of its classes and tokens. */
bagwise_status bw_shard_read(bw_shard *shard, const bagwise_document *document,
                             uint64_t *fingerprint, bagwise_error *error);

/* Adds the document last read to the sums, or with a `sign` of -1 takes it out. */
bagwise_status bw_shard_count(bw_shard *shard, int sign, bagwise_error *error);

/* Adds a whole model's sums, sample and fingerprints. */
bagwise_status bw_shard_absorb(bw_shard *shard, const bw_tables *tables, bagwise_error *error);

/* Puts the shards' sums in the one order that a model has, and empties the shards. It fills in the
 * tables' counts, classes, tokens, levels and sample. */
bagwise_status bw_collate(bw_shard *const *shards, size_t count, unsigned threads,
                          bw_tables *tables, bw_pool *pool, bagwise_error *error);

#endif

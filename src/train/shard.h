/* One thread's share of a trainer's work. It counts documents under its own numbers for tokens and
 * labels, with no locks, and hands over a sorted run whenever it has filled its budget. */
#ifndef BW_TRAIN_SHARD_H
#define BW_TRAIN_SHARD_H

#include "model/labels.h"
#include "model/settings.h"
#include "train/backlog.h"
#include "train/counter.h"
#include "train/fingerprints.h"

/* What a shard knows of one of its labels' spellings. */
typedef struct bw_label_use {
    int64_t documents, keywords; /* since the last run */
    uint32_t label_set;          /* that of this label alone; 0 until it is needed */
} bw_label_use;

typedef struct bw_shard {
    const bw_settings *settings;
    bw_backlog *backlog;
    bool withdraws; /* its documents are to be taken out */
    bw_analyzer analyzer;
    bw_labels labels;
    BW_ARRAY(bw_label_use) uses; /* by spelling */
    bw_fingerprint_list fingerprints;

    /* Since the last run. */
    bool has_news;
    bw_counter counter;
    uint64_t counts[BW_COUNTS];
    bw_sample samples[BW_SAMPLE_KINDS];

    /* The document last read. */
    bw_bag bag;
    bw_u64s spellings; /* key << 32 | spelling, one for each class */
    bw_ids values, keys;
    BW_ARRAY(bw_member) members;
} bw_shard;

bagwise_status bw_shard_new(const bw_settings *settings, bw_backlog *backlog, bw_shard **shard,
                            bagwise_error *error);
void bw_shard_free(bw_shard *shard);

/* Reads a document. The next two act on the one that was read last. */
bagwise_status bw_shard_read(bw_shard *shard, const bagwise_document *document,
                             bagwise_error *error);
bagwise_status bw_shard_fingerprint(bw_shard *shard, bw_fingerprints *all,
                                    bw_fingerprint *fingerprint);
bagwise_status bw_shard_count(bw_shard *shard, bagwise_error *error);

bagwise_status bw_shard_add_keyword(bw_shard *shard, const bagwise_document *keyword,
                                    bagwise_error *error);
bagwise_status bw_shard_add_unlabelled(bw_shard *shard, bagwise_text text, bagwise_error *error);

/* Hands all that it holds to the backlog, as a run. */
bagwise_status bw_shard_flush(bw_shard *shard, bagwise_error *error);

#endif

/* One thread's share of a trainer's work. It counts documents under its own numbers for tokens and
 * labels, until all the shards together have filled their budget and are flushed into a run. */
#ifndef BW_TRAIN_SHARD_H
#define BW_TRAIN_SHARD_H

#include "model/labels.h"
#include "model/settings.h"
#include "train/counter.h"
#include "train/fingerprints.h"
#include "train/vectors.h"

/* No label is empty, so a tagger's class of all documents can have that name's number as its key.
 */
#define BW_ALL_DOCUMENTS BW_EDGE

/* What a trainer's shards have in common. */
typedef struct bw_shard_commons {
    const bw_settings *settings;
    bw_fingerprints fingerprints;
    bw_sample_gate gates[BW_SAMPLE_KINDS];
    bw_vector_set vectors;
    atomic_uint shards;
} bw_shard_commons;

/* What a shard knows of one of its labels' spellings. */
typedef struct bw_label_use {
    int64_t documents, keywords; /* since the last run */
    int64_t unspelt;             /* more documents, which may have had any spelling of its class */
    uint32_t label_set;          /* that of this label alone; 0 until it is needed */
} bw_label_use;

typedef struct bw_shard {
    bw_shard_commons *commons;
    bool withdraws; /* its documents are to be taken out */
    bw_analyzer analyzer;
    bw_labels labels;
    BW_ARRAY(bw_label_use) uses; /* by spelling */
    bw_fingerprint_list fingerprints;

    /* Its set's. */
    bool lent;
    uintptr_t last_user;

    /* Since the last run. */
    bool has_news;
    size_t bytes_reported; /* to its set */
    bw_counter counter;
    uint64_t counts[BW_COUNTS];
    bw_sample samples[BW_SAMPLE_KINDS];
    size_t thinned_tokens[BW_SAMPLE_KINDS];

    /* The document last read. */
    bagwise_text text;
    bw_bag bag;
    bool has_bag; /* if not, its tokens are counted as they occur */
    bool hashed;  /* the bag has its hash, which counting gives if reading did not */
    bool chosen, unspelt;
    bw_u64s spellings; /* key << 32 | spelling, one for each class */
    bw_ids values, keys;
    BW_ARRAY(bw_member) members;
} bw_shard;

void bw_shard_free(bw_shard *shard);

/* Reads a document. The next two act on the one that was read last. */
bagwise_status bw_shard_read(bw_shard *shard, const bagwise_document *document,
                             bagwise_error *error);
bagwise_status bw_shard_fingerprint(bw_shard *shard, bw_fingerprint *fingerprint);
bagwise_status bw_shard_count(bw_shard *shard, uint32_t copies);

/* Gives it other labels. */
bagwise_status bw_shard_read_labels(bw_shard *shard, const bagwise_document *document,
                                    bagwise_error *error);

bagwise_status bw_shard_add_keyword(bw_shard *shard, const bagwise_document *keyword,
                                    bagwise_error *error);

/* A shard that withdraws takes out all the copies. */
bagwise_status bw_shard_add_unlabelled(bw_shard *shard, bagwise_text text, bagwise_error *error);

/* About what it has filled since the last run, with the room to sort it. */
size_t bw_shard_bytes(const bw_shard *shard);

/* Makes a run of all that the shards hold, after which they must be emptied. `run` starts with no
 * tables but its count of levels; release its arena even after a failure. */
bagwise_status bw_flush(bw_shard *const *shards, size_t count, unsigned threads, bw_run *run,
                        bagwise_error *error);
bagwise_status bw_shard_empty(bw_shard *shard);

#endif

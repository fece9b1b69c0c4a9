/* Every term's row, found by hashing: built once a job is large enough to repay it. */
#ifndef BW_MODEL_INDEX_H
#define BW_MODEL_INDEX_H

#include "base/hash.h"
#include "model/row.h"

/* A row is known by its offset in words. Offset 0 has an unscored row, for all that is absent. */
typedef struct bw_index {
    void *block;
    uint64_t *rows; /* from the first cache line that starts in the block */
    bw_slots slots;
    bw_seed seed;
} bw_index;

/* What finds a row: the key that it holds, and the hash that places it. */
typedef struct bw_query {
    uint64_t key, hash;
} bw_query;

/* For a token or a family, by its level. A secret 128-bit hash stands for the text, which saves
 * fetching it; no real number of look-ups would meet a collision. */
static inline bw_query bw_name_query(const bw_index *index, unsigned level, bagwise_text name) {
    bw_wide_hash hash =
        bw_hash_bytes_wide(name.data, name.size, level ? index->seed.second : index->seed.first);
    return (bw_query){hash.low, hash.high};
}

/* For a longer term, by the rows of its parent and its last token. */
static inline bw_query bw_phrase_query(bw_seed seed, uint32_t parent, uint32_t token) {
    uint64_t key = (uint64_t)parent << 32 | token;
    return (bw_query){key, bw_hash_words(seed, key, 0)};
}

/* `index` starts zeroed. BAGWISE_ERROR_LIMIT means that the rows' offsets would not fit. */
bagwise_status bw_index_build(bw_index *index, const bagwise_model *model, unsigned threads);

typedef struct bw_index_holder bw_index_holder;

bagwise_status bw_index_holder_new(bw_index_holder **holder);
void bw_index_holder_free(bw_index_holder *holder);

/* NULL until bagwise_model_expect has built it. */
const bw_index *bw_model_index(const bagwise_model *model);

static inline const bw_row *bw_index_row(const bw_index *index, uint32_t offset) {
    return (const bw_row *)(index->rows + offset);
}

/* Looks up to BW_ROW_RUN rows up together, so that their misses overlap. */
void bw_index_find(const bw_index *index, const bw_query *queries, size_t count, uint32_t *offsets);

#endif

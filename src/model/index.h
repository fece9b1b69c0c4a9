/* Every term's row, found by hashing: built once a job is large enough to repay it. */
#ifndef BW_MODEL_INDEX_H
#define BW_MODEL_INDEX_H

#include "base/hash.h"
#include "model/row.h"

/* Tokens or families. */
typedef struct bw_name_index {
    bw_slots slots; /* by text, to the node */
    uint32_t *rows; /* by node */
} bw_name_index;

/* A row is known by its offset in words. Offset 0 has an unscored row, for all that is absent. */
typedef struct bw_index {
    uint64_t *rows;
    bw_name_index tokens, families;
    bw_slots phrases; /* by parent's row << 32 | last token, to the row */
    bw_seed seed;
} bw_index;

typedef struct bw_index_holder bw_index_holder;

bagwise_status bw_index_holder_new(bw_index_holder **holder);
void bw_index_holder_free(bw_index_holder *holder);

/* NULL until bagwise_model_expect has built it. */
const bw_index *bw_model_index(const bagwise_model *model);

static inline const bw_row *bw_index_row(const bw_index *index, uint32_t offset) {
    return (const bw_row *)(index->rows + offset);
}

/* The node of a token or a family, by its level, or BW_NO_ID. `index` may be NULL. */
uint32_t bw_find_name(const bw_index *index, const bw_tables *tables, unsigned level,
                      bagwise_text name);

#define BW_INDEX_RUN 256

/* Looks up to BW_INDEX_RUN keys up together, so that their misses overlap. */
void bw_index_find_phrases(const bw_index *index, const uint64_t *keys, size_t count,
                           uint32_t *offsets);

#endif

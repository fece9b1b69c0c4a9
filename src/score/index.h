/* Every term's row, packed in advance and found by hashing. bagwise_model_expect builds it. */
#ifndef BW_SCORE_INDEX_H
#define BW_SCORE_INDEX_H

#include "base/hash.h"
#include "score/row.h"

/* A token or a family. A secret 128-bit hash stands for its text, which saves fetching that: half
 * is the key, and half places it. No real number of look-ups would meet a collision. */
typedef struct __attribute__((packed, aligned(4))) bw_indexed_name {
    uint64_t key;
    uint32_t row;
} bw_indexed_name;

/* A term that is one token longer. Each row has a small hash table of these, so that building
 * stays within the cache and needs no locks. An empty one is all zeros. */
typedef struct bw_branch {
    uint32_t name, row;
} bw_branch;

/* A row is known by its offset in words. Name 0 and row 0 stand for all that is absent. */
typedef struct bw_index {
    uint64_t *rows;
    bw_indexed_name *names; /* the absent one, the tokens, the families */
    bw_slots slots;         /* of the names */
    bw_branch *branches;
    bw_seed seed;
} bw_index;

static inline const bw_row *bw_index_row(const bw_index *index, uint32_t offset) {
    return (const bw_row *)(index->rows + offset);
}

static inline bw_wide_hash bw_name_hash(const bw_index *index, bool family, bagwise_text name) {
    return bw_hash_bytes_wide(name.data, name.size,
                              family ? index->seed.second : index->seed.first);
}

/* Where the search for a name starts, among `count` branches. */
static inline uint32_t bw_branch_place(bw_seed seed, uint32_t name, uint32_t count) {
    return (
        uint32_t)((bw_fold_multiply(name ^ seed.first, BW_GOLDEN_RATIO) * (seed.second | 1) >> 32) *
                      count >>
                  32);
}

/* Both look up to BW_RUN things up together, so that their misses overlap. The second replaces
 * each name with the row that it makes after its parent row. */
void bw_index_find_names(const bw_index *index, const bw_wide_hash *hashes, size_t count,
                         uint32_t *names);
void bw_index_find_branches(const bw_index *index, const uint32_t *parents, size_t count,
                            uint32_t *names);

#endif

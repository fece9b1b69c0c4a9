#include "train/cells.h"

#include "base/error.h"
#include "base/maths.h"

static inline uint64_t hash_of(bw_seed seed, const bw_cell *cell) {
    return bw_hash_words(seed, cell->term, cell->label);
}

static inline uint64_t index_hash(const void *context, uint32_t id) {
    const bw_cells *table = context;
    return hash_of(table->seed, &table->cells.items[id]);
}

static inline bool same_cell(const bw_cell *a, const bw_cell *b) {
    return ((a->term ^ b->term) | (a->label ^ b->label)) == 0;
}

static bagwise_status make_room(bw_cells *table, size_t more) {
    size_t count = table->cells.count;
    if (count > BAGWISE_MAX_TERMS)
        return BAGWISE_ERROR_LIMIT;
    BW_NEED(BW_RESERVE(table->cells, count + more));
    if (!count) {
        table->seed = bw_random_seed();
        /* Empty slots guess cell 0, so it must match nothing until it exists. */
        table->cells.items[0] = (bw_cell){.term = UINT64_MAX};
    }
    BW_NEED(bw_slots_reserve(&table->index, count + more, count, index_hash, table));
    return BAGWISE_OK;
}

BW_VECTORISED static void add_run(bw_cells *table, const bw_cell *changes, size_t count,
                                  uint32_t *restrict ids) {
    const bw_slots index = table->index;
    bw_cell *cells = table->cells.items;
    uint64_t hashes[BW_CELL_RUN];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(table->seed, &changes[i]);
        bw_slots_prefetch_widely(&index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        ids[i] = bw_slots_guess_widely(&index, hashes[i]);
        __builtin_prefetch(&cells[ids[i]]);
        __builtin_prefetch(&cells[ids[i]].sum);
    }
    /* Whether a guess is right is too even a bet to branch on; a wrong one adds nothing. */
    uint8_t missed[BW_CELL_RUN];
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        bw_cell *cell = &cells[ids[i]];
        uint64_t hit = -(uint64_t)same_cell(cell, &changes[i]);
        cell->documents += changes[i].documents & (uint32_t)hit;
        cell->sum += changes[i].sum & hit;
        missed[misses] = (uint8_t)i;
        misses += !hit;
    }
    for (size_t miss = 0; miss < misses; miss++) {
        size_t i = missed[miss];
        bw_probe probe = bw_probe_start(&index, hashes[i]);
        do
            ids[i] = bw_probe_next(&index, &probe);
        while (ids[i] != BW_NO_ID && !same_cell(&cells[ids[i]], &changes[i]));
        if (ids[i] == BW_NO_ID) {
            ids[i] = (uint32_t)table->cells.count++;
            cells[ids[i]] = changes[i];
            bw_probe_fill(&index, probe, ids[i]);
        } else {
            cells[ids[i]].documents += changes[i].documents;
            cells[ids[i]].sum += changes[i].sum;
        }
    }
}

bagwise_status bw_cells_add(bw_cells *table, const bw_cell *changes, size_t count, uint32_t *ids) {
    if (!count)
        return BAGWISE_OK;
    BW_TRY(make_room(table, count));
    add_run(table, changes, count, ids);
    return BAGWISE_OK;
}

void bw_cells_release(bw_cells *table) {
    free(table->cells.items);
    free(table->index.slots);
    *table = (bw_cells){0};
}

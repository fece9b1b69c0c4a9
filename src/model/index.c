#include "model/index.h"

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

/* Scoring a byte of text without the index costs about as much as indexing this many cells. */
enum { CELLS_PER_BYTE = 2 };

struct bw_index_holder {
    pthread_mutex_t lock;
    uint64_t bytes_expected;
    bool too_large;
    bw_index index;
    atomic_bool ready;
};

static void release(bw_index *index) {
    free(index->block);
    free(index->names);
    free(index->slots.slots);
    free(index->branches);
    *index = (bw_index){0};
}

static bagwise_status build_in(bw_index_holder *holder, const bagwise_model *model,
                               unsigned threads) {
    bagwise_status status = bw_index_build(&holder->index, model, threads);
    if (status != BAGWISE_OK)
        release(&holder->index);
    holder->ready = status == BAGWISE_OK;
    /* Past 32 GiB of rows, offsets do not fit; scoring goes on without the index. */
    holder->too_large = status == BAGWISE_ERROR_LIMIT;
    return holder->too_large ? BAGWISE_OK : status;
}

bagwise_status bagwise_model_expect(const bagwise_model *model, uint64_t bytes, unsigned threads,
                                    bagwise_error *error) {
    bw_index_holder *holder = model->index;
    if (holder->ready)
        return BAGWISE_OK;
    size_t cells = 0;
    for (unsigned level = 0; level < model->tables.levels; level++)
        cells += model->tables.level[level].cell_sum.count;
    bagwise_status status = BAGWISE_OK;
    pthread_mutex_lock(&holder->lock);
    holder->bytes_expected += bw_min(bytes, cells);
    if (!holder->ready && !holder->too_large && holder->bytes_expected * CELLS_PER_BYTE >= cells)
        status = build_in(holder, model, threads);
    pthread_mutex_unlock(&holder->lock);
    return bw_report(error, status);
}

const bw_index *bw_model_index(const bagwise_model *model) {
    return model->index && model->index->ready ? &model->index->index : NULL;
}

bagwise_status bw_index_holder_new(bw_index_holder **holder) {
    BW_NEED(*holder = bw_allocate_zeroed(1, sizeof **holder));
    (*holder)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return BAGWISE_OK;
}

void bw_index_holder_free(bw_index_holder *holder) {
    if (!holder)
        return;
    release(&holder->index);
    pthread_mutex_destroy(&holder->lock);
    free(holder);
}

void bw_index_find_names(const bw_index *index, const bw_wide_hash *hashes, size_t count,
                         uint32_t *restrict names) {
    for (size_t i = 0; i < count; i++)
        bw_slots_prefetch_widely(&index->slots, hashes[i].high);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&index->names[bw_slots_guess_widely(&index->slots, hashes[i].high)]);
    for (size_t i = 0; i < count; i++) {
        bw_probe probe = bw_probe_start(&index->slots, hashes[i].high);
        uint32_t found;
        do
            found = bw_probe_next(&index->slots, &probe);
        while (found != BW_NO_ID && index->names[found].key != hashes[i].low);
        names[i] = found == BW_NO_ID ? 0 : found;
    }
}

/* A small table may have no empty branch. */
static uint32_t probe_branches(const bw_branch *table, uint32_t size, uint32_t place, uint32_t name) {
    for (uint32_t left = size; left && table[place].name; left--) {
        if (table[place].name == name)
            return table[place].row;
        place = place + 1 < size ? place + 1 : 0;
    }
    return 0;
}

void bw_index_find_branches(const bw_index *shared, const uint32_t *parents, size_t count,
                            uint32_t *restrict names) {
    const bw_index index = *shared;
    uint32_t places[BW_ROW_RUN];
    for (size_t i = 0; i < count; i++) {
        const bw_row *parent = bw_index_row(&index, parents[i]);
        places[i] = parent->first_branch + bw_branch_place(index.seed, names[i], parent->branches);
        __builtin_prefetch(&index.branches[places[i]]);
    }
    uint8_t missed[BW_ROW_RUN];
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        bw_branch first = index.branches[places[i]];
        /* Masks, since a compiler would make branches that are often wrong. */
        uint32_t open = -(uint32_t)((first.name != names[i]) & (first.name != 0));
        __builtin_prefetch(index.rows + (first.row & ~open));
        __builtin_prefetch(&index.branches[places[i] + (open & 4)]);
        names[i] = (first.row & ~open) | (names[i] & open);
        missed[misses] = (uint8_t)i;
        misses += open & 1;
    }
    for (size_t miss = 0; miss < misses; miss++) {
        size_t i = missed[miss];
        const bw_row *parent = bw_index_row(&index, parents[i]);
        names[i] = probe_branches(index.branches + parent->first_branch, parent->branches,
                                  places[i] - parent->first_branch, names[i]);
        __builtin_prefetch(index.rows + names[i]);
    }
}

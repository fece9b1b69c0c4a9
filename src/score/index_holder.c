#include "score/index_holder.h"

#include "base/error.h"
#include "os/threads.h"

#include <stdatomic.h>

/* Scoring a byte of text without the index costs about as much as indexing this many cells. */
enum { CELLS_PER_BYTE = 2 };

struct bw_index_holder {
    bw_mutex lock;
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
    bw_mutex_lock(&holder->lock);
    holder->bytes_expected += bw_min(bytes, cells);
    if (!holder->ready && !holder->too_large && holder->bytes_expected * CELLS_PER_BYTE >= cells)
        status = build_in(holder, model, threads);
    bw_mutex_unlock(&holder->lock);
    return bw_report(error, status);
}

const bw_index *bw_model_index(const bagwise_model *model) {
    return model->index && model->index->ready ? &model->index->index : NULL;
}

bagwise_status bw_index_holder_new(bw_index_holder **holder) {
    BW_NEED(*holder = bw_allocate_zeroed(1, sizeof **holder));
    (*holder)->lock = BW_MUTEX_INIT;
    return BAGWISE_OK;
}

void bw_index_holder_free(bw_index_holder *holder) {
    if (!holder)
        return;
    release(&holder->index);
    free(holder);
}

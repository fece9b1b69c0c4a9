#include "methods/term.h"

#include "base/error.h"
#include "methods/auto/blend.h"
#include "methods/textbook/textbook.h"

bagwise_status bw_term_init(bw_term *term, const bagwise_model *model, bw_pool *pool) {
    /* The spare rows keep threads off each other's cache lines. */
    size_t rows = model->classes + 16;
    BW_NEED(term->sums = bw_pool_zeroed(pool, rows * (3 + BW_RATIOS), sizeof(double)));
    term->weights = term->sums + rows;
    term->scratch = term->weights + rows;
    term->classes = (uint32_t *)(term->scratch + rows * BW_RATIOS);
    return BAGWISE_OK;
}

bool bw_term_read(bw_term *term, const bagwise_model *model, unsigned level, uint32_t node) {
    bw_range cells = bw_scored_cells_if_known(model, level, node);
    term->level = level;
    term->view = bw_view_of(model, level, node);
    term->count = cells.end - cells.first;
    term->documents = 0;
    if (!term->count)
        return false;
    const bw_level *own = &model->tables.level[level];
    term->documents = (double)(int64_t)bw_at(&own->documents, node);
    double unit = model->unit * bw_sum_idf(model, term->documents);
    for (size_t i = 0; i < term->count; i++) {
        term->classes[i] = (uint32_t)bw_at(&own->cell_class, cells.first + i);
        term->sums[i] = unit * (double)(int64_t)bw_at(&own->cell_sum, cells.first + i);
    }
    return true;
}

void bw_term_weigh(bw_term *term, const bagwise_model *model) {
    if (model->settings.method == BW_AUTO)
        bw_blend_weigh(model, term);
    else
        bw_textbook_weigh(model, term);
}

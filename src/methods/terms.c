#include "methods/terms.h"

#include "base/error.h"

/* A run's arrays then stay within the nearest cache. */
enum { LEAST_CAPACITY = 512 };

bagwise_status bw_terms_new(const bagwise_model *model, bw_arena *arena, bw_terms **terms) {
    size_t capacity = bw_max(LEAST_CAPACITY, model->classes + 1);
    bw_terms *made = *terms = bw_arena_zeroed(arena, 1, sizeof *made);
    BW_NEED(made);
    made->capacity = capacity;
    made->classes = bw_arena_zeroed(arena, 2 * capacity, sizeof *made->classes);
    made->sums = bw_arena_zeroed(arena, (2 + BW_CELL_SCRATCH) * capacity, sizeof(double));
    BW_NEED(made->classes && made->sums);
    made->owners = made->classes + capacity;
    made->weights = made->sums + capacity;
    made->scratch = made->weights + capacity;
    return BAGWISE_OK;
}

/* Finds each term's cells, and sends for them, before any is read. A tagger keeps each term's sum
 * over all documents in one more cell, after the classes'. */
static size_t plan_run(bw_terms *restrict terms, const bagwise_model *model, const uint32_t *nodes,
                       size_t count, size_t *restrict sources) {
    const unsigned level = terms->level;
    const bw_level *own = &model->tables.level[level];
    size_t taken = 0, kept = 0, cells = 0;
    for (; taken < count && kept < BW_RUN; taken++) {
        uint32_t node = nodes[taken];
        bw_range found = bw_scored_cells_if_known(model, level, node);
        if (found.first == found.end)
            continue;
        found.end -= model->settings.tags;
        unsigned view = bw_view_of(model, level, node);
        if (kept && (view != terms->view || cells + (found.end - found.first) > terms->capacity))
            break;
        __builtin_prefetch(own->cell_class.data + found.first * own->cell_class.width);
        __builtin_prefetch(own->cell_sum.data + found.first * own->cell_sum.width);
        __builtin_prefetch(own->cell_sum.data + found.end * own->cell_sum.width);
        terms->view = view;
        terms->places[kept] = (uint32_t)taken;
        terms->nodes[kept] = node;
        terms->documents[kept] = (double)(int64_t)bw_at(&own->documents, node);
        sources[kept] = found.first;
        terms->first_cell[++kept] = (uint32_t)(cells += found.end - found.first);
    }
    terms->count = kept;
    terms->cells = cells;
    return taken;
}

size_t bw_terms_read(bw_terms *terms, const bagwise_model *model, unsigned level,
                     const uint32_t *nodes, size_t count) {
    size_t sources[BW_RUN];
    terms->level = level;
    size_t taken = plan_run(terms, model, nodes, count, sources);
    uint32_t *restrict classes = terms->classes, *restrict owners = terms->owners;
    double *restrict sums = terms->sums;
    const bw_column cell_class = model->tables.level[level].cell_class;
    const bw_column cell_sum = model->tables.level[level].cell_sum;
    const size_t last_class = model->classes - 1; /* which a forged tagger may pass */
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        double unit = model->unit * bw_sum_idf(model, terms->documents[term]), overall = 0;
        size_t from = sources[term];
        for (size_t end = terms->first_cell[term + 1]; cell < end; cell++, from++) {
            owners[cell] = (uint32_t)term;
            classes[cell] = (uint32_t)bw_min(bw_at(&cell_class, from), last_class);
            overall += sums[cell] = unit * (double)(int64_t)bw_at(&cell_sum, from);
        }
        terms->overall[term] =
            model->settings.tags ? unit * (double)(int64_t)bw_at(&cell_sum, from) : overall;
    }
    return taken;
}

bool bw_terms_next(bw_terms *terms, const bagwise_model *model) {
    while (terms->walked == model->tables.level[terms->level].documents.count) {
        terms->walked = 0;
        if (!(terms->level = (terms->level + 1) % model->tables.levels))
            return false;
    }
    uint32_t nodes[BW_RUN];
    size_t count =
        bw_min(BW_RUN, model->tables.level[terms->level].documents.count - terms->walked);
    for (size_t i = 0; i < count; i++)
        nodes[i] = (uint32_t)(terms->walked + i);
    terms->walked += bw_terms_read(terms, model, terms->level, nodes, count);
    return true;
}

void bw_total_by_term(const bw_terms *terms, const double *values, double *restrict totals) {
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        double total = 0;
        for (size_t end = terms->first_cell[term + 1]; cell < end; cell++)
            total += values[cell];
        totals[term] = total;
    }
}

double bw_overall_total(const bagwise_model *model, bw_terms *terms) {
    double total = 0;
    if (model->settings.tags)
        while (bw_terms_next(terms, model))
            total += bw_total(terms->overall, terms->count);
    else
        for (size_t class_id = 0; class_id < model->classes; class_id++)
            total += bw_class_total(model, class_id);
    return total;
}

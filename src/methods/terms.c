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

/* Finds each term's cells, and sends for them, before any is read. */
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

/* A tagger keeps each term's sum over all documents in one more cell, after the classes'. */
static void set_overall_apart(bw_terms *terms, size_t classes) {
    size_t kept = 0;
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        terms->overall[term] = 0;
        for (; cell < terms->first_cell[term + 1]; cell++) {
            if (terms->classes[cell] == classes) {
                terms->overall[term] = terms->sums[cell];
                continue;
            }
            terms->classes[kept] = terms->classes[cell];
            terms->owners[kept] = terms->owners[cell];
            terms->sums[kept++] = terms->sums[cell];
        }
        terms->first_cell[term + 1] = (uint32_t)kept;
    }
    terms->cells = kept;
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
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        double unit = model->unit * bw_sum_idf(model, terms->documents[term]);
        for (size_t from = sources[term], end = terms->first_cell[term + 1]; cell < end;
             cell++, from++) {
            owners[cell] = (uint32_t)term;
            classes[cell] = (uint32_t)bw_at(&cell_class, from);
            sums[cell] = unit * (double)(int64_t)bw_at(&cell_sum, from);
        }
    }
    if (model->settings.tags)
        set_overall_apart(terms, model->classes);
    return taken;
}

void bw_total_by_term(const bw_terms *terms, const double *values, double *restrict totals) {
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        double total = 0;
        for (size_t end = terms->first_cell[term + 1]; cell < end; cell++)
            total += values[cell];
        totals[term] = total;
    }
}

double bw_overall_total(const bagwise_model *model) {
    double total = 0;
    for (unsigned level = 0; level < model->tables.levels; level++) {
        const bw_level *own = &model->tables.level[level];
        for (size_t node = 0; node < own->documents.count; node++) {
            bw_range cells = bw_scored_cells(model, level, node);
            if (cells.first < cells.end)
                total += model->unit * bw_sum_idf(model, (double)bw_at(&own->documents, node)) *
                         (double)bw_at(&own->cell_sum, cells.end - 1);
        }
    }
    return total;
}

#include "model/row.h"

void bw_pack_row(const bagwise_model *model, bw_term *term, bw_row *row) {
    size_t cells = term->count, classes = model->classes;
    if (!cells) {
        *row = (bw_row){0};
        return;
    }
    bw_term_weigh(term, model);
    bool dense = bw_is_dense(model, cells);
    *row = (bw_row){0, term->view, dense ? classes : cells, (float)term->norm};
    if (!dense) {
        row->weights[0] = term->factor;
        row->weights[1] = term->shift;
        memcpy(row->weights + 2, term->weights, cells * sizeof(double));
        memcpy(row->weights + 2 + cells, term->classes, cells * sizeof(uint32_t));
        return;
    }
    for (size_t class = 0; class < classes; class ++)
        row->weights[class] =
            term->factor * model->rests[term->view * classes + class] + term->shift;
    for (size_t i = 0; i < cells; i++)
        row->weights[term->classes[i]] += term->weights[i];
}

/* With few classes every row is dense, and the sums can stay in registers. */
static void add_short_rows(size_t classes, const bw_row *const *rows, const double *values,
                           size_t count, double *sums) {
    for (size_t class = 0; class < classes; class += 2) {
        size_t other = bw_min(class + 1, classes - 1);
        double first = sums[class], second = sums[other];
        for (size_t i = 0; i < count; i++) {
            first += values[i] * rows[i]->weights[class];
            second += values[i] * rows[i]->weights[other];
        }
        sums[class] = first;
        sums[other] = second;
    }
}

BW_VECTORISED static void add_any_rows(size_t classes, size_t views, const bw_row *const *rows,
                                       const double *values, size_t count, double *restrict sums) {
    for (size_t i = 0; i < count; i++) {
        const double value = values[i], *restrict weights = rows[i]->weights;
        size_t cells = rows[i]->cells;
        if (cells == classes) {
            for (size_t class = 0; class < classes; class ++)
                sums[class] += value * weights[class];
            continue;
        }
        sums[classes + rows[i]->view] += value * weights[0];
        sums[classes + views] += value * weights[1];
        const uint32_t *cell_classes = (const uint32_t *)(weights + 2 + cells);
        for (size_t cell = 0; cell < cells; cell++)
            sums[cell_classes[cell]] += value * weights[2 + cell];
    }
}

void bw_add_rows(const bagwise_model *model, const bw_row *const *rows, const double *values,
                 size_t count, double *sums) {
    if (bw_is_dense(model, 1))
        add_short_rows(model->classes, rows, values, count, sums);
    else
        add_any_rows(model->classes, model->views, rows, values, count, sums);
}

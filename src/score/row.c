#include "score/row.h"

void bw_pack_row(const bw_weights *weights, const bw_terms *terms, size_t term, bw_row *row) {
    size_t classes = weights->model->classes, first = terms->first_cell[term];
    size_t cells = terms->first_cell[term + 1] - first;
    double factor = terms->factors[term], shift = terms->shifts[term];
    bool dense = bw_is_dense(weights->model, cells);
    *row = (bw_row){0, 0, true, terms->view, dense ? classes : cells, (float)terms->norms[term]};
    if (!dense) {
        row->weights[0] = factor;
        row->weights[1] = shift;
        uint32_t *own_classes = (uint32_t *)(row->weights + 2 + cells);
        for (size_t i = 0; i < cells; i++) {
            row->weights[2 + i] = terms->weights[first + i];
            own_classes[i] = terms->classes[first + i];
        }
        return;
    }
    const double *backgrounds = weights->backgrounds + terms->view * classes;
    for (size_t class_id = 0; class_id < classes; class_id++)
        row->weights[class_id] = factor * backgrounds[class_id] + shift;
    for (size_t cell = first; cell < first + cells; cell++)
        row->weights[terms->classes[cell]] += terms->weights[cell];
}

/* With few classes, the sums can stay in registers. */
static void add_short_rows(size_t classes, const bw_row *const *rows, const double *values,
                           size_t count, double *sums) {
    for (size_t class_id = 0; class_id < classes; class_id += 2) {
        size_t other = bw_min(class_id + 1, classes - 1);
        double first = sums[class_id], second = sums[other];
        for (size_t i = 0; i < count; i++) {
            first += values[i] * rows[i]->weights[class_id];
            second += values[i] * rows[i]->weights[other];
        }
        sums[class_id] = first;
        sums[other] = second;
    }
}

/* Four rows at a time save loads and stores, and leave the order of the additions as it is. */
BW_VECTORISED static void add_dense_rows(size_t classes, const bw_row *const *rows,
                                         const double *values, const uint8_t *chosen, size_t count,
                                         double *restrict sums) {
    for (; count >= 4; count -= 4, chosen += 4) {
        const double *a = rows[chosen[0]]->weights, *b = rows[chosen[1]]->weights;
        const double *c = rows[chosen[2]]->weights, *d = rows[chosen[3]]->weights;
        for (size_t class_id = 0; class_id < classes; class_id++)
            sums[class_id] = sums[class_id] + values[chosen[0]] * a[class_id] +
                             values[chosen[1]] * b[class_id] + values[chosen[2]] * c[class_id] +
                             values[chosen[3]] * d[class_id];
    }
    for (size_t i = 0; i < count; i++)
        for (size_t class_id = 0; class_id < classes; class_id++)
            sums[class_id] += values[chosen[i]] * rows[chosen[i]]->weights[class_id];
}

static void add_sparse_row(const bw_row *row, double value, bw_row_sums *sums) {
    size_t cells = row->cells;
    const uint32_t *classes = (const uint32_t *)(row->weights + 2 + cells);
    sums->factors[row->view] += value * row->weights[0];
    sums->shift += value * row->weights[1];
    for (size_t cell = 0; cell < cells; cell++)
        sums->sparse[classes[cell]] += value * row->weights[2 + cell];
}

void bw_add_rows(const bagwise_model *model, const bw_row *const *rows, const double *values,
                 size_t count, bw_row_sums *sums) {
    size_t classes = model->classes, dense_count = 0, sparse_count = 0;
    if (classes <= BW_FEW_CLASSES) {
        add_short_rows(classes, rows, values, count, sums->dense);
        return;
    }
    uint8_t dense[BW_RUN], sparse[BW_RUN];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(rows[i]->weights + 6);
        dense[dense_count] = sparse[sparse_count] = (uint8_t)i;
        dense_count += rows[i]->cells == classes;
        sparse_count += rows[i]->cells != classes;
    }
    for (size_t i = 0; i < dense_count; i++) {
        __builtin_prefetch(rows[dense[i]]->weights + 14);
        __builtin_prefetch(rows[dense[i]]->weights + classes - 1);
    }
    for (size_t i = 0; i < sparse_count; i++)
        add_sparse_row(rows[sparse[i]], values[sparse[i]], sums);
    add_dense_rows(classes, rows, values, dense, dense_count, sums->dense);
}

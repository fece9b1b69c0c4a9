/* A term's weights, packed for adding up. Small jobs pack each term as they meet it and large jobs
 * pack all in advance, but both add the same rows in the same order, so they agree to the bit. */
#ifndef BW_SCORE_ROW_H
#define BW_SCORE_ROW_H

#include "methods/method.h"

/* A dense row has a whole weight for every class. A sparse one has the factor and the shift, then
 * its cells' weights, then their classes. An unscored term's row is all zeros. */
typedef struct bw_row {
    uint32_t first_branch, branches; /* the index's */
    uint32_t scored : 1, view : 7;
    uint32_t cells : 24; /* the class count if the row is dense */
    float norm;
    double weights[];
} bw_row;

/* With this few classes, every row is dense. */
#define BW_FEW_CLASSES 6

static inline bool bw_is_dense(const bagwise_model *model, size_t cells) {
    return model->classes <= bw_max(BW_FEW_CLASSES, 2 + 4 * cells);
}

/* A row's size in 8-byte words. */
static inline size_t bw_row_words(const bagwise_model *model, size_t cells) {
    size_t sparse = 2 + cells + (cells + 1) / 2;
    return sizeof(bw_row) / 8 + (bw_is_dense(model, cells) ? model->classes : sparse);
}

/* A bound on the size of some rows that have `cells` cells in all. */
static inline size_t bw_most_row_words(const bagwise_model *model, size_t rows, size_t cells) {
    size_t all_dense = rows * bw_row_words(model, model->classes);
    return model->classes <= BW_FEW_CLASSES
               ? all_dense
               : bw_min(all_dense, rows * bw_row_words(model, 0) + 4 * cells);
}

/* Packs one of a run of terms that have been weighed. */
void bw_pack_row(const bw_weights *weights, const bw_terms *terms, size_t term, bw_row *row);

/* What value x weight adds up to. The two kinds of row are kept apart, so that each kind can be
 * added in a loop of its own. */
typedef struct bw_row_sums {
    double *dense, *sparse;                 /* by class */
    double factors[BAGWISE_MAX_NGRAMS + 1]; /* by view */
    double shift;
} bw_row_sums;

/* Takes up to BW_RUN rows. */
void bw_add_rows(const bagwise_model *model, const bw_row *const *rows, const double *values,
                 size_t count, bw_row_sums *sums);

#endif

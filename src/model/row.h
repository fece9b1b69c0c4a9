/* A term's weights, packed for adding up. Small jobs pack each term as they meet it and large jobs
 * pack all in advance, but both add the same rows in the same order, so they agree to the bit. */
#ifndef BW_MODEL_ROW_H
#define BW_MODEL_ROW_H

#include "model/term.h"

/* A dense row has a whole weight for every class. A sparse one has the factor and the shift, then
 * its cells' weights, then their classes. */
typedef struct bw_row {
    uint64_t key; /* the index's */
    uint32_t view : 8;
    uint32_t cells : 24; /* 0 if the term is not scored; the class count if the row is dense */
    float norm;
    double weights[];
} bw_row;

static inline bool bw_is_dense(const bagwise_model *model, size_t cells) {
    return cells && model->classes <= 2 + 4 * cells;
}

/* A row's size in 8-byte words. */
static inline size_t bw_row_words(const bagwise_model *model, size_t cells) {
    size_t sparse = cells ? 2 + cells + (cells + 1) / 2 : 0;
    return sizeof(bw_row) / 8 + (bw_is_dense(model, cells) ? model->classes : sparse);
}

/* Weighs a term that has been read, and packs it. */
void bw_pack_row(const bagwise_model *model, bw_term *term, bw_row *row);

/* Adds value x weight to `sums`, which has an entry for each class, then for each view's
 * factors, and then for the shifts. */
void bw_add_rows(const bagwise_model *model, const bw_row *const *rows, const double *values,
                 size_t count, double *sums);

#endif

/* A term's weights, packed for adding up. Small jobs pack each term as they meet it and large jobs
 * pack all in advance, but both add the same rows in the same order, so they agree to the bit. */
#ifndef BW_SCORE_ROW_H
#define BW_SCORE_ROW_H

#include "methods/method.h"

/* A row is 32-bit words: a head, the factor and the shift, and then either a weight for each class,
 * padded with zeros, or some cells, each a class and its weight. A handle is a row's offset, or 0
 * for a term that is not scored. */
enum { BW_VIEW_BITS = 4 };

static inline size_t bw_row_view(const uint32_t *row) {
    return *row % (1 << BW_VIEW_BITS);
}

/* 0 for a dense row. */
static inline size_t bw_row_cells(const uint32_t *row) {
    return *row >> BW_VIEW_BITS;
}

/* Sends for a row's head and first weight, which may straddle two cache lines. */
static inline void bw_prefetch_row(const uint32_t *row) {
    __builtin_prefetch(row);
    __builtin_prefetch(row + 8);
}

/* The words in a real. The textbook methods are exact, and single precision is plenty for `auto`.
 */
static inline size_t bw_real_words(const bagwise_model *model) {
    return model->settings.method == BW_AUTO ? 1 : 2;
}

static inline double bw_read_real(const uint32_t *at, size_t words) {
    float single;
    memcpy(&single, at, sizeof single);
    return words == 1 ? single : bw_from_bits(bw_load64(at));
}

/* With two classes, what `auto` adds to one it takes from the other. So there are no rows, and a
 * handle is the second class's weight. */
static inline bool bw_is_balanced(const bagwise_model *model) {
    return model->classes == 2 && bw_real_words(model) == 1 && !model->settings.tags;
}

static inline size_t bw_dense_width(size_t classes) {
    return classes + -classes % 4;
}

/* The size of a row whose head has this many cells. */
static inline size_t bw_row_words(const bagwise_model *model, size_t cells) {
    size_t real = bw_real_words(model);
    return 1 + 2 * real + (cells ? cells * (1 + real) : bw_dense_width(model->classes) * real);
}

/* A bound on the size of the rows of some terms that have `cells` cells in all. */
size_t bw_most_row_words(const bagwise_model *model, size_t terms, size_t cells);

/* The method's weights, rounded as rows hold them. */
void bw_weigh(const bw_weights *weights, bw_terms *terms);

/* Packs terms that have been weighed at `rows + offset`, and sets each one's handle at its place.
 * That takes bw_packed_words. */
size_t bw_packed_words(const bagwise_model *model, const bw_terms *terms);
void bw_pack_rows(const bagwise_model *model, const bw_terms *terms, uint32_t *rows, size_t offset,
                  uint32_t *handles);

typedef double bw_two __attribute__((vector_size(16)));

/* All that a token adds, with its family, in half a cache line. */
typedef struct bw_token_row {
    uint64_t key;
    uint32_t node : 31, scored : 1;
    union {
        float norm;      /* if it is scored */
        bool has_family; /* if not */
    };
    union {
        bw_two of_class; /* with two classes */
        struct {
            uint32_t handle, family_handle;
        };
    };
} bw_token_row;

/* The row of a token that the model lacks, whose node is the count of tokens. */
bw_token_row bw_family_row(const bw_weights *weights, const uint32_t *rows, uint32_t handle);

/* Makes that into the row of one that it has. */
void bw_join_token(const bw_weights *weights, const uint32_t *rows, uint32_t node, uint32_t handle,
                   float norm, bw_token_row *row);

#endif

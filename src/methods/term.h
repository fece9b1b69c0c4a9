/* One term's sums, and what a method makes of them. */
#ifndef BW_METHODS_TERM_H
#define BW_METHODS_TERM_H

#include "model/model.h"

/* The arrays have room for every class. */
typedef struct bw_term {
    unsigned level, view;
    double documents;
    size_t count; /* of cells; 0 for a term that is not scored */
    uint32_t *classes;
    double *sums; /* on the scale of counts */

    double *weights; /* for its cells */
    double factor, shift;
    double norm; /* auto: the square of its value adds this much to the square of the divisor */
    double *scratch;
} bw_term;

bagwise_status bw_term_init(bw_term *term, const bagwise_model *model, bw_pool *pool);

/* `node` may be BW_NO_ID. Returns whether the term is scored. */
bool bw_term_read(bw_term *term, const bagwise_model *model, unsigned level, uint32_t node);

/* Fills in the weights, factor, shift and norm. */
void bw_term_weigh(bw_term *term, const bagwise_model *model);

#endif

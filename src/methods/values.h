/* What a document adds to the sums. Each value is rounded once, to a whole number of units, so the
 * sums are exact and a document can be taken out again. */
#ifndef BW_METHODS_VALUES_H
#define BW_METHODS_VALUES_H

#include "model/model.h"
#include "text/bag.h"

#define BW_SMALL_COUNTS 8

/* 1 + ln(count), or 0 for a count of 0. */
static inline double bw_damped(uint32_t count) {
    static const double small[BW_SMALL_COUNTS] = {0,
                                                  1,
                                                  1.6931471805599454,
                                                  2.09861228866811,
                                                  2.386294361119891,
                                                  2.6094379124341005,
                                                  2.791759469228055,
                                                  2.9459101490553135};
    return count < BW_SMALL_COUNTS ? small[count] : 1 + bw_log(count);
}

/* To the nearest, but never to 0. */
static inline uint32_t bw_round_units(double units) {
    uint32_t rounded = (uint32_t)(units + 0.5);
    return rounded + (rounded == 0 && units > 0);
}

/* Fills `values` with one value for each gram, which is 0 only for those that are not terms.
 * Returns what the document adds to BW_COUNT_NORM. */
uint64_t bw_document_values(const bw_settings *settings, const bw_bag *bag, size_t length,
                            uint32_t *values);

/* What terms' counts are worth in a text of `length` tokens that is scored, before any IDF. */
void bw_query_values(const bagwise_model *model, size_t length, const uint32_t *counts,
                     size_t count, double *values);

#endif

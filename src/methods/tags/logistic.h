/* Logistic regression on a few features, by Newton's method. An optimiser from a library would
 * round differently on each processor, and a model's bytes must not. */
#ifndef BW_METHODS_TAGS_LOGISTIC_H
#define BW_METHODS_TAGS_LOGISTIC_H

#include "bagwise.h"

#define BW_LOGISTIC_FEATURES 28

typedef struct bw_logistic {
    size_t rows, features;    /* at most BW_LOGISTIC_FEATURES */
    size_t bounded;           /* the first features, whose weights stay at or above 0 */
    const float *values;      /* [feature x rows + row] */
    const double *targets;    /* by row, from 0 to 1 */
    const double *importance; /* by row */
    double penalty;           /* for the squared distance from the starting weights */
} bw_logistic;

/* Moves `weights` from their start to the least log loss plus penalty. */
bagwise_status bw_logistic_fit(const bw_logistic *problem, double *weights, unsigned threads,
                               bagwise_error *error);

/* Every row's log odds. */
void bw_logistic_scores(const bw_logistic *problem, const double *weights, double *scores);

/* probabilities = 1 / (1 + e^-scores) */
void bw_sigmoid_all(const double *restrict scores, double *restrict probabilities, size_t count);

#endif

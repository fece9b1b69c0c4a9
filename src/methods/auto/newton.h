/* Fitting the blend: a small convex problem, solved by Newton's method. An optimiser from a library
 * would round differently on each processor, and a model's bytes must not. */
#ifndef BW_METHODS_AUTO_NEWTON_H
#define BW_METHODS_AUTO_NEWTON_H

#include "methods/auto/experts.h"

/* A sampled text, left out. */
typedef struct bw_case {
    float *opinions; /* as in bw_trial */
    bw_range votes;  /* in the sample */
    double copies;
    bool bare; /* as in bw_trial */
} bw_case;

typedef struct bw_cases {
    const bw_sample_table *sample;
    bw_case *items;
    size_t count, classes;
} bw_cases;

/* Minimises the cases' log loss, plus penalties that hold the parameters near their starting values
 * and the biases, which start at 0, near 0. Parameters stay at or above 0. */
bagwise_status bw_minimise(const bw_cases *cases, double *parameters, double *biases);

/* Widens a case's opinions to doubles, and weighs them. */
void bw_score_case(const bw_cases *cases, size_t index, const double *parameters,
                   const double *biases, double *opinions, double *scores);

#endif

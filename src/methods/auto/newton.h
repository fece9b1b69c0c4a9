/* Fitting the blend: a small convex problem, solved by Newton's method. An optimiser from a library
 * would round differently on each processor, and a model's bytes must not. */
#ifndef BW_METHODS_AUTO_NEWTON_H
#define BW_METHODS_AUTO_NEWTON_H

#include "methods/auto/experts.h"

/* A case keeps at most this many classes, so that its size does not grow with theirs. */
#define BW_MAX_RIVALS 48

/* A sampled text, left out, with the classes that compete for it. Its own come first. */
typedef struct bw_case {
    size_t count, own;
    uint32_t *classes;
    float *documents; /* for its own classes: how many of its copies have that one */
    float *offsets;   /* the logarithm of how many classes each stands for */
    float *opinions;  /* [expert x count + place] */
    double copies;
    bool has_evidence;
} bw_case;

/* Minimises the cases' log loss, plus penalties that hold the experts' weights near their starting
 * values and the biases, which start at 0, near 0. Weights stay at or above 0. */
bagwise_status bw_minimise(const bw_case *cases, size_t count, size_t classes, double *weights,
                           double *biases);

/* The scores of a case's classes, offsets included. `biases` is by class. */
void bw_score_case(const bw_case *item, const double *weights, const double *biases,
                   double *scores);

#endif

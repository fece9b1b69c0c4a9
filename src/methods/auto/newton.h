/* Fitting the blend: a small convex problem, solved by Newton's method. An optimiser from a library
 * would round differently on each processor, and a model's bytes must not. */
#ifndef BW_METHODS_AUTO_NEWTON_H
#define BW_METHODS_AUTO_NEWTON_H

#include "methods/auto/cases.h"

/* Minimises the cases' log loss, plus penalties that hold the experts' weights near their starting
 * values and the biases, which start at 0, near 0. Weights stay at or above 0. */
bagwise_status bw_minimise(bw_cases cases, size_t classes, double *weights, double *biases);

#endif

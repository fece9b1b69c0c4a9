#include "base/maths.h"

/* Sums run in this many lanes, so that their order is fixed and yet suits any vector width. */
enum { LANES = 8 };

static double sum_lanes(const double *lanes) {
    return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

BW_VECTORISED void bw_log_all(double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = bw_log(values[i]);
}

BW_VECTORISED void bw_add_scaled(double *restrict sums, const double *restrict values,
                                 double factor, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] += factor * values[i];
}

BW_VECTORISED double bw_dot(const double *a, const double *b, size_t count) {
    double lanes[LANES] = {0}, tail = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        tail += a[i] * b[i];
    return sum_lanes(lanes) + tail;
}

/* Its own inverse. Reals compare as the results do, and only whole numbers make vector code. */
static inline int64_t in_order(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

BW_VECTORISED double bw_largest(const double *values, size_t count) {
    int64_t best = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t value = in_order((int64_t)bw_bits_of(values[i]));
        best = value > best ? value : best;
    }
    return bw_from_bits((uint64_t)in_order(best));
}

BW_VECTORISED double bw_total(const double *values, size_t count) {
    double lanes[LANES] = {0}, tail = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += values[i + lane];
    for (; i < count; i++)
        tail += values[i];
    return tail + sum_lanes(lanes);
}

BW_VECTORISED double bw_softmax(const double *restrict scores, double *restrict probabilities,
                                size_t count) {
    double best = bw_largest(scores, count);
    for (size_t i = 0; i < count; i++)
        probabilities[i] = bw_exp(scores[i] - best);
    double total = bw_total(probabilities, count);
    for (size_t i = 0; i < count; i++)
        probabilities[i] *= 1 / total;
    return best + bw_log(total);
}

BW_VECTORISED void bw_sigmoid_all(const double *restrict scores, double *restrict probabilities,
                                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        double odds = bw_exp(-fabs(scores[i]));
        probabilities[i] = (scores[i] < 0 ? odds : 1) / (1 + odds);
    }
}

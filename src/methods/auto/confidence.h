/* How far auto trusts its own scores. Ordinary and left-out scoring share these formulas.
 *
 * Both start from a text's spread: how far its best class's score stands above the mean score. */
#ifndef BW_METHODS_AUTO_CONFIDENCE_H
#define BW_METHODS_AUTO_CONFIDENCE_H

#include "base/maths.h"

/* Strong evidence repeats itself, so a blend that is right on average is too sure of it and too shy
 * of weak evidence. Multiplying all of a text's scores by its sharpness mends that, and changes no
 * ranking:  ln sharpness = the fitted weights x these features. */
enum { BW_SHARPNESS_WEIGHTS = 3 };

static inline void bw_sharpness_features(double spread, double known, double *features) {
    features[0] = 1;
    features[1] = bw_log(1 + spread);
    features[2] = 1 / sqrt(1 + known);
}

static inline double bw_sharpness(const double *weights, const double *features) {
    double power = weights[0] * features[0] + weights[1] * features[1] + weights[2] * features[2];
    return power > 0 ? 1 / bw_exp(-fmin(power, 20)) : bw_exp(bw_at_least(power, -20));
}

/* A class's coverage of a text is the mean, over the text's tokens, of how well the class knows
 * each, with rare tokens counting for more. A token that the model lacks is in 0 documents. */
static inline double bw_token_rarity(double documents, double holding) {
    return bw_log((documents + 1) / (holding + 0.5)) / 4;
}

static inline double bw_token_coverage(double class_sum) {
    return class_sum / (class_sum + 1);
}

/* How much a text is like the training texts. Its familiarity is the rank of this among theirs. */
static inline double bw_likeness(double coverage, double spread, double spread_weight) {
    return coverage + spread_weight * bw_log(1 + spread);
}

/* The likeness of a text with no evidence. All others have at least 0. */
#define BW_NO_LIKENESS (-1.0)

#endif

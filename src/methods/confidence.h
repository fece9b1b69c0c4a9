/* How much a text is like the training texts, in ordinary and in left-out scoring. */
#ifndef BW_METHODS_CONFIDENCE_H
#define BW_METHODS_CONFIDENCE_H

#include "model/model.h"

/* A class's coverage of a text is the mean, over the text's tokens, of how well the class knows
 * each, with rare tokens counting for more. A token that the model lacks is in 0 documents. */
static inline double bw_token_rarity(double documents, double holding) {
    return bw_log((documents + 1) / (holding + 0.5)) / 4;
}

static inline double bw_token_coverage(double class_sum) {
    return class_sum / (class_sum + 1);
}

/* The class whose coverage counts: a text's best, or a tagger's class of all documents. */
static inline size_t bw_covering_class(const bagwise_model *model, size_t best) {
    return model->settings.tags ? model->classes : best;
}

/* A text's familiarity is the rank of this among the training texts'. The spread is how far its
 * best score stands above the mean score. Each expert that is asked late adds its closeness, or 1
 * where it is not asked. */
static inline double bw_likeness(double coverage, double spread, double spread_weight,
                                 double closeness) {
    return coverage + spread_weight * bw_log(1 + spread) + closeness;
}

/* The likeness of a text with no evidence. All others have at least 0. */
#define BW_NO_LIKENESS (-1.0)

#endif

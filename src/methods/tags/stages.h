/* A tagger's log odds for a label come in three stages, each a logistic regression:
 *
 *   1  the experts, which give a sum over the text's terms (see experts.h);
 *   2  that score in its context: how long the text is, and how sure its other labels are;
 *   3  that score, corrected by a bias, and by links from the text's other likely labels. */
#ifndef BW_METHODS_TAGS_STAGES_H
#define BW_METHODS_TAGS_STAGES_H

#include "methods/tags/experts.h"

/* The second stage's features. The first four never lower the odds as the score rises. */
enum {
    BW_TAG_LOW, /* the score, in three straight pieces */
    BW_TAG_MIDDLE,
    BW_TAG_HIGH,
    BW_TAG_SCORE_BY_EVIDENCE,
    BW_TAG_CONTEXT_CONSTANT,
    BW_TAG_CONTEXT_EVIDENCE,
    BW_TAG_LENGTH,
    BW_TAG_RIVALS, /* ln(1 + the sum of the other labels' probabilities) */
    BW_TAG_CONTEXT_FEATURES
};

/* The third stage's. */
enum { BW_TAG_SCORE, BW_TAG_BIAS, BW_TAG_LINKS, BW_TAG_LAST_CONSTANT, BW_TAG_LAST_FEATURES };

/* A model stores these as one column. */
typedef struct bw_tag_weights {
    double experts[BW_TAG_FEATURES];
    double context[BW_TAG_CONTEXT_FEATURES];
    double last[BW_TAG_LAST_FEATURES];
} bw_tag_weights;

#define BW_TAG_WEIGHTS (sizeof(bw_tag_weights) / sizeof(double))

/* A label links to others only where the second stage gives it this probability. */
#define BW_TAG_LINKING 0.05

typedef struct bw_tag_text {
    double evidence; /* bw_tag_evidence */
    double tokens;
    double expected; /* the sum of all its labels' probabilities in the first stage */
} bw_tag_text;

/* Fills features[feature x stride + i] from some labels' first scores and probabilities. */
void bw_tag_context(bw_tag_text text, const double *scores, const double *probabilities,
                    size_t count, float *features, size_t stride);

/* Fits the stages to the sample, and records how its texts then fare. */
bagwise_status bw_tagger_fit(bagwise_model *draft, double *biases, unsigned threads,
                             bagwise_error *error);

#endif

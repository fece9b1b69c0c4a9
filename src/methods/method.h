/* What a method is: a table of functions from a model's sums to its scores.
 *
 * Every method scores a class as  base + (the sum over terms of value x weight) / divisor.  A
 * term's weight in a class is  factor x the class's background + shift,  where the factor and the
 * shift belong to the term, plus a part of its own wherever the term has a cell. So nothing is ever
 * dense in terms x classes. */
#ifndef BW_METHODS_METHOD_H
#define BW_METHODS_METHOD_H

#include "methods/experts/expert.h"

/* What a method works out from a model before it can weigh terms. */
typedef struct bw_weights {
    const bagwise_model *model;
    const struct bw_method_functions *method;
    double *bases;       /* by class */
    double *backgrounds; /* [view x classes + class] */
    void *state;         /* the method's own */
    bool reads_bag;      /* to conclude */
    bool tells_repeats;  /* other than copies, so it asks whether a text is renumbered */
} bw_weights;

/* One text's standing with every class. */
typedef struct bw_scores {
    /* What its terms add up to. */
    double *sums;      /* by class: value x weight */
    double squares;    /* value x value x norm, over single tokens */
    size_t known;      /* its scored terms */
    size_t unknown;    /* the occurrences of its other terms */
    bool has_evidence; /* some term or family is scored */
    bool renumbered;   /* see bw_is_renumbered */

    /* What the method makes of that. */
    double divisor;
    const double *bases;
    double *scores, *probabilities;
    double log_total; /* ln probability = score - log_total, unless the model is a tagger */

    /* auto */
    double spread, closeness; /* see confidence.h */
    bw_text_kind kind;
    bw_opinion opinions[BW_EXPERTS]; /* which are part of the sums */

    void *scratch; /* the method's own, from `arena`; NULL at first */
    bw_arena *arena;
} bw_scores;

typedef struct bw_method_functions {
    bool has_families;

    /* Optional. Completes a draft whose totals are in place. `biases` start at 0. */
    bagwise_status (*fit)(bagwise_model *draft, double *biases, unsigned threads,
                          bagwise_error *error);

    /* Fills in the bases and backgrounds, which start at 0, and any state. */
    bagwise_status (*prepare)(bw_weights *weights, bw_arena *arena, bagwise_error *error);

    /* Fills in the terms' weights, factors, shifts and norms. */
    void (*weigh)(const bw_weights *weights, bw_terms *terms);

    /* Optional. A part of a term's weight that fits none of those, from the documents that hold
     * the term. `conclude` then adds it to the sums. */
    double (*extra_weight)(const bagwise_model *model, double documents, size_t class_id);

    /* From what a text's terms add up to, fills in the rest of `scores`. */
    bagwise_status (*conclude)(const bw_weights *weights, bw_query *query, bw_scores *scores,
                               bagwise_error *error);

    /* Optional. Fills in all of `scores` for a training text, as if it had never been learnt. */
    bagwise_status (*score_left_out)(const bw_weights *weights, bw_left_out *text,
                                     bw_scores *scores, bagwise_error *error);

    /* Optional. P(term | class), from the term's sum in the class; NaN if no score rests on it. */
    double (*likelihood)(const bagwise_model *model, size_t class_id, double sum);
} bw_method_functions;

extern const bw_method_functions bw_auto, bw_textbook, bw_bernoulli_tagger;

const bw_method_functions *bw_method_of(const bw_settings *settings);

/* Prepares them on first use. Any thread may call it. */
bagwise_status bw_model_weights(const bagwise_model *model, const bw_weights **weights,
                                bagwise_error *error);

/* Sets the scores to bases + sums / divisor, and the probabilities to their softmax, or in a tagger
 * to each one's sigmoid. */
void bw_settle(const bagwise_model *model, bw_scores *scores);

#endif

/* How an auto model's sampled texts fared when left out. All estimates and promises rest on it. */
#ifndef BW_METHODS_OUTCOMES_H
#define BW_METHODS_OUTCOMES_H

#include "model/model.h"

/* What a text made of one class. */
typedef struct bw_guess {
    double probability;
    uint32_t class_id;
    float truth;  /* the share of the text's copies that have the class */
    float weight; /* 1, or more for an unlikely class that was drawn to stand for several */
} bw_guess;

typedef struct bw_outcome {
    bw_text_kind kind;
    double weight;   /* how many texts of its kind it stands for */
    double likeness; /* see confidence.h */
    /* Its best class, its true ones, and all that are at all likely; the likeliest first. */
    const bw_guess *guesses;
    size_t count;
} bw_outcome;

typedef struct bw_outcomes {
    const bw_outcome *items;
    size_t count;
    bool by_class; /* else each has one guess, of the class BW_NO_ID */
    double spread_weight;
    /* Of new texts with evidence, ascending. They are kept as bits, which sort as they do. */
    uint64_t *likenesses;
    size_t ranked;
} bw_outcomes;

/* Prepares them on first use. Any thread may call it. Formats 1 and 2 stored no classes: if
 * `by_class` asks for those, the outcomes are worked out again, unless the model is an export. */
bagwise_status bw_model_outcomes(const bagwise_model *model, bool by_class,
                                 const bw_outcomes **outcomes, bagwise_error *error);

/* NaN where the outcomes have no likenesses to compare with. */
double bw_familiarity_of(const bw_outcomes *outcomes, double likeness);

#endif

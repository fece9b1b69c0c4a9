/* Fitting the blend to the sample's texts, each left out, and learning from them how good it is. */
#ifndef BW_METHODS_AUTO_FIT_H
#define BW_METHODS_AUTO_FIT_H

#include "methods/auto/blend.h"

/* A class that competes for a text. */
typedef struct bw_candidate {
    uint32_t class_id;
    float truth;      /* the share of the text's copies that have the class */
    float importance; /* how many classes it stands for; 0 for a tag that could not be given */
    float coverage;
    float opinions[BW_EXPERTS];
    double score, probability; /* after the latest stage */
} bw_candidate;

enum { BW_MAX_CANDIDATES = 256, BW_LANES = 8, BW_MAX_FEATURES = 4 * BW_LANES };

/* A sampled text, left out. It keeps only some classes, so that it does not grow with them. */
typedef struct bw_case {
    size_t text; /* in the sample */
    bw_text_kind kind;
    double weight; /* how many texts of its kind it stands for; 0 if it is no fair test */
    size_t count, own;
    bw_candidate *candidates; /* its own classes come first */
    float *features;          /* [candidate x stride + feature], for the stage in hand */
    double documents;         /* that came out */
    double tokens, known, known_share, divisor, spread, closeness;
    bool has_evidence;
    struct {
        float closeness;
        bool has_evidence;
    } opinions[BW_EXPERTS];
    bool is_staged; /* the stage in hand applies to it */
} bw_case;

typedef struct bw_fit {
    bagwise_model *draft;
    unsigned threads;
    bagwise_error *error;
    bw_arena *arena; /* for scratch */
    bool is_frozen;  /* the weights are a released model's, and only the outcomes are wanted */
    bw_blend blend;
    const void *states[BW_EXPERTS]; /* NULL for an expert with nothing to say */
    size_t early_experts; /* that have a say in the first stage, where they come before the panel */
    size_t stride;
    struct {
        bw_case *items;
        size_t count;
    } cases;
    double documents;    /* among which repeats were looked for */
    double repeat_share; /* of those */
} bw_fit;

/* Fills in all that `auto` derives. */
bagwise_status bw_auto_fit(bagwise_model *draft, double *biases, unsigned threads,
                           bagwise_error *error);

/* Gives a copy of a model outcomes afresh, under the weights that it has. */
bagwise_status bw_find_outcomes(bagwise_model *copy, bagwise_error *error);

/* ---- cases.c ---- */

/* With the first stage's features. */
bagwise_status bw_gather_cases(bw_fit *fit);

/* Whether this many repeats are enough to be judged apart. */
static inline bool bw_are_common(const bw_fit *fit, double repeats) {
    return repeats >= 10 && repeats >= 0.05 * fit->documents;
}

static inline bool bw_is_early(const bw_fit *fit, size_t expert) {
    return fit->states[expert] && bw_experts[expert]->doubt == 0;
}

/* The later stages have at most BW_LANES features. */
static inline void bw_set_features(const bw_fit *fit, const bw_case *item, size_t candidate,
                                   const float features[BW_LANES]) {
    memcpy(item->features + candidate * fit->stride, features, BW_LANES * sizeof *features);
}

/* ---- newton.c ---- */

/* A stage's scores are a candidate's features times some weights, plus any bias for its class. */
typedef struct bw_stage {
    double *weights;
    size_t features, bounded; /* the first have weights of at least 0 */
    double *biases;           /* by class, or NULL */
    bool scales;      /* instead, e^that for the first candidate multiplies all the case's scores */
    bool is_optional; /* it is not applied if the first weight comes out as 0 */
    bw_text_kind kind;            /* of the cases that it is fitted to */
    double repeats_say;           /* the weight of each repeat besides */
    double penalty, bias_penalty; /* for the squared distance from the starting values */
} bw_stage;

static inline double bw_case_weight(const bw_case *item, bw_text_kind kind) {
    return item->is_staged && item->kind == kind ? item->weight : 0;
}

/* Moves the weights and biases to the least log loss plus penalty, and brings the scores and
 * probabilities of the staged cases up to date. */
bagwise_status bw_fit_stage(const bw_fit *fit, const bw_stage *stage);

static inline double bw_scale_of(double power) {
    return power > 0 ? 1 / bw_exp(-fmin(power, 20)) : bw_exp(bw_at_least(power, -20));
}

/* ---- fit.c and record.c ---- */

/* Fits the first stage. Only the biases and penalties of `stage` are set. */
bagwise_status bw_fit_experts(bw_fit *fit, bw_stage stage);

/* Stores how the cases fared. */
bagwise_status bw_record_outcomes(bw_fit *fit);

#endif

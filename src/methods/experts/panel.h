/* The experts on terms. Each looks at one kind of term, and multiplies a ratio by an emphasis. They
 * share most of that work, so they sit on a panel, which folds them all into one weight for each
 * term and class. A panel also has opinions that need no term, such as the prior. */
#ifndef BW_METHODS_EXPERTS_PANEL_H
#define BW_METHODS_EXPERTS_PANEL_H

#include "methods/experts/ratios.h"

enum { BW_MAX_OPINIONS = 26 };

typedef enum bw_kind { BW_NO_TERM, BW_TOKENS, BW_PAIRS, BW_TRIPLES, BW_LEADS, BW_FAMILIES } bw_kind;

/* A model stores the weights in the order of the experts, so that order never changes. */
typedef struct bw_panel_members {
    size_t prior;    /* its place, after the experts'. Up to it, weights are at least 0. */
    size_t opinions; /* any after the prior are 1, and the logarithm of twice the divisor */
    struct bw_term_expert {
        double start; /* its weight before any fit */
        bw_kind kind;
        bw_ratio ratio;
        bw_emphasis emphasis;
    } experts[BW_MAX_OPINIONS];
} bw_panel_members;

extern const bw_panel_members bw_class_experts, bw_tag_experts;

typedef struct bw_panel {
    const bw_panel_members *members;
    bw_class_stats classes;

    /* Each expert's opinion of the text that is left out, in the parts of bw_ratio. */
    double *of_cells; /* [class x opinions + expert] */
    double of_all[BW_MAX_OPINIONS];
    double of_backgrounds[BAGWISE_MAX_NGRAMS + 1][BW_MAX_OPINIONS]; /* by view */
    double squares;                                                 /* see bw_scores */
} bw_panel;

/* It has no members until this succeeds. */
bagwise_status bw_panel_init(bw_panel *panel, const bw_panel_members *members,
                             const bagwise_model *model, bw_arena *arena, bagwise_error *error);

/* Fills in the terms' weights, factors, shifts and norms. */
void bw_panel_weigh(const bw_panel *panel, const double *weights, bw_terms *terms);

/* By class, what the opinions that need no term add up to. */
void bw_panel_bases(const bw_panel *panel, const double *weights, double divisor, double *bases);

/* Takes a text out of the classes, asks every expert about it, and adds up their opinions. */
bagwise_status bw_panel_ask(bw_panel *panel, bw_left_out *text, const double *weights,
                            double *sums);

/* Then, what each of the panel's weights multiplies in one class's score. */
void bw_panel_opinions(const bw_panel *panel, size_t class_id, float *opinions);

/* Dividing by the length of the evidence keeps long documents from becoming certain. */
static inline double bw_evidence_length(double squares) {
    return 0.5 + sqrt(squares);
}

#endif

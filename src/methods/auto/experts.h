/* The Naive Bayes experts that `auto` blends; docs/method.md gives the reasons.
 *
 * An expert looks at one kind of term. It is a log-likelihood ratio from the term's sum in a class,
 * times an emphasis that says how much the term should be trusted. */
#ifndef BW_METHODS_AUTO_EXPERTS_H
#define BW_METHODS_AUTO_EXPERTS_H

#include "methods/term.h"

typedef enum bw_kind { BW_TOKENS, BW_PAIRS, BW_TRIPLES, BW_LEADS, BW_FAMILIES, BW_KINDS } bw_kind;
typedef enum bw_ratio { BW_SHARP, BW_SMOOTH, BW_COMPLEMENTARY, BW_RATIOS } bw_ratio;
typedef enum bw_emphasis { BW_RARITY, BW_GINI, BW_ROOT_GINI, BW_EMPHASES } bw_emphasis;

typedef struct bw_expert {
    bw_kind kind;
    bw_ratio ratio;
    bw_emphasis emphasis;
    double start; /* its weight before any fit */
} bw_expert;

/* A model's parameters are the experts' weights, and then the weight of the log prior. */
enum { BW_EXPERTS = 15, BW_PRIOR = BW_EXPERTS, BW_PARAMETERS };

#define BW_PRIOR_START 0.3

extern const bw_expert bw_experts[BW_EXPERTS];

static inline bw_kind bw_kind_of(const bagwise_model *model, const bw_term *term) {
    if (term->level == model->tables.levels)
        return BW_FAMILIES;
    return term->view == model->tables.levels ? BW_LEADS : (bw_kind)bw_min(term->level, BW_TRIPLES);
}

/* From a view's class totals, which `balance` holds at first: the factors that would make those
 * equal, and what the complementary ratio gives a class in which a term has no cell. */
void bw_describe_view(const bagwise_model *model, size_t view, double *balance, double *rest);

/* Fills `emphases`, and the term's scratch with [ratio x count + cell]. */
void bw_consult_experts(bw_term *term, const double *balance, size_t classes, double documents,
                        double *emphases);

#endif

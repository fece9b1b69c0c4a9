/* How an auto model's training texts fared when left out, which is what its promises rest on. */
#ifndef BW_DECIDE_OUTCOMES_H
#define BW_DECIDE_OUTCOMES_H

#include "model/model.h"

typedef struct bw_outcomes {
    bw_outcome_table table;
    uint64_t *likenesses; /* as bits, which sort as they do; ascending, for texts with evidence */
    size_t ranked;
} bw_outcomes;

/* Prepares them on first use. Any thread may call it. */
bagwise_status bw_model_outcomes(const bagwise_model *model, const bw_outcomes **outcomes,
                                 bagwise_error *error);

/* NaN where the outcomes have no likenesses to compare with. */
double bw_familiarity_of(const bw_outcomes *outcomes, double likeness);

/* Sets the rule's least confidence, and the share answered, so that `precision` holds among the
 * texts that reach its least familiarity. */
void bw_promise(const bw_outcomes *outcomes, double precision, bagwise_rule *rule);

#endif

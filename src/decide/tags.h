/* Deciding for a tagger: every label whose own probability reaches a threshold. */
#ifndef BW_DECIDE_TAGS_H
#define BW_DECIDE_TAGS_H

#include "bagwise.h"

/* The least probability of a tag, where the caller asks for nothing else. */
double bw_tag_threshold(const bagwise_model *model);

/* What bagwise_model_threshold gives, for a tagger of method auto and a valid precision. */
void bw_tag_cutoff(const bagwise_model *model, double precision, double *confidence,
                   double *tagged);

/* Completes a decision on the text that was scored last. */
void bw_decide_tags(bagwise_scorer *scorer, const bagwise_rule *rule, bagwise_decision *decision);

#endif

/* Scoring a training text with its own sums taken out, as if it were new. */
#ifndef BW_METHODS_AUTO_TRIAL_H
#define BW_METHODS_AUTO_TRIAL_H

#include "methods/auto/experts.h"

typedef struct bw_trial {
    double *votes; /* by class: how many copies of the text have it */
    double copies;
    double *opinions; /* [parameter x classes + class]: what a weight of 1 would add to the score */
    bool bare;        /* nothing in the text is scored without it */
    double *balances, *rests;
    bw_ids values;
    bw_u64s relatives;
} bw_trial;

/* Clears the scorer's trial, for the caller to fill in its votes and copies. */
bagwise_status bw_trial_begin(bagwise_scorer *scorer);

/* Fills in the opinions, and the scorer's `known`, for the text in the scorer's bag. */
bagwise_status bw_trial_run(bagwise_scorer *scorer);
void bw_trial_release(bw_trial *trial);

/* scores = biases + the opinions, weighted by the parameters. */
void bw_weigh_opinions(const double *opinions, const double *parameters, const double *biases,
                       size_t classes, double *scores);

/* A bare trial's scores: the log prior alone, as for any text in which nothing is scored. */
void bw_score_bare(const bagwise_model *model, const double *opinions, double *scores);

#endif

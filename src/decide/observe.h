/* A text as the estimates see it: its likely classes and, where they are known, its true ones. The
 * model's outcomes and the texts of some input take this one form, so that they can be compared. */
#ifndef BW_DECIDE_OBSERVE_H
#define BW_DECIDE_OBSERVE_H

#include "methods/outcomes.h"

/* A text lists its best class, and so many others that are at least so likely. */
#define BW_LEAST_LISTED 0.005
enum { BW_MOST_LISTED = 64 };

/* Familiarity is counted in this many equal bands. */
enum { BW_BANDS = 20 };

/* BW_BANDS where the familiarity is not known. */
static inline size_t bw_band_of(double familiarity) {
    return familiarity >= 0 ? bw_min((size_t)(familiarity * BW_BANDS), BW_BANDS - 1) : BW_BANDS;
}

typedef struct bw_observation {
    bw_outcome text;
    double familiarity;
    size_t band; /* BW_BANDS unless it is a new text with evidence */
    bw_guess guesses[BW_MOST_LISTED];
} bw_observation;

/* Describes the text that was scored last. Its familiarity is NaN unless that is asked for. */
bagwise_status bw_observe(bagwise_scorer *scorer, bool familiarity, bw_observation *seen,
                          bagwise_error *error);

/* Whether the model has learnt a text of that content hash and length, under any label. */
bool bw_is_held(const bagwise_model *model, uint64_t hash, size_t length);

/* Makes the text that was observed last a repeat if the model holds it. */
bagwise_status bw_recall_labels(bagwise_scorer *scorer, bw_observation *seen, bagwise_error *error);

#endif

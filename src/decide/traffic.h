/* How some input differs from the training texts, and so how much each outcome should count. */
#ifndef BW_DECIDE_TRAFFIC_H
#define BW_DECIDE_TRAFFIC_H

#include "decide/confusion.h"
#include "decide/observe.h"

/* Most strangers are in this many of the lowest bands. */
enum { BW_LOW_BANDS = 6 };

/* Sums over the input's new texts, and a count of its repeats. */
typedef struct bw_traffic_sums {
    double texts, unfamiliar, repeats;
    double *votes;          /* by class; then again, from the low bands alone */
    double bands[BW_BANDS]; /* only texts with evidence */
} bw_traffic_sums;

/* A weight is a share of the input over that of the outcomes. */
typedef struct bw_class_weights {
    double present, absent; /* of the texts that have the class, and of a tagger's that lack it */
    double ratio;           /* by which Bayes' rule multiplies its odds */
    double pull;            /* on strangers, beside the other classes */
} bw_class_weights;

typedef struct bw_traffic {
    const bagwise_model *model;
    const bw_outcomes *outcomes;
    bw_confusion confusion;
    uint8_t *outcome_bands;       /* BW_BANDS for one that is not counted */
    double band_scores[BW_BANDS]; /* the normal quantiles of their middles */
    double usual_distance;        /* of strangers from ordinary texts, in those scores */

    /* What bw_traffic_fit finds. */
    bw_estimate mix; /* read only during the fit */
    bool differs;
    double distance, strangers;
    bw_class_weights *classes;
    double mean_weight, mean_square, mean_ratio; /* over the classes, of `present` and `ratio` */
    double ordinary[BW_BANDS];                   /* each band's share of the weighted outcomes */
    double ordinary_texts;     /* those outcomes are worth this many of equal weight */
    double odds[BW_BANDS + 1]; /* of a stranger, in each band */
} bw_traffic;

bagwise_status bw_traffic_init(bw_traffic *self, const bagwise_model *model, bw_arena *arena,
                               bagwise_error *error);
void bw_traffic_fit(bw_traffic *self, const bw_traffic_sums *sums);

/* Whether a new fit would find a difference that the last did not, or the reverse. It is cheap. */
bool bw_traffic_has_turned(const bw_traffic *self, const bw_traffic_sums *sums);

static inline bool bw_traffic_is_unusual(const bw_traffic *self) {
    return self->differs || self->strangers > 0;
}

/* The odds that a new text belongs to no class. */
static inline double bw_stranger_odds(const bw_traffic *self, const bw_outcome *text, size_t band) {
    return self->odds[band] > 0 ? self->odds[band] * self->classes[text->guesses->class_id].pull
                                : 0;
}

/* The mean weight of a classifier's text's true classes, but for one class or BAGWISE_NONE. */
double bw_true_weight(const bw_traffic *self, const bw_outcome *text, size_t except);

/* What Bayes' rule makes of a guess's probability, in the input's mix. */
double bw_adapted(const bw_traffic *self, const bw_outcome *text, size_t class_id,
                  double probability);

/* Does that to all the classes of the text that was scored last. */
void bw_adapt_scores(const bw_traffic *self, bagwise_scorer *scorer, bagwise_answer *answer);

#endif

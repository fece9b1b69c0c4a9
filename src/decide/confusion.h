/* From what a model says of some texts to the classes that they really have.
 *
 * Each text votes for its likely classes. The outcomes show how the texts of each class vote, so
 * mean votes = confusion x shares,  which can be solved for the shares. That is right whether or
 * not the probabilities are calibrated, as long as each class's texts are like its training texts.
 */
#ifndef BW_DECIDE_CONFUSION_H
#define BW_DECIDE_CONFUSION_H

#include "base/wilson.h"
#include "methods/outcomes.h"

/* The votes that the texts of one class give to another. */
typedef struct bw_confusion_cell {
    size_t truth, vote;
    double mean, variance;
} bw_confusion_cell;

/* The votes that a class gets from some group of outcomes. */
typedef struct bw_moments {
    double texts, mean, variance;
} bw_moments;

typedef struct bw_confusion {
    size_t classes;
    bool tagger;
    double texts, untagged; /* the weight of the outcomes, and of those that have no class */
    double *shares;         /* by class, among the outcomes; none is 0 */
    /* By class: the votes of all outcomes, of those that have the class, and of the others. */
    bw_moments *all, *own, *others;
    bw_confusion_cell *cells; /* a classifier's, but for each class's own votes */
    size_t cell_count;
    double *separations; /* by class: how far its mean vote moves as its share goes from 0 to 1 */
} bw_confusion;

/* Fills `votes` for the text's first guesses, at most BW_MOST_LISTED, and returns their number. A
 * vote is a multiple of 2^-20, so sums of them are exact, in any order. */
size_t bw_votes_of(const bw_outcome *text, bool tagger, double *votes);

bagwise_status bw_confusion_init(bw_confusion *self, const bagwise_model *model, bw_text_kind kind,
                                 bw_arena *arena, bagwise_error *error);

/* Everything is by class. */
typedef struct bw_estimate {
    double *votes;            /* the caller's: some texts' mean votes */
    double *shares;           /* those that best explain the votes */
    bw_interval *intervals;   /* each share's, at 95% */
    double *ratios, *factors; /* room to work in */
    struct bw_noise *noises;
} bw_estimate;

bagwise_status bw_estimate_init(bw_estimate *self, size_t classes, bw_arena *arena);

/* From the votes of that many `texts` to their shares and intervals. */
void bw_estimate_shares(const bw_confusion *confusion, double texts, bw_estimate *estimate);

#endif

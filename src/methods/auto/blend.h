/* How `auto` turns its experts' opinions into probabilities, in stages:
 *
 *   1  the opinions are weighted and added up;
 *   2  the head calibrates that score, for a softmax in a classifier and for sigmoids in a tagger;
 *   3  a repeat's score is rescaled, since the rest is fitted to new texts;
 *   4  where doubt remains, the experts that are asked late have their say. */
#ifndef BW_METHODS_AUTO_BLEND_H
#define BW_METHODS_AUTO_BLEND_H

#include "methods/experts/panel.h"
#include "methods/method.h"

enum { BW_HEAD_WEIGHTS = 12 };

/* The weights of stages 3 and 4:  score = opinion x its weight + score x scale + shift. */
enum { BW_OPINION, BW_SCALE, BW_SHIFT, BW_REVISION_WEIGHTS };

/* After a late expert's weights comes the certainty below which it is asked. */
enum { BW_DOUBT = BW_REVISION_WEIGHTS, BW_EXPERT_WEIGHTS };

typedef struct bw_blend {
    const bagwise_model *model;
    const struct bw_head *head;
    double panel[BW_MAX_OPINIONS], experts[BW_EXPERTS][BW_EXPERT_WEIGHTS];
    double head_weights[BW_HEAD_WEIGHTS];
    double *biases, *prior_shifts; /* by class */
    double repeats[BW_REVISION_WEIGHTS];
    double repeats_from; /* the least recognition of a repeat; above 1 if there are none */
} bw_blend;

struct bw_fit;
struct bw_case;

/* What differs in `auto` between a classifier and a tagger. */
typedef struct bw_head {
    const bw_panel_members *panel;
    size_t weights;
    size_t least_texts; /* to leave out however many classes there are */
    double least_guess; /* a less likely class is no outcome, unless it is the best or is true */

    /* How sure some probabilities are of their answer. */
    double (*certainty)(const double *probabilities, size_t count);

    /* Fits the first two stages, and leaves their scores in the cases. */
    bagwise_status (*fit)(struct bw_fit *fit);

    /* A case's log loss under some scores, and its first and second derivatives by those. */
    double (*loss)(const struct bw_case *item, const double *scores, double *slopes,
                   double *curves);

    /* Sets a case's probabilities from its own scores. */
    void (*settle)(const struct bw_case *item);

    /* The second stage. It changes `bases` and the divisor, so that a score is still its base plus
     * its terms' contributions. The scores and probabilities are scratch. */
    void (*calibrate)(const bw_blend *blend, const bw_query *query, double *bases,
                      bw_scores *scores);
} bw_head;

extern const bw_head bw_softmax_head, bw_sigmoid_head;

static inline const bw_head *bw_head_of(const bagwise_model *model) {
    return model->settings.tags ? &bw_sigmoid_head : &bw_softmax_head;
}

/* Reads a model's weights. `blend` starts zeroed. */
bagwise_status bw_blend_load(bw_blend *blend, const bagwise_model *model, bw_arena *arena,
                             bagwise_error *error);

/* A text that is new only in its numbers ranks just below a copy, so that the fit can tell the two
 * apart where the numbers matter. */
#define BW_RENUMBERED 0.999999

/* Of a text's terms. */
static inline double bw_known_share(size_t known, size_t unknown, bool renumbered) {
    return renumbered && unknown ? BW_RENUMBERED
                                 : (double)known / (double)bw_max(known + unknown, 1);
}

/* What tells a repeat from a new text, at no cost: its known share, with the unknown terms counting
 * for more the less certain the second stage is. It is 1 for a text that the model holds. */
static inline double bw_recognition(double known_share, double certainty) {
    double doubt = known_share < BW_RENUMBERED ? 1 - certainty : 0;
    return known_share / (1 + 8 * (1 - known_share) * doubt);
}

/* The blend is fitted to the classes' real shares. A uniform prior then takes those out again. */
static inline double bw_prior_shift(const bagwise_model *model, size_t class_id) {
    return model->settings.uniform_prior ? -bw_log_share(model, class_id) : 0;
}

/* The score of a text that has no evidence. */
static inline double bw_prior_score(const bw_panel *panel, size_t class_id) {
    return panel->classes.model->settings.uniform_prior
               ? bw_log_prior(panel->classes.model, class_id)
               : panel->classes.priors[class_id];
}

#endif

/* What an expert on whole texts is. `auto` scores a class by adding up its experts' opinions, each
 * times a fitted weight. To add one, write a bw_expert in a file of its own, and list it below. The
 * experts on terms are in panel.h. */
#ifndef BW_METHODS_EXPERTS_EXPERT_H
#define BW_METHODS_EXPERTS_EXPERT_H

#include "methods/leave_one_out.h"

typedef struct bw_opinion {
    const void *state; /* the expert's */
    double weight;     /* what multiplies it in the text's sums, or 0 */

    /* What the expert fills in. */
    double *of_class; /* what it adds to each score at a weight of 1 */
    size_t known;     /* the tokens that it rests on */
    bool has_evidence;
    double closeness; /* a late one's: from 0 up, and 1 for a usual text. See confidence.h. */
} bw_opinion;

/* As an expert gets it. */
static inline void bw_clear_opinion(bw_opinion *opinion, size_t classes) {
    *opinion = (bw_opinion){opinion->state, .closeness = 1,
                            .of_class = memset(opinion->of_class, 0, classes * sizeof(double))};
}

/* What one token adds to an opinion of one class. */
typedef struct bw_token_part {
    double part;
    bool counts; /* for any class */
} bw_token_part;

typedef struct bw_expert {
    const char *name;
    unsigned id;      /* of its table in a model, so it never changes */
    double starts[2]; /* its weight before any fit, in a classifier and in a tagger */

    /* If this is above 0, the expert is asked late: only when the others' confidence is below it.
     * It is fitted to such texts alone, so it changes nothing for the rest. */
    double doubt;

    /* Optional. Fills in the columns of its table in a draft, and makes the state for the fit,
     * which lasts as long as the draft. Without this, the fit uses `prepare`. */
    bagwise_status (*derive)(bagwise_model *draft, unsigned threads, const void **state,
                             bagwise_error *error);

    /* Checks those columns, and makes the state for scoring. Either leaves the state NULL if the
     * expert has nothing sound to go by. */
    bagwise_status (*prepare)(const bagwise_model *model, bw_arena *arena, const void **state);

    /* Of the query's text. One that is asked late may not read the bag. */
    bagwise_status (*opine)(bw_query *query, bw_opinion *opinion, bagwise_error *error);

    /* Goes with `derive`. Of a sampled text, owing nothing to the documents that are left out. */
    void (*opine_left_out)(const bw_left_out *text, bw_opinion *opinion);

    /* Optional. Shares its opinion of a class, times `scale`, among the tokens, by the analyzer's
     * numbers. A bagwise_reason shows that share in the field at `reason_offset`. Without this, the
     * whole opinion is a reason of its own, under the expert's name. */
    void (*explain)(const bw_query *query, const bw_opinion *opinion, size_t class_id, double scale,
                    bw_token_part *parts);
    size_t reason_offset;
} bw_expert;

extern const bw_expert bw_keywords_expert, bw_pool_expert, bw_meaning_expert;
static const bw_expert *const bw_experts[] = {&bw_keywords_expert, &bw_pool_expert,
                                              &bw_meaning_expert};
enum { BW_EXPERTS = sizeof bw_experts / sizeof(bw_expert *) };

#endif

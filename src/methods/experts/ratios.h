/* What an expert on terms is made of: a ratio, which says how far a term favours each class, and an
 * emphasis, which says how far the term should be trusted. */
#ifndef BW_METHODS_EXPERTS_RATIOS_H
#define BW_METHODS_EXPERTS_RATIOS_H

#include "methods/leave_one_out.h"

/* A ratio has up to three parts, so that nothing is dense in terms x classes. */
typedef enum bw_ratio {
    /* These have a part for each cell, which is 0 where the term's sum is. */
    BW_PURITY,
    BW_EXCESS,
    BW_SEEN,
    BW_NAME,
    BW_COMPLEMENTARY, /* and each class's background */
    /* In a tagger, these also have a part that is common to all classes. */
    BW_SHARP,
    BW_SMOOTH,
    BW_ODDS,
    BW_LIFT,
    /* These have only that. */
    BW_CROWD,
    BW_PRESENCE
} bw_ratio;

typedef enum bw_emphasis { BW_PLAIN, BW_RARITY, BW_FOCUS, BW_ROOT_FOCUS, BW_EMPHASES } bw_emphasis;

typedef struct bw_class_stats {
    const bagwise_model *model;
    bool is_rough; /* single precision will do, as it does for the fit */
    double documents;
    double *priors;                 /* by class: the score of a text that has no evidence */
    double *backgrounds, *balances; /* [view x classes + class] */

    /* A tagger's. */
    double mean_share, *shares, *inverse_rests; /* of the documents, by class */
    bw_u64s names;      /* the tokens of each label's own name, and their families */
    double *name_parts; /* by class: 1 / its name's tokens */
} bw_class_stats;

/* `stats` starts zeroed. Count the classes next, and again for each text that is left out. */
bagwise_status bw_class_stats_init(bw_class_stats *stats, const bagwise_model *model,
                                   bw_arena *arena, bagwise_error *error);
void bw_count_classes(bw_class_stats *stats, const bw_left_out *without);

/* Finds the terms' emphases, and makes ready for the next two. */
void bw_describe_terms(const bw_class_stats *stats, bw_terms *terms, double emphases[][BW_RUN]);

/* The terms' scratch has this many slots for parts by cell, which are valid side by side. */
#define BW_RATIO_SLOTS 4

/* Each returns NULL if the ratio has no such part. */
const double *bw_cell_parts(const bw_class_stats *stats, bw_terms *terms, bw_ratio ratio,
                            size_t slot);
const double *bw_common_parts(const bw_class_stats *stats, const bw_terms *terms, bw_ratio ratio,
                              double *parts);

#endif

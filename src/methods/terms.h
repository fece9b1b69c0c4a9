/* A run of terms with their sums, and what a method makes of them. Most terms have only a cell or
 * two, so methods work on all of a run's cells at once, in loops that vector code suits. */
#ifndef BW_METHODS_TERMS_H
#define BW_METHODS_TERMS_H

#include "model/model.h"

/* The most terms in a run. */
#define BW_RUN 256

/* The scratch has this many values for each cell. */
#define BW_CELL_SCRATCH 7

/* Only scored terms are in a run, and all are of one level and view. */
typedef struct bw_terms {
    unsigned level, view;
    size_t count, cells, capacity;
    size_t walked; /* the nodes of the level that bw_terms_next has passed */

    /* By term. */
    uint32_t places[BW_RUN]; /* among the nodes that were asked for */
    uint32_t nodes[BW_RUN];
    uint32_t first_cell[BW_RUN + 1];
    double documents[BW_RUN];
    double overall[BW_RUN]; /* its sum over all documents */

    /* By cell. */
    uint32_t *classes, *owners;
    double *sums; /* on the scale of counts */

    /* What a method fills in; see method.h. */
    double factors[BW_RUN], shifts[BW_RUN], norms[BW_RUN];
    double *weights, *scratch;
} bw_terms;

bagwise_status bw_terms_new(const bagwise_model *model, bw_arena *arena, bw_terms **terms);

/* Reads as many of the nodes as make one run, and returns how many: at least one, unless `count` is
 * 0. A node may be BW_NO_ID. */
size_t bw_terms_read(bw_terms *terms, const bagwise_model *model, unsigned level,
                     const uint32_t *nodes, size_t count);

/* Walks through all the model's scored terms, a run at a time, and is then ready to start again.
 * `terms` serves nothing else. */
bool bw_terms_next(bw_terms *terms, const bagwise_model *model);

static inline bw_range bw_cells_of(const bw_terms *terms, size_t term) {
    return (bw_range){terms->first_cell[term], terms->first_cell[term + 1]};
}

/* totals[term] = the sum of its cells' values. */
void bw_total_by_term(const bw_terms *terms, const double *values, double *totals);

/* The total over all documents, as bw_class_total is over a class's. A tagger's takes a walk. */
double bw_overall_total(const bagwise_model *model, bw_terms *terms);

#endif

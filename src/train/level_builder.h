/* One level of the term tree from a heap of cells. */
#ifndef BW_TRAIN_LEVEL_BUILDER_H
#define BW_TRAIN_LEVEL_BUILDER_H

#include "model/tables.h"
#include "train/cells.h"

/* The cells are in any order and may repeat. Their terms are parent << token_bits | token, and
 * their labels are classes, all in the model's numbers. */
typedef struct bw_level_source {
    unsigned level, token_bits;
    bw_cell *cells;
    size_t count;
    uint32_t *prefix_nodes; /* optional: gets each prefix cell's node, at the place its sum names */
    size_t bare_nodes;      /* gets the number of nodes with no cells */
} bw_level_source;

/* A level's columns while they are written. */
typedef struct bw_level_arrays {
    uint32_t *documents, *last_token, *first_cell, *cell_class;
    uint32_t *first_child; /* of the level above */
    uint64_t *cell_sum;
} bw_level_arrays;

/* Makes the arrays, and points the tables' columns at them. The level above must be in place. */
bagwise_status bw_level_allocate(bw_tables *tables, unsigned level, size_t nodes, size_t cells,
                                 bw_level_arrays *arrays, bw_pool *pool);

bagwise_status bw_build_level(bw_level_source *source, unsigned threads, bw_tables *tables,
                              bw_pool *pool, bagwise_error *error);

#endif

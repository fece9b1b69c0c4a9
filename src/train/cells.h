/* The running sums of one level's (term, class) cells. */
#ifndef BW_TRAIN_CELLS_H
#define BW_TRAIN_CELLS_H

#include "bagwise.h"
#include "base/hash.h"
#include "base/slots.h"

/* A cell with this label holds no sum. Its number stands for its term in longer terms. */
#define BW_PREFIX_LABEL UINT32_MAX

/* The sums wrap, so that adding a negated value forgets it. */
typedef struct bw_cell {
    uint64_t term;      /* parent << 32 | last token */
    uint32_t label;     /* its class's key */
    uint32_t documents; /* a document with several labels is counted under one of them */
    uint64_t sum;
} bw_cell;

typedef struct bw_cells {
    BW_ARRAY(bw_cell) cells;
    bw_slots index;
    bw_seed seed;
} bw_cells;

/* The most changes that one call takes. They are looked up together, so their misses overlap. */
#define BW_CELL_RUN 256

/* Adds each change to its cell, and gives the cells' numbers. `table` starts zeroed.
 * BAGWISE_ERROR_LIMIT means too many cells. */
bagwise_status bw_cells_add(bw_cells *table, const bw_cell *changes, size_t count, uint32_t *ids);
void bw_cells_release(bw_cells *table);

#endif

/* The sums of the first tokens to arrive, which are most of any text, in one plain array for each
 * class. That spares them the hashing. Later classes get shorter strips, so that all of them
 * together grow only with the logarithm of their number. */
#ifndef BW_TRAIN_STRIPS_H
#define BW_TRAIN_STRIPS_H

#include "train/cells.h"

typedef struct __attribute__((packed, aligned(4))) bw_strip_cell {
    uint64_t sum;
    uint32_t documents;
} bw_strip_cell;

/* By token. The cell after the last may be written, and is never read. */
typedef BW_ARRAY(bw_strip_cell) bw_strip;

/* By class key. */
typedef BW_ARRAY(bw_strip) bw_strips;

/* A class's strip, made as long as `tokens` if it may be; NULL if memory runs out. */
bw_strip *bw_strips_reach(bw_strips *strips, uint32_t key, size_t tokens);

/* How many cells hold anything. The second function also writes them out. */
size_t bw_strips_count(const bw_strips *strips);
size_t bw_strips_list(const bw_strips *strips, bw_cell *cells);
void bw_strips_release(bw_strips *strips);

#endif

/* Passes over whole columns. Every start makes them, so they are vector code. */
#ifndef BW_MODEL_FORMAT_COLUMN_STATS_H
#define BW_MODEL_FORMAT_COLUMN_STATS_H

#include "model/tables.h"

/* A step is a value less the one before it. One that goes down wraps to a vast size. */
typedef struct bw_column_stats {
    uint64_t highest;
    uint64_t narrowest_step, widest_step; /* UINT64_MAX and 0 if there are none */
    size_t setbacks;                      /* values that are not above the one before */
} bw_column_stats;

bw_column_stats bw_measure_column(const bw_column *column);

#endif

/* A run is some documents' sums, sorted and packed just as a model's are. Threads make runs, a
 * model is one, and training, learning, forgetting and merging all end by merging runs. */
#ifndef BW_TRAIN_RUN_H
#define BW_TRAIN_RUN_H

#include "model/tables.h"

typedef struct bw_run {
    bw_tables tables; /* its counts, classes, tokens, levels and samples */
    bw_arena arena;
    const bagwise_model *model; /* which holds the tables instead, or NULL */
    bool withdrawn;             /* its documents are to be taken out */
    size_t bare_nodes;          /* those with no cells */
    bool keeps_bare_nodes;      /* which change no answer */
    bool encoded;               /* it is for a model with an encoder, whose sample is larger */
    bool needs_votes;           /* each labelled text of its sample must have one */
    uint64_t sum_bounds[BAGWISE_MAX_NGRAMS]; /* by level: no cell's sum is higher */
} bw_run;

/* A run as an input to a merge, with the merged numbers of its tokens and classes. After its
 * classes comes a tagger's class of all documents. */
typedef struct bw_source {
    const bw_run *run;
    bool negative;
    uint32_t *tokens, *classes;
    struct bw_counter *counter; /* for a shard, whose run has no levels: its terms */
} bw_source;

/* ---- Writing columns ---- */

/* A column with no memory yet, for values up to `highest`. */
static inline bw_column bw_plan_column(size_t count, uint64_t highest) {
    return bw_column_of(NULL, count, bw_width_of(highest));
}

/* Gives memory to each of the planned columns. */
bagwise_status bw_allocate_columns(bw_column *columns, size_t count, bw_arena *arena);

/* Values must be put in ascending places. Those from `end` on are left alone, since another thread
 * may be writing them. */
static inline void bw_set(bw_column column, size_t place, size_t end, uint64_t value) {
    char *to = (char *)column.data + place * column.width;
    if (place + sizeof value <= end)
        memcpy(to, &value, sizeof value);
    else
        memcpy(to, &value, column.width);
}

/* ---- Writing levels ---- */

typedef struct bw_node {
    uint32_t token, documents;
    uint32_t first_cell, first_child; /* counted from the start of the part */
} bw_node;

typedef struct bw_cell {
    uint64_t sum;
    uint32_t class_id;
} bw_cell;

/* Some consecutive nodes of a level, unpacked. */
typedef struct bw_level_part {
    BW_ARRAY(bw_node) nodes;
    BW_ARRAY(bw_cell) cells;
} bw_level_part;

/* Counts of nodes, cells and children: of a level, or of all that comes before a part. */
typedef struct bw_level_size {
    size_t nodes, cells, children;
} bw_level_size;

/* The highest values that a level may hold. With 0 for `token` it has no last tokens. */
typedef struct bw_level_bounds {
    uint64_t token, documents, class_id, sum;
    bool has_children;
} bw_level_bounds;

bagwise_status bw_level_allocate(bw_level *level, bw_level_size most, bw_level_bounds bounds,
                                 bw_arena *arena);

/* Threads may write different parts at once. */
void bw_level_write(const bw_level *level, bw_level_size before, const bw_level_part *part);

/* Cuts the columns to what was written, and ends their starts. */
void bw_level_close(bw_level *level, bw_level_size size);

/* ---- Adding up by class ---- */

/* Sums for a few of many classes. They wrap, so a negated value takes one out. */
typedef struct bw_class_sums {
    uint64_t *sums, *classes; /* the second has as much room again, for sorting */
    bool *listed;
    size_t count;
} bw_class_sums;

bagwise_status bw_class_sums_init(bw_class_sums *sums, size_t limit, bw_arena *arena);

static inline void bw_class_sums_add(bw_class_sums *sums, uint32_t class_id, uint64_t value) {
    sums->classes[sums->count] = class_id;
    sums->count += !sums->listed[class_id];
    sums->listed[class_id] = true;
    sums->sums[class_id] += value;
}

/* Empties the sums into `cells`, in order of class, and returns how many are not 0. */
size_t bw_class_sums_take(bw_class_sums *sums, bw_cell *cells);

#endif

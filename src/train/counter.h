/* One thread's terms since the last run, under its own numbers for tokens and classes.
 *
 * Looking each term up in a table would miss the cache each time. So terms are only listed, and are
 * added up later by sorting. The exceptions are the first tokens and pairs to arrive, which are
 * much of any text: each class has plain arrays of their sums. */
#ifndef BW_TRAIN_COUNTER_H
#define BW_TRAIN_COUNTER_H

#include "text/bag.h"
#include "train/run.h"

/* A cell has a term's documents above its sum. */
typedef struct bw_dense_row {
    bw_u64s cells;              /* by token; the one after the last is written, and never read */
    struct bw_pair_cell *pairs; /* by hash, for the first pair to come; NULL in a small job */
    unsigned pair_bits;
    uint64_t bound; /* a cell that neither part of any other is above */
} bw_dense_row;

/* What each of some consecutive terms adds to one class. Most of a document's add the same. */
typedef struct bw_addition {
    uint64_t sum;
    uint32_t documents; /* a document with several classes is counted under one of them */
    uint32_t key;       /* the class's, or BW_PREFIX */
} bw_addition;

/* This addition has one term and adds nothing. Its number stands for that term in longer ones. */
#define BW_PREFIX UINT32_MAX

/* A term is parent << 32 | last token. At levels 0 and 1 the parent is a token, and at level 0
 * there is no other. */
typedef struct bw_term_list {
    bw_u64s terms;
    BW_ARRAY(bw_addition) additions;
    bw_ids ends;        /* of each addition's terms */
    uint64_t sum_bound; /* all the additions' sums, which no term's can pass */
} bw_term_list;

typedef struct bw_counter {
    BW_ARRAY(bw_dense_row) dense; /* by class key */
    bw_term_list level[BAGWISE_MAX_NGRAMS];
    size_t bytes;
    uint32_t documents; /* whose tokens were added as they occur */
    bw_ids prefixes;    /* by gram of the document in hand: its BW_PREFIX addition, or BW_NO_ID */
} bw_counter;

/* Some copies of the analyzer's last text, and the keys of its classes. */
typedef struct bw_counted {
    bw_analyzer *analyzer;
    const uint32_t *keys;
    size_t key_count;
    uint32_t copies;
    size_t reach; /* the class with key n has dense sums for reach / (n + 4) tokens */
} bw_counted;

/* Adds a value for each gram of the document's bag. */
bagwise_status bw_counter_add_bag(bw_counter *counter, const bw_counted *document,
                                  const bw_bag *bag, const uint32_t *values);

/* Adds 1 for each token as it occurs, which needs no bag, and gives what bw_analyzer_hash would.
 * It leaves marks in the tokens' scratch, which must be cleared before they fill a bag. */
bagwise_status bw_counter_add_tokens(bw_counter *counter, const bw_counted *document,
                                     uint64_t *hash);

/* Moves the dense sums to the lists. */
bagwise_status bw_counter_close(bw_counter *counter);

void bw_counter_release(bw_counter *counter);

/* Empties the sources' closed counters into the levels of a run that has its counts, classes and
 * tokens. */
bagwise_status bw_sort_terms(const bw_source *sources, size_t count, unsigned threads, bw_run *run,
                             bagwise_error *error);

#endif

/* One thread's terms since its last run, under its own numbers for tokens and classes.
 *
 * Looking each term up in a table would miss the cache each time. So terms are only listed, and are
 * added up later by sorting. The exception is the first tokens to arrive, which are most of any
 * text: each class has a plain array of their sums. */
#ifndef BW_TRAIN_COUNTER_H
#define BW_TRAIN_COUNTER_H

#include "text/bag.h"
#include "train/run.h"

typedef struct __attribute__((packed, aligned(4))) bw_dense_cell {
    uint64_t sum;
    uint32_t documents;
} bw_dense_cell;

/* By token. The cell after the last may be written, and is never read. */
typedef BW_ARRAY(bw_dense_cell) bw_dense_row;

/* A term of one document, for one of its classes. With a value of 0 it only leads to longer ones.
 */
typedef struct bw_occurrence {
    uint32_t parent; /* a token at level 1; deeper, an occurrence of the level above */
    uint32_t token, value;
    uint32_t documents; /* 1 for a document's first class, else 0 */
} bw_occurrence;

/* The occurrences [first, end) are of one class. */
typedef struct bw_segment {
    uint64_t key;
    uint32_t first, end;
} bw_segment;

typedef struct bw_occurrences {
    BW_ARRAY(bw_occurrence) list;
    BW_ARRAY(bw_segment) segments;
} bw_occurrences;

typedef struct bw_counter {
    BW_ARRAY(bw_dense_row) dense; /* by class key */
    bw_occurrences level[BAGWISE_MAX_NGRAMS];
    size_t occurrences;
    bw_ids numbers; /* by gram of the document in hand: what its children call it */

    /* For sorting. They are kept, since fresh pages cost as much as the sort itself. */
    BW_ARRAY(bw_occurrence) spare;
    bw_ids nodes[2]; /* by occurrence, for a level and the one above */
} bw_counter;

/* A document's terms, with a value for each gram, and the keys of its classes. */
typedef struct bw_counted {
    const bw_bag *bag;
    const uint32_t *values, *keys;
    size_t key_count;
} bw_counted;

/* Adds the single tokens. `tokens` is how many the lexicon has, and `budget` is the thread's bytes.
 */
bagwise_status bw_count_tokens(bw_counter *counter, bw_counted document, size_t tokens,
                               size_t budget);

/* Adds the longer terms. A vast document comes in several slices, each of which may go to another
 * run; a term is in the slice of its first token. */
bagwise_status bw_count_phrases(bw_counter *counter, bw_counted document, size_t slice,
                                size_t slices);

/* What an occurrence takes, with the room to sort it. */
#define BW_OCCURRENCE_BYTES (2 * sizeof(bw_occurrence) + 2 * sizeof(uint32_t))

/* Empties the counter into the levels of a run that has its tokens and classes. */
bagwise_status bw_counter_sort(bw_counter *counter, const bw_source *numbers, bw_run *run);
void bw_counter_release(bw_counter *counter);

#endif

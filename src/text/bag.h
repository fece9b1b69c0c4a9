/* The distinct terms of one text, with their counts. */
#ifndef BW_TEXT_BAG_H
#define BW_TEXT_BAG_H

#include "text/analyzer.h"

/* Under selective rules each of a text's first tokens is also a term of its own, a "lead". It is
 * kept as the triple (edge, edge, token), which no text can make otherwise. */
#define BW_LEAD_TOKENS 8

/* A gram is a run of tokens: a shorter run, its parent, and one token more. With a count of 0 it is
 * no term itself, though longer ones may start with it. Level n holds the runs of n + 1 tokens, in
 * order of first appearance. */
typedef struct bw_bag {
    size_t size;
    bw_ids parents, tokens, counts; /* by gram; a parent is a place in the bag, unset at level 0 */
    size_t level_start[BAGWISE_MAX_NGRAMS + 1];
    unsigned levels;
    size_t leads; /* the last grams of all */

    uint64_t content_hash; /* what bw_analyzer_hash gives */

    /* Optional: [level x tokens + position] is the gram that starts there, or BW_NO_ID. */
    bool keeps_places;
    bw_ids places;

    bw_u64s hashes; /* by gram, with a vocabulary */
    bw_slots index;
} bw_bag;

/* Fills a zeroed or used bag from the analyzer's last text. */
bagwise_status bw_bag_fill(bw_bag *bag, bw_analyzer *analyzer);
void bw_bag_release(bw_bag *bag);

#endif

/* The distinct terms of one text, with their counts. */
#ifndef BW_TEXT_BAG_H
#define BW_TEXT_BAG_H

#include "text/analyzer.h"

/* A run of tokens: a shorter run and one token more. With a count of 0 it is no term itself, though
 * longer ones may start with it. */
typedef struct bw_gram {
    uint32_t parent; /* its place in the bag; BW_NO_ID for a single token */
    uint32_t token;
    uint32_t count;
} bw_gram;

/* Under selective rules each of a text's first tokens is also a term of its own, a "lead". It is
 * kept as the triple (edge, edge, token), which no text can make otherwise. */
#define BW_LEAD_TOKENS 8

/* Level n holds the runs of n + 1 tokens, in order of first appearance. */
typedef struct bw_bag {
    BW_ARRAY(bw_gram) grams;
    size_t level_start[BAGWISE_MAX_NGRAMS + 1];
    unsigned levels;
    size_t leads;          /* the last grams of all */
    uint64_t content_hash; /* as bw_analyzer_hash gives it */

    /* Optional: [level x tokens + position] is the gram that starts there, or BW_NO_ID. */
    bool keeps_places;
    bw_ids places;

    bw_ids starts, prefixes; /* where runs that may grow start, and their grams so far */
    bw_words hashes;
    bw_slots index;
} bw_bag;

/* Fills a zeroed or used bag from the analyzer's last text. */
bagwise_status bw_bag_fill(bw_bag *bag, bw_analyzer *analyzer);
void bw_bag_release(bw_bag *bag);

#endif

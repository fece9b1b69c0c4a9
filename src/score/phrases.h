/* The hash table of the terms of one length above 1, with each one's handle beside its key.
 *
 * A phrase's key is its parent's number and then its last token's node. A token's number is its
 * node, and a phrase's is its place in its table. */
#ifndef BW_SCORE_PHRASES_H
#define BW_SCORE_PHRASES_H

#include "base/memory.h"

/* A bucket is a cache line: checks, which are 0 past the last in use, and then their handles. A
 * phrase that finds it full goes on to the next, and leaves a trail: it sets the lowest bit, which
 * is otherwise 0, of one of the checks. No search reads more than BW_MOST_BUCKETS. */
enum { BW_BUCKET_SLOTS = 8, BW_BUCKET_WORDS = 2 * BW_BUCKET_SLOTS, BW_MOST_BUCKETS = 64 };

typedef struct bw_phrases {
    uint32_t *words;
    size_t buckets; /* one more, which stays empty, holds the place of all that is absent */
    uint64_t multiplier;
    unsigned token_bits;
    bool portable; /* no vector kernel is wanted */
} bw_phrases;

/* Readies a table for numbers up to `parents` and `tokens`, which stand for the absent. It gets at
 * least `buckets`. Its words are left to the caller. */
bw_phrases bw_phrases_plan(size_t parents, size_t tokens, size_t buckets, uint64_t seed);

static inline size_t bw_phrases_absent(const bw_phrases *table) {
    return table->buckets * BW_BUCKET_WORDS;
}

static inline uint32_t bw_phrase_handle(const bw_phrases *table, uint32_t place) {
    return table->words[(size_t)place + BW_BUCKET_SLOTS];
}

/* These work on many at once, so that the misses overlap. Hashing gives each phrase a check and a
 * home, which tell it from all others, and sends for the homes. `homes` may be `parents`. */
void bw_phrases_hash(const bw_phrases *table, const uint32_t *parents, const uint32_t *tokens,
                     size_t count, uint32_t *homes, uint32_t *checks);

/* Replaces each home with the phrase's place. */
void bw_phrases_find(const bw_phrases *table, const uint32_t *checks, size_t count,
                     uint32_t *homes);

/* The same in two steps, so that other work can fill the wait between them. The first reads the
 * homes, and lists in `open` the phrases that must go further; it returns how many. Even then, no
 * two phrases that the table has share both a place and a check. */
size_t bw_phrases_probe(const bw_phrases *table, const uint32_t *checks, size_t count,
                        uint32_t *homes, uint32_t *open);
void bw_phrases_settle(const bw_phrases *table, const uint32_t *checks, uint32_t *places,
                       uint32_t *open, size_t count);

/* Other threads may be adding too. False if the table is too crowded. */
bool bw_phrases_add(const bw_phrases *table, const uint32_t *parents, const uint32_t *tokens,
                    const uint32_t *handles, size_t count, uint32_t *places);

#endif

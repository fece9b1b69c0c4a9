/* Stable hashes, which are stored in models, and seeded ones, which index tables. */
#ifndef BW_BASE_HASH_H
#define BW_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define BW_GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

/* XXH3, 64 bits. A seed of 0 gives the stable hash. */
uint64_t bw_hash_bytes(const void *data, size_t size, uint64_t seed);

/* XXH3, 128 bits: enough to stand for the bytes themselves. */
typedef struct bw_wide_hash {
    uint64_t low, high;
} bw_wide_hash;

bw_wide_hash bw_hash_bytes_wide(const void *data, size_t size, uint64_t seed);

/* The stable hash of a sequence: start from 0, and add each member's hash. */
static inline uint64_t bw_hash_chain(uint64_t chain, uint64_t member) {
    chain = (chain ^ member) * BW_GOLDEN_RATIO;
    return chain << 29 | chain >> 35;
}

/* Secret and different for each table, so that no text can be built to collide. */
typedef struct bw_seed {
    uint64_t first, second;
} bw_seed;

bw_seed bw_random_seed(void);

static inline uint64_t bw_fold_multiply(uint64_t a, uint64_t b) {
    /* Taking both halves from one product makes GCC pass it through memory. */
    return a * b ^ (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}

static inline uint64_t bw_hash_words(bw_seed seed, uint64_t first, uint64_t second) {
    return bw_fold_multiply(bw_fold_multiply(first ^ seed.first, second ^ seed.second),
                            BW_GOLDEN_RATIO);
}

#endif

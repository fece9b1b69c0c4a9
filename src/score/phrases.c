#include "score/phrases.h"

#include "base/maths.h"
#include "text/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

enum { RUN = 256 };

/* A check has only 31 bits of a key, and yet is exact. Multiplying by an odd number permutes the
 * keys of some width, and keeps those with one check at least 2^31 apart. With enough buckets,
 * that is further than any search goes. */
bw_phrases bw_phrases_plan(size_t parents, size_t tokens, size_t buckets, uint64_t seed) {
    unsigned token_bits = bw_bits_in(tokens + 1), bits = bw_bits_in(parents | 1) + token_bits;
    size_t least = bits > 31 ? (size_t)(BW_MOST_BUCKETS + 2) << (bits - 31) : 1;
    return (bw_phrases){NULL, bw_max(buckets, least), (seed | 1) << (64 - bits), token_bits,
                        bw_choose_kernel().scan == bw_scan_portable};
}

/* No token's bits are all ones, so no check is 0. Until it is stored, its lowest bit is set. */
BW_VECTORISED static void hash_run(bw_phrases table, const uint32_t *parents,
                                   const uint32_t *tokens, size_t count, uint32_t *restrict homes,
                                   uint32_t *restrict checks) {
    for (size_t i = 0; i < count; i++) {
        uint64_t key = (uint64_t)parents[i] << table.token_bits | tokens[i];
        uint32_t hash = (uint32_t)(key * table.multiplier >> 32);
        homes[i] = (uint32_t)((uint64_t)hash * (uint32_t)table.buckets >> 32) * BW_BUCKET_WORDS;
        checks[i] = ~((uint32_t)key << 1);
    }
}

static inline uint32_t trail_slot(uint32_t check) {
    return check / 2 % BW_BUCKET_SLOTS;
}

static inline uint32_t next_bucket(const bw_phrases *table, uint32_t bucket) {
    bucket += BW_BUCKET_WORDS;
    return bucket == bw_phrases_absent(table) ? 0 : bucket;
}

void bw_phrases_hash(const bw_phrases *table, const uint32_t *parents, const uint32_t *tokens,
                     size_t count, uint32_t *homes, uint32_t *checks) {
    const uint32_t *words = table->words;
    for (size_t first = 0; first < count; first += RUN) {
        uint32_t made[RUN];
        size_t run = bw_min(RUN, count - first);
        hash_run(*table, parents + first, tokens + first, run, made, checks + first);
#pragma GCC unroll 8
        for (size_t i = 0; i < run; i++)
            __builtin_prefetch(words + made[i]);
        memcpy(homes + first, made, run * sizeof *made);
    }
}

/* The first slot of a bucket that has a check, or BW_BUCKET_SLOTS. */
typedef uint32_t slot_finder(const uint32_t *bucket, uint32_t check);

static inline uint32_t slot_by_loop(const uint32_t *bucket, uint32_t check) {
    uint32_t found = BW_BUCKET_SLOTS;
    for (uint32_t slot = BW_BUCKET_SLOTS; slot--;)
        found = (bucket[slot] | 1) == check ? slot : found;
    return found;
}

#if defined(__x86_64__)
#define KERNEL __attribute__((target("avx2,bmi")))
KERNEL static inline uint32_t slot_by_vector(const uint32_t *bucket, uint32_t check) {
    __m256i equal =
        _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i *)bucket) | _mm256_set1_epi32(1),
                           _mm256_set1_epi32((int)check));
    return _tzcnt_u32((unsigned)_mm256_movemask_epi8(equal)) / 4;
}
#elif defined(__ARM_NEON)
#define KERNEL
static inline uint32_t slot_by_vector(const uint32_t *bucket, uint32_t check) {
    uint16x4_t low = vmovn_u32(vceqq_u32(vld1q_u32(bucket) | vdupq_n_u32(1), vdupq_n_u32(check)));
    uint16x4_t high =
        vmovn_u32(vceqq_u32(vld1q_u32(bucket + 4) | vdupq_n_u32(1), vdupq_n_u32(check)));
    uint64_t bytes = vget_lane_u64(vreinterpret_u64_u8(vmovn_u16(vcombine_u16(low, high))), 0);
    return bytes ? (uint32_t)__builtin_ctzll(bytes) / 8 : BW_BUCKET_SLOTS;
}
#else
#define KERNEL
#define slot_by_vector slot_by_loop
#endif

/* Reads the bucket of each listed phrase, or with no list of all. Those that may be in the next
 * bucket are sent for, and listed in `open`, which may be `list`. */
__attribute__((always_inline)) static inline size_t
probe(const bw_phrases table, const uint32_t *checks, const uint32_t *list, size_t count,
      uint32_t *restrict places, uint32_t *open, slot_finder *slot_of) {
    size_t misses = 0, left = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): `count` were listed
        size_t i = list ? list[at] : at;
        places[i] += slot_of(table.words + places[i], checks[i]);
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        size_t i = open[misses] = list ? list[at] : (uint32_t)at;
        misses += places[i] / BW_BUCKET_SLOTS % 2;
    }
    for (size_t miss = 0; miss < misses; miss++) {
        size_t i = open[left] = open[miss];
        uint32_t bucket = places[i] - BW_BUCKET_SLOTS;
        uint32_t goes_on = table.words[bucket + trail_slot(checks[i])] & 1;
        const uint32_t choices[] = {(uint32_t)bw_phrases_absent(&table),
                                    next_bucket(&table, bucket)};
        __builtin_prefetch(table.words + (places[i] = choices[goes_on]));
        left += goes_on;
    }
    return left;
}

KERNEL static size_t probe_by_vector(const bw_phrases *table, const uint32_t *checks,
                                     const uint32_t *list, size_t count, uint32_t *places,
                                     uint32_t *open) {
    return list ? probe(*table, checks, list, count, places, open, slot_by_vector)
                : probe(*table, checks, NULL, count, places, open, slot_by_vector);
}

static size_t probe_listed(const bw_phrases *table, const uint32_t *checks, const uint32_t *list,
                           size_t count, uint32_t *places, uint32_t *open) {
    return table->portable ? probe(*table, checks, list, count, places, open, slot_by_loop)
                           : probe_by_vector(table, checks, list, count, places, open);
}

size_t bw_phrases_probe(const bw_phrases *table, const uint32_t *checks, size_t count,
                        uint32_t *homes, uint32_t *open) {
    return probe_listed(table, checks, NULL, count, homes, open);
}

void bw_phrases_settle(const bw_phrases *table, const uint32_t *checks, uint32_t *places,
                       uint32_t *open, size_t count) {
    for (size_t read = 1; count && read < BW_MOST_BUCKETS; read++)
        count = probe_listed(table, checks, open, count, places, open);
    for (size_t i = 0; i < count; i++)
        places[open[i]] = (uint32_t)bw_phrases_absent(table);
}

void bw_phrases_find(const bw_phrases *table, const uint32_t *checks, size_t count,
                     uint32_t *homes) {
    uint32_t open[RUN];
    for (size_t first = 0; first < count; first += RUN)
        bw_phrases_settle(table, checks + first, homes + first, open,
                          bw_phrases_probe(table, checks + first, bw_min(RUN, count - first),
                                           homes + first, open));
}

static inline uint32_t is_taken(const uint32_t *check) {
    return __atomic_load_n(check, __ATOMIC_RELAXED) != 0;
}

static inline uint32_t take_slot(const bw_phrases *table, uint32_t bucket, uint32_t check) {
    for (size_t read = 0; read < BW_MOST_BUCKETS; read++, bucket = next_bucket(table, bucket)) {
        uint32_t *checks = table->words + bucket, slot = 4 * is_taken(checks + 3);
        slot += 2 * is_taken(checks + slot + 1);
        for (slot += is_taken(checks + slot); slot < BW_BUCKET_SLOTS; slot++)
            if (!is_taken(checks + slot) &&
                __atomic_compare_exchange_n(checks + slot, &(uint32_t){0}, check - 1, false,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                return bucket + slot;
        __atomic_fetch_or(checks + trail_slot(check), 1, __ATOMIC_RELAXED);
    }
    return UINT32_MAX;
}

bool bw_phrases_add(const bw_phrases *table, const uint32_t *parents, const uint32_t *tokens,
                    const uint32_t *handles, size_t count, uint32_t *places) {
    enum { AHEAD = 32 };
    const bw_phrases own = *table;
    for (size_t first = 0; first < count; first += RUN) {
        uint32_t homes[RUN + AHEAD] = {0}, checks[RUN];
        size_t run = bw_min(RUN, count - first);
        hash_run(own, parents + first, tokens + first, run, homes, checks);
        for (size_t i = 0; i < AHEAD; i++)
            __builtin_prefetch(own.words + homes[i], 1);
        for (size_t i = 0; i < run; i++) {
            __builtin_prefetch(own.words + homes[i + AHEAD], 1);
            uint32_t place = places[first + i] = take_slot(&own, homes[i], checks[i]);
            if (place == UINT32_MAX)
                return false;
            own.words[(size_t)place + BW_BUCKET_SLOTS] = handles[first + i];
        }
    }
    return true;
}

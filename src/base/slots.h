/* The index half of a hash table. The caller keeps the entries, packed in order of arrival, so the
 * common ones share cache lines and growing moves none of them.
 *
 * A slot is 0 or holds an entry's number plus 1, with hash bits in the room that is left. */
#ifndef BW_BASE_SLOTS_H
#define BW_BASE_SLOTS_H

#include "base/memory.h"

#define BW_NO_ID UINT32_MAX

typedef struct bw_slots {
    uint32_t *slots;
    size_t capacity;
    uint32_t place_mask, entry_mask;
} bw_slots;

typedef struct bw_probe {
    uint32_t place, tag;
} bw_probe;

/* Empties the index, with at least `size` slots for entry numbers below `entry_limit`. On failure
 * it is unchanged. */
bool bw_slots_reset(bw_slots *index, size_t size, size_t entry_limit);

static inline bw_probe bw_probe_start(const bw_slots *index, uint64_t hash) {
    return (bw_probe){(uint32_t)hash & index->place_mask,
                      (uint32_t)(hash >> 32) & ~index->entry_mask};
}

/* The next entry that may be the one sought, or BW_NO_ID with the probe at an empty slot. */
static inline uint32_t bw_probe_next(const bw_slots *index, bw_probe *probe) {
    for (uint32_t slot; (slot = index->slots[probe->place]) != 0;) {
        probe->place = (probe->place + 1) & index->place_mask;
        if ((slot ^ probe->tag) <= index->entry_mask)
            return (slot ^ probe->tag) - 1;
    }
    return BW_NO_ID;
}

/* The entry in the probe's slot, or else `fallback`, which is above all entries. */
static inline uint32_t bw_probe_entry_or(const bw_slots *index, bw_probe probe, uint32_t fallback) {
    uint32_t entry = (index->slots[probe.place] & index->entry_mask) - 1;
    return entry < fallback ? entry : fallback;
}

static inline void bw_probe_fill(const bw_slots *index, bw_probe probe, uint32_t entry) {
    index->slots[probe.place] = probe.tag | (entry + 1);
}

/* Adds an entry that is known to be absent. */
static inline void bw_slots_add(const bw_slots *index, uint64_t hash, uint32_t entry) {
    bw_probe probe = bw_probe_start(index, hash);
    while (index->slots[probe.place])
        probe.place = (probe.place + 1) & index->place_mask;
    bw_probe_fill(index, probe, entry);
}

typedef uint64_t bw_entry_hash(const void *table, uint32_t entry);

/* For a table that is an array of the hashes themselves. */
static inline uint64_t bw_listed_hash(const void *hashes, uint32_t entry) {
    return ((const uint64_t *)hashes)[entry];
}

/* Keeps the index at most half full with `wanted` entries, indexing the first `count` again if it
 * must grow. It is inline so that `hash_of` is too. */
static inline bool bw_slots_reserve(bw_slots *index, size_t wanted, size_t count,
                                    bw_entry_hash *hash_of, const void *table) {
    enum { AHEAD = 128 };
    size_t size = 2 * wanted;
    if (index->slots && size <= index->place_mask)
        return true;
    if (!bw_slots_reset(index, size, size))
        return false;
    for (size_t first = 0; first < count; first += AHEAD) {
        uint64_t hashes[AHEAD];
        size_t run = bw_min(AHEAD, count - first);
        for (size_t i = 0; i < run; i++) {
            hashes[i] = hash_of(table, (uint32_t)(first + i));
            __builtin_prefetch(&index->slots[hashes[i] & index->place_mask]);
        }
        for (size_t i = 0; i < run; i++)
            bw_slots_add(index, hashes[i], (uint32_t)(first + i));
    }
    return true;
}

#endif

/* Allocation, and arrays that grow. All of it is released with free(), or with bw_free, which
 * also gives a large block's pages back to the system at once. */
#ifndef BW_BASE_MEMORY_H
#define BW_BASE_MEMORY_H

#include "bagwise.h"
#include "os/system.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Every block has this much to spare past its end, so that loads and copies need no tail cases. */
#define BW_SLACK 16

/* NULL only on failure. Large blocks are put on huge pages. */
void *bw_allocate(size_t count, size_t size);
void *bw_allocate_zeroed(size_t count, size_t size);

/* If a program sets this as it starts, it is called on each thread that is refused memory here. */
extern void (*bw_on_no_memory)(void);

/* A copy that ends in a NUL. */
char *bw_copy_text(const char *data, size_t size);

#define BW_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef bagwise_buffer bw_bytes;
typedef BW_ARRAY(uint32_t) bw_ids;
typedef BW_ARRAY(uint64_t) bw_u64s;

/* Items [first, end) of some array. */
typedef struct bw_range {
    size_t first, end;
} bw_range;

/* Returns the block, moved if need be. On failure, it and `*capacity` are unchanged. */
void *bw_grow(void *items, size_t *capacity, size_t wanted, size_t size);

/* Makes room for more than `wanted` items in all; false if memory runs out. */
#define BW_RESERVE(array, wanted)                                                                  \
    ((wanted) < (array).capacity ||                                                                \
     ((array).items =                                                                              \
          bw_grow((array).items, &(array).capacity, (wanted), sizeof(__typeof__(*(array).items))), \
      (wanted) < (array).capacity))

#define BW_PUSH(array, ...)                                                                        \
    (BW_RESERVE(array, (array).count) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#define BW_RELEASE(array) (bw_free((array).items), memset(&(array), 0, sizeof(array)))

bool bw_append(bw_bytes *bytes, const void *data, size_t size);

/* Blocks that are freed together. */
typedef BW_ARRAY(void *) bw_arena;

/* Takes `block` over, and returns it; NULL if it is NULL or memory runs out. */
void *bw_arena_keep(bw_arena *arena, void *block);
void bw_arena_release(bw_arena *arena);

/* Frees `block` early, if it is the arena's. Threads may do so at once, for different blocks. */
static inline void bw_arena_drop(bw_arena *arena, const void *block) {
    for (size_t i = 0; i < arena->count; i++)
        if (__atomic_load_n(&arena->items[i], __ATOMIC_RELAXED) == block)
            bw_free(__atomic_exchange_n(&arena->items[i], NULL, __ATOMIC_RELAXED));
}

static inline void *bw_arena_allocate(bw_arena *arena, size_t count, size_t size) {
    return bw_arena_keep(arena, bw_allocate(count, size));
}

static inline void *bw_arena_zeroed(bw_arena *arena, size_t count, size_t size) {
    return bw_arena_keep(arena, bw_allocate_zeroed(count, size));
}

static inline uint64_t bw_load64(const void *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

/* memcpy for what is mostly short, with no call. It reads and writes at least BW_SLACK bytes. */
static inline void bw_copy_short(char *to, const char *from, size_t size) {
    memcpy(to, from, BW_SLACK);
    if (size > BW_SLACK)
        memcpy(to, from, size);
}

static inline size_t bw_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t bw_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline unsigned bw_bits_in(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

#endif

#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == 8,
               "bagwise needs a little-endian, 64-bit processor");

void (*bw_on_no_memory)(void);

static void *noted(void *block) {
    if (!block && bw_on_no_memory)
        bw_on_no_memory();
    return block;
}

static bool padded_size(size_t count, size_t size, size_t *bytes) {
    return !__builtin_mul_overflow(count, size, bytes) &&
           !__builtin_add_overflow(*bytes, BW_SLACK, bytes);
}

#define VAST_BLOCK (16 * BW_HUGE_PAGE)

/* A block of a few megabytes that started anywhere would lie mostly on small pages. */
void *bw_allocate(size_t count, size_t size) {
    size_t bytes;
    if (!padded_size(count, size, &bytes))
        return NULL;
    return noted(bytes >= BW_LARGE_BLOCK && bytes < VAST_BLOCK
                     ? bw_allocate_huge(bytes)
                     : bw_prefer_huge_pages(malloc(bytes), bytes));
}

void *bw_allocate_zeroed(size_t count, size_t size) {
    size_t bytes;
    return padded_size(count, size, &bytes) ? noted(bw_prefer_huge_pages(calloc(bytes, 1), bytes))
                                            : NULL;
}

char *bw_copy_text(const char *data, size_t size) {
    char *copy = bw_allocate_zeroed(size + 1, 1);
    if (copy && size)
        memcpy(copy, data, size);
    return copy;
}

void *bw_grow(void *items, size_t *capacity, size_t wanted, size_t size) {
    size_t grown = bw_max(wanted + 16, 2 * *capacity), bytes;
    if (!padded_size(grown, size, &bytes))
        return items;
    /* The system can move a block's pages without copying them, but not once it is aligned. Then
     * realloc would copy it to small pages, before they could be asked to be huge. */
    bool copies = bytes >= BW_LARGE_BLOCK && *capacity * size < VAST_BLOCK;
    void *moved = copies ? bw_allocate(grown, size) : noted(realloc(items, bytes));
    if (!moved)
        return items;
    if (copies && items) {
        memcpy(moved, items, *capacity * size);
        bw_free(items);
    }
    *capacity = grown;
    return copies ? moved : bw_prefer_huge_pages(moved, bytes);
}

bool bw_append(bw_bytes *bytes, const void *data, size_t size) {
    if (!BW_RESERVE(*bytes, bytes->count + size))
        return false;
    if (size)
        memcpy(bytes->items + bytes->count, data, size);
    bytes->count += size;
    return true;
}

void bagwise_buffer_release(bagwise_buffer *buffer) {
    BW_RELEASE(*buffer);
}

void *bw_arena_keep(bw_arena *arena, void *block) {
    if (block && BW_PUSH(*arena, block))
        return block;
    free(block);
    return NULL;
}

void bw_arena_release(bw_arena *arena) {
    for (size_t i = 0; i < arena->count; i++)
        bw_free(arena->items[i]);
    BW_RELEASE(*arena);
}

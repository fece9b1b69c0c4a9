#include "train/strips.h"

/* The strip of the class with key n holds up to about REACH / (n + 4) tokens. */
enum { REACH = 1 << 18 };

bw_strip *bw_strips_reach(bw_strips *strips, uint32_t key, size_t tokens) {
    while (strips->count <= key)
        if (!BW_PUSH(*strips, (bw_strip){0}))
            return NULL;
    bw_strip *strip = &strips->items[key];
    size_t wanted = bw_min(tokens, REACH / ((size_t)key + 4) + 1);
    if (wanted > strip->count) {
        if (!BW_RESERVE(*strip, wanted))
            return NULL;
        memset(strip->items + strip->count, 0, (wanted + 1 - strip->count) * sizeof *strip->items);
        strip->count = wanted;
    }
    return strip;
}

static inline bool is_used(bw_strip_cell cell) {
    return (cell.sum | cell.documents) != 0;
}

size_t bw_strips_count(const bw_strips *strips) {
    size_t count = 0;
    for (size_t key = 0; key < strips->count; key++)
        for (size_t token = 0; token < strips->items[key].count; token++)
            count += is_used(strips->items[key].items[token]);
    return count;
}

size_t bw_strips_list(const bw_strips *strips, bw_cell *cells) {
    size_t count = 0;
    for (uint32_t key = 0; key < strips->count; key++) {
        const bw_strip strip = strips->items[key];
        /* Ending on a used cell keeps every write within the list. */
        size_t end = strip.count;
        while (end && !is_used(strip.items[end - 1]))
            end--;
        for (size_t token = 0; token < end; token++) {
            cells[count] =
                (bw_cell){token, key, strip.items[token].documents, strip.items[token].sum};
            count += is_used(strip.items[token]);
        }
    }
    return count;
}

void bw_strips_release(bw_strips *strips) {
    for (size_t i = 0; i < strips->count; i++)
        free(strips->items[i].items);
    BW_RELEASE(*strips);
}

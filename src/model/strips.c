#include "model/strips.h"

#include "base/error.h"

/* The strip of the nth class holds up to REACH / (n + 4) tokens. */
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

bagwise_status bw_strips_spill(bw_strips *strips, bw_cells *table) {
    for (uint32_t key = 0; key < strips->count; key++) {
        const bw_strip *strip = &strips->items[key];
        BW_NEED(BW_RESERVE(table->cells, table->cells.count + strip->count));
        bw_cell *next = table->cells.items + table->cells.count;
        for (size_t token = 0; token < strip->count; token++) {
            bw_strip_cell held = strip->items[token];
            *next = (bw_cell){token, key, held.documents, held.sum};
            next += (held.sum | held.documents) != 0;
        }
        table->cells.count = (size_t)(next - table->cells.items);
    }
    bw_strips_release(strips);
    return BAGWISE_OK;
}

void bw_strips_release(bw_strips *strips) {
    for (size_t i = 0; i < strips->count; i++)
        free(strips->items[i].items);
    BW_RELEASE(*strips);
}

#include "score/index.h"

void bw_index_find_names(const bw_index *index, const bw_wide_hash *hashes, size_t count,
                         uint32_t *restrict names) {
    for (size_t i = 0; i < count; i++)
        bw_slots_prefetch_widely(&index->slots, hashes[i].high);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&index->names[bw_slots_guess_widely(&index->slots, hashes[i].high)]);
    for (size_t i = 0; i < count; i++) {
        bw_probe probe = bw_probe_start(&index->slots, hashes[i].high);
        uint32_t found;
        do
            found = bw_probe_next(&index->slots, &probe);
        while (found != BW_NO_ID && index->names[found].key != hashes[i].low);
        names[i] = found == BW_NO_ID ? 0 : found;
    }
}

static uint32_t probe_branches(const bw_branch *table, uint32_t size, uint32_t place,
                               uint32_t name) {
    while (table[place].name) {
        if (table[place].name == name)
            return table[place].row;
        place = place + 1 < size ? place + 1 : 0;
    }
    return 0;
}

void bw_index_find_branches(const bw_index *index, const uint32_t *parents, size_t count,
                            uint32_t *restrict names) {
    const bw_index own = *index;
    uint32_t places[BW_RUN];
    for (size_t i = 0; i < count; i++) {
        const bw_row *parent = bw_index_row(&own, parents[i]);
        places[i] = parent->first_branch + bw_branch_place(own.seed, names[i], parent->branches);
        __builtin_prefetch(&own.branches[places[i]]);
    }
    uint8_t missed[BW_RUN];
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        bw_branch first = own.branches[places[i]];
        /* Masks, since a compiler would make branches that are often wrong. */
        uint32_t open = -(uint32_t)((first.name != names[i]) & (first.name != 0));
        const void *next = &own.branches[places[i] + 2], *row = own.rows + first.row;
        __builtin_prefetch(open ? next : row);
        names[i] = (first.row & ~open) | (names[i] & open);
        missed[misses] = (uint8_t)i;
        misses += open & 1;
    }
    for (size_t miss = 0; miss < misses; miss++) {
        size_t i = missed[miss];
        const bw_row *parent = bw_index_row(&own, parents[i]);
        names[i] = probe_branches(own.branches + parent->first_branch, parent->branches,
                                  places[i] - parent->first_branch, names[i]);
        __builtin_prefetch(own.rows + names[i]);
    }
}

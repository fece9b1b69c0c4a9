#include "train/fingerprints.h"

#include "base/error.h"
#include "base/sort.h"

/* Adds `change` to a fingerprint's count, and gives its net change so far. */
static bagwise_status count_change(bw_fingerprints *set, uint64_t fingerprint, int change,
                                   int64_t *net) {
    /* Label 0 is avoided, since an empty table holds a placeholder with that label. */
    bw_cell cell = {.term = fingerprint, .label = 1, .sum = (uint64_t)change};
    uint32_t id;
    /* A table that is full, at 32 GB, is reported as a lack of memory. */
    BW_NEED(bw_cells_add(&set->changes, &cell, 1, &id) == BAGWISE_OK);
    *net = (int64_t)set->changes.cells.items[id].sum;
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_take(bw_fingerprints *set, bw_u64s *more) {
    if (!more->count)
        return BAGWISE_OK;
    int64_t net;
    for (size_t i = 0; set->removed.count && i < more->count; i++)
        BW_TRY(count_change(set, more->items[i], 1, &net));
    BW_NEED(BW_RESERVE(set->all, set->all.count + more->count));
    memcpy(set->all.items + set->all.count, more->items, more->count * sizeof *more->items);
    set->all.count += more->count;
    BW_RELEASE(*more);
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_remove(bw_fingerprints *set, uint64_t fingerprint, bool *held) {
    if (!set->removed.count) {
        BW_TRY(bw_sort(set->all.items, set->all.count, sizeof fingerprint, 1));
        set->sorted = set->all.count;
    }
    int64_t net;
    BW_TRY(count_change(set, fingerprint, -1, &net));
    BW_NEED(BW_PUSH(set->removed, fingerprint));
    *held = net >= 0;
    if (!*held) {
        size_t last = bw_lower_bound(set->all.items, set->sorted, fingerprint) + (size_t)-net - 1;
        *held = last < set->sorted && set->all.items[last] == fingerprint;
    }
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_store(bw_fingerprints *set, unsigned threads, bw_column *column) {
    bw_u64s *all = &set->all, *removed = &set->removed;
    BW_TRY(bw_sort(all->items, all->count, sizeof *all->items, threads));
    BW_TRY(bw_sort(removed->items, removed->count, sizeof *removed->items, threads));
    size_t kept = 0;
    for (size_t i = 0, next = 0; i < all->count; i++) {
        if (next < removed->count && removed->items[next] == all->items[i])
            next++;
        else
            all->items[kept++] = all->items[i];
    }
    *column = BW_COLUMN(all->items, kept);
    return BAGWISE_OK;
}

void bw_fingerprints_release(bw_fingerprints *set) {
    free(set->all.items);
    free(set->removed.items);
    bw_cells_release(&set->changes);
}

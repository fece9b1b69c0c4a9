#include "model/training/fingerprints.h"

#include "base/error.h"
#include "base/sort.h"

static void drop_removed(bw_fingerprints *set) {
    if (!set->removed)
        return;
    size_t kept = 0;
    for (size_t i = 0, skipping = 0; i < set->all.count; i++) {
        skipping += set->removed[i];
        if (skipping)
            skipping--;
        else
            set->all.items[kept++] = set->all.items[i];
    }
    set->all.count = kept;
    free(set->removed);
    set->removed = NULL;
}

bagwise_status bw_fingerprints_take(bw_fingerprints *set, bw_u64s *more) {
    if (!more->count)
        return BAGWISE_OK;
    drop_removed(set);
    BW_NEED(BW_RESERVE(set->all, set->all.count + more->count));
    memcpy(set->all.items + set->all.count, more->items, more->count * sizeof *more->items);
    set->all.count += more->count;
    BW_RELEASE(*more);
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_remove(bw_fingerprints *set, uint64_t fingerprint, bool *held) {
    size_t count = set->all.count;
    if (!set->removed) {
        BW_TRY(bw_sort(set->all.items, count, sizeof fingerprint, 1));
        BW_NEED(set->removed = bw_allocate_zeroed(count + 1, sizeof *set->removed));
    }
    size_t first = bw_lower_bound(set->all.items, count, fingerprint);
    size_t next = first + set->removed[first];
    *held = next < count && set->all.items[next] == fingerprint;
    set->removed[first] += *held;
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_store(bw_fingerprints *set, unsigned threads, bw_column *column) {
    drop_removed(set);
    *column = BW_COLUMN(set->all.items, set->all.count);
    return bw_sort(set->all.items, set->all.count, sizeof *set->all.items, threads);
}

void bw_fingerprints_release(bw_fingerprints *set) {
    free(set->all.items);
    free(set->removed);
}

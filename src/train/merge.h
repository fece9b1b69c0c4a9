/* The one merge of sorted runs. Only sorted order reaches a model, so threads, input order and the
 * way that documents were shared out leave no trace in it. */
#ifndef BW_TRAIN_MERGE_H
#define BW_TRAIN_MERGE_H

#include "train/classes.h"
#include "train/run.h"

/* Adds the runs up in `merged`, which starts zeroed but for its count of levels. The `final` merge
 * takes the withdrawn runs out; any other must be given runs of one kind. */
bagwise_status bw_merge(const bw_run *runs, size_t count, bool final, unsigned threads,
                        bw_run *merged, bagwise_error *error);

/* Its first half, which a flush shares: the counts, the classes of all the sources' `spellings`,
 * and the tokens. The sources get their numbers for both, in `scratch`. */
bagwise_status bw_merge_names(bw_source *sources, size_t count, bw_spellings *spellings,
                              unsigned threads, bw_run *merged, bw_arena *scratch,
                              bagwise_error *error);

/* Other steps. The first fills in the sources' token numbers; the second needs their classes too.
 */
bagwise_status bw_merge_tokens(const bw_source *sources, size_t count, unsigned threads,
                               bw_run *merged, bagwise_error *error);
bagwise_status bw_merge_terms(const bw_source *sources, size_t count, unsigned threads,
                              bw_run *merged, bagwise_error *error);

/* A token or a cell of some source. */
typedef struct bw_keyed {
    uint64_t key;
    uint32_t source, place;
} bw_keyed;

/* Sorted lists that lie end to end, and as much room again. List i ends at ends[i]. */
typedef struct bw_lists {
    BW_ARRAY(bw_keyed) items, spare;
    size_t *ends;
} bw_lists;

typedef bool bw_precedes(const bw_source *sources, const bw_keyed *one, const bw_keyed *other);

/* It picks without branching, since the order is too even a bet, and works from both ends at once,
 * since each pick waits for the last. Neither end can take more than half of the shorter list in a
 * round, so they never cross. */
static inline void bw_merge_two(const bw_keyed *left, const bw_keyed *right, const bw_keyed *end,
                                bw_keyed *front, bw_precedes *precedes, const bw_source *sources) {
    const bw_keyed *left_end = right, *right_end = end;
    bw_keyed *back = front + (end - left);
    for (size_t steps;
         (steps = bw_min((size_t)(left_end - left), (size_t)(right_end - right)) / 2) > 2;)
        for (const bw_keyed *stop = front + steps; front < stop;) {
            ptrdiff_t takes_right = -(ptrdiff_t)precedes(sources, right, left);
            *front++ = left[(right - left) & takes_right];
            left += 1 + takes_right;
            right -= takes_right;
            ptrdiff_t takes_left = -(ptrdiff_t)precedes(sources, right_end - 1, left_end - 1);
            *--back = right_end[((left_end - right_end) & takes_left) - 1];
            left_end += takes_left;
            right_end -= 1 + takes_left;
        }
    while (left < left_end && right < right_end)
        *front++ = precedes(sources, right, left) ? *right++ : *left++;
    memcpy(front, left < left_end ? left : right, (size_t)(back - front) * sizeof *front);
}

/* Merges the lists in pairs until one is left, and returns it. This is inline so that `precedes` is
 * too. */
static inline const bw_keyed *bw_merge_lists(const bw_lists *lists, size_t count,
                                             bw_precedes *precedes, const bw_source *sources) {
    bw_keyed *from = lists->items.items, *to = lists->spare.items;
    size_t *ends = lists->ends;
    for (; count > 1; count = (count + 1) / 2) {
        for (size_t list = 0, first = 0; list < count; list += 2) {
            size_t middle = ends[list], end = ends[bw_min(list + 1, count - 1)];
            bw_merge_two(from + first, from + middle, from + end, to + first, precedes, sources);
            ends[list / 2] = first = end;
        }
        bw_keyed *emptied = from;
        from = to;
        to = emptied;
    }
    return from;
}

#endif

#include "model/search.h"

#include "base/sort.h"

size_t bw_column_lower_bound(const bw_column *sorted, uint64_t value) {
    size_t first = 0;
    for (size_t count = sorted->count; count > 1; count -= count / 2)
        first += bw_at(sorted, first + count / 2 - 1) < value ? count / 2 : 0;
    return first + (sorted->count && bw_at(sorted, first) < value);
}

uint32_t bw_column_find(const bw_column *sorted, uint64_t value) {
    size_t place = bw_column_lower_bound(sorted, value);
    return place < sorted->count && bw_at(sorted, place) == value ? (uint32_t)place : BW_NO_ID;
}

size_t bw_strings_lower_bound(const bw_strings *sorted, bagwise_text text) {
    char start[sizeof(uint64_t)] = {0};
    if (text.size)
        memcpy(start, text.data, bw_min(text.size, sizeof start));
    const uint64_t wanted = bw_text_key((bagwise_text){start, text.size});
    size_t low = 0;
    for (size_t high = bw_string_count(sorted); low < high;) {
        size_t middle = low + (high - low) / 2;
        bagwise_text met = bw_string_at(sorted, middle);
        uint64_t key = bw_text_key(met);
        bool below = key == wanted ? bw_compare_texts(met, text) < 0 : key < wanted;
        low = below ? middle + 1 : low;
        high = below ? high : middle;
    }
    return low;
}

uint32_t bw_find_string(const bw_strings *sorted, bagwise_text text) {
    size_t place = bw_strings_lower_bound(sorted, text);
    bool found =
        place < bw_string_count(sorted) && bw_compare_texts(bw_string_at(sorted, place), text) == 0;
    return found ? (uint32_t)place : BW_NO_ID;
}

static inline void prefetch_at(const bw_column *column, size_t i) {
    __builtin_prefetch(column->data + i * column->width);
}

/* A binary search, whose answer is among `size` rows from `low`. */
typedef struct search {
    uint32_t low, size, token, place;
} search;

void bw_find_children(const bw_tables *tables, unsigned level, const uint32_t *parents,
                      uint32_t *tokens, size_t count) {
    const bw_column first_child = tables->level[level - 1].first_child;
    const bw_column last_token = tables->level[level].last_token;
    search searches[BW_SEARCH_RUN];
    size_t open = 0;
    for (size_t i = 0; i < count; i++) {
        bw_range children =
            parents[i] == BW_NO_ID ? (bw_range){0, 0} : bw_range_at(&first_child, parents[i]);
        searches[open] =
            (search){(uint32_t)children.first, (uint32_t)(children.end - children.first), tokens[i],
                     (uint32_t)i};
        prefetch_at(&last_token, (children.first + children.end) / 2);
        open += children.first < children.end;
        tokens[i] = BW_NO_ID;
    }
    for (size_t still_open; open; open = still_open) {
        still_open = 0;
        for (size_t i = 0; i < open; i++) {
            search step = searches[i];
            uint32_t middle = step.low + step.size / 2,
                     token = (uint32_t)bw_at(&last_token, middle);
            /* Masks, since a compiler would make branches that are wrong half the time. */
            uint32_t above = -(uint32_t)(token < step.token),
                     unequal = -(uint32_t)(token != step.token);
            tokens[step.place] = middle | unequal;
            step.low += (step.size / 2 + 1) & above;
            step.size = (step.size + above) / 2 & unequal;
            prefetch_at(&last_token, step.low + step.size / 2);
            searches[still_open] = step;
            still_open += step.size != 0;
        }
    }
}

void bw_prefetch_nodes(const bw_level *level, const uint32_t *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (nodes[i] != BW_NO_ID) {
            prefetch_at(&level->first_cell, nodes[i]);
            prefetch_at(&level->documents, nodes[i]);
        }
    for (size_t i = 0; i < count; i++)
        if (nodes[i] != BW_NO_ID) {
            size_t cell = bw_at(&level->first_cell, nodes[i]);
            prefetch_at(&level->cell_class, cell);
            prefetch_at(&level->cell_sum, cell);
        }
}

size_t bw_lead_count(const bw_tables *tables) {
    uint32_t edge = 0, child = 0;
    if (tables->levels <= 2)
        return 0;
    bw_find_children(tables, 1, &edge, &child, 1);
    return child == 0 ? bw_at(&tables->level[1].first_child, 1) : 0;
}

uint32_t bw_parent_of(const bw_tables *tables, unsigned level, size_t node) {
    return (uint32_t)bw_column_lower_bound(&tables->level[level - 1].first_child, node + 1) - 1;
}

const char *bw_find_value(const bw_strings *pairs, const char *key) {
    for (size_t i = 0; i < bw_string_count(pairs); i += 2)
        if (strcmp(bw_string_at(pairs, i).data, key) == 0)
            return bw_string_at(pairs, i + 1).data;
    return NULL;
}

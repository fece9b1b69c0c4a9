#include "model/tables.h"

#include "base/error.h"
#include "base/sort.h"

uint32_t bw_find_string(const bw_strings *sorted, bagwise_text text) {
    for (size_t low = 0, high = bw_string_count(sorted); low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = bw_compare_texts(bw_string_at(sorted, middle), text);
        if (order == 0)
            return (uint32_t)middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return BW_NO_ID;
}

/* The last row of a range that is not empty whose value is at most `value`, or else its first. */
static size_t last_at_most(const bw_column *column, bw_range range, uint64_t value) {
    size_t low = range.first;
    for (size_t size = range.end - low; size > 1; size -= size / 2)
        low = bw_at(column, low + size / 2) <= value ? low + size / 2 : low;
    return low;
}

uint32_t bw_find_child(const bw_tables *tables, unsigned level, uint32_t parent, uint32_t token) {
    if (parent == BW_NO_ID || token == BW_NO_ID)
        return BW_NO_ID;
    bw_range children = bw_range_at(&tables->level[level - 1].first_child, parent);
    if (children.first == children.end)
        return BW_NO_ID;
    const bw_column *last_token = &tables->level[level].last_token;
    size_t child = last_at_most(last_token, children, token);
    return bw_at(last_token, child) == token ? (uint32_t)child : BW_NO_ID;
}

size_t bw_lead_count(const bw_tables *tables) {
    bool has_parent = tables->levels > 2 && bw_find_child(tables, 1, 0, 0) == 0;
    return has_parent ? bw_at(&tables->level[1].first_child, 1) : 0;
}

uint32_t bw_parent_of(const bw_tables *tables, unsigned level, size_t node) {
    const bw_column *first_child = &tables->level[level - 1].first_child;
    return (uint32_t)last_at_most(first_child, (bw_range){0, first_child->count}, node);
}

const char *bw_find_value(const bw_strings *pairs, const char *key) {
    for (size_t i = 0; i < bw_string_count(pairs); i += 2)
        if (strcmp(bw_string_at(pairs, i).data, key) == 0)
            return bw_string_at(pairs, i + 1).data;
    return NULL;
}

void bw_string_list_add(bw_string_list *list, bagwise_text text, bool terminated) {
    list->failed |= !BW_PUSH(list->starts, list->bytes.count) ||
                    !bw_append(&list->bytes, text.data, text.size) ||
                    !bw_append(&list->bytes, "", terminated);
}

void bw_string_list_add_pair(bw_string_list *list, const char *key, const char *value) {
    bw_string_list_add(list, (bagwise_text){key, strlen(key)}, true);
    bw_string_list_add(list, (bagwise_text){value, strlen(value)}, true);
}

bagwise_status bw_string_list_finish(bw_string_list *list, bw_pool *pool, bw_strings *strings) {
    bw_string_list_add(list, (bagwise_text){"", 0}, false);
    bool kept = bw_pool_keep(pool, list->starts.items) != NULL;
    kept &= bw_pool_keep(pool, list->bytes.items) != NULL;
    BW_NEED(kept && !list->failed);
    *strings = (bw_strings){BW_COLUMN(list->starts.items, list->starts.count),
                            BW_COLUMN(list->bytes.items, list->bytes.count)};
    return BAGWISE_OK;
}

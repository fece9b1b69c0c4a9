#include "train/counter.h"

#include "base/error.h"

/* The class with key n has dense sums for about budget / (128 (n + 4)) tokens, so that all classes
 * together take a share of the budget that grows only with the logarithm of their number. */
static bw_dense_row *reach(bw_counter *counter, uint32_t key, size_t tokens, size_t budget) {
    while (counter->dense.count <= key)
        if (!BW_PUSH(counter->dense, (bw_dense_row){0}))
            return NULL;
    bw_dense_row *row = &counter->dense.items[key];
    size_t wanted = bw_min(tokens, budget / 128 / ((size_t)key + 4) + 1);
    if (wanted > row->count) {
        if (!BW_RESERVE(*row, wanted))
            return NULL;
        memset(row->items + row->count, 0, (wanted + 1 - row->count) * sizeof *row->items);
        row->count = wanted;
    }
    return row;
}

/* Ends the list with `count` more occurrences, which are in place. */
static bagwise_status add_segment(bw_counter *counter, unsigned level, uint32_t key, size_t count) {
    bw_occurrences *own = &counter->level[level];
    size_t first = own->list.count;
    BW_NEED(first + count < BW_NO_ID);
    BW_NEED(!count ||
            BW_PUSH(own->segments, (bw_segment){key, (uint32_t)first, (uint32_t)(first + count)}));
    own->list.count += count;
    counter->occurrences += count;
    return BAGWISE_OK;
}

bagwise_status bw_count_tokens(bw_counter *counter, bw_counted document, size_t tokens,
                               size_t budget) {
    const uint32_t *terms = document.bag->tokens.items, *values = document.values;
    size_t count = document.bag->level_start[1];
    bw_occurrences *own = &counter->level[0];
    BW_NEED(BW_RESERVE(counter->numbers, count));
    for (size_t label = 0; label < document.key_count; label++) {
        const bw_dense_row *found = reach(counter, document.keys[label], tokens, budget);
        BW_NEED(found);
        const bw_dense_row row = *found;
        uint32_t *beyond = counter->numbers.items, documents = label == 0;
        size_t missed = 0, listed = 0;
        for (size_t gram = 0; gram < count; gram++)
            __builtin_prefetch(&row.items[bw_min(terms[gram], row.count)]);
        for (size_t gram = 0; gram < count; gram++) {
            size_t place = bw_min(terms[gram], row.count);
            row.items[place].sum += values[gram];
            row.items[place].documents += values[gram] ? documents : 0;
            beyond[missed] = (uint32_t)gram;
            missed += place == row.count;
        }
        BW_NEED(BW_RESERVE(own->list, own->list.count + missed));
        bw_occurrence *next = own->list.items + own->list.count;
        for (size_t i = 0; i < missed; i++) {
            next[listed] = (bw_occurrence){0, terms[beyond[i]], values[beyond[i]], documents};
            listed += values[beyond[i]] != 0;
        }
        BW_TRY(add_segment(counter, 0, document.keys[label], listed));
    }
    return BAGWISE_OK;
}

/* Lists the grams whose parents are in the slice, for the first class, and returns their count. */
static size_t list_phrases(bw_counter *counter, bw_counted document, unsigned level) {
    const uint32_t *parents = document.bag->parents.items, *tokens = document.bag->tokens.items;
    uint32_t *numbers = counter->numbers.items;
    bw_occurrence *list = counter->level[level].list.items;
    size_t first = counter->level[level].list.count, next = first;
    for (size_t gram = document.bag->level_start[level], end = document.bag->level_start[level + 1];
         gram < end; gram++) {
        uint32_t parent = numbers[parents[gram]], value = document.values[gram];
        list[next] = (bw_occurrence){parent, tokens[gram], value, value != 0};
        numbers[gram] = parent == BW_NO_ID ? BW_NO_ID : (uint32_t)next;
        next += parent != BW_NO_ID;
    }
    return next - first;
}

bagwise_status bw_count_phrases(bw_counter *counter, bw_counted document, size_t slice,
                                size_t slices) {
    const bw_bag *bag = document.bag;
    if (bag->levels == 1)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(counter->numbers, bag->size));
    memcpy(counter->numbers.items, bag->tokens.items, bag->level_start[1] * sizeof(uint32_t));
    for (size_t gram = 0; slices > 1 && gram < bag->level_start[1]; gram++)
        counter->numbers.items[gram] |= gram % slices == slice ? 0 : BW_NO_ID;
    for (unsigned level = 1; level < bag->levels; level++) {
        bw_occurrences *own = &counter->level[level];
        size_t first = own->list.count;
        BW_NEED(
            BW_RESERVE(own->list, first + bag->level_start[level + 1] - bag->level_start[level]));
        size_t count = list_phrases(counter, document, level);
        BW_TRY(add_segment(counter, level, document.keys[0], count));
        for (size_t label = 1; label < document.key_count; label++) {
            BW_NEED(BW_RESERVE(own->list, own->list.count + count));
            bw_occurrence *copies = own->list.items + own->list.count;
            for (size_t i = 0; i < count; i++) {
                copies[i] = own->list.items[first + i];
                copies[i].documents = 0;
            }
            BW_TRY(add_segment(counter, level, document.keys[label], count));
        }
    }
    return BAGWISE_OK;
}

void bw_counter_release(bw_counter *counter) {
    for (size_t key = 0; key < counter->dense.count; key++)
        BW_RELEASE(counter->dense.items[key]);
    for (unsigned level = 0; level < BAGWISE_MAX_NGRAMS; level++) {
        BW_RELEASE(counter->level[level].list);
        BW_RELEASE(counter->level[level].segments);
    }
    BW_RELEASE(counter->dense);
    BW_RELEASE(counter->numbers);
    BW_RELEASE(counter->spare);
    BW_RELEASE(counter->nodes[0]);
    BW_RELEASE(counter->nodes[1]);
}

/* Sorting texts: by their first seven bytes, then each run of ties by the next seven. */
#include "base/error.h"
#include "base/sort.h"

typedef struct keyed_text {
    uint64_t key, text;
} keyed_text;

int bw_compare_texts(bagwise_text a, bagwise_text b) {
    size_t shared = bw_min(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* The texts agree in their first `depth` bytes. */
static void sort_from(const bagwise_text *texts, keyed_text *keyed, keyed_text *scratch,
                      size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        bagwise_text text = texts[keyed[i].text];
        keyed[i].key = bw_text_key((bagwise_text){text.data + depth, text.size - depth});
    }
    bw_sort_with(keyed, scratch, count, sizeof *keyed);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && keyed[end].key == keyed[first].key)
            end++;
        if (end - first > 1 && (keyed[first].key & 0xFF) > BW_KEY_BYTES)
            sort_from(texts, keyed + first, scratch, end - first, depth + BW_KEY_BYTES);
    }
}

bagwise_status bw_order_texts(const bagwise_text *texts, size_t count, uint32_t *order) {
    keyed_text *keyed = bw_allocate(count, 2 * sizeof *keyed);
    BW_NEED(keyed);
    for (size_t i = 0; i < count; i++)
        keyed[i].text = i;
    sort_from(texts, keyed, keyed + count, count, 0);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)keyed[i].text;
    bw_free(keyed);
    return BAGWISE_OK;
}

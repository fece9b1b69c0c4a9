/* The stretch of a document that is shown with its words shaded by their pull. */
#ifndef BW_BASE_EXCERPT_H
#define BW_BASE_EXCERPT_H

#include "bagwise.h"

typedef struct bw_excerpt {
    bagwise_text text; /* the whole document */
    size_t at, end;    /* what is left of the stretch */
    bool cut_before, cut_after;
    const bagwise_word *word, *last_word;
    double strongest; /* the largest pull either way */
} bw_excerpt;

/* A word, or the gap between two, which has no pull. */
typedef struct bw_shaded {
    bagwise_text text;
    double pull; /* from -1 to 1, as a share of the strongest */
} bw_shaded;

/* Of a longer text it takes the `most_bytes` that pull hardest. `words` are those of
 * bagwise_explain_words, or none. */
bw_excerpt bw_excerpt_of(bagwise_text text, const bagwise_word *words, size_t count,
                         size_t most_bytes);

/* False at the end. */
bool bw_excerpt_next(bw_excerpt *self, bw_shaded *next);

/* Adds `cut_before`, `cut_after` and `text` to an open JSON object. The text is a flat list: a
 * string, its pull from -100 to 100, the next string, and so on. */
void bw_excerpt_json(bagwise_buffer *out, bw_excerpt excerpt);

#endif

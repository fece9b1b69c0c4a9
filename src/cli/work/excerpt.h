/* The stretch of a document that is shown with its words shaded by their pull. */
#ifndef CLI_WORK_EXCERPT_H
#define CLI_WORK_EXCERPT_H

#include "base/buffer.h"

typedef struct excerpt {
    bagwise_text text; /* the whole document */
    size_t at, end;    /* what is left of the stretch */
    bool cut_before, cut_after;
    const bagwise_word *word, *last_word;
    double strongest; /* the largest pull either way */
} excerpt;

/* A word, or the gap between two, which has no pull. */
typedef struct piece {
    bagwise_text text;
    double pull; /* from -1 to 1, as a share of the strongest */
} piece;

/* For the text scored last. Of a longer text it takes the `most_bytes` that pull hardest. */
bagwise_status excerpt_choose(excerpt *self, bagwise_scorer *scorer, bagwise_text text,
                              size_t class_index, size_t rival_index, size_t most_bytes,
                              bagwise_error *error);

/* False at the end. */
bool excerpt_next(excerpt *self, piece *next);

#endif

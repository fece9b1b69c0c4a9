/* The caller's own keys and values, sorted by key. */
#ifndef BW_TRAIN_NOTES_H
#define BW_TRAIN_NOTES_H

#include "model/tables.h"

/* It starts zeroed, and its arena is to be released. */
typedef struct bw_notes {
    bw_strings pairs;
    bw_arena arena;
} bw_notes;

bagwise_status bw_notes_set(bw_notes *notes, const char *key, const char *value,
                            bagwise_error *error);

/* Where both have a key, the value that sorts first stays, so merging has no order. It leaves out
 * BAGWISE_NOTE_MADE_BY. */
bagwise_status bw_notes_merge(bw_notes *notes, const bw_strings *pairs, bagwise_error *error);

#endif

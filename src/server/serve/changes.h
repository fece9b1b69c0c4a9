/* What requests ask to change in the model, and the record of their corrections. */
#ifndef SERVER_SERVE_CHANGES_H
#define SERVER_SERVE_CHANGES_H

#include "base/memory.h"

typedef enum change_kind { CHANGE_LEARN, CHANGE_FORGET, CHANGE_CLASSES } change_kind;

/* One request. It takes effect whole, or not at all. */
typedef struct change {
    change_kind kind;
    const bagwise_document *documents;
    size_t count;
    bagwise_text from, to; /* with no `to`, the class is retired */

    bagwise_error error;
    uint64_t held;              /* documents in the model afterwards */
    bagwise_buffer new_classes; /* JSON strings, between commas */
    bool done;
} change;

/* The model after as many of the changes as are sound, or NULL if none is. The others get their
 * errors. */
bagwise_model *changes_apply(const bagwise_model *model, change *const *changes, size_t count,
                             unsigned threads);

/* Appends the documents that those changes taught to a file of JSON Lines, and syncs it. With no
 * changes, it sees that it could. */
bagwise_status changes_record(const char *path, change *const *changes, size_t count,
                              bagwise_error *error);

#endif

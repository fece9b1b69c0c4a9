/* Each class's most telling terms. */
#ifndef CLI_WORK_TELLING_H
#define CLI_WORK_TELLING_H

#include "base/failure.h"

typedef struct telling {
    buffer terms, text;
    size_t next;
} telling;

/* The caller frees `self` even after a failure. */
bool telling_gather(telling *self, const bagwise_model *model, size_t top, failure *why);
void telling_free(telling *self);

/* Gives a class's terms one by one, the most telling first. Ask for classes in rising order. */
bool telling_next(telling *self, size_t class_index, bagwise_text *term);

#endif

/* Each class's most telling terms. */
#ifndef CLI_WORK_TELLING_H
#define CLI_WORK_TELLING_H

#include "failure.h"

typedef struct telling {
    bagwise_buffer terms, text;
    size_t top, next;
    size_t class_start; /* in `terms`, of the class being gathered */
    bool varied;
} telling;

/* With `varied`, a term is passed over if it is part of a better one or holds one, so that people
 * are not shown one phrase eight ways. The caller frees `self` even after a failure. */
bool telling_gather(telling *self, const bagwise_model *model, size_t top, bool varied,
                    bagwise_error *why);
void telling_free(telling *self);

/* Gives a class's terms one by one, the most telling first. Ask for classes in rising order. */
bool telling_next(telling *self, size_t class_index, bagwise_text *term);

#endif

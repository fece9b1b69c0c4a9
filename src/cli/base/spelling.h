/* Finds the name that a mistyped word was meant to be. */
#ifndef CLI_BASE_SPELLING_H
#define CLI_BASE_SPELLING_H

#include "base/buffer.h"

typedef struct suggestion {
    bagwise_text typed;
    const char *best; /* NULL until a name comes close */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *self, const char *name);

#endif

/* The most confident mistakes, kept as the input streams by. */
#ifndef CLI_REPORT_QUOTES_H
#define CLI_REPORT_QUOTES_H

#include "work/evaluation.h"

enum { QUOTES_KEPT = 50, NAME_BYTES = 120 };

typedef struct quote {
    double confidence;
    bagwise_buffer json;
} quote;

typedef struct quotes {
    bool with_text;
    const metrics *totals;
    quote kept[QUOTES_KEPT]; /* most confident first */
    size_t count;
} quotes;

/* A mistake_visitor whose context is a `quotes`. */
bool quotes_consider(void *context, worker *from, const mistake *found);
void quotes_free(quotes *self);

#endif

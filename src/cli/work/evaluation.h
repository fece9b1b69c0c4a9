/* Scores a model on the command's labelled input, as it streams by. */
#ifndef CLI_WORK_EVALUATION_H
#define CLI_WORK_EVALUATION_H

#include "input/pipeline.h"
#include "work/metrics.h"

typedef struct mistake {
    const read_record *record;
    size_t truth; /* in the metrics' classes */
    bagwise_answer answer;
} mistake;

/* Called in input order. It may use the worker's scorer. */
typedef bool mistake_visitor(void *context, worker *from, const mistake *found);

/* `visit` may be NULL. The caller frees `totals` even after a failure. */
bool evaluate(invocation *call, const bagwise_model *model, metrics *totals, mistake_visitor *visit,
              void *context);

#endif

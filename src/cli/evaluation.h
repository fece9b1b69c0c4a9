/* Hands the command's labelled input to the library's evaluations. */
#ifndef CLI_EVALUATION_H
#define CLI_EVALUATION_H

#include "input/corpus.h"

#define SELECTIVE_OPTIONS (ONLY(OPTION_PRECISION) | ONLY(OPTION_MIN_CONFIDENCE))

/* Zero it first, and free it even after a failure. */
typedef struct evaluation {
    bagwise_evaluation *results;
    const bagwise_metrics *metrics;
    bagwise_model *model; /* that was tested */
    corpus corpus;        /* that was held out */
} evaluation;

/* Tests the command's MODEL on its input, as that streams by. A report wants `sources`. */
bool evaluation_test(invocation *call, bool sources, evaluation *self);

/* Cross-validates or audits the command's input. */
bool evaluation_hold_out(invocation *call, bool audit, evaluation *self);
void evaluation_free(evaluation *self);

#endif

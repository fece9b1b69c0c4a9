/* Hands the command's labelled input to the library's evaluations. */
#ifndef CLI_EVALUATION_H
#define CLI_EVALUATION_H

#include "deciding.h"
#include "input/corpus.h"

#define SELECTIVE_OPTIONS SPAN(OPTION_PRECISION, OPTION_RECALL)

typedef struct evaluation {
    bagwise_evaluation *results;
    const bagwise_metrics *metrics;
    decider decider; /* that was tested */
    corpus corpus;   /* that was held out */
} evaluation;

#define SCOPED_EVALUATION SCOPED(evaluation_free) evaluation

/* Tests the command's MODEL on its input, as that streams by. A report wants `sources`. */
bool evaluation_test(invocation *call, bool sources, evaluation *self);

/* Cross-validates or audits the command's input. */
bool evaluation_hold_out(invocation *call, bool audit, evaluation *self);
void evaluation_free(evaluation *self);

#endif

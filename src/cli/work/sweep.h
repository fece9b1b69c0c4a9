/* Calls a function for each of `count` items, on several threads with a scorer each. */
#ifndef CLI_WORK_SWEEP_H
#define CLI_WORK_SWEEP_H

#include "command.h"

typedef bagwise_status sweep_step(void *context, size_t item, bagwise_scorer *scorer,
                                  bagwise_error *error);

bool sweep(invocation *call, const bagwise_model *model, size_t count, sweep_step *step,
           void *context);

#endif

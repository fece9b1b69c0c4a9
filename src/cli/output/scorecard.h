/* What test and cv print. */
#ifndef CLI_OUTPUT_SCORECARD_H
#define CLI_OUTPUT_SCORECARD_H

#include "evaluation.h"

#define SCORECARD_TOP "How many classes to list (20)"
enum { SCORECARD_CLASSES = 20 };

/* It lists `top` classes. With --json it prints all that the library says. */
bool scorecard_print(invocation *call, const evaluation *tested, size_t top);

#endif

/* What test and cv print. */
#ifndef CLI_WORK_SCORECARD_H
#define CLI_WORK_SCORECARD_H

#include "command.h"
#include "work/metrics.h"

/* As JSON if the command was given --json. */
void scorecard_print(invocation *call, metrics *totals);

/* The keys that do not name classes, for an object that is already open. */
void scorecard_json_headline(bagwise_buffer *out, const metrics *totals);

#endif

/* All that the report's script draws, as one JSON object of bounded size. */
#ifndef CLI_REPORT_FIGURES_H
#define CLI_REPORT_FIGURES_H

#include "report/quotes.h"

bool figures_write(bagwise_buffer *out, invocation *call, const metrics *totals,
                   const quotes *worst);

#endif

/* How --annotate spells an answer. */
#ifndef READ_ANSWER_H
#define READ_ANSWER_H

#include "read/span.h"

#define PREDICTED "predicted"
#define CONFIDENCE "confidence"

void answer_append_confidence(GString *out, double confidence);

/* Appends the label's cell and the confidence's, each after a delimiter. */
void answer_append_cells(GString *out, const read_answer *answer, char delimiter);

#endif

/* What a model holds, as JSON. */
#ifndef BW_REPORT_INSPECT_H
#define BW_REPORT_INSPECT_H

#include "bagwise.h"

/* Adds what the model says of itself, its classes apart, to an open object. */
void bw_json_model_summary(bagwise_buffer *out, const bagwise_model *model);

#endif

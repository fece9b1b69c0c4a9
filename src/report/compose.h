/* What the pages have in common. */
#ifndef BW_REPORT_COMPOSE_H
#define BW_REPORT_COMPOSE_H

#include "bagwise.h"

/* A name is cut to this many bytes. */
enum { BW_NAME_BYTES = 120 };

/* Adds "version", "model_name", "input_count" and the first few "inputs" to an open object. */
void bw_json_page_subject(bagwise_buffer *out, const bagwise_report_options *options);

/* Adds what the model says of itself, its classes apart, to an open object. */
void bw_json_model_summary(bagwise_buffer *out, const bagwise_model *model);

/* Adds the template to `out`, with `headline`, which must be safe HTML, and `figures` filled in. */
bagwise_status bw_compose_page(const unsigned char *template, const char *headline,
                               const bagwise_buffer *figures, bagwise_buffer *out);

#endif

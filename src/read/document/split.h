/* --split: sentences or paragraphs as documents. */
#ifndef READ_DOCUMENT_SPLIT_H
#define READ_DOCUMENT_SPLIT_H

#include "read/input.h"

/* Replaces each of the batch's records with its parts. `unit` is the option's value. */
bool split_records(read_batch *batch, const char *unit, bagwise_error *error);

#endif

/* Parts of a text as documents: sentences, paragraphs, or the keywords that a cell lists. */
#ifndef READ_DOCUMENT_SPLIT_H
#define READ_DOCUMENT_SPLIT_H

#include "read/input.h"

/* Replaces each of the batch's records with its parts. `unit` is the option's value, or
 * "keywords". */
bool split_records(read_batch *batch, const char *unit, bagwise_error *error);

#endif

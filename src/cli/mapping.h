/* Using a model's file in place, which starts sooner than reading it.
 *
 * Saving replaces a file and harms no reader, but cp writes over the very bytes that are in use. So
 * the file is watched, and the program ends with a message rather than crash or answer wrongly. */
#ifndef CLI_MAPPING_H
#define CLI_MAPPING_H

#include "bagwise.h"

/* As bagwise_model_map. Call it before starting threads. `path` must last. */
bagwise_status mapping_open(const char *path, bagwise_model **model, bagwise_error *error);

/* Ends the program if a mapped file has been written over, and else is true. Call it before any
 * result goes out. */
bool mapping_check(void);

#endif

/* Finds the table in a file that is one JSON object. */
#ifndef READ_JSON_RESHAPE_H
#define READ_JSON_RESHAPE_H

#include "read/input.h"

#include <json.h>

/* Appends its rows as JSON Lines, or nothing if the object is itself one record. */
bool json_reshape(const input *source, json_object *whole, bagwise_buffer *lines,
                  bagwise_error *error);

#endif

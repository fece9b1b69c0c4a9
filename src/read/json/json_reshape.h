/* Tables that are saved as one JSON object: an API's answer, or what pandas writes. */
#ifndef READ_JSON_RESHAPE_H
#define READ_JSON_RESHAPE_H

#include "read/span.h"

#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Appends the rows that `whole` holds as JSON Lines. False if it is itself one record. */
bool json_reshape(json_object *whole, GString *lines);

#endif

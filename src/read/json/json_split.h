/* Finds where JSON records start and end, so that json-c can parse each on any thread. */
#ifndef READ_JSON_SPLIT_H
#define READ_JSON_SPLIT_H

#include "read/span.h"

/* Takes the next record off the front of `rest`: a line that is not blank if `by_lines`, or else
 * an object, passing over an array's punctuation. It is empty if there is none. */
read_text json_take_record(read_text *rest, bool by_lines);

/* The size up to the end of the last whole object, given that more may follow. */
size_t json_whole_objects(read_text bytes);

/* Whether the first record is an object that ends on the line on which it starts. */
bool json_is_by_lines(read_text head);

#endif

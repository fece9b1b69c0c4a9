/* Which columns of a table hold the text and the label. */
#ifndef READ_COLUMNS_H
#define READ_COLUMNS_H

#include "read/input.h"
#include "read/office/grid.h"

#define NO_COLUMN SIZE_MAX

typedef struct columns {
    GArray *text; /* of size_t, in the order in which they are joined */
    size_t label;
} columns;

/* Chooses among the first `width` columns, given the row that names them or NO_HEADER, and
 * describes the choice in `source`, starting with `kind`. The caller frees `chosen->text`. */
bool columns_choose(input *source, const grid *sample, size_t header, size_t width,
                    const char *kind, columns *chosen, read_error *error);

#endif

/* Which columns of a table hold the text and the labels. */
#ifndef READ_COLUMNS_H
#define READ_COLUMNS_H

#include "read/table/ranks.h"

typedef struct columns {
    column_indices text; /* in the order in which they are joined */
    label_layout labels;
    size_t extras[READ_EXTRAS]; /* for those that the options name */
} columns;

/* Chooses, and describes the choice in the input's layout, starting with `kind`. The caller sets
 * the first few fields of each of the table's columns. `chosen` lasts with the input. */
bool columns_choose(input *source, column_set *table, const char *kind, columns *chosen,
                    bagwise_error *error);

/* The row's text columns, with a blank line between them. */
bagwise_text columns_text(const columns *self, read_batch *batch, cell_getter *cell_of,
                          const void *row);

/* Adds the record with the row's labels and extra cells, unless the row is one to pass over. */
bool columns_add_record(const columns *self, read_batch *batch, cell_getter *cell_of,
                        const void *row, read_record *record, bagwise_error *error);

/* For a table that has a column of the same name as one that annotating adds. Always false. */
bool columns_refuse_added(const input *source, uint64_t line, const char *name,
                          bagwise_error *error);

#endif

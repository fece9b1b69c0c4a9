/* Which delimiter and line end a table has. */
#ifndef READ_DIALECT_H
#define READ_DIALECT_H

#include "read/input.h"
#include "read/table/csv.h"
#include "read/table/grid.h"

/* The byte that a value of `delimiter` stands for, or 0 if it is not usable. */
char dialect_delimiter(const char *option);

/* The size of Excel's "sep=;" line at the start of `head`, or 0. */
size_t dialect_declaration(bagwise_text head, char *delimiter);

csv_dialect dialect_find(const input *source, bagwise_text sample);

/* Whether text that might equally be plain lines is clearly a table. */
bool dialect_is_table(const input *source, bagwise_text sample);

/* Whether the first line is like a table's header. */
bool dialect_starts_with_names(const input *source, bagwise_text sample);

typedef BW_ARRAY(bagwise_text) row_spans;

/* Adds up to `limit` rows that are not blank to `rows`, and their places in `sample` to `spans`
 * unless that is NULL. Passes over unclosed quotes, and returns what it did not read. */
bagwise_text dialect_read(const csv_dialect *dialect, bagwise_text sample, size_t limit, grid *rows,
                          row_spans *spans);

#endif

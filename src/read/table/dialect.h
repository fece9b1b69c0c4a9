/* Which delimiter and line end a table has. */
#ifndef READ_DIALECT_H
#define READ_DIALECT_H

#include "read/input.h"
#include "read/office/grid.h"
#include "read/table/csv.h"

/* The byte that a value of --delimiter stands for, or 0 if it is not usable. */
char dialect_delimiter(const char *option);

/* The size of Excel's "sep=;" line at the start of `head`, or 0. */
size_t dialect_declaration(read_text head, char *delimiter);

csv_dialect dialect_find(const input *source, read_text sample);

/* Whether text that might equally be plain lines is clearly a table. */
bool dialect_is_table(const input *source, read_text sample);

/* Whether the first line is like a table's header. */
bool dialect_starts_with_names(const input *source, read_text sample);

/* Adds up to `limit` rows to `rows`, and their places in `sample` to `spans` unless that is NULL.
 * Stops early at an unclosed quote, and returns what it did not read. */
read_text dialect_read(const csv_dialect *dialect, read_text sample, size_t limit, grid *rows,
                       GArray *spans);

bool dialect_row_is_empty(const csv_row *row, size_t first);

#endif

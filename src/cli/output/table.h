/* Aligned columns. Zero a table, name its columns, add cells row by row, and print it. */
#ifndef CLI_OUTPUT_TABLE_H
#define CLI_OUTPUT_TABLE_H

#include "output/screen.h"

enum { TABLE_MAX_COLUMNS = 10 };

/* On a narrow terminal, text wraps within its column, and numbers stay whole. */
typedef enum column_kind { COLUMN_TEXT, COLUMN_NUMBER } column_kind;

typedef struct table {
    size_t columns;
    column_kind kinds[TABLE_MAX_COLUMNS];
    size_t rule_before; /* the cell that starts the totals, or 0 */
    bagwise_buffer cells, text;
} table;

/* If every title is empty, the table has no heading. */
void table_column(table *self, column_kind kind, const char *title);

/* These escape what they are given. */
void table_text(table *self, style look, bagwise_text text);
void table_cell(table *self, style look, const char *format, ...) BW_PRINTF(3);

static inline void table_put(table *self, const char *string) {
    table_text(self, STYLE_PLAIN, bw_text_of(string));
}

/* Draws a line above the next row. */
void table_rule(table *self);

/* This also frees the table. */
void table_print(table *self, screen *out);

#endif

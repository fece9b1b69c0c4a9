/* Aligned columns. Name a table's columns, add cells row by row, and print it. */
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

/* A table starts with one column of text. If every title is empty, it has no heading. */
table table_of(const char *title);

/* Adds a column of that kind for each title. */
#define TABLE_COLUMNS(self, kind, ...)                                                             \
    table_columns(self, kind, (const char *[]){__VA_ARGS__, NULL})
void table_columns(table *self, column_kind kind, const char **titles);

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

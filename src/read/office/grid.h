/* The first rows of a table, from which its header and columns are found. */
#ifndef READ_GRID_H
#define READ_GRID_H

#include "read/span.h"

enum { GRID_MAX_ROWS = 2000 };

typedef struct grid {
    GPtrArray *rows; /* each a GPtrArray of trimmed UTF-8 strings; no row is wholly empty */
    GStringChunk *strings;
    bool complete; /* these are all the table's rows */
} grid;

typedef struct column_profile {
    size_t rows, filled, distinct;
    size_t numbers, fractions, dates; /* among the filled cells; fractions are numbers too */
    size_t codes;                     /* such as T-1042 and ann@example.org */
    double bytes, words;              /* the means of the filled cells */
} column_profile;

grid grid_new(void);
void grid_clear(grid *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(grid, grid_clear)

void grid_add_row(grid *self);

void grid_set(grid *self, size_t row, size_t column, read_text bytes);

void grid_shift_right(grid *self, size_t row);

size_t grid_height(const grid *self);
size_t grid_row_size(const grid *self, size_t row);

/* "" beyond the row's end. */
const char *grid_cell(const grid *self, size_t row, size_t column);

size_t grid_filled_cells(const grid *self, size_t row);

/* How many cells the rows from `first` on have, leaving aside those that overflow. */
size_t grid_usual_width(const grid *self, size_t first);

column_profile grid_profile(const grid *self, size_t first, size_t column);

/* A word of a script written without spaces is taken to be two characters. */
double cell_words(const char *cell);
bool cell_is_number(const char *cell);
bool cell_is_date(const char *cell);

#endif

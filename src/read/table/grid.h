/* The first rows of a table, from which its header and columns are found. */
#ifndef READ_GRID_H
#define READ_GRID_H

#include "read/support/span.h"

enum {
    GRID_MAX_ROWS = 2000,
    GRID_FEW_ROWS = 12 /* too few for shares to mean much */
};

/* Zeroed, it is empty. */
typedef struct grid {
    BW_ARRAY(const char *) cells; /* trimmed UTF-8, row after row */
    BW_ARRAY(size_t) starts;      /* of each row among the cells */
    text_store strings;
    bool complete; /* these are all the table's rows */
} grid;

typedef struct column_profile {
    size_t rows, filled, distinct;
    size_t figures;          /* numbers and dates */
    size_t fractions, dates; /* among those */
    size_t codes;            /* such as T-1042 and ann@example.org */
    size_t singles;          /* values that come only once */
    double bytes, words;     /* the means of the filled cells */
    bool repeats;            /* its values come again and again, as classes do */
} column_profile;

void grid_release(grid *self);

void grid_add_row(grid *self);

/* Sets a cell of the last row. */
void grid_set(grid *self, size_t column, bagwise_text bytes);

void grid_drop_row(grid *self, size_t row);

static inline size_t grid_height(const grid *self) {
    return self->starts.count;
}

/* 0 below the last row. */
size_t grid_row_size(const grid *self, size_t row);

/* "" beyond the row's end. */
const char *grid_cell(const grid *self, size_t row, size_t column);

/* Whether the cell's value comes again further down its column, other than in a copy of its row. */
bool grid_recurs(const grid *self, size_t row, size_t column);

size_t grid_filled_cells(const grid *self, size_t row);

/* How many cells the rows from `first` on have, leaving aside those that overflow. */
size_t grid_usual_width(const grid *self, size_t first);

column_profile grid_profile(const grid *self, size_t first, size_t column);

/* Whether each value comes twice on average, in enough rows for that to tell. */
bool profile_is_classes(const column_profile *profile);

/* Whether most of its values are numbers, dates or codes. */
bool profile_is_figures(const column_profile *profile);

/* A word of a script written without spaces is taken to be two characters. */
double cell_words(const char *cell);

/* As its first letter. */
bool cell_has_capital(const char *cell);
bool cell_is_number(const char *cell);

/* A number or a date. */
bool cell_is_figure(const char *cell);

#endif

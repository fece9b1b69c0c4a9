/* Rows and cells of CSV and TSV, as spans of the bytes that hold them. */
#ifndef READ_CSV_H
#define READ_CSV_H

#include "read/span.h"

typedef struct csv_dialect {
    char delimiter; /* with a tab, a quote is plain text unless it encloses a whole cell */
    bool cr_ends;   /* a lone CR ends a row too */
    size_t width;   /* cells in a usual row */
} csv_dialect;

typedef struct csv_cell {
    read_text raw;
    bool quoted;
    bool backslashed; /* quotes within it are \" and not "" */
} csv_cell;

typedef struct csv_row {
    read_text raw; /* without its line end */
    bool multiline;
    csv_cell *cells;
    size_t count, capacity;
} csv_row;

/* The last of this many cells takes all the rest of its row. */
enum { CSV_MAX_CELLS = 1 << 16 };

void csv_row_clear(csv_row *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(csv_row, csv_row_clear)

/* Takes the first row off the front of `rest`. False if a quote in it is never closed. */
bool csv_take_row(const csv_dialect *dialect, read_text *rest, csv_row *row);

/* The size of the whole rows with which `bytes` start, given that more may follow. */
size_t csv_whole_rows(const csv_dialect *dialect, read_text bytes);

/* The cell's value: a part of it or, where quotes were doubled, the new content of `scratch`. */
read_text csv_value(csv_cell cell, GString *scratch);

/* Appends a cell, quoted if need be. */
void csv_append(GString *out, read_text value, char delimiter);

/* Likewise, and with a leading ' if a spreadsheet would run the value as a formula. */
void csv_append_guarded(GString *out, read_text value, char delimiter);

/* A cell less its quotes and padding. Unlike its value, it keeps any escapes. */
static inline read_text csv_inside(csv_cell cell) {
    read_text raw = span_trim(cell.raw);
    return cell.quoted ? span_trim((read_text){raw.data + 1, raw.size - 2}) : raw;
}

#endif

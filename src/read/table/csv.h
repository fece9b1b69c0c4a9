/* Rows and cells of CSV and TSV, as spans of the bytes that hold them. */
#ifndef READ_CSV_H
#define READ_CSV_H

#include "read/support/span.h"

/* How a quote is written within a quoted cell. */
typedef enum csv_escape {
    ESCAPE_EITHER,  /* each cell is judged by itself */
    ESCAPE_DOUBLED, /* "", as RFC 4180 says */
    ESCAPE_BACKSLASH
} csv_escape;

typedef struct csv_dialect {
    char delimiter; /* with a tab, a quote is plain text unless it encloses a whole cell */
    bool cr_ends;   /* a lone CR ends a row too */
    size_t width;   /* cells in a usual row */
    csv_escape escape;
} csv_dialect;

typedef struct csv_cell {
    bagwise_text raw;
    bool quoted;
    bool backslashed; /* quotes within it are \" and not "" */
} csv_cell;

typedef struct csv_row {
    bagwise_text raw; /* without its line end */
    bool multiline;
    BW_ARRAY(csv_cell) cells;
} csv_row;

/* One more cell than this takes all the rest of its row. */
enum { CSV_MAX_COLUMNS = 1 << 16 };

void csv_row_release(csv_row *row);

/* Takes the first row off the front of `rest`. False if memory runs out, or if a quote in it is
 * never closed; then it ends with that quote's line. */
bool csv_take_row(const csv_dialect *dialect, bagwise_text *rest, csv_row *row);

/* The size of the whole rows with which `bytes` start, given that more may follow. */
size_t csv_whole_rows(const csv_dialect *dialect, bagwise_text bytes);

/* The cell's value: a part of it or, where quotes were doubled, the new content of `scratch`. */
bagwise_text csv_value(csv_cell cell, bagwise_buffer *scratch);

/* Appends a cell, quoted if need be. */
void csv_append(bagwise_buffer *out, bagwise_text value, char delimiter);

/* Likewise, and with a leading ' if a spreadsheet would run the value as a formula. */
void csv_append_guarded(bagwise_buffer *out, bagwise_text value, char delimiter);

/* A cell less its quotes and padding. Unlike its value, it keeps any escapes. */
static inline bagwise_text csv_inside(csv_cell cell) {
    bagwise_text raw = span_trim(cell.raw);
    return cell.quoted ? span_trim((bagwise_text){raw.data + 1, raw.size - 2}) : raw;
}

/* Whether the cells from `first` on are all blank. */
bool csv_is_blank(const csv_row *row, size_t first);

#endif

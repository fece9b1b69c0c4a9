/* CSV and TSV, and the CSV that a workbook is turned into. */
#ifndef READ_TABLE_H
#define READ_TABLE_H

#include "read/table/columns.h"
#include "read/table/csv.h"

#define CODE_FENCE "```"

enum { MASKED_COLUMNS = 64 };

typedef struct table {
    csv_dialect dialect;
    columns chosen;
    size_t width;         /* columns that have a name or a regular content */
    size_t full_width;    /* cells in the header, unnamed ones included */
    size_t widest;        /* cells in the sample's widest row; added columns follow them */
    uint64_t body_at;     /* the offset at which titles end and the header or first row starts */
    uint64_t notes_end;   /* of the units or other notes under the header; else 0 */
    bagwise_text header;  /* as it came */
    uint64_t header_line; /* 0 if there is none */
    bool ends_in_text;    /* the last column is text, so cells beyond it are more of that */
    bool lacks_corner;    /* the header has no cell over the row numbers */
    bool converted;       /* we wrote this CSV */
    const struct table *leader; /* in annotating, the earlier table whose header serves for this */

    /* What the sample's whole rows are like, by which a cell that is out of place is known. */
    size_t least_whole;   /* cells in a row that is not short */
    uint64_t worded;      /* a bit for each column that seldom holds a number */
    uint64_t with_digits; /* and for each whose cells all have one */
    bagwise_text classes; /* in the first label column, each followed by a NUL */
    bool often_short;     /* blanks at the end of a row are left off as a rule */
    bool may_end_in_blank;
} table;

/* `converted_from` describes the source of CSV that we wrote, and is NULL for the user's own. */
bool table_open(input *self, const char *converted_from, bagwise_error *error);
size_t table_cut(const input *self, bagwise_text bytes);
bool table_decode(const input *self, read_batch *batch, bagwise_error *error);
bool table_annotate(const input *self, read_batch *batch, const bagwise_text *cells,
                    bagwise_error *error);

/* How like a table the start of some CSV that we wrote is: 0 if it is empty, 1 for notes, 2 for a
 * grid, and 3 for one under usual names. */
int table_likeness(bagwise_text csv, const read_options *options);

/* Appends a record's added cells, each after a delimiter. */
void table_append_added(read_batch *batch, const bagwise_text *cells, char delimiter);

static inline char table_line_mark(const input *self) {
    return self->cr_ends ? '\r' : '\n';
}

/* Whether the row is a rule, a repeat of the header or, if it `is_last`, like a row of totals. */
bool table_is_filler(const table *layout, const csv_row *row, bool is_last);

#endif

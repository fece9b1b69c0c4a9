/* CSV and TSV, and the CSV that a workbook is turned into. */
#ifndef READ_TABLE_H
#define READ_TABLE_H

#include "read/table/columns.h"
#include "read/table/csv.h"

#define CODE_FENCE "```"

enum { WORDED_COLUMNS = 64, CLASSES_KEPT = 64 };

typedef struct table {
    csv_dialect dialect;
    columns chosen;
    size_t width;         /* columns that have a name or a regular content */
    size_t full_width;    /* cells in the header, unnamed ones included */
    size_t widest;        /* cells in the sample's widest row; added columns follow them */
    uint64_t body_at;     /* the offset at which titles end and the header or first row starts */
    uint64_t notes_end;   /* of the units or other notes under the header; else 0 */
    uint64_t worded;      /* a bit for each column that seldom holds a number */
    bagwise_text header;  /* as it came */
    uint64_t header_line; /* 0 if there is none */
    const char *classes[CLASSES_KEPT]; /* the first that the sample has, and then NULL */
    bool ends_in_text; /* the last column is text, so cells beyond it are more of that */
    bool lacks_corner; /* the header has no cell over the row numbers */
    bool converted;    /* we wrote this CSV */
} table;

/* `converted_from` describes the source of CSV that we wrote, and is NULL for the user's own. */
bool table_open(input *self, const char *converted_from, bagwise_error *error);
read_status table_fill(input *self, read_batch *batch, bagwise_error *error);
bool table_decode(const input *self, read_batch *batch, bagwise_error *error);
bool table_annotate(const input *self, read_batch *batch, const bagwise_text *cells,
                    bagwise_error *error);
void table_release(void *state);

/* How like a table the start of some CSV that we wrote is: 0 if it is empty, 1 for notes, 2 for a
 * grid, and 3 for one under usual names. */
int table_likeness(bagwise_text csv, const read_options *options);

/* Appends a record's added cells, each after a delimiter. */
void table_append_added(read_batch *batch, const bagwise_text *cells, char delimiter);

static inline char table_line_mark(const input *self) {
    return self->cr_ends ? '\r' : '\n';
}

/* Always false. */
bool table_refuse_open_quote(const input *self, uint64_t line, bagwise_error *error);

#endif

/* CSV and TSV, and the CSV that a workbook is turned into. */
#ifndef READ_TABLE_H
#define READ_TABLE_H

#include "read/table/columns.h"
#include "read/table/csv.h"

#define CODE_FENCE "```"

enum { WORDED_COLUMNS = 64 };

typedef struct table {
    csv_dialect dialect;
    columns chosen;
    size_t width;       /* columns that have a name or a regular content */
    size_t full_width;  /* cells in the header, unnamed ones included */
    size_t widest;      /* cells in the sample's widest row */
    uint64_t body_at;   /* the offset at which titles end and the header or first row starts */
    uint64_t notes_end; /* of the units or other notes under the header; else 0 */
    uint64_t worded;    /* a bit for each column that seldom holds a number */
    GString *header;    /* as it came; NULL if there is none */
    bool lacks_corner;  /* the header has no cell over the row numbers */
    bool converted;     /* we wrote this CSV */
    bool legacy;        /* its bytes are Windows-1252 */
} table;

typedef enum row_kind { ROW_FILLER, ROW_HEADER, ROW_DOCUMENT } row_kind;

/* `converted_from` describes the source of CSV that we wrote, and is NULL for the user's own. */
bool table_open(input *self, const char *converted_from, read_error *error);
read_status table_fill(input *self, read_batch *batch, read_error *error);
bool table_decode(const input *self, read_batch *batch, read_error *error);
bool table_annotate(const input *self, read_batch *batch, const read_answer *answers,
                    read_error *error);
void table_release(void *state);

static inline char table_line_mark(const input *self) {
    return self->cr_ends ? '\r' : '\n';
}

/* Always false. */
bool table_refuse_open_quote(const input *self, uint64_t line, read_error *error);

/* Takes the batch's titles, if it has any, off the front of `rest`. */
read_text table_take_titles(const table *layout, const read_batch *batch, read_text *rest);
row_kind table_row_kind(const table *layout, const read_batch *batch, const csv_row *row);

/* Sets `legacy`, reading ahead in the file if the sample is all ASCII. */
bool table_find_charset(const input *self, table *layout, read_text sample, read_error *error);

#endif

/* Users' files as a stream of (labels, text, source) records.
 *
 * Reading has two steps, so that threads can share the work: reader_fill takes the next stretch of
 * input, one caller at a time, and read_batch_decode turns it into records, on any thread. A batch
 * owns all that its records point to. Every text that comes out is valid UTF-8.
 *
 * A message gives the file, the line where the record starts, the cause and the cure, and names
 * options in backticks. BAGWISE_ERROR_OPTION means that the options are at fault, not the file.
 */
#ifndef READ_READ_H
#define READ_READ_H

#include "bagwise.h"

typedef enum read_labels {
    READ_LABELS_REQUIRED, /* the input must have a place for labels; a record may still have none */
    READ_LABELS_OPTIONAL,
    READ_LABELS_IGNORED /* standard input and .txt then default to lines */
} read_labels;

typedef enum read_cell_kind {
    READ_CELL_TEXT,   /* never written as a formula; in JSON, an empty one is null */
    READ_CELL_NUMBER, /* spelt as in JSON, or empty */
    READ_CELL_LIST    /* labels, each followed by a NUL; written so that they are read back */
} read_cell_kind;

/* A column that annotating adds. In mail, they are labels and confidences in turn, and the first
 * names the header. */
typedef struct read_column {
    const char *name;
    read_cell_kind kind;
} read_column;

enum { READ_EXTRAS = 2 };

/* A small table that an annotated workbook gets as a sheet of its own. */
typedef struct read_sheet {
    const char *name; /* plain words; a number follows them if another sheet has the name */
    const read_column *columns;
    size_t width, rows;
    const char *cells; /* row by row, each followed by a NUL */
} read_sheet;

/* Zero or NULL means "not given". The strings are the user's own, checked here. */
typedef struct read_options {
    read_labels labels;
    const char *format, *delimiter, *encoding, *sheet, *split;
    const char *text_columns, *label_column; /* each a name or number, or a list such as A,B,C */
    const char *extra_columns[READ_EXTRAS];  /* names or numbers of other cells that are wanted */
    const char *label, *label_separator;
    const char *language; /* of scans, as Tesseract names it */
    const char *header_rows;
    bool header, no_header;
    bool trusts_first_row; /* it is not asked about, as no option could answer */
    bool skip_bad;         /* a malformed record is counted and left out, and is no error */
    bool multilabel;       /* a record may have several labels, so a cell may well list them */
    bool keywords;         /* a text may list several, and each becomes a record */
    /* What earlier input of this kind had. Columns of these names are used where no option says
     * otherwise, and a label column that has been renamed is known by these labels in it. */
    const char *expected_text_columns, *expected_label_column;
    bagwise_text expected_labels; /* each followed by a NUL */
    const char *text, *text_name; /* this one document in place of any path, and its "file" */
    /* With any added columns, the input is read so that it can be annotated. */
    const read_column *added;
    size_t added_count;
    const read_sheet *added_sheet;
    bool as_workbook;        /* an annotated workbook comes back as one, and not as CSV */
    const char *destination; /* of the annotated file, whose name must fit it; or NULL */
    bool in_place;           /* that is an input, so it must come back whole */
} read_options;

typedef struct read_record {
    bagwise_text text;          /* may be empty */
    const bagwise_text *labels; /* trimmed, none empty */
    size_t label_count;         /* 0 where the record has none, or labels are ignored */
    const char *file;           /* its file, or its member of an archive */
    uint64_t line;              /* where it starts, from 1; 0 for a whole file */
    const char *source;         /* a file's, message's or part's place, for output; NULL for rows */
    const char *unreadable;     /* why a file gave no text, to report by name; else NULL */
    bagwise_text extras[READ_EXTRAS]; /* the cells of `extra_columns`, trimmed */
    bool extracted;                   /* the text is not the file's own bytes, so it has no lines */
    bool paged; /* it is from a PDF or a scan, and form feeds part its pages */
    bool is_mail;
    bool chosen;     /* its `labelled_by` says that it was not drawn at random */
    bool correction; /* and that it overrules any other label of its text */
} read_record;

/* What was chosen for one INPUT, for the summary, and to expect of later ones. */
typedef struct read_layout {
    const char *path;
    const char *description;                 /* e.g. CSV, text in "body", label in "team" */
    const char *text_columns, *label_column; /* names from a header, else NULL */
    const char *doubt; /* another way that it was probably meant to be read, or NULL */
    bagwise_text
        grouping_columns; /* other named ones whose values repeat, each followed by a NUL */
    bool has_indicators;  /* each class has a 0/1 column, key or place in a list */
    bool is_workbook, is_parquet;
    bool is_array; /* of JSON */
} read_layout;

/* Rows or files of one kind that gave no record, or whose encoding was guessed. */
typedef struct read_omission {
    const char *action; /* to go before the count: "Passed over" */
    uint64_t count;
    const char *what;   /* to follow the count: "title row", "hidden files" */
    const char *places; /* the first few: "a.csv:1, a.csv:2 and 7 more" */
} read_omission;

typedef struct reader reader;
typedef struct read_batch read_batch;

/* Loads the libraries for mail ahead of their use, to run as a thread. A filter runs once for each
 * message, and loading them takes about as long as opening its model. */
void read_preload_mail(void *unused);

/* Reads `paths` in turn; none means standard input. `options` and `paths` must outlive the reader,
 * and the reader its batches' content. */
bagwise_status reader_open(const char *const *paths, size_t count, const read_options *options,
                           reader **opened, bagwise_error *error);
void reader_close(reader *self);

/* Sets `names` to the paths of the tables that a folder is read as, each followed by a NUL. There
 * are none if it holds documents, or is no folder. */
bagwise_status read_list_tables(const char *path, const read_options *options,
                                bagwise_buffer *names, bagwise_error *error);

/* Whether the input calls for a tagger: it has indicators, and in some row not exactly one is set.
 * Call it before reader_fill. Only input with indicators is read ahead, as far as that row, and
 * only what came from a pipe is held in memory meanwhile. */
bagwise_status reader_has_tags(reader *self, bool *has_tags, bagwise_error *error);

/* Bytes of input taken so far and in all (0 if unknown), for a progress bar. */
void reader_progress(const reader *self, uint64_t *done, uint64_t *total);

/* One for each INPUT begun so far, where each table of a folder or zip file is one. */
const read_layout *reader_layouts(const reader *self, size_t *count);

/* All that was passed over, once every batch is decoded. It lasts until the next call. */
const read_omission *reader_omissions(reader *self, size_t *count);

/* NULL if memory runs out. */
read_batch *read_batch_new(void);
void read_batch_free(read_batch *batch);

/* Replaces the batch's content with a few hundred kilobytes of input, or with what a pipe has
 * ready. `filled` is false at the end. Input that breaks off fails only once all the records before
 * the break have been given. */
bagwise_status reader_fill(reader *self, read_batch *batch, bool *filled, bagwise_error *error);

/* The bytes of input that a filled batch holds, or will load. */
size_t read_batch_size(const read_batch *batch);

/* Gives the batch's records, in input order; there may be none. On failure it gives those before
 * the bad one, and they can still be annotated. Call it once for each filling. */
bagwise_status read_batch_decode(read_batch *batch, const read_record **records, size_t *count,
                                 bagwise_error *error);

/* Has annotating leave out each record whose flag is set. True if the batch must then be annotated
 * after all earlier ones, as in a JSON array, where the first record that is kept takes no comma.
 */
bool read_batch_leave_out(read_batch *batch, const bool *left_out);

/* The batch as it came, with the added columns: `cells` has `added_count` for each record in turn.
 * `output` lives with the batch's content. Any thread may call this. */
bagwise_status read_batch_annotate(read_batch *batch, const bagwise_text *cells,
                                   bagwise_text *output, bagwise_error *error);

/* The batches' outputs, in order, and then this one's, until it gives nothing, make the whole
 * annotated file. A workbook comes wholly in the first call. `output` lasts until the next. */
bagwise_status reader_finish_annotating(reader *self, bagwise_text *output, bagwise_error *error);

#define JSON_LINES_NAMES "jsonl ndjson json"

/* Whether a file's extension, before any .gz or the like, is in a list separated by spaces. */
bool read_name_is(const char *path, const char *extensions);

/* Refuses a name that says that its file is of another kind than these. */
bagwise_status read_check_name(const char *path, const char *extensions, bagwise_error *error);

/* Whether the name ends in .gz, .zst, .xz or .bz2. If so, read_compress packs the buffer that way,
 * from `start` on. */
bool read_name_is_packed(const char *path);
bagwise_status read_compress(const char *path, bagwise_buffer *bytes, size_t start,
                             bagwise_error *error);

/* Appends a whole text file, such as a list of stop words, as UTF-8. */
bagwise_status read_text_file(const char *path, bagwise_buffer *text, bagwise_error *error);

#endif

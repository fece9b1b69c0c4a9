/* Users' files as a stream of (labels, text, source) records.
 *
 * Reading has two steps, so that threads can share the work: reader_fill takes the next stretch of
 * input, one caller at a time, and read_batch_decode turns it into records, on any thread. A batch
 * owns all that its records point to. Every text that comes out is valid UTF-8.
 */
#ifndef READ_READ_H
#define READ_READ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct read_text {
    const char *data;
    size_t size;
} read_text;

typedef struct read_error {
    bool usage;         /* the options are at fault, not the file */
    bool grave;         /* for the readers: too serious to pass over as one unreadable file */
    char message[2048]; /* one line: the file, the line where the record starts, cause and cure */
} read_error;

typedef enum read_labels {
    READ_LABELS_REQUIRED, /* train, test, cv, audit, learn, forget, report */
    READ_LABELS_OPTIONAL, /* vectorize */
    READ_LABELS_IGNORED   /* predict, explain: standard input and .txt default to lines */
} read_labels;

/* Zero or NULL means "not given". The strings are the command's arguments, checked here. */
typedef struct read_options {
    read_labels labels;
    const char *format, *text_columns, *label_column, *delimiter, *encoding, *sheet, *label, *split;
    const char *label_separator;
    bool header, no_header;
    /* Names that a model remembers. They are used where the input has them and no option says
     * otherwise. */
    const char *remembered_text_columns, *remembered_label_column;
    /* Whether `model` has the class, by which a renamed label column is known. May be NULL. */
    bool (*is_class)(const void *model, read_text label);
    const void *model;
    const char *text; /* --text: this one document, in place of any path */
    bool annotate;    /* keep what read_batch_annotate needs */
} read_options;

typedef struct read_record {
    read_text text;          /* may be empty */
    const read_text *labels; /* trimmed, none empty */
    size_t label_count;      /* 0 where the record has none, or labels are ignored */
    const char *file;        /* its file, or its member of an archive */
    uint64_t line;           /* where it starts, from 1; 0 for a whole file */
    const char *source;      /* a file's, message's or part's place, for output; NULL for rows */
    const char *unreadable;  /* why a file gave no text, to report by name; else NULL */
    bool extracted;          /* the text is not the file's own bytes, so it has no line numbers */
    bool paged;              /* it is from a PDF or a scan, and form feeds part its pages */
} read_record;

/* What was chosen for one INPUT, for the summary and for the model to remember. */
typedef struct read_layout {
    const char *path;
    const char *description;                 /* e.g. CSV, text in "body", label in "team" */
    const char *text_columns, *label_column; /* names from a header, else NULL */
    const char *doubt; /* another way that it was probably meant to be read, or NULL */
} read_layout;

typedef struct read_answer {
    read_text label; /* empty for no answer */
    double confidence;
} read_answer;

#define READ_CONFIDENCE_SIZE 6

/* As 0.7194, whatever the locale, with no NUL. Plain and annotated output both spell it so. */
void read_spell_confidence(double confidence, char digits[READ_CONFIDENCE_SIZE]);

typedef struct reader reader;
typedef struct read_batch read_batch;

/* Reads `paths` in turn; none means standard input. `options` and `paths` must outlive the reader,
 * and the reader its batches. NULL on failure. */
reader *reader_open(const char *const *paths, size_t count, const read_options *options,
                    read_error *error);
void reader_close(reader *self);

/* Bytes of input taken so far and in all (0 if unknown), for a progress bar. */
void reader_progress(const reader *self, uint64_t *done, uint64_t *total);

/* One for each INPUT begun so far. */
const read_layout *reader_layouts(const reader *self, size_t *count);

read_batch *read_batch_new(void);
void read_batch_free(read_batch *batch);

typedef enum read_status { READ_FAILED, READ_MORE, READ_END } read_status;

/* Replaces the batch's content with a few hundred kilobytes of input, or with what a pipe has
 * ready. READ_END leaves it empty. */
read_status reader_fill(reader *self, read_batch *batch, read_error *error);

/* Gives the batch's records, in input order; there may be none. */
bool read_batch_decode(read_batch *batch, const read_record **records, size_t *count,
                       read_error *error);

/* The batch as it came, with one answer added to each record. Batches' outputs, written in order,
 * make the whole file. `output` lives with the batch's content. Any thread may call this. */
bool read_batch_annotate(read_batch *batch, const read_answer *answers, read_text *output,
                         read_error *error);

/* A whole text file, such as a list of stop words, as UTF-8 that the caller frees. */
bool read_text_file(const char *path, char **text, size_t *size, read_error *error);

#endif

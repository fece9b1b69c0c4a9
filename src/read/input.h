/* One INPUT, the formats that it can have, and the batches that they fill. */
#ifndef READ_INPUT_H
#define READ_INPUT_H

#include "read/stream/encoding.h"

#define BATCH_SIZE ((size_t)256 << 10)

typedef struct input input;

/* `open` and `fill` run one at a time. `decode` and `annotate` run on many threads, so they use
 * only what `open` settled. `open`, `annotate` and `release` may be NULL. */
typedef struct format {
    const char *description;
    bool (*open)(input *self, read_error *error);
    read_status (*fill)(input *self, read_batch *batch, read_error *error);
    bool (*decode)(const input *self, read_batch *batch, read_error *error);
    bool (*annotate)(const input *self, read_batch *batch, const read_answer *answers,
                     read_error *error);
    void (*release)(void *state);
    bool is_text;    /* its stream is converted to UTF-8 before `open` */
    bool has_labels; /* it can carry labels, and checks --label itself */
    bool can_join;   /* annotated files of this format can follow one another */
} format;

extern const format argument_format, lines_format, fasttext_format, table_format, json_format,
    xlsx_format, document_format, mail_format, mbox_format, folder_format, packed_folder_format;

struct input {
    const read_options *options;
    const char *path; /* NULL for standard input */
    const char *name;
    char *extension; /* in lower case, and from before any ".gz" or the like */
    bool alone;      /* there is no other INPUT */
    bool rereadable; /* a regular file */
    uint64_t size;   /* of a regular file */
    const format *format;
    void *state; /* the format's */
    stream *stream;
    encoding encoding;
    uint64_t line, offset; /* where the next batch starts */
    size_t sample_lines;   /* how many a sample should have, if a few are not enough */
    bool cr_ends;          /* lines are counted in CRs */
    char *description, *text_columns, *label_column;
    const char *doubt;
};

/* A file of a folder or archive. Its strings belong to the batch. */
typedef struct member {
    const char *name, *label;
    bool is_mail, is_link;
    bool in_batch; /* its content is the `size` bytes at `at` in `raw`, and not on disk */
    size_t at, size;
} member;

struct read_batch {
    const input *input;
    GString *raw;
    uint64_t line, offset;
    bool is_last;
    GArray *members;

    bool is_utf8; /* all of `raw` is */
    GArray *records, *labels;
    size_t labels_taken; /* by records; the rest are for the next one */
    GStringChunk *strings;
    GString *scratch, *output;
};

/* The size of the whole records with which `bytes` start, given that more will follow. */
typedef size_t cutter(const input *self, read_text bytes);

/* Fills a batch with whole records from the stream. */
read_status input_fill(input *self, read_batch *batch, cutter *cut, read_error *error);
read_status input_fill_lines(input *self, read_batch *batch, read_error *error);

/* Shows the first whole records: enough to tell the layout, and all if `complete`. */
bool input_sample(input *self, cutter *cut, read_text *sample, bool *complete, read_error *error);
size_t input_cut_lines(const input *self, read_text bytes);

/* Whether records must bring their own labels. */
bool input_needs_labels(const input *self);
bool input_refuse_label_option(const input *self, read_error *error);
bool input_refuse_unlabelled(const input *self, const char *what, read_error *error);

void batch_reset(read_batch *batch, const input *source);

/* A copy that lives with the batch's content, and ends in a NUL. */
read_text batch_keep(read_batch *batch, read_text text);
const char *batch_printf(read_batch *batch, const char *pattern, ...) G_GNUC_PRINTF(2, 3);

/* The bytes themselves if they are UTF-8, or else a converted copy. */
read_text batch_utf8(read_batch *batch, read_text bytes);

/* Adds a label for the next record, unless it is blank or labels are ignored. */
void batch_add_label(read_batch *batch, read_text label);
void batch_add(read_batch *batch, read_record record);

#endif

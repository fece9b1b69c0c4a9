/* One INPUT, the formats that it can have, and the batches that they fill. */
#ifndef READ_INPUT_H
#define READ_INPUT_H

#include "os/paths.h"
#include "read/omissions.h"
#include "read/stream/encoding.h"
#include "read/stream/sniff.h"

#define BATCH_SIZE ((size_t)256 << 10)

typedef struct input input;

/* The size of the whole records with which `bytes` start, given that more will follow. */
typedef size_t cutter(const input *self, bagwise_text bytes);

/* `open` and `fill` run one at a time. `decode` and `annotate` run on many threads, so they use
 * only what `open` settled. Only `decode`, and `cut` or `fill`, are required. */
typedef struct format {
    const char *description;
    bool (*open)(input *self, bagwise_error *error);
    cutter *cut;
    read_status (*fill)(input *self, read_batch *batch, bagwise_error *error); /* else input_fill */
    bool (*decode)(const input *self, read_batch *batch, bagwise_error *error);
    /* Appends to the batch's `output`. */
    bool (*annotate)(const input *self, read_batch *batch, const bagwise_text *cells,
                     bagwise_error *error);
    /* Appends what follows the last annotated batch. The input's stream is then still open. It is
     * called until it appends nothing. */
    bool (*finish)(input *self, bagwise_buffer *out, bagwise_error *error);
    void (*release)(void *state); /* what that owns */
    bool is_text;                 /* its stream is converted to UTF-8 before `open` */
    bool has_labels;              /* it can carry labels, and checks `label` itself */
    bool has_columns;
    bool can_join; /* annotated files of this format can follow one another */
} format;

extern const format argument_format, lines_format, fasttext_format, table_format, arff_format,
    json_format, parquet_format, xlsx_format, document_format, mail_format, mbox_format,
    folder_format, packed_folder_format;

struct input {
    const read_options *options;
    const char *path;   /* NULL for standard input */
    const char *member; /* of the zip file at `path`, or NULL */
    const char *name;
    bw_facts facts;
    size_t number; /* its place among the INPUTs, which lie in one array */
    file_extension extension;
    bool alone;      /* there is no other INPUT */
    bool is_partial; /* annotating gives back less than the file holds */
    bool rereadable; /* a regular file */
    const format *format;
    void *state; /* the format's */
    stream *stream;
    encoding encoding;
    uint64_t line, offset; /* where the next batch starts */
    size_t sample_lines;   /* how many a sample should have, if a few are not enough */
    bool cr_ends;          /* lines are counted in CRs */
    read_layout layout;    /* `open` sets what it knows */
    text_store strings;    /* which last as long as the reader */
    omissions *omitted;    /* NULL while reading ahead */
};

/* A file of a folder or archive. Its strings belong to the batch. */
typedef struct member {
    const char *name, *label;
    bool is_mail, is_link;
    bool in_batch; /* its `size` bytes are at `at` in `raw`, and not on disk */
    size_t at, size;
} member;

struct read_batch {
    const input *input;
    bagwise_buffer raw;
    uint64_t line, offset;
    bool is_last;
    const char *charset; /* what the input was known to be in by then; NULL for UTF-8 */
    BW_ARRAY(member) members;
    size_t on_disk; /* the size of those members that are yet to be loaded */

    bool is_utf8; /* all of `raw` is */
    BW_ARRAY(read_record) records;
    BW_ARRAY(bagwise_text) labels;
    size_t labels_taken;            /* by records; the rest are for the next one */
    bool has_bad_bytes;             /* the next record does */
    BW_ARRAY(const char *) skipped; /* where each malformed record starts in `raw` */
    const bool *left_out;           /* of the annotated output, for each record; may be NULL */
    size_t records_passed, skipped_passed; /* in annotating */
    text_store strings;
    bagwise_buffer scratch, output;
};

/* Gives the input a zeroed `state`, which lasts as long as it does. NULL on failure. */
void *input_new_state(input *self, size_t size, bagwise_error *error);

/* Has the input free a BW_ARRAY that is whole. If memory runs out, it is freed at once. */
#define INPUT_KEEP(self, array) bw_arena_keep(&(self)->strings.blocks, (array).items)

/* Fills a batch with whole records from the stream, by the format's `cut`. */
read_status input_fill(input *self, read_batch *batch, bagwise_error *error);

/* Finds out whether lines end in lone CRs. */
bool input_open_lines(input *self, bagwise_error *error);

/* Shows the first whole records: enough to tell the layout, and all if `complete`. */
bool input_sample(input *self, cutter *cut, bagwise_text *sample, bool *complete,
                  bagwise_error *error);
size_t input_cut_lines(const input *self, bagwise_text bytes);

/* Enters a row, or with a line of 0 a file, in the account of what gave no record. */
void input_omit(const input *self, omission_kind kind, const char *file, uint64_t line);

/* Whether records must bring their own labels. */
bool input_needs_labels(const input *self);
bool input_refuse_label_option(const input *self, bagwise_error *error);
bool input_refuse_unlabelled(const input *self, const char *what, bagwise_error *error);

/* As read_batch_decode. */
bool batch_decode(read_batch *batch, bagwise_error *error);

void batch_reset(read_batch *batch, const input *source);

/* The batch's `scratch`, emptied. */
bagwise_buffer *batch_scratch(read_batch *batch);

/* A copy that lives with the batch's content, and ends in a NUL. */
static inline bagwise_text batch_keep(read_batch *batch, bagwise_text text) {
    return store_keep(&batch->strings, text);
}

/* The bytes themselves if they are UTF-8, or else a mended copy. */
bagwise_text batch_utf8(read_batch *batch, bagwise_text bytes);

/* Adds a label for the next record, unless it is blank or labels are ignored. */
void batch_add_label(read_batch *batch, bagwise_text label);

/* Likewise, for one class whatever separators it holds. */
void batch_add_class(read_batch *batch, bagwise_text label);
void batch_add(read_batch *batch, read_record record);

/* For a record that says nothing of its labels. Where it would be taken as an example of none, it
 * is passed over. Always true. */
bool batch_add_unlabelled(read_batch *batch, omission_kind why, read_record record);

/* Adds a member, with copies of its strings. */
void batch_add_member(read_batch *batch, member file);

bool batch_has_enough_members(const read_batch *batch);

/* Drops the content from the record at `bad` on, so that only those before it are annotated.
 * Always false. */
bool batch_stop_at(read_batch *batch, const char *bad);

/* Likewise for a malformed record, unless such are skipped; then true. */
bool batch_skip_bad(read_batch *batch, const char *start, uint64_t line);

/* In annotating, gives the next record's own of `cells`, or NULL if it is to be left out. */
const bagwise_text *batch_next_cells(read_batch *batch, const char *start,
                                     const bagwise_text *cells);

/* Appends an added cell as plain text, in which a list is ["a", "b"]. */
void spell_cell(bagwise_buffer *out, read_cell_kind kind, bagwise_text cell);

/* Likewise as JSON, in which an empty one is null. */
void spell_cell_as_json(bagwise_buffer *out, read_cell_kind kind, bagwise_text cell);

#endif

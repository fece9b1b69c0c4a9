#include "read/detect.h"
#include "read/stream/sniff.h"
#include "read/table/dialect.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct reader {
    const read_options *options;
    const char *const *paths;
    size_t count, begun;
    input *inputs;
    read_layout *layouts;
    input *current; /* NULL between inputs */
    uint64_t done, total;
    bool failed;
    read_error failure;
};

static bool check_options(const read_options *options, size_t count, read_error *error) {
    if (options->text && count)
        return fail_usage(error, "--text is a document in itself; give it or an INPUT, not both");
    if (options->format && !detect_named(options->format))
        return fail_usage(error,
                          "there is no format \"%s\"; --format takes csv, tsv, jsonl, xlsx, "
                          "fasttext, lines, document, mail or mbox",
                          options->format);
    if (options->split && !word_in(options->split, "sentences paragraphs"))
        return fail_usage(error, "--split takes sentences or paragraphs, not \"%s\"",
                          options->split);
    if (options->delimiter && !dialect_delimiter(options->delimiter))
        return fail_usage(error, "--delimiter takes one punctuation mark, or tab, not \"%s\"",
                          options->delimiter);
    if (options->encoding && !encoding_is_known(options->encoding))
        return fail_usage(error, "there is no encoding \"%s\"; iconv --list shows the names",
                          options->encoding);
    if (options->header && options->no_header)
        return fail_usage(error, "give --header or --no-header, not both");
    if (options->label && options->label_column)
        return fail_usage(error, "give --label or --label-column, not both");
    if (options->label &&
        (!span_trim(span_of(options->label)).size || !g_utf8_validate(options->label, -1, NULL)))
        return fail_usage(error, "--label needs a name, in UTF-8");
    if (options->label_separator &&
        (!*options->label_separator || !g_utf8_validate(options->label_separator, -1, NULL)))
        return fail_usage(error, "--label-separator needs what stands between labels, such as ,");
    if (options->text_columns && !*options->text_columns)
        return fail_usage(error, "--text-column needs a column's name or number");
    if (options->annotate && options->split)
        return fail_usage(error, "--annotate adds one answer to each record; leave out --split");
    return true;
}

static const char *path_at(const reader *self, size_t index) {
    return self->paths && strcmp(self->paths[index], "-") != 0 ? self->paths[index] : NULL;
}

/* Also finds a missing file before any work is done. */
static bool add_up_sizes(reader *self, read_error *error) {
    bool known = !self->options->text;
    for (size_t i = 0; i < self->count && !self->options->text; i++) {
        const char *path = path_at(self, i);
        struct stat status;
        if (path ? stat(path, &status) : fstat(STDIN_FILENO, &status))
            return fail_errno(error, path ? path : "standard input");
        known &= S_ISREG(status.st_mode);
        self->total += (uint64_t)status.st_size;
    }
    if (!known)
        self->total = 0;
    return true;
}

reader *reader_open(const char *const *paths, size_t count, const read_options *options,
                    read_error *error) {
    if (!check_options(options, count, error))
        return NULL;
    reader *self = g_new0(reader, 1);
    self->options = options;
    self->paths = count ? paths : NULL;
    self->count = MAX(count, 1);
    self->inputs = g_new0(input, self->count);
    self->layouts = g_new0(read_layout, self->count);
    if (add_up_sizes(self, error))
        return self;
    reader_close(self);
    return NULL;
}

void reader_close(reader *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++) {
        input *each = &self->inputs[i];
        if (each->state)
            each->format->release(each->state);
        stream_close(each->stream);
        g_free(each->extension);
        g_free(each->description);
        g_free(each->text_columns);
        g_free(each->label_column);
    }
    g_free(self->inputs);
    g_free(self->layouts);
    g_free(self);
}

static bool open_source(input *self, read_error *error) {
    const read_options *options = self->options;
    if (options->text) {
        self->format = &argument_format;
        return true;
    }
    struct stat status;
    if (!(self->stream = stream_open(self->path, self->name, error)))
        return false;
    if (fstat(self->stream->descriptor, &status))
        return fail_errno(error, self->name);
    if (S_ISDIR(status.st_mode) && self->path) {
        self->format = &folder_format;
        return true;
    }
    self->rereadable = S_ISREG(status.st_mode) && self->path;
    self->size = (uint64_t)status.st_size;
    self->stream->live = !S_ISREG(status.st_mode) && options->labels == READ_LABELS_IGNORED;
#ifdef F_SETPIPE_SZ
    /* A pipe that holds a few batches lets its writer work while we do. */
    if (S_ISFIFO(status.st_mode))
        fcntl(self->stream->descriptor, F_SETPIPE_SZ, (int)(4 * BATCH_SIZE));
#endif
    return detect_format(self, error);
}

static bool check_annotate(const reader *self, const input *next, read_error *error) {
    if (!next->format->annotate)
        return fail_usage(error,
                          "--annotate writes back tables, lines and mail, but %s is %s; without "
                          "it, each answer comes with its source",
                          next->name, next->format->description);
    if (!next->alone && (!next->format->can_join || next->format != self->inputs[0].format))
        return fail_usage(error, "--annotate writes one file back; give %s by itself", next->name);
    return true;
}

static bool begin_input(reader *self, read_error *error) {
    const read_options *options = self->options;
    input *next = &self->inputs[self->begun];
    const char *path = path_at(self, self->begun);
    const char *unnamed = options->text ? "--text" : "standard input";
    *next = (input){.options = options,
                    .path = path,
                    .name = path ? path : unnamed,
                    .extension = sniff_extension(path ? path : ""),
                    .alone = self->count == 1,
                    .line = 1};
    if (!open_source(next, error) || (options->annotate && !check_annotate(self, next, error)))
        return false;
    if (next->format->decode == folder_format.decode && next->format->has_labels &&
        options->format && !word_in(options->format, "document mail mbox"))
        return fail_usage(
            error, "each file in %s is one document; for --format %s, name the files themselves",
            next->name, options->format);
    if (!next->format->has_labels && input_needs_labels(next))
        return input_refuse_unlabelled(next, next->format->description, error);
    if (next->format->open && !next->format->open(next, error))
        return false;
    self->layouts[self->begun++] =
        (read_layout){next->name, next->description ? next->description : next->format->description,
                      next->text_columns, next->label_column, next->doubt};
    self->current = next;
    return true;
}

static read_status fill(reader *self, read_batch *batch, read_error *error) {
    while (self->current || self->begun < self->count) {
        if (!self->current && !begin_input(self, error))
            return READ_FAILED;
        input *current = self->current;
        batch_reset(batch, current);
        read_status status = current->format->fill(current, batch, error);
        if (status != READ_END)
            return status;
        if (current->stream)
            self->done += stream_position(current->stream);
        stream_close(g_steal_pointer(&current->stream));
        self->current = NULL;
    }
    return READ_END;
}

read_status reader_fill(reader *self, read_batch *batch, read_error *error) {
    read_status status = self->failed ? READ_FAILED : fill(self, batch, &self->failure);
    if (status != READ_MORE)
        batch_reset(batch, NULL);
    self->failed = status == READ_FAILED;
    if (self->failed)
        *error = self->failure;
    return status;
}

void reader_progress(const reader *self, uint64_t *done, uint64_t *total) {
    const input *current = self->current;
    *done = self->done + (current && current->stream ? stream_position(current->stream) : 0);
    *total = self->total;
}

const read_layout *reader_layouts(const reader *self, size_t *count) {
    *count = self->begun;
    return self->layouts;
}

bool read_text_file(const char *path, char **text, size_t *size, read_error *error) {
    g_autoptr(stream) source = stream_open(path, path, error);
    g_autoptr(GString) bytes = g_string_new(NULL);
    encoding found;
    if (!source || !encoding_open(&source, NULL, &found, error) ||
        !stream_read_all(source, bytes, error))
        return false;
    if (encoding_is_binary(span_in(bytes)))
        return fail(error, path, 0, "it is not a text file; save it as UTF-8 text");
    GString *decoded = g_string_new(NULL);
    encoding_append(decoded, span_in(bytes));
    *size = decoded->len;
    *text = g_string_free(decoded, FALSE);
    return true;
}

#include "read/open/open.h"
#include "read/table/dialect.h"
#include "read/table/header.h"

#include <errno.h>

struct reader {
    const read_options *options;
    BW_ARRAY(input)
    inputs; /* and the tables that they hold; one with a format is open, or done with */
    text_store strings;
    size_t begun;
    read_layout *layouts;
    input *current; /* NULL between inputs */
    uint64_t done, total;
    omissions omitted;
    bagwise_buffer ending; /* of the annotated file */
    bagwise_error failure; /* which lasts, once there is one */
};

static bool check_options(const read_options *options, size_t count, bagwise_error *error) {
    const char *label = options->label, *separator = options->label_separator;
    if (options->text && count)
        return fail_usage(error, "`text` is a document in itself; give it or an INPUT, not both");
    if (options->format && !detect_named(options->format))
        return fail_usage(
            error,
            "there is no format \"%s\"; `format` takes csv, tsv, jsonl, parquet, xlsx, "
            "arff, fasttext, lines, document, mail or mbox",
            options->format);
    if (options->split && !word_in(options->split, "sentences paragraphs"))
        return fail_usage(error, "`split` takes sentences or paragraphs, not \"%s\"",
                          options->split);
    if (options->delimiter && !dialect_delimiter(options->delimiter))
        return fail_usage(error, "`delimiter` takes one punctuation mark, or tab, not \"%s\"",
                          options->delimiter);
    SCOPED(recoder_close) recoder trial = {0};
    if (options->encoding &&
        !recoder_open(&trial, charset_of_label(options->encoding), "UTF-8", false, error))
        return false;
    if (options->header_rows &&
        span_number(bw_text_of(options->header_rows)) - 1 >= MOST_TITLE_ROWS)
        return fail_usage(error, "`header-rows` takes a number from 1 to %d", MOST_TITLE_ROWS);
    if ((options->header || options->header_rows) && options->no_header)
        return fail_usage(error, "give `header` or `no-header`, not both");
    if (label && options->label_column)
        return fail_usage(error, "give `label` or `label-column`, not both");
    if (label && (!span_trim(bw_text_of(label)).size || !bw_is_utf8(bw_text_of(label))))
        return fail_usage(error, "`label` needs a name, in UTF-8");
    if (separator && (!*separator || !bw_is_utf8(bw_text_of(separator))))
        return fail_usage(error, "`label-separator` needs what stands between labels, such as ,");
    if (option_is(options->text_columns, "") || option_is(options->label_column, ""))
        return fail_usage(error, "`text-column` and `label-column` need a column's name or number");
    if (options->added_count && options->split)
        return fail_usage(error, "`annotate` adds one answer to each record; leave out `split`");
    return true;
}

/* As it is before it is opened. */
static input new_input(reader *self, const char *path, const char *member_name, const char *name,
                       size_t number) {
    return (input){self->options,    path,
                   member_name,      name,
                   .number = number, .extension = sniff_extension(path ? path : ""),
                   .line = 1,        .omitted = &self->omitted};
}

/* Also finds a missing file before any work is done. */
static bool add_source(reader *self, const char *path, const char *member_name, const char *name,
                       bagwise_error *error) {
    input added = new_input(self, path, member_name, name, self->inputs.count);
    if (!self->options->text && (errno = bw_path_facts(path, &added.facts)))
        return fail_errno(error, name);
    return BW_PUSH(self->inputs, added) || fail_memory(error);
}

static bool add_input(reader *self, const char *path, bagwise_error *error) {
    const read_options *options = self->options;
    const char *text_name = options->text_name ? options->text_name : "text";
    if (strcmp(path, "-") == 0)
        return add_source(self, NULL, NULL, options->text ? text_name : "standard input", error);
    SCOPED_BUFFER tables = {0};
    input outer = new_input(self, path, NULL, path, self->inputs.count);
    outer.omitted = NULL;
    if (!table_files_list(&outer, &tables, error))
        return false;
    if (!tables.count)
        return add_source(self, path, NULL, path, error);
    /* Only now is it known that what is passed over will not be met again, among documents. */
    outer.omitted = &self->omitted;
    bool ok = table_files_list(&outer, &tables, error), is_folder = bw_path_is(path, BW_FOLDER);
    for (bagwise_text rest = store_take(&self->strings, &tables); ok && rest.size;) {
        const char *name = span_take_until(&rest, '\0').data;
        ok = is_folder ? add_source(self, name, NULL, name, error)
                       : add_source(self, path, name,
                                    store_format(&self->strings, "%s:%s", path, name), error);
    }
    return ok;
}

/* 0 if it is not known. */
static uint64_t total_size(const reader *self) {
    uint64_t total = 0;
    for (size_t i = 0; i < self->inputs.count; i++) {
        const input *each = &self->inputs.items[i];
        if (each->facts.kind != BW_PLAIN_FILE || each->member)
            return 0;
        total += each->facts.size;
    }
    return total;
}

static bool prepare(const char *const *paths, size_t count, const read_options *options,
                    reader **opened, bagwise_error *error) {
    reader *self = *opened = bw_allocate(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (reader){.options = options, .omitted.lock = BW_MUTEX_INIT};
    for (size_t i = 0; i < bw_max(count, 1); i++)
        if (!add_input(self, count ? paths[i] : "-", error))
            return false;
    self->total = total_size(self);
    return (self->layouts = bw_allocate(self->inputs.count, sizeof(read_layout))) ||
           fail_memory(error);
}

bagwise_status reader_open(const char *const *paths, size_t count, const read_options *options,
                           reader **opened, bagwise_error *error) {
    *opened = NULL;
    if (!STATUS_OF(check_options(options, count, error) &&
                       prepare(paths, count, options, opened, error),
                   error))
        return BAGWISE_OK;
    reader_close(*opened);
    *opened = NULL;
    return error->status;
}

/* It can then be opened again. */
static void close_input(reader *self, input *each) {
    if (each->state && each->format->release)
        each->format->release(each->state);
    stream_close(each->stream);
    store_release(&each->strings);
    bw_facts facts = each->facts;
    *each = new_input(self, each->path, each->member, each->name, each->number);
    each->facts = facts;
}

void reader_close(reader *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->inputs.count; i++)
        close_input(self, &self->inputs.items[i]);
    BW_RELEASE(self->inputs);
    free(self->layouts);
    store_release(&self->strings);
    store_release(&self->omitted.strings);
    bagwise_buffer_release(&self->ending);
    free(self);
}

static bool open_source(input *self, bagwise_error *error) {
    const read_options *options = self->options;
    bool is_file = self->facts.kind == BW_PLAIN_FILE;
    if (options->text || (self->facts.kind == BW_FOLDER && self->path)) {
        self->format = options->text ? &argument_format : &folder_format;
        return true;
    }
    if (!(self->stream = stream_open(self->path, self->name, error)))
        return false;
    self->rereadable = is_file && self->path;
    self->stream->live = !is_file && options->labels == READ_LABELS_IGNORED;
    return detect_format(self, error);
}

static bool check_format(const reader *self, const input *next, bagwise_error *error) {
    const read_options *options = self->options;
    const format *kind = next->format;
    if (options->added_count && !kind->annotate)
        return fail_usage(error,
                          "`annotate` writes back tables, lines and mail, but %s is %s; without "
                          "it, each answer comes with its source",
                          next->name, kind->description);
    if (options->added_count && !next->alone &&
        (!kind->can_join || kind != self->inputs.items->format))
        return fail_usage(error,
                          "`annotate` writes one file back; give %s by itself, or end `output` "
                          "with / for a folder",
                          next->name);
    if (kind == &packed_folder_format && options->format &&
        !word_in(options->format, "document mail mbox"))
        return fail_usage(error, "each file in %s is one document; for `format` %s, unpack it",
                          next->name, options->format);
    if ((options->extra_columns[0] || options->extra_columns[1]) && !kind->has_columns)
        return fail_usage(error, "%s is %s, and has no columns", next->name, kind->description);
    return kind->has_labels || !input_needs_labels(next) ||
           input_refuse_unlabelled(next, kind->description, error);
}

/* Where the input breaks off early, that is the cause, and not how little came before it. */
static void blame_break(const input *self, bagwise_error *error) {
    bagwise_text head;
    if (!self->stream || stream_check(self->stream, error))
        return;
    if (self->format && self->format->is_text && stream_peek(self->stream, 0, 0, &head, error))
        fail_at_line(error, self->name, 1 + span_count(head, '\n'));
}

static bool start_format(input *self, bagwise_error *error) {
    self->layout.path = self->name;
    self->layout.description = self->format->description;
    return !self->format->open || self->format->open(self, error);
}

static bool open_input(const reader *self, input *next, bagwise_error *error) {
    next->alone = self->inputs.count == 1;
    if (out_of_memory || !open_source(next, error) || !check_format(self, next, error) ||
        !start_format(next, error)) {
        blame_break(next, error);
        return false;
    }
    return !out_of_memory && (!self->options->added_count || destination_check(next, error));
}

static read_status fill_from(input *from, read_batch *batch, bagwise_error *error) {
    batch_reset(batch, from);
    read_status status = (from->format->fill ? from->format->fill : input_fill)(from, batch, error);
    batch->charset = from->encoding.read_as.charset;
    return status;
}

/* Reads as far as the first row that has not exactly one label. What cannot be read again is put
 * back. A fault is left for the reading proper, which gives the records before it. */
static bool find_tags(input *from, bool *has_tags, bagwise_error *error) {
    SCOPED_BUFFER taken = {0};
    read_batch *batch = read_batch_new();
    omissions *omitted = from->omitted;
    from->omitted = NULL;
    bagwise_error met_again;
    for (bool ok = batch; ok && !*has_tags;) {
        ok = fill_from(from, batch, &met_again) == READ_MORE;
        if (!from->rereadable && !from->member)
            bw_put_text(&taken, bw_buffer_text(&batch->raw));
        ok = ok && batch_decode(batch, &met_again);
        for (size_t i = 0; i < batch->records.count; i++)
            *has_tags |= batch->records.items[i].label_count != 1;
    }
    read_batch_free(batch);
    from->omitted = omitted;
    from->line = 1;
    from->offset = 0;
    return stream_unread(from->stream, bw_buffer_text(&taken), error);
}

/* One writer may feed named pipes in turn, and would wait for ever on a reader that skipped ahead.
 * The shell's own, under /dev, each have a writer to themselves. */
static bool is_named_pipe(const input *self) {
    return self->path && self->facts.kind == BW_PIPE &&
           !span_starts(bw_text_of(self->path), "/dev/");
}

static bool look_for_tags(reader *self, bool *has_tags, bagwise_error *error) {
    for (size_t i = 0; i < self->inputs.count && !*has_tags && !self->options->label; i++) {
        input *each = &self->inputs.items[i];
        if (i && is_named_pipe(each))
            continue;
        if (!open_input(self, each, error) ||
            (each->layout.has_indicators && !find_tags(each, has_tags, error)))
            return false;
        /* Files are opened again in their turn, as there may be thousands. */
        if ((i || each->layout.has_indicators) &&
            (each->rereadable || each->member || each->format == &folder_format))
            close_input(self, each);
    }
    return true;
}

bagwise_status reader_has_tags(reader *self, bool *has_tags, bagwise_error *error) {
    *has_tags = false;
    if (STATUS_OF(look_for_tags(self, has_tags, error), error))
        self->failure = *error;
    return self->failure.status;
}

static void end_input(reader *self) {
    input *last = self->current;
    self->current = NULL;
    const guess *read_as = &last->encoding.read_as;
    if (read_as->charset)
        self->layouts[last->number].description = store_format(
            &last->strings, *read_as->sample ? "%s, read as %s: \"%s\"" : "%s, read as %s",
            last->layout.description, read_as->charset, read_as->sample);
    if (self->options->added_count && last->format->finish)
        return; /* which needs the stream */
    if (last->stream)
        self->done += stream_position(last->stream);
    stream_close(last->stream);
    last->stream = NULL;
}

static read_status fill(reader *self, read_batch *batch, bagwise_error *error) {
    while (self->current || self->begun < self->inputs.count) {
        if (!self->current) {
            input *next = &self->inputs.items[self->begun];
            if (!next->format && !open_input(self, next, error))
                return READ_FAILED;
            self->layouts[self->begun++] = next->layout;
            self->current = next;
        }
        read_status status = fill_from(self->current, batch, error);
        if (status != READ_END)
            return status;
        end_input(self);
    }
    return READ_END;
}

bagwise_status reader_fill(reader *self, read_batch *batch, bool *filled, bagwise_error *error) {
    bagwise_error cause;
    read_status status = READ_END;
    batch_reset(batch, NULL);
    if (!self->failure.status &&
        STATUS_OF((status = fill(self, batch, &cause)) != READ_FAILED, &cause))
        self->failure = cause;
    /* A folder's or archive's files before the fault are given first. */
    *filled = self->failure.status ? batch->members.count && !out_of_memory : status == READ_MORE;
    if (*filled)
        return BAGWISE_OK;
    batch_reset(batch, NULL);
    if (self->failure.status)
        *error = self->failure;
    return self->failure.status;
}

bagwise_status reader_finish_annotating(reader *self, bagwise_text *output, bagwise_error *error) {
    input *only = self->inputs.items;
    self->ending.count = 0;
    bagwise_status status = STATUS_OF(!only->format || !only->format->finish ||
                                          only->format->finish(only, &self->ending, error),
                                      error);
    *output = bw_buffer_text(&self->ending);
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

const read_omission *reader_omissions(reader *self, size_t *count) {
    return omissions_list(&self->omitted, count);
}

static bool append_text_file(const char *path, bagwise_buffer *text, bagwise_error *error) {
    SCOPED_STREAM *file = stream_open(path, path, error);
    SCOPED_BUFFER bytes = {0};
    encoding found;
    return file && encoding_open(&file, NULL, &found, error) &&
           stream_read_all(file, &bytes, error) &&
           (!encoding_is_binary(bw_buffer_text(&bytes)) ||
            fail(error, path, 0, "it is not a text file; save it as UTF-8 text")) &&
           encoding_append(text, bw_buffer_text(&bytes), NULL, path, NULL, error);
}

bagwise_status read_text_file(const char *path, bagwise_buffer *text, bagwise_error *error) {
    return STATUS_OF(append_text_file(path, text, error), error);
}

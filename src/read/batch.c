#include "read/input.h"
#include "read/stream/split.h"

#include <stdarg.h>

read_batch *read_batch_new(void) {
    read_batch *batch = g_new(read_batch, 1);
    *batch = (read_batch){.raw = g_string_new(NULL),
                          .members = g_array_new(FALSE, FALSE, sizeof(member)),
                          .records = g_array_new(FALSE, FALSE, sizeof(read_record)),
                          .labels = g_array_new(FALSE, FALSE, sizeof(read_text)),
                          .strings = g_string_chunk_new(32 << 10),
                          .scratch = g_string_new(NULL),
                          .output = g_string_new(NULL)};
    return batch;
}

void read_batch_free(read_batch *batch) {
    if (!batch)
        return;
    g_string_free(batch->raw, TRUE);
    g_array_unref(batch->members);
    g_array_unref(batch->records);
    g_array_unref(batch->labels);
    g_string_chunk_free(batch->strings);
    g_string_free(batch->scratch, TRUE);
    g_string_free(batch->output, TRUE);
    g_free(batch);
}

static void drop_records(read_batch *batch) {
    g_array_set_size(batch->records, 0);
    g_array_set_size(batch->labels, 0);
    batch->labels_taken = 0;
}

void batch_reset(read_batch *batch, const input *source) {
    batch->input = source;
    batch->line = batch->offset = 0;
    batch->is_last = false;
    g_string_truncate(batch->raw, 0);
    g_array_set_size(batch->members, 0);
    g_string_chunk_clear(batch->strings);
    drop_records(batch);
}

read_text batch_keep(read_batch *batch, read_text text) {
    text.data = g_string_chunk_insert_len(batch->strings, text.data, (gssize)text.size);
    return text;
}

const char *batch_printf(read_batch *batch, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    g_autofree char *text = g_strdup_vprintf(pattern, arguments);
    va_end(arguments);
    return g_string_chunk_insert(batch->strings, text);
}

read_text batch_utf8(read_batch *batch, read_text bytes) {
    if (batch->is_utf8 || encoding_is_utf8(bytes))
        return bytes;
    g_autoptr(GString) text = g_string_new(NULL);
    encoding_append(text, bytes);
    return batch_keep(batch, span_in(text));
}

static void add_one_label(read_batch *batch, read_text label) {
    label = span_trim(label);
    if (label.size)
        g_array_append_val(batch->labels, label);
}

void batch_add_label(read_batch *batch, read_text label) {
    const read_options *options = batch->input->options;
    if (options->labels == READ_LABELS_IGNORED)
        return;
    const char *separator = options->label_separator, *at;
    while (separator && (at = memmem(label.data, label.size, separator, strlen(separator)))) {
        add_one_label(batch, span_between(label.data, at));
        label = span_between(at + strlen(separator), span_end(label));
    }
    add_one_label(batch, label);
}

void batch_add(read_batch *batch, read_record record) {
    const char *given = batch->input->options->label;
    if (given && batch->labels->len == batch->labels_taken)
        batch_add_label(batch, span_of(given));
    record.label_count = batch->labels->len - batch->labels_taken;
    batch->labels_taken = batch->labels->len;
    if (!record.file)
        record.file = batch->input->name;
    g_array_append_val(batch->records, record);
}

/* The labels' array moves as it grows, so records point into it only once it is whole. */
static bool finish_records(read_batch *batch, read_error *error) {
    for (size_t i = 0, at = 0; i < batch->records->len; i++) {
        read_record *record = &g_array_index(batch->records, read_record, i);
        if (record->text.size > RECORD_LIMIT)
            return fail_too_large(error, record->file, record->line);
        if (record->label_count)
            record->labels = &g_array_index(batch->labels, read_text, at);
        at += record->label_count;
    }
    return true;
}

bool read_batch_decode(read_batch *batch, const read_record **records, size_t *count,
                       read_error *error) {
    const input *source = batch->input;
    drop_records(batch);
    if (source) {
        batch->is_utf8 = source->format->is_text && encoding_is_utf8(span_in(batch->raw));
        if (!source->format->decode(source, batch, error) || !finish_records(batch, error))
            return false;
        if (source->options->split && !split_records(batch, source->options->split, error))
            return false;
    }
    *records = (const read_record *)(void *)batch->records->data;
    *count = batch->records->len;
    return true;
}

bool read_batch_annotate(read_batch *batch, const read_answer *answers, read_text *output,
                         read_error *error) {
    const input *source = batch->input;
    g_string_truncate(batch->output, 0);
    *output = span_in(batch->output);
    if (!source)
        return true;
    if (source->encoding.marked && batch->offset == 0 && source->alone)
        g_string_append(batch->output, BYTE_ORDER_MARK);
    if (!source->format->annotate(source, batch, answers, error))
        return false;
    *output = span_in(batch->output);
    if (!source->encoding.charset || !source->alone)
        return true;
    g_string_truncate(batch->scratch, 0);
    if (!encoding_append_as(batch->scratch, *output, source->encoding.charset))
        return fail(error, source->name, 0,
                    "a label cannot be written in %s; save the file as UTF-8",
                    source->encoding.charset);
    *output = span_in(batch->scratch);
    return true;
}

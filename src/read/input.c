#include "read/input.h"

/* Room to see where a record of the greatest size ends. */
#define BUFFER_LIMIT (RECORD_LIMIT + 4096)

/* How long we wait for a pipe, in milliseconds, before we go on with what it has given. */
enum { PATIENCE = 50 };

read_status input_fill(input *self, read_batch *batch, cutter *cut, read_error *error) {
    GString *raw = batch->raw;
    size_t size = 0;
    while (!size && !batch->is_last) {
        if (raw->len >= BUFFER_LIMIT) {
            fail_too_large(error, self->name, self->line);
            return READ_FAILED;
        }
        /* A long record is searched again only when it has doubled, or its pipe has paused. */
        if (!stream_gather(self->stream, raw, CLAMP(2 * raw->len, BATCH_SIZE, BUFFER_LIMIT),
                           raw->len > BATCH_SIZE ? PATIENCE : 0, error))
            return READ_FAILED;
        batch->is_last = stream_ended(self->stream);
        size = batch->is_last ? raw->len : cut(self, span_in(raw));
    }
    if (!size)
        return READ_END;
    stream_unread(self->stream, (read_text){raw->str + size, raw->len - size});
    g_string_truncate(raw, size);
    batch->line = self->line;
    batch->offset = self->offset;
    self->line += span_count(span_in(raw), self->cr_ends ? '\r' : '\n');
    self->offset += size;
    return READ_MORE;
}

size_t input_cut_lines(const input *self, read_text bytes) {
    return span_whole_lines(bytes, self->cr_ends);
}

read_status input_fill_lines(input *self, read_batch *batch, read_error *error) {
    return input_fill(self, batch, input_cut_lines, error);
}

bool input_sample(input *self, cutter *cut, read_text *sample, bool *complete, read_error *error) {
    enum { ENOUGH_LINES = 64, ENOUGH_BYTES = 16 << 20 };
    for (size_t size = BATCH_SIZE;;) {
        read_text head;
        if (!stream_peek(self->stream, size, PATIENCE, &head, error))
            return false;
        *complete = self->stream->drained;
        *sample = (read_text){head.data, *complete ? head.size : cut(self, head)};
        bool paused = head.size < size;
        size_t lines = span_count(*sample, '\n') + span_count(*sample, '\r');
        if (*complete ||
            (span_trim(*sample).size && (paused || lines >= MAX(self->sample_lines, ENOUGH_LINES) ||
                                         head.size >= ENOUGH_BYTES)))
            return true;
        if (head.size >= BUFFER_LIMIT)
            return fail_too_large(error, self->name, 1);
        if (!paused)
            size = MIN(2 * head.size, BUFFER_LIMIT);
        else if (!stream_peek(self->stream, head.size + 1, STREAM_WAIT, &head, error))
            return false;
    }
}

bool input_needs_labels(const input *self) {
    return self->options->labels == READ_LABELS_REQUIRED && !self->options->label;
}

bool input_refuse_label_option(const input *self, read_error *error) {
    return fail_usage(error, "%s has labels of its own; leave out --label", self->name);
}

bool input_refuse_unlabelled(const input *self, const char *what, read_error *error) {
    return fail(error, self->name, 0,
                "no labels here (%s); give one with --label NAME, or use a table, or a folder "
                "with one subfolder per label",
                what);
}

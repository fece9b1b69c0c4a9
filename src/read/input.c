#include "read/input.h"

/* Room to see where a record of the greatest size ends. */
#define BUFFER_LIMIT (RECORD_LIMIT + 4096)

/* How long we wait for a pipe, in milliseconds, before we go on with what it has given. */
enum { PATIENCE = 50 };

void *input_new_state(input *self, size_t size, bagwise_error *error) {
    if (!(self->state = bw_arena_zeroed(&self->strings.blocks, 1, size)))
        fail_memory(error);
    return self->state;
}

static bool gather_records(input *self, read_batch *batch, size_t *size, bagwise_error *error) {
    bagwise_buffer *raw = &batch->raw;
    while (!*size && !batch->is_last) {
        if (raw->count >= BUFFER_LIMIT)
            return fail_too_large(error, self->name, self->line);
        /* A long record is searched again only when it has doubled, or its pipe has paused. */
        size_t wanted = bw_min(bw_max(2 * raw->count, BATCH_SIZE), BUFFER_LIMIT);
        if (!stream_gather(self->stream, raw, wanted, raw->count > BATCH_SIZE ? PATIENCE : 0,
                           error))
            return fail_at_line(error, self->name, self->line);
        batch->is_last = stream_ended(self->stream);
        *size = batch->is_last ? raw->count : self->format->cut(self, bw_buffer_text(raw));
    }
    return stream_unread(self->stream, span_after(bw_buffer_text(raw), *size), error);
}

read_status input_fill(input *self, read_batch *batch, bagwise_error *error) {
    size_t size = 0;
    if (!gather_records(self, batch, &size, error))
        return READ_FAILED;
    if (!size)
        return READ_END;
    batch->raw.count = size;
    batch->line = self->line;
    batch->offset = self->offset;
    self->line += span_count(bw_buffer_text(&batch->raw), self->cr_ends ? '\r' : '\n');
    self->offset += size;
    return READ_MORE;
}

bool input_open_lines(input *self, bagwise_error *error) {
    bagwise_text head;
    if (!stream_peek(self->stream, BATCH_SIZE, 0, &head, error))
        return false;
    self->cr_ends = !memchr(head.data, '\n', head.size) && span_whole_lines(head, true);
    return true;
}

size_t input_cut_lines(const input *self, bagwise_text bytes) {
    return span_whole_lines(bytes, self->cr_ends);
}

bool input_sample(input *self, cutter *cut, bagwise_text *sample, bool *complete,
                  bagwise_error *error) {
    enum { ENOUGH_LINES = 64, ENOUGH_BYTES = 16 << 20 };
    stream *source = self->stream;
    for (size_t size = BATCH_SIZE;;) {
        bagwise_text head;
        if (!stream_peek(source, size, PATIENCE, &head, error))
            return false;
        *complete = source->drained && !source->broken;
        *sample = (bagwise_text){head.data, *complete ? head.size : cut(self, head)};
        bool paused = head.size < size;
        bool has_records = span_trim(*sample).size > 0;
        if (source->drained)
            return has_records || stream_check(source, error);
        size_t lines = span_count(*sample, '\n') + span_count(*sample, '\r');
        if (has_records && (paused || lines >= bw_max(self->sample_lines, ENOUGH_LINES) ||
                            head.size >= ENOUGH_BYTES))
            return true;
        if (head.size >= BUFFER_LIMIT)
            return fail_too_large(error, self->name, 1);
        if (!paused)
            size = bw_min(2 * head.size, BUFFER_LIMIT);
        else if (!stream_peek(source, head.size + 1, STREAM_WAIT, &head, error))
            return false;
    }
}

void input_omit(const input *self, omission_kind kind, const char *file, uint64_t line) {
    if (self->omitted)
        omissions_add(self->omitted, kind, self->number, file, line);
}

bool input_needs_labels(const input *self) {
    return self->options->labels == READ_LABELS_REQUIRED && !self->options->label;
}

bool input_refuse_label_option(const input *self, bagwise_error *error) {
    return fail_usage(error, "%s has labels of its own; leave out `label`", self->name);
}

bool input_refuse_unlabelled(const input *self, const char *what, bagwise_error *error) {
    return fail(error, self->name, 0,
                "no labels here (%s); give one with `label` NAME, or use a table, or a folder "
                "with one subfolder per label",
                what);
}

#include "read/stream/stream.h"

#include "os/paths.h"
#include "os/system.h"

#include <errno.h>

stream *stream_new(const stream_layer *layer, const char *name, bagwise_error *error) {
    stream *self = bw_allocate_zeroed(1, sizeof *self + layer->state_size);
    if (self)
        *self = (stream){.layer = layer, .state = self + 1, .name = name, .descriptor = -1};
    else
        fail_memory(error);
    return self;
}

bool stream_stack(stream **source, stream *top) {
    if (!top)
        return false;
    top->below = *source;
    top->live = top->below->live && !top->below->drained;
    *source = top;
    return true;
}

static read_status pull_file(stream *self, bagwise_buffer *out, size_t wanted,
                             bagwise_error *error) {
    size_t got;
    if ((errno = bw_input_read(self->descriptor, out->items + out->count, wanted, &got)))
        return fail_errno(error, self->name);
    out->count += got;
    return got ? READ_MORE : READ_END;
}

stream *stream_open(const char *path, const char *name, bagwise_error *error) {
    static const stream_layer file = {pull_file};
    stream *self = stream_new(&file, name, error);
    /* A pipe that holds a few batches lets its writer work while we do. */
    if (!self || !(errno = bw_input_open(path, 1 << 20, &self->descriptor)))
        return self;
    fail_errno(error, name);
    stream_close(self);
    return NULL;
}

stream *stream_of_memory(bagwise_text bytes, const char *name, bagwise_error *error) {
    static const stream_layer none = {0};
    stream *self = stream_new(&none, name, error);
    if (self) {
        bw_put_text(&self->ahead, bytes);
        self->pulled = bytes.size;
        self->drained = true;
    }
    return self;
}

void stream_close(stream *self) {
    while (self) {
        stream *below = self->below;
        if (self->layer->release)
            self->layer->release(self->state);
        if (self->descriptor >= 0)
            bw_file_close(self->descriptor);
        bagwise_buffer_release(&self->ahead);
        free(self);
        self = below;
    }
}

static bagwise_text ahead_of(const stream *self) {
    return span_after(bw_buffer_text(&self->ahead), self->ahead_at);
}

bool stream_check(const stream *self, bagwise_error *error) {
    if (self && self->broken)
        *error = self->cause;
    return self && !self->broken;
}

static bool is_ready(const stream *self, double deadline) {
    double left = deadline - bw_seconds();
    for (; self->below; self = self->below)
        if (ahead_of(self->below).size)
            return true;
    return bw_input_is_ready(self->descriptor, left > 0 ? (int)(1000 * left) : 0);
}

/* `has_some` says that the caller already has something to go on with. */
static bool pull_into(stream *self, bagwise_buffer *buffer, size_t size, int patience,
                      bool has_some, bagwise_error *error) {
    if (buffer->count < size && !self->drained && !bw_reserve(buffer, size - buffer->count))
        return fail_memory(error);
    bool hurried = self->live && patience != STREAM_WAIT;
    double deadline = hurried ? bw_seconds() + patience / 1000.0 : 0;
    while (!self->drained && buffer->count < size &&
           (!has_some || !hurried || is_ready(self, deadline))) {
        size_t before = buffer->count;
        read_status status = self->layer->pull(self, buffer, size - before, &self->cause);
        self->drained = status != READ_MORE;
        self->broken = status == READ_FAILED;
        self->pulled += buffer->count - before;
        has_some |= buffer->count > before;
        if (out_of_memory)
            return fail_memory(error);
    }
    return has_some || stream_check(self, error);
}

bool stream_gather(stream *self, bagwise_buffer *buffer, size_t size, int patience,
                   bagwise_error *error) {
    bagwise_text ahead = ahead_of(self);
    ahead.size = bw_min(ahead.size, size - buffer->count);
    bw_put_text(buffer, ahead);
    self->ahead_at += ahead.size;
    return buffer->failed ? fail_memory(error)
                          : pull_into(self, buffer, size, patience, ahead.size > 0, error);
}

/* Leaves `gap` bytes before those that are yet to be read. */
static bool shift_ahead(stream *self, size_t gap) {
    size_t size = ahead_of(self).size;
    if (gap > self->ahead_at && !bw_reserve(&self->ahead, gap - self->ahead_at))
        return false;
    if (size && gap != self->ahead_at)
        memmove(self->ahead.items + gap, self->ahead.items + self->ahead_at, size);
    self->ahead_at = gap;
    self->ahead.count = gap + size;
    return true;
}

bool stream_peek(stream *self, size_t size, int patience, bagwise_text *head,
                 bagwise_error *error) {
    shift_ahead(self, 0);
    bool ok = pull_into(self, &self->ahead, size, patience, self->ahead.count > 0, error);
    *head = ahead_of(self);
    return ok;
}

bool stream_next(stream *self, bagwise_text *bytes, bagwise_error *error) {
    enum { STEP = 64 << 10 };
    *bytes = ahead_of(self);
    bool ok = bytes->size || stream_peek(self, STEP, 0, bytes, error);
    bytes->size = bw_min(bytes->size, STEP);
    self->ahead_at += bytes->size;
    return ok;
}

void stream_skip(stream *self, size_t peeked) {
    self->ahead_at += peeked;
}

bool stream_unread(stream *self, bagwise_text bytes, bagwise_error *error) {
    if (bytes.size > self->ahead_at && !shift_ahead(self, bytes.size))
        return fail_memory(error);
    self->ahead_at -= bytes.size;
    if (bytes.size)
        memcpy(self->ahead.items + self->ahead_at, bytes.data, bytes.size);
    return true;
}

bool stream_read_all(stream *self, bagwise_buffer *buffer, bagwise_error *error) {
    size_t start = buffer->count;
    while (!stream_ended(self)) {
        size_t size = bw_min(bw_max(2 * (buffer->count - start), 16 << 10), RECORD_LIMIT + 1);
        if (!stream_gather(self, buffer, start + size, STREAM_WAIT, error))
            return false;
        if (buffer->count - start > RECORD_LIMIT)
            return fail_too_large(error, self->name, 0);
    }
    return true;
}

bool stream_ended(const stream *self) {
    return self->drained && !self->broken && !ahead_of(self).size;
}

uint64_t stream_position(const stream *self) {
    while (self->below)
        self = self->below;
    return self->pulled - bw_min(self->pulled, ahead_of(self).size);
}

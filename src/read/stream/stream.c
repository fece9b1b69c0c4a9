#include "read/stream/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static ssize_t pull_file(stream *self, char *into, size_t size, read_error *error) {
    for (;;) {
        ssize_t got = read(self->descriptor, into, size);
        if (got >= 0)
            return got;
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = self->descriptor, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            fail_errno(error, self->name);
            return -1;
        }
    }
}

static ssize_t pull_memory(stream *self, char *into, size_t size, read_error *error) {
    (void)error;
    const read_text *bytes = self->state;
    size = MIN(size, bytes->size - self->pulled);
    memcpy(into, bytes->data + self->pulled, size);
    return (ssize_t)size;
}

stream *stream_new(const stream_layer *layer, void *state, const char *name) {
    stream *self = g_new(stream, 1);
    *self = (stream){.layer = layer,
                     .state = state,
                     .name = name,
                     .ahead = g_string_new(NULL),
                     .descriptor = -1};
    return self;
}

stream *stream_open(const char *path, const char *name, read_error *error) {
    static const stream_layer file = {pull_file, g_free};
    int descriptor =
        path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0) {
        fail_errno(error, name);
        return NULL;
    }
    stream *self = stream_new(&file, NULL, name);
    self->descriptor = descriptor;
    return self;
}

stream *stream_of_memory(read_text bytes, const char *name) {
    static const stream_layer memory = {pull_memory, g_free};
    return stream_new(&memory, g_memdup2(&bytes, sizeof bytes), name);
}

stream *stream_stack(stream *below, const stream_layer *layer, void *state) {
    stream *self = stream_new(layer, state, below->name);
    self->below = below;
    self->live = below->live;
    return self;
}

void stream_close(stream *self) {
    while (self) {
        stream *below = self->below;
        self->layer->release(self->state);
        if (self->descriptor >= 0)
            close(self->descriptor);
        g_string_free(self->ahead, TRUE);
        g_free(self);
        self = below;
    }
}

static read_text ahead_of(const stream *self) {
    return (read_text){self->ahead->str + self->ahead_at, self->ahead->len - self->ahead_at};
}

static ssize_t pull(stream *self, char *into, size_t size, read_error *error) {
    ssize_t got = self->drained ? 0 : self->layer->pull(self, into, size, error);
    if (got > 0)
        self->pulled += (uint64_t)got;
    self->drained = got == 0;
    return got;
}

ssize_t stream_read(stream *self, char *into, size_t size, read_error *error) {
    read_text ahead = ahead_of(self);
    if (!ahead.size)
        return pull(self, into, size, error);
    size = MIN(size, ahead.size);
    memcpy(into, ahead.data, size);
    self->ahead_at += size;
    return (ssize_t)size;
}

static bool is_ready(const stream *self, gint64 deadline) {
    int patience = (int)(MAX(deadline - g_get_monotonic_time(), 0) / 1000);
    for (; self->below; self = self->below)
        if (ahead_of(self->below).size)
            return true;
    return poll(&(struct pollfd){.fd = self->descriptor, .events = POLLIN}, 1, patience) != 0;
}

static bool pull_into(stream *self, GString *buffer, size_t size, int patience, bool must_wait,
                      read_error *error) {
    size_t filled = buffer->len;
    if (filled >= size || self->drained)
        return true;
    g_string_set_size(buffer, size);
    bool hurried = self->live && patience != STREAM_WAIT;
    gint64 deadline = hurried ? g_get_monotonic_time() + (gint64)patience * 1000 : 0;
    ssize_t got = 1;
    while (got > 0 && filled < size && (must_wait || !hurried || is_ready(self, deadline))) {
        got = pull(self, buffer->str + filled, size - filled, error);
        filled += (size_t)MAX(got, 0);
        must_wait = false;
    }
    g_string_truncate(buffer, filled);
    return got >= 0;
}

bool stream_gather(stream *self, GString *buffer, size_t size, int patience, read_error *error) {
    read_text ahead = ahead_of(self);
    ahead.size = MIN(ahead.size, size - buffer->len);
    span_append(buffer, ahead);
    self->ahead_at += ahead.size;
    return pull_into(self, buffer, size, patience, ahead.size == 0, error);
}

bool stream_peek(stream *self, size_t size, int patience, read_text *head, read_error *error) {
    g_string_erase(self->ahead, 0, (gssize)self->ahead_at);
    self->ahead_at = 0;
    bool ok = pull_into(self, self->ahead, size, patience, !self->ahead->len, error);
    *head = ahead_of(self);
    return ok;
}

void stream_skip(stream *self, size_t peeked) {
    self->ahead_at += peeked;
}

void stream_unread(stream *self, read_text bytes) {
    if (bytes.size <= self->ahead_at) {
        self->ahead_at -= bytes.size;
        memcpy(self->ahead->str + self->ahead_at, bytes.data, bytes.size);
        return;
    }
    g_string_erase(self->ahead, 0, (gssize)self->ahead_at);
    self->ahead_at = 0;
    g_string_prepend_len(self->ahead, bytes.data, (gssize)bytes.size);
}

bool stream_read_all(stream *self, GString *buffer, read_error *error) {
    size_t start = buffer->len;
    while (!stream_ended(self)) {
        size_t size = CLAMP(2 * (buffer->len - start), (size_t)16 << 10, RECORD_LIMIT + 1);
        if (!stream_gather(self, buffer, start + size, STREAM_WAIT, error))
            return false;
        if (buffer->len - start > RECORD_LIMIT)
            return fail_too_large(error, self->name, 0);
    }
    return true;
}

bool stream_ended(const stream *self) {
    return self->drained && !ahead_of(self).size;
}

uint64_t stream_position(const stream *self) {
    while (self->below)
        self = self->below;
    return self->pulled - MIN(self->pulled, ahead_of(self).size);
}

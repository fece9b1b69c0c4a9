/* A source of bytes with look-ahead: a file, some memory, or a conversion of another stream. */
#ifndef READ_STREAM_H
#define READ_STREAM_H

#include "read/error.h"
#include "read/span.h"

#include <sys/types.h>

enum { STREAM_WAIT = -1 }; /* endless patience */

typedef struct stream stream;

typedef struct stream_layer {
    /* Like read(2): some bytes, 0 at the end, or -1 with `error` set. */
    ssize_t (*pull)(stream *self, char *into, size_t size, read_error *error);
    void (*release)(void *state);
} stream_layer;

struct stream {
    const stream_layer *layer;
    void *state;
    stream *below;
    const char *name;
    GString *ahead; /* pulled but not yet read, from `ahead_at` on */
    size_t ahead_at;
    uint64_t pulled;
    int descriptor;
    bool drained; /* the layer has no more */
    bool live;    /* a pipe whose writer may be waiting for our answers */
};

/* A NULL path is standard input. `name` is for messages, and must outlive the stream. */
stream *stream_open(const char *path, const char *name, read_error *error);
stream *stream_of_memory(read_text bytes, const char *name);
stream *stream_new(const stream_layer *layer, void *state, const char *name);

/* A layer on top of `below`, which it then owns. */
stream *stream_stack(stream *below, const stream_layer *layer, void *state);
void stream_close(stream *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stream, stream_close)

ssize_t stream_read(stream *self, char *into, size_t size, read_error *error);

/* Appends to `buffer` until it holds `size` bytes or the stream ends. A live stream also stops when
 * it has given something, has no more ready, and `patience` milliseconds have passed. */
bool stream_gather(stream *self, GString *buffer, size_t size, int patience, read_error *error);

/* Shows at least the next `size` bytes, or what there is, as stream_gather would. */
bool stream_peek(stream *self, size_t size, int patience, read_text *head, read_error *error);
void stream_skip(stream *self, size_t peeked);
void stream_unread(stream *self, read_text bytes);

/* Appends all the rest, which may be up to RECORD_LIMIT bytes. */
bool stream_read_all(stream *self, GString *buffer, read_error *error);

bool stream_ended(const stream *self);

/* Bytes taken from the file at the bottom. */
uint64_t stream_position(const stream *self);

#endif

/* A source of bytes with look-ahead: a file, some memory, or a conversion of another stream. */
#ifndef READ_STREAM_H
#define READ_STREAM_H

#include "os/files.h"
#include "read/support/span.h"

enum { STREAM_WAIT = -1 }; /* endless patience */

/* False and true stand for the first two. */
typedef enum read_status { READ_FAILED, READ_MORE, READ_END } read_status;

typedef struct stream stream;

typedef struct stream_layer {
    /* Appends the next bytes, if any, whatever it returns. There is room for as many as are
     * `wanted`, and it may give more. */
    read_status (*pull)(stream *self, bagwise_buffer *out, size_t wanted, bagwise_error *error);
    size_t state_size;            /* which comes zeroed */
    void (*release)(void *state); /* may be NULL */
} stream_layer;

struct stream {
    const stream_layer *layer;
    void *state;
    stream *below;
    const char *name;
    bagwise_buffer ahead; /* pulled but not yet read, from `ahead_at` on */
    size_t ahead_at;
    uint64_t pulled;
    bw_file descriptor;
    bool drained; /* the layer has no more, or has broken */
    bool live;    /* a pipe whose writer may be waiting for our answers */
    bool broken;
    bagwise_error cause; /* of that; told once the bytes before it are taken */
};

/* Each gives NULL on failure. A NULL path is standard input. `name` is for messages, and must
 * outlive the stream. */
stream *stream_open(const char *path, const char *name, bagwise_error *error);
stream *stream_of_memory(bagwise_text bytes, const char *name, bagwise_error *error);
stream *stream_new(const stream_layer *layer, const char *name, bagwise_error *error);

/* Puts `top` in the place of `source`, which it then owns. False if it is NULL. */
bool stream_stack(stream **source, stream *top);

/* Closes the streams below it too. */
void stream_close(stream *self);

static inline void stream_close_scoped(stream **self) {
    stream_close(*self);
}
#define SCOPED_STREAM SCOPED(stream_close_scoped) stream

/* Takes the next bytes, which last until the next call. There are none only at the end. */
bool stream_next(stream *self, bagwise_text *bytes, bagwise_error *error);

/* Appends to `buffer` until it holds at least `size` bytes or the stream ends or breaks. A break is
 * a failure only if nothing came before it. A live stream also stops when it has given something,
 * has no more ready, and `patience` milliseconds have passed. */
bool stream_gather(stream *self, bagwise_buffer *buffer, size_t size, int patience,
                   bagwise_error *error);

/* Shows at least the next `size` bytes, or what there is, as stream_gather would. */
bool stream_peek(stream *self, size_t size, int patience, bagwise_text *head, bagwise_error *error);
void stream_skip(stream *self, size_t peeked);
bool stream_unread(stream *self, bagwise_text bytes, bagwise_error *error);

/* Appends all the rest, which may be up to RECORD_LIMIT bytes. */
bool stream_read_all(stream *self, bagwise_buffer *buffer, bagwise_error *error);

/* False if the stream has broken, so that nothing follows what it shows, or if it is NULL. */
bool stream_check(const stream *self, bagwise_error *error);
bool stream_ended(const stream *self);

/* Bytes taken from the file at the bottom. */
uint64_t stream_position(const stream *self);

#endif

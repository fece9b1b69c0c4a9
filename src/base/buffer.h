/* Writing to a bagwise_buffer. No call reports failure: check `failed` once, at the end. */
#ifndef BW_BASE_BUFFER_H
#define BW_BASE_BUFFER_H

#include "base/memory.h"

#include <stdarg.h>

#define BW_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define BW_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for qsort. */
#define BW_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline bagwise_text bw_text_of(const char *string) {
    return (bagwise_text){string, strlen(string)};
}

/* Makes room for `extra` more bytes and a NUL. */
bool bw_reserve(bagwise_buffer *out, size_t extra);

/* Adds `size` unset bytes, and returns them; NULL if memory ran out. */
static inline void *bw_extend(bagwise_buffer *out, size_t size) {
    if (out->capacity - out->count <= size && !bw_reserve(out, size))
        return NULL;
    out->count += size;
    return out->items + out->count - size;
}

static inline void bw_put_bytes(bagwise_buffer *out, const void *bytes, size_t size) {
    void *room = size > 0 ? bw_extend(out, size) : NULL;
    if (room)
        memcpy(room, bytes, size);
}

static inline void bw_put_text(bagwise_buffer *out, bagwise_text text) {
    bw_put_bytes(out, text.data, text.size);
}

static inline void bw_put(bagwise_buffer *out, const char *string) {
    bw_put_bytes(out, string, strlen(string));
}

void bw_repeat(bagwise_buffer *out, const char *string, size_t times);

/* Like printf, whose %f and %g follow the caller's locale: the library uses bw_put_number. */
void bw_format(bagwise_buffer *out, const char *format, ...) BW_PRINTF(2);
void bw_vformat(bagwise_buffer *out, const char *format, va_list values);

/* These are the same in every locale, and quick enough for once a document. */
void bw_put_integer(bagwise_buffer *out, uint64_t number);
void bw_put_number(bagwise_buffer *out, double value); /* finite; reads back as the same double */

static inline bagwise_text bw_buffer_text(const bagwise_buffer *buffer) {
    return (bagwise_text){buffer->items ? buffer->items : "", buffer->count};
}

/* The content with a NUL after it, or "" if memory ran out. */
const char *bw_buffer_string(bagwise_buffer *buffer);

#endif

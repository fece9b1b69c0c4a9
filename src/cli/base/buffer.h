/* A growing run of bytes, also used as an array of structs. Zeroed, it is empty. */
#ifndef CLI_BASE_BUFFER_H
#define CLI_BASE_BUFFER_H

#include <bagwise.h>
#include <stdarg.h>
#include <string.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for qsort. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct buffer {
    void *data;
    size_t size, capacity;
    bool failed; /* memory ran out at some point, so writers need check only once, at the end */
} buffer;

bool buffer_reserve(buffer *self, size_t extra);
void buffer_free(buffer *self);
void buffer_format(buffer *self, const char *format, ...) PRINTF_LIKE(2);
void buffer_vformat(buffer *self, const char *format, va_list values);
void buffer_repeat(buffer *self, const char *string, size_t times);

/* The content with a NUL after it, or "" if memory ran out. */
const char *buffer_string(buffer *self);

/* Adds `size` unset bytes. NULL if memory ran out. */
static inline void *buffer_extend(buffer *self, size_t size) {
    if (self->capacity - self->size <= size && !buffer_reserve(self, size))
        return NULL;
    self->size += size;
    return (char *)self->data + self->size - size;
}

static inline void buffer_add(buffer *self, const void *bytes, size_t size) {
    void *room = size > 0 ? buffer_extend(self, size) : NULL;
    if (room)
        memcpy(room, bytes, size);
}

static inline void buffer_put(buffer *self, const char *string) {
    buffer_add(self, string, strlen(string));
}

static inline bagwise_text buffer_text(const buffer *self) {
    return (bagwise_text){self->data ? self->data : "", self->size};
}

static inline bagwise_text text_of(const char *string) {
    return (bagwise_text){string, strlen(string)};
}

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif

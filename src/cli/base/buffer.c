#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

/* One byte is always spare, for a NUL. */
bool buffer_reserve(buffer *self, size_t extra) {
    if (self->capacity - self->size > extra)
        return true;
    size_t capacity = larger(self->size + extra + 1, larger(2 * self->capacity, 256));
    void *data = self->failed || extra > SIZE_MAX / 4 ? NULL : realloc(self->data, capacity);
    if (!data) {
        self->failed = true;
        return false;
    }
    self->data = data;
    self->capacity = capacity;
    return true;
}

void buffer_free(buffer *self) {
    free(self->data);
    *self = (buffer){0};
}

void buffer_vformat(buffer *self, const char *format, va_list values) {
    size_t needed = 64;
    while (buffer_reserve(self, needed)) {
        size_t room = self->capacity - self->size;
        va_list copy;
        va_copy(copy, values);
        int length = vsnprintf((char *)self->data + self->size, room, format, copy);
        va_end(copy);
        needed = length > 0 ? (size_t)length : 0;
        if (needed < room) {
            self->size += needed;
            return;
        }
    }
}

void buffer_format(buffer *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    buffer_vformat(self, format, values);
    va_end(values);
}

void buffer_repeat(buffer *self, const char *string, size_t times) {
    for (size_t i = 0; i < times; i++)
        buffer_put(self, string);
}

const char *buffer_string(buffer *self) {
    if (!buffer_reserve(self, 0))
        return "";
    ((char *)self->data)[self->size] = '\0';
    return self->data;
}

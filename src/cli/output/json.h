/* Writes JSON. Each call adds the comma that it needs, judging by the buffer's last byte. */
#ifndef CLI_OUTPUT_JSON_H
#define CLI_OUTPUT_JSON_H

#include "base/buffer.h"

/* `key` is NULL inside an array, at the top, or after json_key. */
void json_object(buffer *out, const char *key);
void json_array(buffer *out, const char *key);
void json_text(buffer *out, const char *key, bagwise_text value);
void json_string(buffer *out, const char *key, const char *value); /* null for NULL */
void json_integer(buffer *out, const char *key, uint64_t value);
void json_number(buffer *out, const char *key, double value); /* null unless finite */
void json_boolean(buffer *out, const char *key, bool value);

/* A string of at most `bytes`, and an ellipsis if that is not all. */
void json_clipped(buffer *out, const char *key, bagwise_text value, size_t bytes);

/* A key that needs escaping, such as a label. */
void json_key(buffer *out, bagwise_text key);

/* `brackets` ends objects and arrays, as in "]}\n". */
static inline void json_close(buffer *out, const char *brackets) {
    buffer_put(out, brackets);
}

/* A value that is already JSON. */
void json_raw(buffer *out, const char *key, bagwise_text value);

#endif

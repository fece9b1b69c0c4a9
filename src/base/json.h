/* Writes JSON. Each call adds the comma that it needs, judging by the buffer's last byte. */
#ifndef BW_BASE_JSON_H
#define BW_BASE_JSON_H

#include "base/buffer.h"

/* `key` is NULL inside an array, at the top, or after bw_json_key. */
void bw_json_object(bagwise_buffer *out, const char *key);
void bw_json_array(bagwise_buffer *out, const char *key);
void bw_json_text(bagwise_buffer *out, const char *key, bagwise_text value);
void bw_json_string(bagwise_buffer *out, const char *key, const char *value); /* null for NULL */
void bw_json_integer(bagwise_buffer *out, const char *key, uint64_t value);
void bw_json_number(bagwise_buffer *out, const char *key, double value); /* null unless finite */
void bw_json_boolean(bagwise_buffer *out, const char *key, bool value);

/* A string of at most `bytes`, and an ellipsis if that is not all. */
void bw_json_clipped(bagwise_buffer *out, const char *key, bagwise_text value, size_t bytes);

/* A key that needs escaping, such as a label. */
void bw_json_key(bagwise_buffer *out, bagwise_text key);

/* `brackets` ends objects and arrays, as in "]}\n". */
static inline void bw_json_close(bagwise_buffer *out, const char *brackets) {
    bw_put(out, brackets);
}

/* A value that is already JSON. */
void bw_json_raw(bagwise_buffer *out, const char *key, bagwise_text value);

#endif

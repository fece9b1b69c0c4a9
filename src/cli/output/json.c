#include "output/json.h"

#include <math.h>

#include "output/numbers.h"
#include "output/text.h"

static void begin(buffer *out, const char *key) {
    char last = '\n';
    if (out->size > 0)
        last = ((const char *)out->data)[out->size - 1];
    if (last != '{' && last != '[' && last != ':' && last != '\n')
        buffer_put(out, ",");
    if (key) {
        buffer_put(out, "\"");
        buffer_put(out, key);
        buffer_put(out, "\":");
    }
}

void json_raw(buffer *out, const char *key, bagwise_text value) {
    begin(out, key);
    buffer_add(out, value.data, value.size);
}

void json_object(buffer *out, const char *key) {
    json_raw(out, key, text_of("{"));
}

void json_array(buffer *out, const char *key) {
    json_raw(out, key, text_of("["));
}

void json_text(buffer *out, const char *key, bagwise_text value) {
    json_raw(out, key, text_of("\""));
    size_t copied = 0;
    for (size_t at = 0; at < value.size;) {
        character next = text_character(value, at);
        bool quoted = next.code == '"' || next.code == '\\';
        if (quoted || text_is_unsafe(next.code)) {
            buffer_add(out, value.data + copied, at - copied);
            if (quoted)
                buffer_format(out, "\\%c", next.code);
            else
                buffer_format(out, "\\u%04x", next.code < 0 ? 0xfffdU : (unsigned)next.code);
            copied = at + next.size;
        }
        at += next.size;
    }
    if (copied < value.size)
        buffer_add(out, value.data + copied, value.size - copied);
    buffer_put(out, "\"");
}

void json_string(buffer *out, const char *key, const char *value) {
    if (value)
        json_text(out, key, text_of(value));
    else
        json_raw(out, key, text_of("null"));
}

void json_clipped(buffer *out, const char *key, bagwise_text value, size_t bytes) {
    json_text(out, key, text_cut(value, bytes));
    if (value.size > bytes && !out->failed) {
        out->size--;
        buffer_put(out, "…\"");
    }
}

void json_key(buffer *out, bagwise_text key) {
    json_text(out, NULL, key);
    buffer_put(out, ":");
}

void json_integer(buffer *out, const char *key, uint64_t value) {
    begin(out, key);
    add_integer(out, value);
}

void json_number(buffer *out, const char *key, double value) {
    begin(out, key);
    if (!isfinite(value))
        buffer_put(out, "null");
    else if (value == 0)
        buffer_put(out, "0");
    else
        add_exact(out, value);
}

void json_boolean(buffer *out, const char *key, bool value) {
    json_raw(out, key, text_of(value ? "true" : "false"));
}

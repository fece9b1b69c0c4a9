#include "base/json.h"

#include "base/utf8.h"

#include <math.h>

static void begin(bagwise_buffer *out, const char *key) {
    char last = '\n';
    if (out->count > 0)
        last = ((const char *)out->items)[out->count - 1];
    if (last != '{' && last != '[' && last != ':' && last != '\n')
        bw_put(out, ",");
    if (key) {
        bw_put(out, "\"");
        bw_put(out, key);
        bw_put(out, "\":");
    }
}

void bw_json_raw(bagwise_buffer *out, const char *key, bagwise_text value) {
    begin(out, key);
    bw_put_bytes(out, value.data, value.size);
}

void bw_json_object(bagwise_buffer *out, const char *key) {
    bw_json_raw(out, key, bw_text_of("{"));
}

void bw_json_array(bagwise_buffer *out, const char *key) {
    bw_json_raw(out, key, bw_text_of("["));
}

void bw_json_text(bagwise_buffer *out, const char *key, bagwise_text value) {
    bw_json_raw(out, key, bw_text_of("\""));
    size_t copied = 0;
    for (size_t at = 0; at < value.size;) {
        char byte = value.data[at];
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
            at++;
            continue;
        }
        bw_character next = bw_character_at(value, at);
        bool quoted = next.code == '"' || next.code == '\\';
        if (quoted || bw_is_unsafe(next.code)) {
            bw_put_bytes(out, value.data + copied, at - copied);
            if (quoted)
                bw_format(out, "\\%c", next.code);
            else
                bw_format(out, "\\u%04x", next.code < 0 ? 0xfffdU : (unsigned)next.code);
            copied = at + next.size;
        }
        at += next.size;
    }
    if (copied < value.size)
        bw_put_bytes(out, value.data + copied, value.size - copied);
    bw_put(out, "\"");
}

void bw_json_string(bagwise_buffer *out, const char *key, const char *value) {
    if (value)
        bw_json_text(out, key, bw_text_of(value));
    else
        bw_json_raw(out, key, bw_text_of("null"));
}

void bw_json_clipped(bagwise_buffer *out, const char *key, bagwise_text value, size_t bytes) {
    bw_json_text(out, key, bw_text_cut(value, bytes));
    if (value.size > bytes && !out->failed) {
        out->count--;
        bw_put(out, "…\"");
    }
}

void bw_json_key(bagwise_buffer *out, bagwise_text key) {
    bw_json_text(out, NULL, key);
    bw_put(out, ":");
}

void bw_json_integer(bagwise_buffer *out, const char *key, uint64_t value) {
    begin(out, key);
    bw_put_integer(out, value);
}

void bw_json_number(bagwise_buffer *out, const char *key, double value) {
    begin(out, key);
    if (!isfinite(value))
        bw_put(out, "null");
    else if (value == 0)
        bw_put(out, "0");
    else
        bw_put_number(out, value);
}

void bw_json_boolean(bagwise_buffer *out, const char *key, bool value) {
    bw_json_raw(out, key, bw_text_of(value ? "true" : "false"));
}

#include "output/text.h"

#include <utf8proc.h>

static void add_character(bagwise_buffer *out, const char *bytes, bw_character next) {
    if (!bw_is_unsafe(next.code))
        bw_put_bytes(out, bytes, next.size);
    else if (next.code == '\t')
        bw_put(out, "\\t");
    else if (next.code == '\n')
        bw_put(out, "\\n");
    else if (next.code == '\r')
        bw_put(out, "\\r");
    else if (next.size == 1)
        bw_format(out, "\\x%02x", (unsigned char)*bytes);
    else
        bw_format(out, "\\u%04x", (unsigned)next.code);
}

typedef enum spacing { SPACE_ESCAPED, SPACE_FLATTENED, SPACE_KEPT } spacing;

static void add_text(bagwise_buffer *out, bagwise_text text, spacing spaces) {
    for (size_t at = 0; at < text.size;) {
        bw_character next = bw_character_at(text, at);
        bool line_end = next.code == '\n' ||
                        (next.code == '\r' && at + 1 < text.size && text.data[at + 1] == '\n');
        if (spaces == SPACE_KEPT && (line_end || next.code == '\t'))
            bw_put_bytes(out, text.data + at, 1);
        else if (spaces != SPACE_FLATTENED || !bw_is_ascii_space(text.data[at]))
            add_character(out, text.data + at, next);
        else if (at == 0 || !bw_is_ascii_space(text.data[at - 1]))
            bw_put(out, " ");
        at += next.size;
    }
}

void text_escape(bagwise_buffer *out, bagwise_text text) {
    add_text(out, text, SPACE_ESCAPED);
}

void text_flatten(bagwise_buffer *out, bagwise_text text) {
    add_text(out, text, SPACE_FLATTENED);
}

void text_escape_controls(bagwise_buffer *out, bagwise_text text) {
    add_text(out, text, SPACE_KEPT);
}

bool text_has_right_to_left(bagwise_text text) {
    for (size_t at = 0; at < text.size;) {
        bw_character next = bw_character_at(text, at);
        int direction = next.code < 0x80 ? 0 : utf8proc_get_property(next.code)->bidi_class;
        if (direction == UTF8PROC_BIDI_CLASS_R || direction == UTF8PROC_BIDI_CLASS_AL)
            return true;
        at += next.size;
    }
    return false;
}

static size_t measure(bagwise_text *text, size_t limit) {
    size_t width = 0;
    for (size_t at = 0; at < text->size;) {
        bw_character next = bw_character_at(*text, at);
        size_t columns = next.code < 0x80 ? 1 : (size_t)utf8proc_charwidth(next.code);
        if (columns > limit - width) {
            text->size = at;
            break;
        }
        width += columns;
        at += next.size;
    }
    return width;
}

size_t text_width(bagwise_text text) {
    return measure(&text, SIZE_MAX);
}

bagwise_text text_fit(bagwise_text text, size_t columns) {
    measure(&text, columns);
    return text;
}

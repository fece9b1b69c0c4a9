#include "output/text.h"

#include <utf8proc.h>

character text_character(bagwise_text text, size_t offset) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data + offset;
    if (*bytes < 0x80)
        return (character){*bytes, 1};
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.size - offset), &code);
    return size > 0 ? (character){code, (size_t)size} : (character){-1, 1};
}

bool text_is_unsafe(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_character(buffer *out, const char *bytes, character next) {
    if (!text_is_unsafe(next.code))
        buffer_add(out, bytes, next.size);
    else if (next.code == '\t')
        buffer_put(out, "\\t");
    else if (next.code == '\n')
        buffer_put(out, "\\n");
    else if (next.code == '\r')
        buffer_put(out, "\\r");
    else if (next.size == 1)
        buffer_format(out, "\\x%02x", (unsigned char)*bytes);
    else
        buffer_format(out, "\\u%04x", (unsigned)next.code);
}

typedef enum spacing { SPACE_ESCAPED, SPACE_FLATTENED, SPACE_KEPT } spacing;

static void add_text(buffer *out, bagwise_text text, spacing spaces) {
    for (size_t at = 0; at < text.size;) {
        character next = text_character(text, at);
        bool line_end = next.code == '\n' ||
                        (next.code == '\r' && at + 1 < text.size && text.data[at + 1] == '\n');
        if (spaces == SPACE_KEPT && (line_end || next.code == '\t'))
            buffer_add(out, text.data + at, 1);
        else if (spaces != SPACE_FLATTENED || !text_is_space(text.data[at]))
            add_character(out, text.data + at, next);
        else if (at == 0 || !text_is_space(text.data[at - 1]))
            buffer_put(out, " ");
        at += next.size;
    }
}

void text_escape(buffer *out, bagwise_text text) {
    add_text(out, text, SPACE_ESCAPED);
}

void text_flatten(buffer *out, bagwise_text text) {
    add_text(out, text, SPACE_FLATTENED);
}

void text_escape_controls(buffer *out, bagwise_text text) {
    add_text(out, text, SPACE_KEPT);
}

bool text_has_right_to_left(bagwise_text text) {
    for (size_t at = 0; at < text.size;) {
        character next = text_character(text, at);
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
        character next = text_character(*text, at);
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

bagwise_text text_cut(bagwise_text text, size_t bytes) {
    if (text.size <= bytes)
        return text;
    while (bytes > 0 && (text.data[bytes] & 0xc0) == 0x80)
        bytes--;
    return (bagwise_text){text.data, bytes};
}

#include "read/span.h"

bool span_starts_caseless(read_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && g_ascii_strncasecmp(text.data, prefix, size) == 0;
}

static bool is_padding(char byte) {
    return g_ascii_isspace(byte) || byte == '\0';
}

read_text span_trim(read_text text) {
    const char *start = text.data, *end = span_end(text);
    if (start < end && (signed char)*start > ' ' && (signed char)end[-1] > ' ')
        return text;
    while (start < end) {
        if (is_padding(*start))
            start++;
        else if (end - start >= 2 && memcmp(start, NO_BREAK_SPACE, 2) == 0)
            start += 2;
        else if (span_starts(span_between(start, end), BYTE_ORDER_MARK))
            start += strlen(BYTE_ORDER_MARK);
        else
            break;
    }
    while (start < end) {
        if (is_padding(end[-1]))
            end--;
        else if (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            break;
    }
    return span_between(start, end);
}

size_t span_count(read_text text, char byte) {
    enum { BLOCK = 192 }; /* few enough for a byte to count, so that compilers use wide vectors */
    size_t count = 0, at = 0;
    for (; text.size - at >= BLOCK; at += BLOCK) {
        uint8_t found = 0;
        for (size_t i = 0; i < BLOCK; i++)
            found += text.data[at + i] == byte;
        count += found;
    }
    for (; at < text.size; at++)
        count += text.data[at] == byte;
    return count;
}

read_text span_take_line(read_text *rest, bool cr_ends) {
    const char *start = rest->data, *end = span_end(*rest), *stop = start;
    if (cr_ends) {
        while (stop < end && *stop != '\r' && *stop != '\n')
            stop++;
        if (end - stop >= 2 && memcmp(stop, "\r\n", 2) == 0)
            stop++;
    } else if (!(stop = memchr(start, '\n', rest->size))) {
        stop = end;
    }
    *rest = span_between(stop < end ? stop + 1 : end, end);
    return span_between(start, stop > start && stop[-1] == '\r' ? stop - 1 : stop);
}

size_t span_whole_lines(read_text text, bool cr_ends) {
    const char *last = memrchr(text.data, '\n', text.size);
    size_t size = last ? (size_t)(last + 1 - text.data) : 0;
    /* A CR in the last place may be half of a CRLF. */
    if (cr_ends && size < text.size &&
        (last = memrchr(text.data + size, '\r', text.size - size - 1)))
        size = (size_t)(last + 1 - text.data);
    return size;
}

void span_end_paragraph(GString *buffer) {
    if (buffer->len && (buffer->len < 2 || memcmp(buffer->str + buffer->len - 2, "\n\n", 2) != 0))
        g_string_append(buffer, "\n\n");
}

bool word_in(const char *word, const char *list) {
    size_t size = strlen(word);
    if (!size || strchr(word, ' '))
        return false;
    for (const char *at = list; (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

#include "read/json/json_split.h"

/* The string's closing quote, or NULL. */
static const char *string_end(const char *open, const char *end) {
    for (const char *at = open + 1; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at;
    }
    return NULL;
}

/* Just past the end of the object, or of the line if none starts here. NULL if it does not come. */
static const char *record_end(const char *start, const char *end) {
    if (*start != '{')
        return memchr(start, '\n', (size_t)(end - start));
    size_t depth = 0;
    for (const char *at = start; at < end; at++) {
        if (*at == '"' && !(at = string_end(at, end)))
            break;
        depth += *at == '{';
        if (*at == '}' && !--depth)
            return at + 1;
    }
    return NULL;
}

static const char *skip_punctuation(const char *at, const char *end) {
    while (at < end && (g_ascii_isspace(*at) || *at == '[' || *at == ',' || *at == ']'))
        at++;
    return at;
}

read_text json_take_record(read_text *rest, bool by_lines) {
    if (by_lines) {
        read_text line = {rest->data, 0};
        while (rest->size && !line.size)
            line = span_trim(span_take_line(rest, false));
        return line;
    }
    const char *end = span_end(*rest), *start = skip_punctuation(rest->data, end);
    const char *stop = start < end ? record_end(start, end) : NULL;
    *rest = span_between(stop ? stop : end, end);
    return span_between(start, rest->data);
}

size_t json_whole_objects(read_text bytes) {
    const char *end = span_end(bytes), *whole = bytes.data;
    for (const char *at; (at = skip_punctuation(whole, end)) < end && (at = record_end(at, end));)
        whole = at;
    return (size_t)(whole - bytes.data);
}

bool json_is_by_lines(read_text head) {
    read_text line = json_take_record(&head, true);
    if (!span_starts(line, "{"))
        return false;
    /* A line too long to see whole is no part of indented JSON. */
    const char *end = record_end(line.data, span_end(line));
    return end ? end == span_end(line) : !head.size && line.size > 1024;
}

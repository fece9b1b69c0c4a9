/* Small operations on stretches of bytes. */
#ifndef READ_SPAN_H
#define READ_SPAN_H

#include "read/read.h"

#include <glib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

static inline read_text span_between(const char *start, const char *end) {
    return (read_text){start, (size_t)(end - start)};
}

static inline read_text span_of(const char *string) {
    return (read_text){string, strlen(string)};
}

static inline read_text span_in(const GString *buffer) {
    return (read_text){buffer->str, buffer->len};
}

static inline const char *span_end(read_text text) {
    return text.data + text.size;
}

static inline void span_append(GString *buffer, read_text text) {
    g_string_append_len(buffer, text.data, (gssize)text.size);
}

static inline bool span_starts(read_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

static inline bool span_is(read_text text, const char *string) {
    return text.size == strlen(string) && span_starts(text, string);
}

/* Like span_starts, whatever the case of ASCII letters. */
bool span_starts_caseless(read_text text, const char *prefix);

/* Without the white space, no-break spaces and NULs at either end, or a leading byte-order mark. */
read_text span_trim(read_text text);

size_t span_count(read_text text, char byte);

/* A line ends at LF or CRLF, and also at a lone CR if `cr_ends`. Takes the first line, without its
 * end, off the front of `rest`. */
read_text span_take_line(read_text *rest, bool cr_ends);

/* The size of the whole lines with which `text` starts, given that more may follow it. */
size_t span_whole_lines(read_text text, bool cr_ends);

/* Makes a buffer that has any text end in a blank line. */
void span_end_paragraph(GString *buffer);

/* Whether `word` is in a list separated by spaces. */
bool word_in(const char *word, const char *list);

#endif

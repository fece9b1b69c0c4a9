/* Small operations on stretches of bytes, and a store for them. */
#ifndef READ_SPAN_H
#define READ_SPAN_H

#include "base/scope.h"
#include "read/support/error.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"
#define HEXADECIMAL_DIGITS "0123456789abcdefABCDEF"

/* Unlike those of ctype.h, these do not follow the locale. */
static inline bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline char to_lower(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline bool is_letter(char byte) {
    return to_lower(byte) >= 'a' && to_lower(byte) <= 'z';
}

static inline bagwise_text span_between(const char *start, const char *end) {
    return (bagwise_text){start, (size_t)(end - start)};
}

static inline const char *span_end(bagwise_text text) {
    return text.data + text.size;
}

static inline bagwise_text span_after(bagwise_text text, size_t size) {
    return (bagwise_text){text.data + size, text.size - size};
}

static inline bool span_starts(bagwise_text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

static inline bool span_is(bagwise_text text, const char *string) {
    return text.size == strlen(string) && span_starts(text, string);
}

static inline bool span_equal(bagwise_text one, bagwise_text other) {
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

/* These ignore the case of ASCII letters. */
bool span_starts_caseless(bagwise_text text, const char *prefix);
bool span_is_caseless(bagwise_text text, const char *string);

/* Where `part` first comes, or `byte` last does; NULL if it does not. */
const char *span_find(bagwise_text text, const char *part);
const char *span_find_last(bagwise_text text, char byte);

/* All up to the last `byte`, and that too, such as a path's folder. Empty if there is none. */
bagwise_text span_through_last(bagwise_text text, char byte);

/* Without the white space, no-break spaces and NULs at either end, or a leading byte-order mark. */
bagwise_text span_trim(bagwise_text text);

size_t span_count(bagwise_text text, char byte);

/* The number that a few digits spell, or SIZE_MAX for anything else. */
size_t span_number(bagwise_text text);

/* Takes a character off the front if it is spelt in UTF-16, as in \u00E9 or _x00E9_; else gives 0.
 */
uint32_t span_take_escape(bagwise_text *rest, const char *before, const char *after);
void put_character(bagwise_buffer *out, uint32_t character);

/* The first `quote` from `at` on that no backslash escapes, or NULL. */
const char *find_unescaped(char quote, const char *at, const char *end);

/* Takes all up to the first `separator`, and that too, off the front of `rest`. */
bagwise_text span_take_until(bagwise_text *rest, char separator);

/* A line ends at LF or CRLF, and also at a lone CR if `cr_ends`. Takes the first line, without its
 * end, off the front of `rest`. */
bagwise_text span_take_line(bagwise_text *rest, bool cr_ends);

/* The size of the whole lines with which `text` starts, given that more may follow it. */
size_t span_whole_lines(bagwise_text text, bool cr_ends);

/* Makes a buffer that has any text end in a blank line. */
void span_end_paragraph(bagwise_buffer *buffer);

/* Whether `word` is in a list separated by spaces. span_in ignores the case of the word. */
bool word_in(const char *word, const char *list);
bool span_in(bagwise_text word, const char *list);

/* Whether an option, which may be NULL, has that value. */
static inline bool option_is(const char *option, const char *value) {
    return option && strcmp(option, value) == 0;
}

/* Copies that never move, and are freed together. Zeroed, it is empty. */
typedef struct text_store {
    bw_arena blocks;
    char *unused;
    size_t room;
} text_store;

/* NULL if memory runs out. It is aligned only as far as all the store's sizes are. */
void *store_allocate(text_store *self, size_t size);

/* The copy ends in a NUL. It is "" if memory runs out. */
bagwise_text store_keep(text_store *self, bagwise_text text);
bagwise_text store_take(text_store *self, const bagwise_buffer *text);
const char *store_format(text_store *self, const char *format, ...) BW_PRINTF(2);
void store_release(text_store *self);

#endif

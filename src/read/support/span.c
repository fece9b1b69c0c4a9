#include "read/support/span.h"

#include "os/system.h"

#include <utf8proc.h>

bool span_starts_caseless(bagwise_text text, const char *prefix) {
    for (size_t i = 0; prefix[i]; i++)
        if (i == text.size || to_lower(text.data[i]) != to_lower(prefix[i]))
            return false;
    return true;
}

bool span_is_caseless(bagwise_text text, const char *string) {
    return span_starts_caseless(text, string) && text.size == strlen(string);
}

const char *span_find(bagwise_text text, const char *part) {
    return memmem(text.data, text.size, part, strlen(part));
}

const char *span_find_last(bagwise_text text, char byte) {
    return bw_find_last(text.data, byte, text.size);
}

bagwise_text span_through_last(bagwise_text text, char byte) {
    const char *last = span_find_last(text, byte);
    return span_between(text.data, last ? last + 1 : text.data);
}

static bool is_padding(char byte) {
    return is_space(byte) || byte == '\0';
}

bagwise_text span_trim(bagwise_text text) {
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

size_t span_count(bagwise_text text, char byte) {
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

size_t span_number(bagwise_text text) {
    enum { MOST_DIGITS = 18 };
    size_t number = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!is_digit(text.data[i]) || i == MOST_DIGITS)
            return SIZE_MAX;
        number = 10 * number + (size_t)(text.data[i] - '0');
    }
    return text.size ? number : SIZE_MAX;
}

static uint32_t take_unit(bagwise_text *rest, const char *before, const char *after) {
    enum { DIGITS = 4 };
    size_t start = strlen(before), end = start + DIGITS;
    char digits[DIGITS + 1] = "";
    if (rest->size < end || !span_starts(*rest, before) ||
        !span_starts(span_after(*rest, end), after) ||
        strspn(memcpy(digits, rest->data + start, DIGITS), HEXADECIMAL_DIGITS) != DIGITS)
        return 0;
    uint32_t unit = (uint32_t)strtoul(digits, NULL, 16);
    *rest = span_after(*rest, unit ? end + strlen(after) : 0);
    return unit;
}

uint32_t span_take_escape(bagwise_text *rest, const char *before, const char *after) {
    enum { HIGH = 0xD800, LOW = 0xDC00, HALVES = 0x400, FIRST_PAIR = 0x10000, UNKNOWN = 0xFFFD };
    uint32_t unit = take_unit(rest, before, after);
    if (unit < HIGH || unit >= LOW + HALVES)
        return unit;
    bagwise_text beyond = *rest;
    uint32_t low_half = take_unit(&beyond, before, after) - LOW;
    if (unit >= LOW || low_half >= HALVES)
        return UNKNOWN;
    *rest = beyond;
    return FIRST_PAIR + (unit - HIGH) * HALVES + low_half;
}

void put_character(bagwise_buffer *out, uint32_t character) {
    utf8proc_uint8_t bytes[4];
    bw_put_bytes(out, bytes, (size_t)utf8proc_encode_char((int32_t)character, bytes));
}

const char *find_unescaped(char quote, const char *at, const char *end) {
    for (; at < end && *at != quote; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at : NULL;
}

bagwise_text span_take_until(bagwise_text *rest, char separator) {
    const char *stop = memchr(rest->data, separator, rest->size);
    bagwise_text taken = stop ? span_between(rest->data, stop) : *rest;
    *rest = span_after(*rest, taken.size + (stop != NULL));
    return taken;
}

bagwise_text span_take_line(bagwise_text *rest, bool cr_ends) {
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

size_t span_whole_lines(bagwise_text text, bool cr_ends) {
    size_t size = span_through_last(text, '\n').size;
    /* A CR in the last place may be half of a CRLF. */
    if (cr_ends && size < text.size)
        size += span_through_last(span_between(text.data + size, span_end(text) - 1), '\r').size;
    return size;
}

void span_end_paragraph(bagwise_buffer *buffer) {
    size_t size = buffer->count;
    if (size && (size < 2 || memcmp(buffer->items + size - 2, "\n\n", 2) != 0))
        bw_put(buffer, "\n\n");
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

bool span_in(bagwise_text word, const char *list) {
    char lower[32];
    if (word.size >= sizeof lower)
        return false;
    for (size_t i = 0; i < word.size; i++)
        lower[i] = to_lower(word.data[i]);
    lower[word.size] = '\0';
    return strlen(lower) == word.size && word_in(lower, list);
}

/* A large copy has a block to itself, and leaves the current one in use. */
void *store_allocate(text_store *self, size_t size) {
    enum { SMALLEST_BLOCK = 512, DOUBLINGS = 6 };
    size_t block_size = (size_t)SMALLEST_BLOCK << bw_min(self->blocks.count, DOUBLINGS);
    if (size > self->room) {
        char *block = bw_arena_keep(&self->blocks, bw_allocate(bw_max(size, block_size), 1));
        if (!block || 2 * size > block_size)
            return block;
        self->unused = block;
        self->room = block_size;
    }
    self->unused += size;
    self->room -= size;
    return self->unused - size;
}

bagwise_text store_keep(text_store *self, bagwise_text text) {
    char *copy = text.size ? store_allocate(self, text.size + 1) : NULL;
    if (!copy)
        return bw_text_of("");
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return (bagwise_text){copy, text.size};
}

bagwise_text store_take(text_store *self, const bagwise_buffer *text) {
    return store_keep(self, bw_buffer_text(text));
}

const char *store_format(text_store *self, const char *format, ...) {
    SCOPED_BUFFER text = {0};
    va_list values;
    va_start(values, format);
    bw_vformat(&text, format, values);
    va_end(values);
    return store_take(self, &text).data;
}

void store_release(text_store *self) {
    bw_arena_release(&self->blocks);
    *self = (text_store){0};
}

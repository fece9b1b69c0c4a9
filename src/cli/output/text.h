/* Users' text made fit to show: it cannot drive a terminal, break a line or reorder its neighbours.
 */
#ifndef CLI_OUTPUT_TEXT_H
#define CLI_OUTPUT_TEXT_H

#include "base/buffer.h"

typedef struct character {
    int32_t code; /* -1 for a byte that is not UTF-8, as a file's name may hold */
    size_t size;
} character;

character text_character(bagwise_text text, size_t offset);

/* Controls, line separators and the codes that override the direction of text. */
bool text_is_unsafe(int32_t code);

/* Adds a name or label, with unsafe characters spelt as \t, \x1b or \u202e. */
void text_escape(buffer *out, bagwise_text text);

/* The same for running text, in which each stretch of white space becomes one space. */
void text_flatten(buffer *out, bagwise_text text);

/* The same for a whole file, whose tabs and line ends stay. */
void text_escape_controls(buffer *out, bagwise_text text);

bool text_has_right_to_left(bagwise_text text);

/* The columns that escaped text takes up. */
size_t text_width(bagwise_text text);

/* The longest start of `text` that fits in so many columns, or bytes. */
bagwise_text text_fit(bagwise_text text, size_t columns);
bagwise_text text_cut(bagwise_text text, size_t bytes);

static inline bool text_is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

#endif

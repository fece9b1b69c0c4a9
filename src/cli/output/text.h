/* Users' text made fit to show: it cannot drive a terminal, break a line or reorder its neighbours.
 */
#ifndef CLI_OUTPUT_TEXT_H
#define CLI_OUTPUT_TEXT_H

#include "base/buffer.h"
#include "base/utf8.h"

/* Adds a name or label, with unsafe characters spelt as \t, \x1b or \u202e. */
void text_escape(bagwise_buffer *out, bagwise_text text);

/* The same for running text, in which each stretch of white space becomes one space. */
void text_flatten(bagwise_buffer *out, bagwise_text text);

/* The same for a whole file, whose tabs and line ends stay. */
void text_escape_controls(bagwise_buffer *out, bagwise_text text);

bool text_has_right_to_left(bagwise_text text);

/* The columns that escaped text takes up. */
size_t text_width(bagwise_text text);

/* The longest start of `text` that fits in so many columns. */
bagwise_text text_fit(bagwise_text text, size_t columns);

#endif

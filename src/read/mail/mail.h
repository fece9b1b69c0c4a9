/* Mail: one message, or an mbox of them. */
#ifndef READ_MAIL_MAIL_H
#define READ_MAIL_MAIL_H

#include "read/input.h"

/* Appends a message's decoded headers and text parts, as UTF-8. The text does not depend on where
 * the message is stored, on its line ends, or on what mail programs and filters have noted in it.
 * `charset`, which may be NULL, is for text that declares none. No content makes this fail. */
bool mail_text(bagwise_text message, const char *charset, bagwise_buffer *out,
               bagwise_error *error);

/* The name of the field that starts on this line of a header; empty if none does. */
bagwise_text field_name(bagwise_text line);

static inline bool continues_field(bagwise_text line) {
    return *line.data == ' ' || *line.data == '\t';
}

/* Appends the message with the cells in an X-Bagwise header, in place of any that it came with. Its
 * text must have been read. */
bool mail_annotate(bagwise_text message, const read_options *options, const bagwise_text *cells,
                   bagwise_buffer *out, bagwise_error *error);

/* Takes the first message, with its "From " line, off the front of an mbox. */
bagwise_text mbox_take_message(bagwise_text *rest);

/* Adds a record for each message of an mbox that starts at `line` of `file`. */
bool mbox_add_records(read_batch *batch, bagwise_text mbox, const char *file, uint64_t line,
                      const char *label, bagwise_error *error);

#endif

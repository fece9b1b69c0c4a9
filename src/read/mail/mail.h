/* Mail: one message, or an mbox of them. */
#ifndef READ_MAIL_H
#define READ_MAIL_H

#include "read/input.h"

/* Appends a message's decoded headers and text parts, less the verdicts of filters. */
void mail_text(read_text message, GString *out);

/* Appends the message with our verdict in its header, in place of any that it came with. */
void mail_annotate(read_text message, const read_answer *answer, GString *out);

/* Takes the first message, with its "From " line, off the front of an mbox. */
read_text mbox_take_message(read_text *rest);

/* Adds a record for each message of an mbox that starts at `line` of `file`. */
void mbox_add_records(read_batch *batch, read_text mbox, const char *file, uint64_t line,
                      const char *label);

#endif

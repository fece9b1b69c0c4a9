/* Charsets, through ICU: their names, converting between them, and telling which some bytes are in.
 */
#ifndef READ_CHARSET_H
#define READ_CHARSET_H

#include "read/support/span.h"

#define WESTERN "Windows-1252"

/* The name of what a label such as "shift_jis" means on the web. */
const char *charset_of_label(const char *label);

typedef struct recoder {
    struct UConverter *from, *to;
} recoder;

/* A charset that is not known is BAGWISE_ERROR_OPTION. Unless it is `strict`, it substitutes for a
 * bad character. `self` is zeroed, and the caller closes it, even after a failure. */
bool recoder_open(recoder *self, const char *from, const char *to, bool strict,
                  bagwise_error *error);
void recoder_close(recoder *self);

/* Appends the next piece. False once it has stopped at a character that either charset lacks. */
bool recode(recoder *self, bagwise_text bytes, bool is_last, bagwise_buffer *out);

/* Appends all the bytes as UTF-8. A bad character spoils only itself. */
bool charset_decode(bagwise_buffer *out, bagwise_text bytes, const char *charset,
                    bagwise_error *error);

typedef struct guess {
    const char *charset;
    char sample[48]; /* a few words as they then read, by which the user can judge it */
} guess;

/* For text that is not Unicode. If that is doubtful, and it has a file's `name`, this fails. */
bool charset_guess(bagwise_text bytes, const char *name, guess *found, bagwise_error *error);

#endif

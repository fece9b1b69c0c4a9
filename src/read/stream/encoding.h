/* Bytes to UTF-8, and back for annotating. */
#ifndef READ_ENCODING_H
#define READ_ENCODING_H

#include "base/utf8.h"
#include "read/stream/charset.h"
#include "read/stream/stream.h"

typedef struct encoding {
    guess read_as; /* no charset if the bytes come as they are, and no sample if it was named */
    bool detected; /* that is settled */
    bool marked;   /* it started with a byte-order mark */
} encoding;

/* Takes off a byte-order mark, and converts from the charset that it names, or else `given`.
 * `found` must outlive the reading of the stream. */
bool encoding_open(stream **source, const char *given, encoding *found, bagwise_error *error);

/* For a stream that has neither. It detects the charset once, at the first byte outside ASCII, and
 * then sets it in `found`. In UTF-8 itself, bad bytes are left for encoding_mend. */
bool encoding_detect(stream **source, encoding *found, bagwise_error *error);

/* Whether encoding_open would find a mark. */
bool encoding_is_marked(bagwise_text head);

bool encoding_is_binary(bagwise_text head);

/* Appends what should be UTF-8, with U+FFFD for each bad byte. */
void encoding_mend(bagwise_buffer *out, bagwise_text bytes);

/* Appends a whole text as UTF-8. `declared`, which may be NULL, is what a page or message says that
 * it is in, and means what it does on the web. If it is unknown or plainly wrong, the charset is
 * guessed as by charset_guess, and set in `found` unless that is NULL. */
bool encoding_append(bagwise_buffer *out, bagwise_text bytes, const char *declared,
                     const char *name, guess *found, bagwise_error *error);

/* Appends UTF-8 text in the charset of the file `name`. Fails if that lacks a character. */
bool encoding_append_as(bagwise_buffer *out, bagwise_text text, const char *charset,
                        const char *name, bagwise_error *error);

#endif

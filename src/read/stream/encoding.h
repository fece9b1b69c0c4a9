/* Bytes to UTF-8, and back for --annotate. */
#ifndef READ_ENCODING_H
#define READ_ENCODING_H

#include "read/stream/stream.h"

#define LEGACY_CHARSET "Windows-1252"

typedef struct encoding {
    const char *charset; /* what the stream is converted from; NULL if its bytes come as they are */
    bool marked;         /* it started with a byte-order mark */
} encoding;

bool encoding_is_known(const char *charset);

/* Takes off a byte-order mark, and converts from the charset that it names, or else `declared`. */
bool encoding_open(stream **source, const char *declared, encoding *found, read_error *error);

/* Whether encoding_open would find a mark. */
bool encoding_is_marked(read_text head);

size_t encoding_ascii_prefix(read_text bytes);
bool encoding_is_utf8(read_text bytes);
bool encoding_is_binary(read_text head);

/* Appends undeclared bytes as UTF-8: they are that already, or else Windows-1252. */
void encoding_append(GString *out, read_text bytes);

/* Likewise, for bytes that a page or a mail says are in `charset`, which may be NULL or wrong. */
void encoding_append_declared(GString *out, read_text bytes, const char *charset);

/* Appends UTF-8 text in another charset. False if the charset lacks one of its characters. */
bool encoding_append_as(GString *out, read_text text, const char *charset);

#endif

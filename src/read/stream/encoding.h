/* Bytes to UTF-8, and back for annotating. ICU tells the charset, and iconv converts. */
#ifndef READ_ENCODING_H
#define READ_ENCODING_H

#include "read/stream/stream.h"

typedef struct encoding {
    const char *charset; /* what the stream is converted from; NULL if its bytes come as they are */
    bool detected;       /* that is settled */
    bool marked;         /* it started with a byte-order mark */
} encoding;

/* The name by which iconv knows what a label such as "shift_jis" means on the web. */
const char *encoding_of_label(const char *label);
bool encoding_is_known(const char *charset);

/* Takes off a byte-order mark, and converts from the charset that it names, or else `given`. */
bool encoding_open(stream **source, const char *given, encoding *found, bagwise_error *error);

/* For a stream that has neither. It detects the charset once, at the first byte outside ASCII, and
 * then sets it in `found`. In UTF-8 itself, bad bytes are left for encoding_mend. */
bool encoding_detect(stream **source, encoding *found, bagwise_error *error);

/* Whether encoding_open would find a mark. */
bool encoding_is_marked(bagwise_text head);

bool encoding_is_utf8(bagwise_text bytes);
bool encoding_is_binary(bagwise_text head);
size_t encoding_ascii_prefix(bagwise_text bytes);

/* Appends what should be UTF-8 as what is. False if a bad byte had to become U+FFFD. */
bool encoding_mend(bagwise_buffer *out, bagwise_text bytes);

/* Appends a whole text as UTF-8. `declared`, which may be NULL, is what a page or message says that
 * it is in, and means what it does on the web. If it is unknown or plainly wrong, the charset is
 * detected. Bad bytes become U+FFFD. On failure, as when the detector is unsure, `out` still gets
 * the best reading that there is. */
bool encoding_append(bagwise_buffer *out, bagwise_text bytes, const char *declared,
                     const char *name, bagwise_error *error);

/* Appends UTF-8 text in another charset. False if the charset lacks one of its characters. */
bool encoding_append_as(bagwise_buffer *out, bagwise_text text, const char *charset);

#endif

/* Which charset some bytes are in, if they are not UTF-8. */
#ifndef READ_CHARSET_H
#define READ_CHARSET_H

#include "read/span.h"

#define WESTERN_CHARSET "Windows-1252"

/* Appends bytes in a charset as UTF-8, with U+FFFD for any that are bad. False if the system does
 * not know the charset. */
typedef bool charset_decoder(bagwise_buffer *out, bagwise_text bytes, const char *charset);

/* Gives the name by which iconv knows it. If none is certain, it fails and gives WESTERN_CHARSET.
 */
bool charset_detect(bagwise_text bytes, charset_decoder *decode, const char *file,
                    const char **charset, bagwise_error *error);

#endif

/* The text that a web page shows, with a blank line between blocks. */
#ifndef READ_DOCUMENT_HTML_H
#define READ_DOCUMENT_HTML_H

#include "read/stream/charset.h"

typedef struct charset_label {
    char text[48]; /* "" if none is declared */
} charset_label;

/* What follows `key` and an equals sign, as in a Content-Type. */
charset_label charset_parameter(bagwise_text text, const char *key);

/* What the page's XML declaration or <meta> says, unless it is plainly UTF-8. */
charset_label html_charset(bagwise_text page);

/* Appends the text of a page that is in UTF-8, and the targets of its links and images if `links`.
 */
bool html_text(bagwise_text page, bool links, const char *name, bagwise_buffer *out,
               bagwise_error *error);

/* Likewise for a file, which is in the charset `known` or else, if that is NULL, in its own. */
bool html_decode(bagwise_text bytes, const char *known, const char *name, guess *found,
                 bagwise_buffer *out, bagwise_error *error);

#endif

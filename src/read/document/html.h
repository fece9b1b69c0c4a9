/* The text that a web page shows, with a blank line between blocks. */
#ifndef READ_HTML_H
#define READ_HTML_H

#include "read/span.h"

#define HTML_REFUSAL "its HTML is nested deeper than the limit of 5,000"

/* Appends the text of a page in UTF-8 or in the charset that it declares, and the targets of its
 * links and images if `links`. False if it is nested too deeply. */
bool html_text(read_text page, bool links, GString *out);

#endif

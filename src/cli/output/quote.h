/* The start of a document, under a line that names it. */
#ifndef CLI_OUTPUT_QUOTE_H
#define CLI_OUTPUT_QUOTE_H

#include "output/screen.h"

void quote_print(screen *out, bagwise_text text);

#endif

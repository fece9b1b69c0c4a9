/* Text from PDF files and images, through poppler's programs and tesseract. */
#ifndef READ_TOOLS_H
#define READ_TOOLS_H

#include "read/error.h"
#include "read/span.h"

bool pdf_text(read_text bytes, const char *name, GString *out, read_error *error);
bool image_text(read_text bytes, const char *name, GString *out, read_error *error);

#endif

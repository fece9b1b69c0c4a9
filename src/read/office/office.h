/* The text of docx and odt files, with a blank line between paragraphs. */
#ifndef READ_OFFICE_H
#define READ_OFFICE_H

#include "read/office/zip.h"

bool docx_text(const zip *package, GString *out, read_error *error);
bool odt_text(const zip *package, GString *out, read_error *error);

#endif

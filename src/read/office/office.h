/* Office files of every age. Those that are XML in a zip file are read here, and LibreOffice turns
 * the others into those. */
#ifndef READ_OFFICE_OFFICE_H
#define READ_OFFICE_OFFICE_H

#include "read/document/document.h"
#include "read/office/xml.h"

typedef enum office_kind { OFFICE_WORKBOOK, OFFICE_WORD, OFFICE_SLIDES, OFFICE_OPEN } office_kind;

typedef struct office_file {
    zip package; /* no zip file, until any conversion is done */
    office_kind kind;
    const conversion *conversion; /* that it needs, or NULL */
    bagwise_buffer main_part, converted;
} office_file;

/* For a file of KIND_OFFICE or ZIP_OFFICE. The caller releases `self`, even after a failure. */
bool office_identify(office_file *self, const zip *package, bagwise_error *error);
void office_release(office_file *self);

/* Call it once. It does nothing to a file that needs no conversion. */
bool office_convert(office_file *self, bagwise_error *error);

/* Appends the text of any kind but a workbook, with a blank line between paragraphs. */
bool office_text(office_file *self, bagwise_buffer *out, bagwise_error *error);

#endif

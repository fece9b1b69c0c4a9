/* The text of PDF files, pictures and web pages, and the parts that a text is split into. */
#ifndef READ_DOCUMENT_H
#define READ_DOCUMENT_H

#include "os/process.h"
#include "read/input.h"

/* Runs poppler, Tesseract or LibreOffice on the file `name`, within the limits. A program that is
 * missing is BAGWISE_ERROR_UNSUPPORTED, with a message that names `package`. */
bool program_run(bw_process *process, const char *package, const char *name, bagwise_error *error);

/* A kind of file that LibreOffice turns into one that we read. */
typedef struct conversion {
    const char *from, *to; /* extensions */
    const char *filter;    /* so that it tries no other of its readers */
    const char *package;
} conversion;

bool libreoffice_convert(const conversion *kind, bagwise_text bytes, const char *name,
                         bagwise_buffer *out, bagwise_error *error);

/* A form feed ends each page. `language` is as Tesseract names it, or NULL for English. */
bool pdf_text(bagwise_text bytes, const char *language, const char *name, bagwise_buffer *out,
              bagwise_error *error);
bool image_text(bagwise_text bytes, const char *language, const char *name, bagwise_buffer *out,
                bagwise_error *error);

/* Appends such a text with a blank line after each paragraph and none within one, and without
 * running heads and page numbers. Form feeds still part the pages. */
void pages_reflow(bagwise_text pages, bagwise_buffer *out);

typedef struct charset_label {
    char text[48]; /* "" if none is declared */
} charset_label;

/* What follows `key` and an equals sign, as in a Content-Type. */
charset_label charset_parameter(bagwise_text text, const char *key);

/* What the page's XML declaration or <meta> says, unless it is plainly UTF-8. */
charset_label html_charset(bagwise_text page);

/* Appends the text that a web page in UTF-8 shows, with a blank line between blocks, and the
 * targets of its links and images if `links`. */
bool html_text(bagwise_text page, bool links, const char *name, bagwise_buffer *out,
               bagwise_error *error);

/* Likewise for a file, which is in the charset `known` or else, if that is NULL, in its own. */
bool html_decode(bagwise_text bytes, const char *known, const char *name, guess *found,
                 bagwise_buffer *out, bagwise_error *error);

/* Replaces each of the batch's records with its parts. `unit` is the option's value, or
 * "keywords". */
bool split_records(read_batch *batch, const char *unit, bagwise_error *error);

#endif

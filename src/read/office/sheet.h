/* One sheet of a workbook, as a stream of CSV. */
#ifndef READ_SHEET_H
#define READ_SHEET_H

#include "read/office/workbook.h"

/* Rows end in CRLF and cells hold no CR, so counting CRs gives the sheet's own row numbers. The
 * workbook must outlive the stream. */
stream *sheet_open(const workbook *book, const sheet_entry *sheet, read_error *error);

#endif

/* The XML that we add to a workbook: cells, and a small sheet that follows those that it has. */
#ifndef READ_OFFICE_MARKUP_H
#define READ_OFFICE_MARKUP_H

#include "read/office/rewrite.h"
#include "read/office/sheet.h"

typedef struct spelt {
    char text[64];
} spelt;

/* `anchor` is "$" for a reference that is absolute, or else "". */
spelt spell_place(cell_place place, const char *anchor);

/* What XML cannot hold is spelt as _x0001_, and so is the underscore of text that looks like that.
 */
void put_cell_text(bagwise_buffer *out, const char *text, bool in_attribute);

/* An inline string or a number, so never a formula. */
void put_cell(bagwise_buffer *out, cell_place place, size_t style, bool is_number,
              const char *text);

typedef struct new_sheet {
    const char *member, *xml;
    const char *list_member;                             /* of the workbook's relationships */
    const char *in_sheets, *in_relationships, *in_types; /* its entry in each list that names it */
} new_sheet;

/* All NULL if `content` is. */
new_sheet new_sheet_of(const workbook *book, const read_sheet *content, text_store *strings);

#endif

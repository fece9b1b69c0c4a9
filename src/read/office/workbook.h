/* What an xlsx file's sheets share: their names, their strings and their number formats. */
#ifndef READ_OFFICE_WORKBOOK_H
#define READ_OFFICE_WORKBOOK_H

#include "read/office/office.h"

typedef struct sheet_entry {
    const char *name, *member;
    bool hidden;
} sheet_entry;

typedef struct workbook {
    office_file file;
    BW_ARRAY(sheet_entry) sheets;
    text_store names;
    bagwise_buffer strings; /* end to end */
    bw_ids string_ends;
    bagwise_buffer styles; /* a byte for each, which says how it shows a number */
    size_t last_sheet_id;
    bool from_1904, is_strict;
} workbook;

/* `self` is zeroed. The caller releases it, even after a failure. */
bool workbook_load(workbook *self, const zip *package, bagwise_error *error);
void workbook_release(workbook *self);

/* False if there is no such string. */
bool workbook_string(const workbook *self, size_t index, bagwise_text *string);

/* Appends a number as the sheet shows it, with dates and times in ISO 8601's order. */
void workbook_append_number(const workbook *self, const char *stored, size_t style,
                            bagwise_buffer *out);

/* The whole number with which `digits` starts, or 0. */
size_t workbook_index(bagwise_text digits);

#endif

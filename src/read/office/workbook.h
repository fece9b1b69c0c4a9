/* What an xlsx file's sheets share: their names, their strings and their number formats. */
#ifndef READ_WORKBOOK_H
#define READ_WORKBOOK_H

#include "read/office/xml.h"

typedef struct sheet_entry {
    char *name, *path;
    bool hidden;
} sheet_entry;

typedef struct workbook {
    zip package;
    GArray *sheets;      /* of sheet_entry */
    GString *strings;    /* end to end */
    GArray *string_ends; /* of uint32_t */
    GByteArray *styles;  /* for each: STYLE_DATE, or how many digits zeros pad a number to */
    bool from_1904;
} workbook;

enum { STYLE_DATE = 255 };

/* The caller clears `self`, even after a failure. */
bool workbook_load(workbook *self, const zip *package, read_error *error);
void workbook_clear(workbook *self);

/* False if there is no such string. */
bool workbook_string(const workbook *self, size_t index, read_text *string);

/* Appends a number as the sheet shows it, with dates and times in ISO 8601's order. */
void workbook_append_number(const workbook *self, const char *stored, size_t style, GString *out);

/* The whole number with which `digits` starts, or 0. */
size_t workbook_index(read_text digits);

#endif

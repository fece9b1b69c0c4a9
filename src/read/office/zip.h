/* Zip files, which are also what Office and LibreOffice save. */
#ifndef READ_ZIP_H
#define READ_ZIP_H

#include "read/input.h"

struct archive;

typedef struct zip {
    const char *name;
    const char *path; /* where it is on disk, or NULL if it is in `bytes` */
    read_text bytes;
    uint64_t size;
} zip;

typedef enum zip_content {
    ZIP_FOLDER,
    ZIP_TABLE, /* one CSV file or the like, and nothing else */
    ZIP_XLSX,
    ZIP_DOCX,
    ZIP_ODT,
    ZIP_FOREIGN
} zip_content;

#define ZIP_FOREIGN_REFUSAL                                                                        \
    "it is a kind of office file that is not read; save it as .xlsx, .docx or PDF"

/* The list of members is at the end, so a zip file on a pipe is taken into the stream's memory. */
bool zip_of_input(input *source, zip *package, read_error *error);

/* For archive_read_free. NULL on failure. */
struct archive *zip_open(const zip *package, read_error *error);

/* With ZIP_TABLE, `table_name` gets the member's name, which the caller frees. */
bool zip_identify(const zip *package, zip_content *content, char **table_name, read_error *error);

/* A member that is not there reads as empty. */
stream *zip_open_member(const zip *package, const char *name, read_error *error);

#endif

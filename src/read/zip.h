/* Zip files, and the XML documents inside those that Office and LibreOffice save. */
#ifndef READ_ZIP_H
#define READ_ZIP_H

#include "stream.h"

struct archive;
struct archive_entry;

typedef struct zip {
    const char *name;
    const char *path; /* where it is on disk, or NULL if it is in `bytes` */
    read_text bytes;
} zip;

typedef enum zip_content { ZIP_FOLDER, ZIP_XLSX, ZIP_DOCX, ZIP_ODT, ZIP_FOREIGN } zip_content;

bool zip_identify(const zip *package, zip_content *content, read_error *error);

#endif

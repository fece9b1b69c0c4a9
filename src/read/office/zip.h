/* Zip files, which are also what Office and LibreOffice save. */
#ifndef READ_OFFICE_ZIP_H
#define READ_OFFICE_ZIP_H

#include "read/input.h"
#include "read/stream/archives.h"

typedef enum zip_content {
    ZIP_FOLDER,
    ZIP_TABLE, /* one CSV file or the like, and nothing else */
    ZIP_OFFICE
} zip_content;

/* The list of members is at the end, so a zip file on a pipe is taken into the stream's memory. */
bool zip_of_input(input *source, zip *package, bagwise_error *error);

/* With ZIP_TABLE, `table_name` gets the member's name. */
bool zip_identify(const zip *package, zip_content *content, bagwise_buffer *table_name,
                  bagwise_error *error);

/* A member that is not there reads as empty. */
stream *zip_open_member(const zip *package, const char *name, bagwise_error *error);

#endif

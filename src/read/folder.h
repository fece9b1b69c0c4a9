/* A folder on disk. One of documents is read by folder_format. */
#ifndef READ_FOLDER_H
#define READ_FOLDER_H

#include "read/input.h"

/* If the folder holds the parts of one table, as Spark writes them, and nothing else, makes the
 * input's stream give them in turn. */
bool folder_open_parts(input *self, bool *found, bagwise_error *error);

/* For a part among a folder's or an archive's documents. Always false. */
bool folder_refuse_part(const char *name, bagwise_error *error);

#endif

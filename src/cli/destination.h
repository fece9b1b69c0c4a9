/* What -o names: a file, or a folder with a file for each table. An output is the kind of file that
 * its name says, and replaces a file that is read only if it holds all that is there. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "input/pipeline.h"

/* Sends `out` to a file with one of those extensions, for output that holds none of the input. */
bool destination_open(invocation *call, const char *path, const char *extensions, screen *out);

/* Saves an HTML page as -o or, with a `page` of NULL, sees that it could. */
bool destination_save_page(invocation *call, const bagwise_buffer *page);

/* Runs predict's job into what -o names. `how` is the job's, and is told of each destination. */
bool destination_run(invocation *call, job *task, read_options *how);

#endif

/* Helpers: Python scripts that come with the program, for jobs whose libraries are Python's.
 *
 * A helper lies with the modules, as bagwise-NAME.py (see cmake/module.cmake), and imports nothing
 * of bagwise. It is run by the Python that BAGWISE_PYTHON names, or else the one beside the
 * program, as after pip's install, or else python3. No file that we read has a say in either.
 *
 * It reads standard input and writes standard output. To fail, it calls sys.exit("cause; cure"),
 * and that last line of its standard error becomes the message.
 */
#ifndef BW_BASE_HELPER_H
#define BW_BASE_HELPER_H

#include "os/process.h"

/* Set the first two, and zero the rest. One thread may write while another reads. */
typedef struct bw_helper {
    const char *name;
    unsigned seconds; /* the longest that a read or write waits; 0 for no limit */
    bw_child child;   /* through which its input is ended, and it is stopped */
} bw_helper;

/* `arguments` end in a NULL. */
bagwise_status bw_helper_start(bw_helper *helper, const char *const *arguments,
                               bagwise_error *error);

bagwise_status bw_helper_write(const bw_helper *helper, bagwise_text bytes, bagwise_error *error);

/* Waits for some bytes. `got` is 0 once the helper has ended well, and a bad end is a failure. */
bagwise_status bw_helper_read(const bw_helper *helper, void *bytes, size_t size, size_t *got,
                              bagwise_error *error);

#endif

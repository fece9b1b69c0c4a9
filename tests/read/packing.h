/* Builds archives and compressed files for the tests. */
#ifndef TESTS_PACKING_H
#define TESTS_PACKING_H

#include <glib.h>

/* `members` is a name, its content, the next name and so on, up to a NULL. `format` is "zip", "pax"
 * or "raw", and `filter` is NULL or a compression such as "gzip". */
GString *pack(const char *format, const char *filter, const char *const *members);

#endif

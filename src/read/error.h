/* The readers' limits, and how they report a fault. */
#ifndef READ_ERROR_H
#define READ_ERROR_H

#include "read/read.h"

#include <glib.h>

#define RECORD_LIMIT ((size_t)256 << 20)

/* All return false, so that `return fail(...)` ends a function. A line of 0 is left out. */
bool fail(read_error *error, const char *file, uint64_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
bool fail_usage(read_error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_errno(read_error *error, const char *file);
bool fail_too_large(read_error *error, const char *file, uint64_t line);

#endif

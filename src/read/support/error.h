/* The readers' limits, and how they report a fault. */
#ifndef READ_ERROR_H
#define READ_ERROR_H

#include "base/buffer.h"

#define RECORD_LIMIT BAGWISE_MAX_DOCUMENT_BYTES

/* All return false, so that `return fail(...)` ends a function. A line of 0 is left out.
 * Plain `fail` is BAGWISE_ERROR_INPUT, the only status for which a folder's file is reported as
 * unreadable and the others go on. */
bool fail_as(bagwise_status status, bagwise_error *error, const char *file, uint64_t line,
             const char *format, ...) BW_PRINTF(5);
#define fail(error, file, line, ...) fail_as(BAGWISE_ERROR_INPUT, error, file, line, __VA_ARGS__)
#define fail_usage(error, ...) fail_as(BAGWISE_ERROR_OPTION, error, NULL, 0, __VA_ARGS__)
bool fail_errno(bagwise_error *error, const char *file);
bool fail_too_large(bagwise_error *error, const char *file, uint64_t line);
bool fail_memory(bagwise_error *error);

/* Running out of memory is not passed from function to function. Any allocation that fails sets
 * this, as an overflow sets a floating-point flag. The work goes on without what is missing, or
 * fails, and the function of read.h that began it reports the lack, whatever came of it. */
extern _Thread_local bool out_of_memory;
#define PUSH(array, ...) ((void)BW_PUSH(array, __VA_ARGS__))

/* What a function of read.h returns, given `work` that is false if it sets `error`. */
#define STATUS_OF(work, error) (out_of_memory = false, status_after(work, error))
bagwise_status status_after(bool succeeded, bagwise_error *error);

/* Adds the line to a message that names only its file. */
bool fail_at_line(bagwise_error *error, const char *file, uint64_t line);

#endif

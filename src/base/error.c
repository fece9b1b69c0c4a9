#include "base/error.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void bw_describe(bagwise_error *error, bagwise_status status, const char *format, ...) {
    if (!error)
        return;
    error->status = status;
    error->system_error = 0;
    error->document = BAGWISE_NONE;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void bw_describe_errno(bagwise_error *error, const char *action) {
    int code = errno;
    /* Unlike strerror, strerror_l is thread-safe; unlike strerror_r, it has one signature. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    bw_describe(error, BAGWISE_ERROR_IO, "%s: %s", action,
                plain ? strerror_l(code, plain) : "system error");
    if (plain)
        freelocale(plain);
    if (error)
        error->system_error = code;
}

#include "base/error.h"

#include "os/system.h"

#include <stdarg.h>
#include <stdio.h>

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

void bw_describe_system(bagwise_error *error, int code, const char *action) {
    char cause[128];
    bw_system_message(code, cause, sizeof cause);
    bw_describe(error, BAGWISE_ERROR_IO, "%s: %s", action, cause);
    if (error)
        error->system_error = code;
}

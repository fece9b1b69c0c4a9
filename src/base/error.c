#include "base/error.h"

#include "os/system.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_PLACE = 400 };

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

bagwise_status bw_locate(bagwise_error *error, bagwise_status status, const char *place) {
    if (!error || !place || status == BAGWISE_OK || status == BAGWISE_ERROR_MEMORY)
        return status;
    /* A long path loses its start, so that the cause still fits. */
    size_t size = strlen(place);
    const char *shown = place + (size > LONGEST_PLACE ? size - LONGEST_PLACE : 0);
    while (shown > place && (*shown & 0xc0) == 0x80)
        shown++;
    bagwise_error cause = *error;
    bw_describe(error, status, "%s%s: %s", shown > place ? "…" : "", shown, cause.message);
    error->system_error = cause.system_error;
    return status;
}

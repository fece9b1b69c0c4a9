#include "read/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

bool fail(read_error *error, const char *file, uint64_t line, const char *format, ...) {
    g_autoptr(GString) message = g_string_new(file);
    if (line)
        g_string_append_printf(message, ", line %" PRIu64, line);
    g_string_append(message, ": ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    g_strlcpy(error->message, g_strdelimit(message->str, "\r\n", ' '), sizeof error->message);
    error->usage = error->grave = false;
    return false;
}

bool fail_usage(read_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->usage = error->grave = true;
    return false;
}

bool fail_errno(read_error *error, const char *file) {
    const char *cure = errno == ENOENT   ? "; check the name and the folder"
                       : errno == EACCES ? "; check its permissions"
                                         : "";
    bool broken_link = errno == ENOENT || errno == ELOOP;
    fail(error, file, 0, "%s%s", g_strerror(errno), cure);
    error->grave = !broken_link;
    return false;
}

bool fail_too_large(read_error *error, const char *file, uint64_t line) {
    fail(error, file, line, "a document or record is over the limit of 256 MiB; %s",
         line ? "split it, or check --format and that no quote is left open" : "split it");
    error->grave = true;
    return false;
}

#include "read/support/error.h"

#include "base/error.h"
#include "base/utf8.h"
#include "os/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* The end of a very long path is enough to know it by, and leaves room for the cause. */
static const char *shown_name(const char *file) {
    enum { LONGEST_SHOWN = 300 };
    size_t size = strlen(file);
    return file +
           (size > LONGEST_SHOWN ? bw_text_cut(bw_text_of(file), size - LONGEST_SHOWN).size : 0);
}

bool fail_as(bagwise_status status, bagwise_error *error, const char *file, uint64_t line,
             const char *format, ...) {
    char cause[sizeof error->message], place[32] = "";
    va_list values;
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    if (line)
        (void)snprintf(place, sizeof place, ", line %" PRIu64, line);
    if (file)
        bw_describe(error, status, "%s%s: %s", shown_name(file), place, cause);
    else
        bw_describe(error, status, "%s", cause);
    for (char *at = error->message; (at = strpbrk(at, "\r\n"));)
        *at = ' ';
    return false;
}

bool fail_errno(bagwise_error *error, const char *file) {
    int code = errno;
    if (code == ENOMEM)
        return fail_memory(error);
    char cause[128];
    bw_system_message(code, cause, sizeof cause);
    const char *cure = code == ENOENT   ? "; check the name and the folder"
                       : code == EACCES ? "; check its permissions"
                                        : "";
    bool broken_link = code == ENOENT || code == ELOOP;
    fail_as(broken_link ? BAGWISE_ERROR_INPUT : BAGWISE_ERROR_IO, error, file, 0, "%s%s", cause,
            cure);
    error->system_error = broken_link ? 0 : code;
    return false;
}

bool fail_too_large(bagwise_error *error, const char *file, uint64_t line) {
    return fail_as(BAGWISE_ERROR_LIMIT, error, file, line,
                   "a document or record is over the limit of 256 MiB; split it%s",
                   line ? ", or check `format` and that no quote is left open" : "");
}

_Thread_local bool out_of_memory;

static void note_no_memory(void) {
    out_of_memory = true;
}

__attribute__((constructor)) static void watch_memory(void) {
    bw_on_no_memory = note_no_memory;
}

bool fail_memory(bagwise_error *error) {
    note_no_memory();
    bw_report(error, BAGWISE_ERROR_MEMORY);
    return false;
}

bagwise_status status_after(bool succeeded, bagwise_error *error) {
    return (out_of_memory ? fail_memory(error) : succeeded) ? BAGWISE_OK : error->status;
}

bool fail_at_line(bagwise_error *error, const char *file, uint64_t line) {
    bagwise_error before = *error;
    size_t size = strlen(shown_name(file));
    if (strncmp(before.message, shown_name(file), size) != 0 ||
        strncmp(before.message + size, ": ", 2) != 0)
        return false;
    fail_as(before.status, error, file, line, "%s", before.message + size + 2);
    error->system_error = before.system_error;
    return false;
}

/* The programs get a file's bytes on standard input, so no name ever reaches them. */
#include "read/document/tools.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_RUN = 300 }; /* seconds */

/* A descriptor from which the bytes can be read, or -1. */
static int hold_in_memory(read_text bytes) {
    int descriptor = memfd_create("document", MFD_CLOEXEC);
    for (size_t at = 0; descriptor >= 0 && at < bytes.size;) {
        ssize_t written = pwrite(descriptor, bytes.data + at, bytes.size - at, (off_t)at);
        if (written < 0) {
            close(descriptor);
            return -1;
        }
        at += (size_t)written;
    }
    return descriptor;
}

static bool collect(int descriptor, const char *program, const char *name, GString *out,
                    read_error *error) {
    gint64 deadline = g_get_monotonic_time() + LONGEST_RUN * G_TIME_SPAN_SECOND;
    char chunk[16 << 10];
    while (out->len <= RECORD_LIMIT) {
        gint64 left = MAX(deadline - g_get_monotonic_time(), 0) / G_TIME_SPAN_MILLISECOND;
        int ready = poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, (int)left);
        if (!ready)
            return fail(error, name, 0, "%s took longer than the limit of %d seconds", program,
                        LONGEST_RUN);
        ssize_t got = ready < 0 ? -1 : read(descriptor, chunk, sizeof chunk);
        if (!got)
            return true;
        if (got > 0)
            span_append(out, (read_text){chunk, (size_t)got});
        else if (errno != EINTR)
            return fail_errno(error, name);
    }
    return fail_too_large(error, name, 0);
}

static bool run(const char *const *command, const char *package, read_text bytes, const char *name,
                GString *out, read_error *error) {
    int source = hold_in_memory(bytes), output = -1, status = 0;
    if (source < 0)
        return fail_errno(error, name);
    /* Files are already spread over the cores, and tesseract's own threads then slow it down. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "OMP_THREAD_LIMIT", "1", FALSE);
    g_autoptr(GError) cause = NULL;
    GPid child;
    bool started = g_spawn_async_with_pipes_and_fds(
        NULL, command, (const char *const *)environment,
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL |
            G_SPAWN_CLOEXEC_PIPES,
        NULL, NULL, source, -1, -1, NULL, NULL, 0, &child, NULL, &output, NULL, &cause);
    close(source);
    if (!started) {
        fail(error, name, 0, "reading it needs %s (%s); install the package %s", *command,
             cause->code == G_SPAWN_ERROR_NOENT ? "not found" : cause->message, package);
        error->grave = true;
        return false;
    }
    bool ok = collect(output, *command, name, out, error);
    close(output);
    if (!ok)
        kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return ok && (status == 0 ||
                  fail(error, name, 0, "%s could not read it; it may be damaged or have a password",
                       *command));
}

bool image_text(read_text bytes, const char *name, GString *out, read_error *error) {
    static const char *const command[] = {"tesseract", "stdin", "stdout", NULL};
    return run(command, "tesseract-ocr", bytes, name, out, error);
}

static bool scanned_page_text(read_text bytes, size_t page, const char *name, GString *out,
                              read_error *error) {
    g_autofree char *number = g_strdup_printf("%zu", page);
    const char *const command[] = {"pdftoppm", "-gray", "-scale-to", "3300", "-f",
                                   number,     "-l",    number,      "-",    NULL};
    g_autoptr(GString) picture = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = run(command, "poppler-utils", bytes, name, picture, error) &&
              image_text(span_in(picture), name, text, error);
    span_append(out, span_trim(span_in(text)));
    return ok;
}

bool pdf_text(read_text bytes, const char *name, GString *out, read_error *error) {
    static const char *const command[] = {"pdftotext", "-enc", "UTF-8", "-", "-", NULL};
    g_autoptr(GString) pages = g_string_new(NULL);
    if (!run(command, "poppler-utils", bytes, name, pages, error))
        return false;
    g_autofree char *tesseract = g_find_program_in_path("tesseract");
    if (!tesseract && !span_trim(span_in(pages)).size)
        return fail(error, name, 0, "it has no text; if it is a scan, install tesseract-ocr");
    /* pdftotext ends each page with a form feed. A page with no text may be a scan. */
    const char *at = pages->str, *end = at + pages->len;
    for (size_t page = 1; at < end; page++) {
        const char *feed = memchr(at, '\f', (size_t)(end - at));
        read_text text = span_between(at, feed ? feed : end);
        span_append(out, text);
        if (tesseract && !span_trim(text).size && !scanned_page_text(bytes, page, name, out, error))
            return false;
        g_string_append_c(out, '\f');
        at = feed ? feed + 1 : end;
    }
    return true;
}

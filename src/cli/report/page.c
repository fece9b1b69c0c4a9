#include "report/page.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/numbers.h"
#include "output/screen.h"

static const char signature[] = "<meta name=\"generator\" content=\"bagwise report\">";

/* Copies the template up to `marker`, and returns what follows it. */
static const char *copy_until(bagwise_buffer *out, const char *template, const char *marker) {
    const char *found = strstr(template, marker);
    bw_put_bytes(out, template, (size_t)(found - template));
    return found + strlen(marker);
}

bool page_compose(bagwise_buffer *out, const metrics *totals, bagwise_text figures,
                  bagwise_error *why) {
    const char *rest = copy_until(out, (const char *)page_template, "{{headline}}");
    bw_format(out, "The model labelled %s of %s correctly.", grouped(totals->right).text,
              counted(totals->documents, "document").text);
    rest = copy_until(out, rest, "{{figures}}");
    /* Only "<" can end a script element, and in JSON it occurs only inside strings. */
    for (size_t i = 0; i < figures.size; i++) {
        if (figures.data[i] == '<')
            bw_put(out, "\\u003c");
        else
            bw_put_bytes(out, figures.data + i, 1);
    }
    bw_put(out, rest);
    return allocated(!out->failed, why);
}

typedef struct destination {
    char path[PATH_MAX], folder[PATH_MAX];
    bool exists;
    struct stat status;
} destination;

static bool refuse(const char *path, bagwise_error *why) {
    return FAIL(why, "%s: cannot write the report: %s; any earlier one is unchanged", path,
                strerror(errno));
}

static bool is_report(const char *path) {
    char head[512];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t size = read(descriptor, head, sizeof head);
    close(descriptor);
    return size > 0 && memmem(head, (size_t)size, signature, strlen(signature));
}

static bool examine(const char *path, destination *found, bagwise_error *why) {
    found->exists = lstat(path, &found->status) == 0;
    if (!found->exists && errno != ENOENT)
        return refuse(path, why);
    if (!found->exists)
        (void)snprintf(found->path, sizeof found->path, "%s", path);
    else if (!realpath(path, found->path) || stat(path, &found->status) != 0)
        return refuse(path, why);
    if (found->exists &&
        (!S_ISREG(found->status.st_mode) || (found->status.st_size > 0 && !is_report(path))))
        return FAIL(why,
                    "%s: this is not a bagwise report, so it is not overwritten; give -o "
                    "another name, or remove it first",
                    path);
    char copy[PATH_MAX];
    memcpy(copy, found->path, sizeof copy);
    (void)snprintf(found->folder, sizeof found->folder, "%s", dirname(copy));
    return (access(found->folder, W_OK | X_OK) == 0 &&
            (!found->exists || access(path, W_OK) == 0)) ||
           refuse(path, why);
}

bool page_check_destination(const char *path, bagwise_error *why) {
    destination found = {0};
    return examine(path, &found, why);
}

/* If the old file's group cannot be kept, its rights must not pass to another group. */
static bool keep_permissions(int descriptor, const struct stat *old) {
    bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    return fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707)) == 0;
}

static bool replace(const char *path, const destination *found, bagwise_text page,
                    bagwise_error *why) {
    char temporary[PATH_MAX + 32];
    (void)snprintf(temporary, sizeof temporary, "%s/.bagwise-report-XXXXXX", found->folder);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return refuse(path, why);
    bool done = (write_all(descriptor, page) &&
                 (!found->exists || keep_permissions(descriptor, &found->status)) &&
                 fsync(descriptor) == 0 && rename(temporary, found->path) == 0) ||
                refuse(path, why);
    close(descriptor);
    if (!done)
        unlink(temporary);
    return done;
}

bool page_save(const char *path, bagwise_text page, bagwise_error *why) {
    destination found = {0};
    if (!examine(path, &found, why))
        return false;
    /* Ctrl-C waits for this short step, and so leaves no temporary file. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool done = replace(path, &found, page, why);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return done;
}

#include "model/format/lock.h"

#include "base/error.h"
#include "base/memory.h"
#include "model/format/format.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bagwise_status follow_links(bagwise_lock *lock, const char *path, bagwise_error *error) {
    /* The system goes first, since it refuses to follow a stranger's link in a shared folder. */
    struct stat facts;
    if (stat(path, &facts) != 0 && errno != ENOENT)
        return BW_FAIL_ERRNO(error, "cannot write the model");
    BW_NEED(lock->path = bw_copy_text(path, strlen(path)));
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t size = readlink(lock->path, target, sizeof target);
        if (size <= 0)
            return BAGWISE_OK;
        size_t kept = target[0] == '/' ? 0 : (size_t)(last_part(lock->path) - lock->path);
        char *joined = bw_allocate_zeroed(kept + (size_t)size + 1, 1);
        BW_NEED(joined);
        memcpy(joined, lock->path, kept);
        memcpy(joined + kept, target, (size_t)size);
        free(lock->path);
        lock->path = joined;
    }
    errno = ELOOP;
    return BW_FAIL_ERRNO(error, "cannot follow the link");
}

static bagwise_status open_folder(bagwise_lock *lock, bagwise_error *error) {
    lock->name = last_part(lock->path);
    char *folder = bw_copy_text(lock->path, (size_t)(lock->name - lock->path));
    BW_NEED(folder);
    lock->folder = open(*folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bagwise_status status = BAGWISE_OK;
    if (lock->folder < 0 || faccessat(lock->folder, ".", W_OK, AT_EACCESS) != 0)
        status = BW_FAIL_ERRNO(error, "cannot write in its folder");
    free(folder);
    return status;
}

static bagwise_status refuse(bagwise_error *error, const char *what) {
    return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                   "%s, so it was left as it is; choose another name for the model", what);
}

/* Opens the present file, if there is one. */
static bagwise_status open_file(bagwise_lock *lock, bagwise_error *error) {
    struct stat facts;
    if (!*lock->name ||
        (fstatat(lock->folder, lock->name, &facts, 0) == 0 && !S_ISREG(facts.st_mode)))
        return refuse(error, "it is a folder or a device");
    lock->file = openat(lock->folder, lock->name, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (lock->file < 0)
        return errno == ENOENT ? BAGWISE_OK : BW_FAIL_ERRNO(error, "cannot write the model");
    char magic[8];
    ssize_t got = pread(lock->file, magic, sizeof magic, 0);
    if (got < 0)
        return BW_FAIL_ERRNO(error, "cannot read the file that is there");
    lock->holds_model = got == sizeof magic && memcmp(magic, BW_MAGIC, sizeof magic) == 0;
    return got && !lock->holds_model ? refuse(error, "the file is not a bagwise model")
                                     : BAGWISE_OK;
}

/* The lock is on the model itself, so there is no lock file to leave behind. The writer before us
 * replaces that file, in which case we queue again on the new one. */
static bagwise_status wait_for_turn(bagwise_lock *lock, bagwise_error *error) {
    while (lock->file >= 0) {
        struct stat locked, named;
        if (flock(lock->file, LOCK_EX) != 0) {
            if (errno == EINTR)
                continue;
            return BW_FAIL_ERRNO(error, "cannot lock the model");
        }
        if (fstat(lock->file, &locked) != 0)
            return BW_FAIL_ERRNO(error, "cannot lock the model");
        if (fstatat(lock->folder, lock->name, &named, 0) == 0 && named.st_ino == locked.st_ino &&
            named.st_dev == locked.st_dev)
            break;
        close(lock->file);
        lock->file = -1;
        lock->holds_model = false;
        BW_TRY(open_file(lock, error));
    }
    return BAGWISE_OK;
}

bagwise_status bw_lock_recheck(bagwise_lock *lock, bagwise_error *error) {
    if (lock->file >= 0)
        return BAGWISE_OK;
    BW_TRY(open_file(lock, error));
    return wait_for_turn(lock, error);
}

static bagwise_status open_lock(const char *path, bool wait, bagwise_lock **lock,
                                bagwise_error *error) {
    BW_NEED(*lock = bw_allocate(1, sizeof **lock));
    **lock = (bagwise_lock){.folder = -1, .file = -1};
    BW_TRY(follow_links(*lock, path, error));
    BW_TRY(open_folder(*lock, error));
    BW_TRY(open_file(*lock, error));
    return wait ? wait_for_turn(*lock, error) : BAGWISE_OK;
}

bagwise_status bagwise_lock_new(const char *path, bagwise_lock **lock, bagwise_error *error) {
    bagwise_status status = open_lock(path, true, lock, error);
    if (status != BAGWISE_OK) {
        bagwise_lock_free(*lock);
        *lock = NULL;
    }
    return bw_report(error, status);
}

bagwise_status bagwise_check_destination(const char *path, bagwise_error *error) {
    bagwise_lock *lock;
    bagwise_status status = open_lock(path, false, &lock, error);
    bagwise_lock_free(lock);
    return bw_report(error, status);
}

void bagwise_lock_free(bagwise_lock *lock) {
    if (!lock)
        return;
    if (lock->file >= 0) {
        /* A forked child may still hold the descriptor, so closing it is not enough. */
        (void)flock(lock->file, LOCK_UN);
        close(lock->file);
    }
    if (lock->folder >= 0)
        close(lock->folder);
    free(lock->path);
    free(lock);
}

/* Replacing a model file, all or nothing: write a new file, sync it, rename it, sync the folder.
 * Where the system allows, the new file has no name until it is whole, so even a kill leaves no
 * litter. While it has a temporary name, signals wait. */
#include "base/error.h"
#include "base/hash.h"
#include "model/format/lock.h"
#include "model/model.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

enum { WRITE_BYTES = 4 << 20 };

typedef struct saving {
    const bagwise_lock *lock;
    int file;
    char temporary[32];
    bool named, holds_signals;
    sigset_t signals_before;
} saving;

static void hold_signals(saving *job) {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGQUIT);
    sigaddset(&held, SIGXFSZ);
    job->holds_signals = pthread_sigmask(SIG_BLOCK, &held, &job->signals_before) == 0;
}

static bool create(saving *job) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        job->file = openat(job->lock->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (job->file >= 0)
        return true;
#endif
    hold_signals(job);
    job->file =
        openat(job->lock->folder, job->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    job->named = job->file >= 0;
    return job->named;
}

static bool write_all(int file, bagwise_text bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(file, bytes.data + done, bw_min(bytes.size - done, WRITE_BYTES));
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
#ifdef SYNC_FILE_RANGE_WRITE
        /* The disk can start on this part while the next is copied; fsync reports any fault. */
        (void)sync_file_range(file, (off_t)done, written, SYNC_FILE_RANGE_WRITE);
#endif
        done += (size_t)written;
    }
    return true;
}

static bool copy_access_list(int old, int new) {
#ifdef __linux__
    const char *name = "system.posix_acl_access";
    char list[4096];
    ssize_t size = fgetxattr(old, name, list, sizeof list);
    if (size >= 0)
        return fsetxattr(new, name, list, (size_t)size, 0) == 0;
    /* Without its list, the file's group would gain the rights that the list's mask shows. */
    if (errno != ENODATA && errno != ENOTSUP)
        return false;
    (void)fremovexattr(new, name); /* one that the folder handed down */
#endif
    return true;
}

static bool keep_permissions(int old, int new) {
    struct stat facts;
    if (fstat(old, &facts) != 0)
        return false;
    bool same_group =
        fchown(new, facts.st_uid, facts.st_gid) == 0 || fchown(new, (uid_t)-1, facts.st_gid) == 0;
    /* Rights that were meant for one group must not pass to another. */
    mode_t mode = facts.st_mode & (same_group ? 0777 : 0707);
    /* Some file systems have no permissions, and refuse to set any. */
    return copy_access_list(old, new) &&
           (fchmod(new, mode) == 0 || errno == EPERM || errno == ENOTSUP);
}

static bool give_name(saving *job) {
    if (job->named)
        return true;
    char unnamed[40];
    (void)snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", job->file);
    hold_signals(job);
    job->named =
        linkat(AT_FDCWD, unnamed, job->lock->folder, job->temporary, AT_SYMLINK_FOLLOW) == 0;
    return job->named;
}

static bagwise_status replace(saving *job, bagwise_text bytes, bagwise_error *error) {
    const bagwise_lock *lock = job->lock;
    if (!create(job) || !write_all(job->file, bytes) ||
        (lock->holds_model && !keep_permissions(lock->file, job->file)) || fsync(job->file) != 0 ||
        !give_name(job) || renameat(lock->folder, job->temporary, lock->folder, lock->name) != 0)
        return BW_FAIL_ERRNO(error, "cannot save the model, and nothing was changed");
    job->named = false;
    if (fsync(lock->folder) != 0 && errno != EINVAL)
        return BW_FAIL_ERRNO(error, "the model was saved, but may not survive a power cut");
    return BAGWISE_OK;
}

bagwise_status bagwise_lock_save(bagwise_lock *lock, const bagwise_model *model,
                                 bagwise_error *error) {
    if (lock->used)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "a lock is good for one save; take another");
    lock->used = true;
    BW_TRY(bw_lock_recheck(lock, error));
    saving job = {.lock = lock, .file = -1};
    (void)snprintf(job.temporary, sizeof job.temporary, ".bagwise-%016" PRIx64,
                   bw_random_seed().first);
    bagwise_status status = replace(&job, model->image, error);
    if (job.named)
        unlinkat(lock->folder, job.temporary, 0);
    if (job.file >= 0)
        close(job.file);
    if (job.holds_signals)
        pthread_sigmask(SIG_SETMASK, &job.signals_before, NULL);
    return status;
}

bagwise_status bagwise_model_save(const bagwise_model *model, const char *path,
                                  bagwise_error *error) {
    bagwise_lock *lock;
    BW_TRY(bagwise_lock_new(path, &lock, error));
    bagwise_status status = bagwise_lock_save(lock, model, error);
    bagwise_lock_free(lock);
    return status;
}

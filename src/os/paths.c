#include "os/paths.h"

#ifndef _WIN32

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static int take_facts(int result, const struct stat *found, bw_facts *facts) {
    *facts = (bw_facts){0};
    if (result != 0)
        return errno;
    *facts =
        (bw_facts){S_ISREG(found->st_mode)    ? BW_PLAIN_FILE
                   : S_ISDIR(found->st_mode)  ? BW_FOLDER
                   : S_ISFIFO(found->st_mode) ? BW_PIPE
                                              : BW_DEVICE,
                   (uint64_t)found->st_size,
                   (uint64_t)found->st_mtim.tv_sec * 1000000000 + (uint64_t)found->st_mtim.tv_nsec,
                   (uint64_t)found->st_dev, found->st_ino};
    return 0;
}

int bw_file_facts(bw_file file, bw_facts *facts) {
    struct stat found;
    return take_facts(fstat((int)file, &found), &found, facts);
}

int bw_path_facts(const char *path, bw_facts *facts) {
    struct stat found;
    return take_facts(path ? stat(path, &found) : fstat(STDIN_FILENO, &found), &found, facts);
}

bool bw_file_peek(bw_file file, void *bytes, size_t size) {
    return pread((int)file, bytes, size, 0) >= 0;
}

int bw_file_write(bw_file file, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write((int)file, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = (int)file, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

bool bw_is_within(const char *path, bw_facts folder) {
    char known[PATH_MAX], real[PATH_MAX];
    (void)snprintf(known, sizeof known, "%s%s", *path == '/' ? "" : "./", path);
    for (char *slash; !realpath(known, real); *slash = '\0')
        if (!(slash = strrchr(known, '/')))
            return false;
    for (char *slash = real + strlen(real); slash; slash = strrchr(real, '/')) {
        bw_facts above;
        *slash = '\0';
        if (bw_path_facts(real, &above) == 0 && bw_is_same_file(above, folder))
            return true;
    }
    return false;
}

int bw_list_folder(const char *path, bool (*take)(void *context, const char *name, bool is_file),
                   void *context) {
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    const struct dirent *found;
    for (errno = 0; (found = readdir(folder)); errno = 0)
        if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0 &&
            !take(context, found->d_name, found->d_type == DT_REG))
            break;
    int code = found ? 0 : errno;
    closedir(folder);
    return code;
}

void bw_make_folders_above(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(path, 0777);
    }
}

static int append_lines(int file, const char *lines, size_t size) {
    off_t end = lseek(file, 0, SEEK_END);
    char last = '\n';
    if (end < 0 || (end > 0 && pread(file, &last, 1, end - 1) < 0))
        return errno;
    errno = ENOSPC; /* which is why a write falls short */
    if (!size || ((last == '\n' || write(file, "\n", 1) == 1) &&
                  write(file, lines, size) == (ssize_t)size && fsync(file) == 0))
        return 0;
    int code = errno;
    (void)!ftruncate(file, end);
    return code;
}

int bw_append_lines(const char *path, const char *lines, size_t size) {
    int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    int code = append_lines(file, lines, size);
    close(file);
    return code;
}

int bw_input_open(const char *path, size_t pipe_size, bw_file *file) {
    *file = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (*file < 0)
        return errno;
#ifdef F_SETPIPE_SZ
    if (!path || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        (void)fcntl((int)*file, F_SETPIPE_SZ, (int)pipe_size);
#else
    (void)pipe_size;
#endif
    return 0;
}

bool bw_input_is_ready(bw_file file, int milliseconds) {
    return poll(&(struct pollfd){.fd = (int)file, .events = POLLIN}, 1, milliseconds) != 0;
}

int bw_input_read(bw_file file, void *bytes, size_t size, size_t *got) {
    ssize_t count;
    while ((count = read((int)file, bytes, size)) < 0)
        if (errno == EAGAIN)
            (void)bw_input_is_ready(file, -1);
        else if (errno != EINTR)
            return errno;
    *got = (size_t)count;
    return 0;
}

#endif

#include "os/process.h"
#include "os/paths.h"
#include "os/system.h"
#include "os/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

extern char **environ; // NOLINT(readability-redundant-declaration): macOS declares none

/* A terminal's Ctrl-C does not reach a program that leads its own group. So while there is a
 * program or a folder to clear away, a signal that would end us is only noted, and the last thread
 * to clear up sends it again. */
static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static atomic_int noted_signal;

static void note_signal(int number) {
    noted_signal = number;
}

static void replace_handlers(void (*old)(int), void (*new)(int)) {
    struct sigaction found, wanted = {.sa_handler = new, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++)
        if (sigaction(ending_signals[i], NULL, &found) == 0 && found.sa_handler == old)
            sigaction(ending_signals[i], &wanted, NULL);
}

/* `change` is 1 before making such a thing, and -1 once it is gone. */
static void count_litter(int change) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int all;
    static _Thread_local int own;
    bw_mutex_lock(&lock);
    own += change;
    all += change;
    replace_handlers(all ? SIG_DFL : note_signal, all ? note_signal : SIG_DFL);
    if (!all && noted_signal)
        kill(getpid(), noted_signal);
    bw_mutex_unlock(&lock);
    while (!own && noted_signal)
        pause();
}

/* A file with no name, or -1. Unlike a pipe, it cannot fill up or break. */
static int open_unnamed(void) {
#ifdef __linux__
    return memfd_create("bagwise", MFD_CLOEXEC);
#else
    FILE *file = tmpfile();
    int descriptor = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;
    if (file)
        fclose(file);
    return descriptor;
#endif
}

static char **environment_with(const char *setting) {
    size_t count = 0, name = setting ? strcspn(setting, "=") + 1 : 0;
    while (environ[count])
        count++;
    char **all = (char **)calloc(count + 2, sizeof *all), **next = all;
    for (size_t i = 0; all && i < count; i++)
        if (!setting || strncmp(environ[i], setting, name) != 0)
            *next++ = environ[i];
    if (all)
        *next = (char *)setting;
    return all;
}

/* The child leads a process group of its own. `files` become its standard streams. */
static int spawn(const char *const *command, const char *setting, const int files[3], int *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    if (posix_spawn_file_actions_init(&actions))
        return ENOMEM;
    if (posix_spawnattr_init(&attributes)) {
        posix_spawn_file_actions_destroy(&actions);
        return ENOMEM;
    }
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    char **environment = environment_with(setting);
    int code = environment ? 0 : ENOMEM;
    for (int i = 0; i < 3 && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, files[i], i);
    if (!code)
        code = posix_spawnp(child, command[0], &actions, &attributes, (char *const *)command,
                            environment);
    free((void *)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* Unlike a pipe, a socket has time limits of its own, and can break without a signal. */
static int open_sockets(int ends[2]) {
#ifdef __linux__
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
#else
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC) ||
           fcntl(ends[1], F_SETFD, FD_CLOEXEC);
#endif
}

/* With an `input` of -1, it reads what is written to it. */
static int start(bw_child *child, const char *const *command, const char *setting, int input) {
    int ends[2] = {-1, -1}, complaints = open_unnamed(), process = 0;
    int code = complaints < 0 || open_sockets(ends) ? errno : 0;
    if (!code)
        code = spawn(command, setting, (int[]){input < 0 ? ends[1] : input, ends[1], complaints},
                     &process);
    close(ends[1]);
    if (code) {
        close(ends[0]);
        close(complaints);
    }
    *child = code ? (bw_child){0, -1, -1} : (bw_child){process, ends[0], complaints};
    return code;
}

int bw_child_start(bw_child *child, const char *const *command) {
    return start(child, command, NULL, -1);
}

static void limit_wait(const bw_child *child, int option, unsigned seconds) {
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(child->socket, SOL_SOCKET, option, &limit, sizeof limit);
}

int bw_child_write(const bw_child *child, unsigned seconds, bagwise_text bytes) {
    limit_wait(child, SO_SNDTIMEO, seconds);
    for (size_t at = 0; at < bytes.size;) {
        ssize_t sent = send(child->socket, bytes.data + at, bytes.size - at, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return errno;
        at += sent < 0 ? 0 : (size_t)sent;
    }
    return 0;
}

void bw_child_end_input(const bw_child *child) {
    shutdown(child->socket, SHUT_WR);
}

/* Waits for its end, and leaves it to bw_child_stop, so that its number is not yet reused. */
static bool ended_well(const bw_child *child) {
    siginfo_t end = {0};
    while (waitid(P_PID, (id_t)child->process, &end, WEXITED | WNOWAIT) && errno == EINTR)
        continue;
    return end.si_code == CLD_EXITED && end.si_status == 0;
}

int bw_child_read(const bw_child *child, unsigned seconds, void *bytes, size_t size, size_t *got) {
    limit_wait(child, SO_RCVTIMEO, seconds);
    ssize_t count;
    while ((count = recv(child->socket, bytes, size, 0)) < 0 && errno == EINTR)
        continue;
    *got = count < 0 ? 0 : (size_t)count;
    if (count < 0)
        return errno;
    return count || ended_well(child) ? 0 : ECHILD;
}

const char *bw_child_last_words(const bw_child *child, char *room, size_t size) {
    bw_facts file;
    (void)bw_file_facts(child->complaints, &file);
    off_t most = (off_t)size - 1, end = (off_t)file.size;
    ssize_t got = pread(child->complaints, room, (size_t)most, end > most ? end - most : 0);
    while (got > 0 && room[got - 1] == '\n')
        got--;
    room[got > 0 ? got : 0] = '\0';
    const char *newline = strrchr(room, '\n');
    return newline ? newline + 1 : room;
}

static void reap(bw_child *child) {
    while (waitpid(child->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(child->socket);
    close(child->complaints);
    child->process = 0;
}

void bw_child_stop(bw_child *child) {
    if (!child->process)
        return;
    kill(-child->process, SIGKILL);
    reap(child);
}

/* Holds for the calling thread, and for all that it starts. LibreOffice fetches the pictures that a
 * file links to, whatever its settings. This is no defence against a program that is taken over. */
static void forbid_network(void) {
#ifdef __linux__
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
#endif
}

typedef struct launch {
    const bw_process *process;
    bw_child child;
    int input, code;
} launch;

/* It runs on a thread of its own, since the network cannot be allowed again. */
static void start_confined(void *context) {
    launch *self = context;
    if (!self->process->is_launcher)
        forbid_network();
    self->code = start(&self->child, self->process->command, self->process->setting, self->input);
}

static int collect(const bw_process *process, const bw_child *child) {
    enum { STEP = 64 << 10, GLANCE_MS = 100 };
    bagwise_buffer *out = process->output;
    double deadline = bw_seconds() + process->seconds;
    while (out->count <= process->most_bytes) {
        if (out->capacity - out->count <= STEP) {
            size_t capacity = 2 * (out->count + STEP);
            char *larger = realloc(out->items, capacity);
            if (!larger)
                return ENOMEM;
            out->items = larger;
            out->capacity = capacity;
        }
        if (noted_signal || bw_seconds() > deadline)
            return noted_signal ? EINTR : ETIMEDOUT;
        if (!bw_input_is_ready(child->socket, GLANCE_MS))
            continue;
        size_t got;
        int code = bw_child_read(child, 1, out->items + out->count, STEP, &got);
        if (code != EAGAIN && !got)
            return code;
        out->count += got;
    }
    return EFBIG;
}

int bw_process_run(bw_process *process) {
    launch self = {process, .child.complaints = -1, .input = open_unnamed(), .code = ENOMEM};
    bw_thread starter = {.run = start_confined, .context = &self};
    int code = self.input < 0 ? errno
                              : bw_file_write(self.input, process->input.data, process->input.size);
    count_litter(1);
    if (!code && lseek(self.input, 0, SEEK_SET) == 0 && bw_thread_start(&starter))
        bw_thread_join(&starter);
    code = code ? code : self.code ? self.code : collect(process, &self.child);
    memset(process->complaint, 0, sizeof process->complaint);
    (void)bw_file_peek(self.child.complaints, process->complaint, sizeof process->complaint - 1);
    process->succeeded = !code;
    (process->succeeded && process->is_launcher ? reap : bw_child_stop)(&self.child);
    count_litter(-1);
    close(self.input);
    return code == ECHILD ? 0 : code;
}

int bw_temporary_folder(char **path) {
    const char *parent = getenv("TMPDIR");
    if (asprintf(path, "%s/bagwise-XXXXXX", parent && *parent == '/' ? parent : "/tmp") < 0) {
        *path = NULL;
        return ENOMEM;
    }
    count_litter(1);
    int code = mkdtemp(*path) ? 0 : errno;
    if (code)
        count_litter(-1);
    return code;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void bw_remove_folder(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    count_litter(-1);
}

int bw_write_new_file(char *path, bagwise_text bytes) {
    bw_make_folders_above(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return errno;
    int code = bw_file_write(descriptor, bytes.data, bytes.size);
    return close(descriptor) && !code ? errno : code;
}

int bw_write_unique_file(char *path, bagwise_text bytes) {
    int descriptor = mkstemps(path, (int)strlen(strrchr(path, '.')));
    if (descriptor < 0)
        return errno;
    int code = bw_file_write(descriptor, bytes.data, bytes.size);
    close(descriptor);
    if (code)
        unlink(path);
    return code;
}

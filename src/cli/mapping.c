#include "mapping.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

enum { MOST_WATCHED = 16 };

/* A signal's handler can reach only what is static. */
static struct {
    const char *path;
    int file;
    struct stat at_start;
} watched[MOST_WATCHED];
static size_t watched_count;
static struct sigaction on_bus_error, on_bad_address;

static void say(const char *text) {
    (void)!write(STDERR_FILENO, text, strlen(text));
}

bool mapping_check(void) {
    for (size_t i = 0; i < watched_count; i++) {
        struct stat now, *before = &watched[i].at_start;
        if (fstat(watched[i].file, &now) != 0 ||
            (now.st_size == before->st_size && now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
             now.st_mtim.tv_nsec == before->st_mtim.tv_nsec))
            continue;
        say("bagwise: ");
        say(watched[i].path);
        say(": the model was overwritten while in use; run this again, and replace a model with "
            "mv, not cp\n");
        _exit(EXIT_FAILURE);
    }
    return true;
}

/* A fault with any other cause happens again, under the handler that it had before. */
static void on_fault(int number) {
    mapping_check();
    sigaction(number, number == SIGBUS ? &on_bus_error : &on_bad_address, NULL);
}

bagwise_status mapping_open(const char *path, bagwise_model **model, bagwise_error *error) {
    struct stat facts;
    bool mappable =
        watched_count < MOST_WATCHED && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    int file = mappable ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0 || fstat(file, &watched[watched_count].at_start) != 0) {
        if (file >= 0)
            close(file);
        return bagwise_model_load(path, model, error);
    }
    watched[watched_count].path = path;
    watched[watched_count].file = file;
    if (watched_count++ == 0) {
        struct sigaction action = {.sa_handler = on_fault};
        sigaction(SIGBUS, &action, &on_bus_error);
        sigaction(SIGSEGV, &action, &on_bad_address);
    }
    return bagwise_model_map(path, model, error);
}

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "arguments.h"
#include "help.h"
#include "os/system.h"

enum { EXIT_USAGE = 2 };

#define AS_POINTER(name) &name##_command,
const command *const commands[] = {COMMON_COMMANDS(AS_POINTER) OTHER_COMMANDS(AS_POINTER) NULL};
const size_t common_command_count = BW_LENGTH(((const command *[]){COMMON_COMMANDS(AS_POINTER)}));

/* If a standard descriptor were closed, a model could be opened in its place and be written over.
 * Each stand-in faces the wrong way, so that using it is still an error. */
static void occupy_closed_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool is_any(const char *word, const char *one, const char *two, const char *three) {
    return strcmp(word, one) == 0 || strcmp(word, two) == 0 || strcmp(word, three) == 0;
}

static bool dispatch(invocation *call, int count, char **words) {
    if (is_any(words[0], "--version", "-V", "version")) {
        screen_line(&call->out, STYLE_PLAIN, "bagwise %s (%s kernel)", bagwise_version(),
                    bagwise_kernel());
        return true;
    }
    bool help = is_any(words[0], "--help", "-h", "help");
    if (help && count == 1) {
        help_overview(&call->out);
        return true;
    }
    if (help && help_generate(&call->out.text, words[1]))
        return true;
    if (!arguments_find_command(call, words[help]) ||
        (!help && !arguments_parse(call, count, words)))
        return false;
    if (help || call->values[OPTION_HELP]) {
        help_command(&call->out, call->command);
        return true;
    }
    call->log.muted = call->values[OPTION_QUIET] != NULL;
    return call->command->run(call);
}

int main(int argc, char **argv) {
    bw_map_large_blocks();
    occupy_closed_descriptors();
    (void)signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an error like a full disk */
    invocation call = {.out = screen_open(STDOUT_FILENO), .log = screen_open_log()};
    int status = EXIT_USAGE;
    if (argc < 2) {
        help_overview(&call.log);
    } else {
        bool done = dispatch(&call, argc - 1, argv + 1);
        progress_erase(&call.log);
        done = done && screen_commit(&call.out, &call.why);
        if (!done)
            screen_failure(&call.log, &call.why);
        status = done                                      ? EXIT_SUCCESS
                 : call.why.status == BAGWISE_ERROR_OPTION ? EXIT_USAGE
                                                           : EXIT_FAILURE;
    }
    free(call.inputs);
    screen_close(&call.out);
    screen_close(&call.log);
    return status;
}

/* Running other programs, on Linux and macOS. A function that returns an int gives 0 or an errno
 * value. A `command` ends in a NULL, and its first word is looked for in PATH, with no shell. */
#ifndef BW_OS_PROCESS_H
#define BW_OS_PROCESS_H

#include "bagwise.h"

/* A program that we talk to through its standard input and output. It starts zeroed. One thread may
 * write while another reads. */
typedef struct bw_child {
    int process; /* 0 unless it has been started */
    int socket, complaints;
} bw_child;

int bw_child_start(bw_child *child, const char *const *command);

/* Each gives EAGAIN once it has waited `seconds`, unless that is 0. A read waits for some bytes,
 * and `got` is 0 once the child has ended well. A bad end is ECHILD. */
int bw_child_write(const bw_child *child, unsigned seconds, bagwise_text bytes);
int bw_child_read(const bw_child *child, unsigned seconds, void *bytes, size_t size, size_t *got);

/* Tells the child that no more will be written. */
void bw_child_end_input(const bw_child *child);

/* The last line of its standard error, which lies in `room` and may be empty. */
const char *bw_child_last_words(const bw_child *child, char *room, size_t size);

/* Kills it, with all that it has started. It may then be started again. */
void bw_child_stop(bw_child *child);

/* A child that has all its input at the start, and is run to its end. */
typedef struct bw_process {
    const char *const *command;
    const char *setting; /* NAME=value to add to its environment, or NULL */
    bagwise_text input;
    unsigned seconds;       /* past which it is stopped, for ETIMEDOUT */
    size_t most_bytes;      /* of output; likewise, for EFBIG */
    bagwise_buffer *output; /* is appended to */
    bool is_launcher;       /* what it starts may use the network, and is left running */
    char complaint[1024];   /* gets the start of its standard error */
    bool succeeded;
} bw_process;

/* ENOENT if it is not installed. On Linux, only a launcher can open a socket to the network. */
int bw_process_run(bw_process *process);

/* Makes a folder that only this user can open. The caller frees `path`. Until the same thread
 * removes the folder, a signal such as Ctrl-C only stops bw_process_run, and then ends us. */
int bw_temporary_folder(char **path);

/* Removes a folder with all that is in it, following no links. */
void bw_remove_folder(const char *path);

/* Writes a new file, and makes any folders above it. */
int bw_write_new_file(char *path, bagwise_text bytes);

/* Writes a private file under a new name, which replaces the XXXXXX before the path's extension. */
int bw_write_unique_file(char *path, bagwise_text bytes);

#endif

/* What a path leads to, and reading from pipes as well as files. Only for Linux and macOS. A
 * function that returns an int gives 0 or an errno value, and a NULL path is standard input. */
#ifndef BW_OS_PATHS_H
#define BW_OS_PATHS_H

#include "os/files.h"

typedef enum bw_file_kind { BW_DEVICE, BW_PLAIN_FILE, BW_FOLDER, BW_PIPE } bw_file_kind;

typedef struct bw_facts {
    bw_file_kind kind;
    uint64_t size, modified; /* in bytes and nanoseconds */
    uint64_t device, number;
} bw_facts;

/* These follow links. On failure, `facts` is zero. */
int bw_path_facts(const char *path, bw_facts *facts);
int bw_file_facts(bw_file file, bw_facts *facts);

static inline bool bw_is_same_file(bw_facts one, bw_facts other) {
    return one.device == other.device && one.number == other.number;
}

static inline bool bw_path_is(const char *path, bw_file_kind kind) {
    bw_facts facts;
    return bw_path_facts(path, &facts) == 0 && facts.kind == kind;
}

/* Reads as much of a file's start as there is. Threads and a signal's handler may share the file.
 */
bool bw_file_peek(bw_file file, void *bytes, size_t size);

/* Writes all the bytes, waiting for room if need be. */
int bw_file_write(bw_file file, const char *bytes, size_t size);

/* Whether `path`, which need not exist, is at any depth in the folder. */
bool bw_is_within(const char *path, bw_facts folder);

/* Gives `take` each name in a folder but . and .., until it returns false. `is_file` is true only
 * of a plain file, though not of every one. */
int bw_list_folder(const char *path, bool (*take)(void *context, const char *name, bool is_file),
                   void *context);

/* Makes the folders above `path`, with the usual permissions. Opening it shows any failure. */
void bw_make_folders_above(char *path);

/* Adds whole lines to a file and syncs it, or else leaves it as it was. A new file is private. */
int bw_append_lines(const char *path, const char *lines, size_t size);

/* Close it with bw_file_close. A pipe is asked to hold `pipe_size` bytes. */
int bw_input_open(const char *path, size_t pipe_size, bw_file *file);

/* Waits for some bytes. `got` is 0 only at the end. */
int bw_input_read(bw_file file, void *bytes, size_t size, size_t *got);

/* Whether a read would not wait, or comes to that within the time. */
bool bw_input_is_ready(bw_file file, int milliseconds);

#endif

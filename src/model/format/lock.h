/* The right to replace a model file. */
#ifndef BW_MODEL_FORMAT_LOCK_H
#define BW_MODEL_FORMAT_LOCK_H

#include "bagwise.h"

struct bagwise_lock {
    char *path;       /* with symbolic links followed */
    const char *name; /* its last part */
    int folder;
    int file;         /* the locked file, or -1 if there is none yet */
    bool holds_model; /* rather than nothing */
    bool used;
};

/* If there was no file to lock and one has come since, checks it and waits for its lock. */
bagwise_status bw_lock_recheck(bagwise_lock *lock, bagwise_error *error);

#endif

/* A line on the terminal that shows how far long work has got. Short work shows nothing. */
#ifndef CLI_OUTPUT_PROGRESS_H
#define CLI_OUTPUT_PROGRESS_H

#include "output/screen.h"

typedef struct progress {
    const screen *log;
    double due; /* when to draw next, in seconds */
    bool drawn;
} progress;

progress progress_start(const screen *log);

/* `total` is 0 if unknown. */
void progress_update(progress *self, uint64_t done, uint64_t total, const char *activity,
                     uint64_t documents);

/* Names a step of unknown length, if the work so far was long. */
void progress_step(progress *self, const char *activity);

/* Call this before anything else is written to the terminal. */
void progress_erase(progress *self);

#endif

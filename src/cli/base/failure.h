/* Why a command stopped. Functions that can fail fill one in and return false. */
#ifndef CLI_BASE_FAILURE_H
#define CLI_BASE_FAILURE_H

#include "base/buffer.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

typedef struct failure {
    int status;
    char message[4096];
    bagwise_error library; /* room for the library's account; see `succeeded` */
} failure;

void failure_set(failure *self, int status, const char *format, ...) PRINTF_LIKE(3);

/* These are always false. */
#define FAIL(self, ...) (failure_set(self, EXIT_FAILED, __VA_ARGS__), false)
#define FAIL_USAGE(self, ...) (failure_set(self, EXIT_USAGE, __VA_ARGS__), false)

static inline bool allocated(bool enough, failure *self) {
    return enough || FAIL(self, "out of memory; try fewer --threads, or a larger machine");
}

/* Adopts `self->library`. `place` is the file or record at fault, or NULL. */
void failure_from_library(failure *self, const char *place);

/* Wraps a library call that was given `&self->library` as its error. */
static inline bool succeeded(bagwise_status status, const char *place, failure *self) {
    if (status != BAGWISE_OK)
        failure_from_library(self, place);
    return status == BAGWISE_OK;
}

#endif

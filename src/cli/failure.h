/* Why a command stopped. Functions that can fail fill in a bagwise_error and return false. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/scope.h"

/* These are always false. A usage error ends in exit status 2, and any other in 1. */
#define FAIL(why, ...) (bw_describe(why, BAGWISE_ERROR_INPUT, __VA_ARGS__), false)
#define FAIL_USAGE(why, ...) (bw_describe(why, BAGWISE_ERROR_OPTION, __VA_ARGS__), false)

static inline bool allocated(bool enough, bagwise_error *why) {
    if (!enough)
        (void)bw_report(why, BAGWISE_ERROR_MEMORY);
    return enough;
}

/* Starts the message with `place`, the file or record at fault, unless that is NULL. */
static inline void blame(bagwise_error *why, const char *place) {
    (void)bw_locate(why, why->status, place);
}

/* Wraps a library call that was given `why` as its error. */
static inline bool succeeded(bagwise_status status, const char *place, bagwise_error *why) {
    if (status != BAGWISE_OK)
        blame(why, place);
    return status == BAGWISE_OK;
}

#endif

/* Reporting failures. Running out of memory needs no message until it reaches the public API. */
#ifndef BW_BASE_ERROR_H
#define BW_BASE_ERROR_H

#include "bagwise.h"

#include <errno.h>

#define BW_TRY(call)                                                                               \
    do {                                                                                           \
        bagwise_status tried = (call);                                                             \
        if (tried != BAGWISE_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

#define BW_NEED(allocated)                                                                         \
    do {                                                                                           \
        if (!(allocated))                                                                          \
            return BAGWISE_ERROR_MEMORY;                                                           \
    } while (0)

__attribute__((format(printf, 3, 4), cold)) void
bw_describe(bagwise_error *error, bagwise_status status, const char *format, ...);
__attribute__((cold)) void bw_describe_system(bagwise_error *error, int code, const char *action);

/* Each describes a failure and yields its status. `action` reads like "cannot open it". */
#define BW_FAIL(error, status, ...) (bw_describe(error, status, __VA_ARGS__), status)
#define BW_FAIL_SYSTEM(error, code, action)                                                        \
    (bw_describe_system(error, code, action), BAGWISE_ERROR_IO)
#define BW_FAIL_ERRNO(error, action) BW_FAIL_SYSTEM(error, errno, action)
#define BW_FAIL_DAMAGED(error, what)                                                               \
    BW_FAIL(error, BAGWISE_ERROR_FORMAT,                                                           \
            "the model is damaged (%s); restore it from a backup or train it again", what)

/* What a public function returns. */
static inline bagwise_status bw_report(bagwise_error *error, bagwise_status status) {
    if (status == BAGWISE_ERROR_MEMORY)
        bw_describe(error, status, "out of memory; try fewer threads or a smaller job");
    return status;
}

/* Starts the message of a failure with `place`, the file or record at fault, unless that is NULL.
 */
bagwise_status bw_locate(bagwise_error *error, bagwise_status status, const char *place);

/* Blames a failure on one document of a batch. */
static inline bagwise_status bw_blame(bagwise_error *error, bagwise_status status, size_t index) {
    if (error && status != BAGWISE_OK)
        error->document = index;
    return status;
}

#endif

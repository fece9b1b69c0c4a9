/* Sharing numbered tasks among threads. */
#ifndef BW_BASE_PARALLEL_H
#define BW_BASE_PARALLEL_H

#include "bagwise.h"
#include "base/memory.h"

#define BW_MAX_THREADS 256

/* `worker` is below the thread count, and no two tasks run under one at the same time. */
typedef bagwise_status bw_task(void *context, size_t task, unsigned worker, bagwise_error *error);

/* The cores' worth of time that a control group's cpu.max grants, rounded up, or SIZE_MAX. */
size_t bw_quota_cores(const char *cpu_max);

/* How many threads a call's `threads` argument allows. */
unsigned bw_thread_count(unsigned threads);

/* Runs tasks in order until one fails, and reports the lowest that did. If a thread cannot be
 * started, the others do its work. */
bagwise_status bw_parallel(unsigned threads, size_t tasks, bw_task *run, void *context,
                           bagwise_error *error);

/* `count` items cut into stretches of `size`: how many there are, and the items of one. */
static inline size_t bw_stretch_count(size_t count, size_t size) {
    return (count + size - 1) / size;
}

static inline bw_range bw_stretch_at(size_t count, size_t size, size_t task) {
    size_t first = task * size;
    return (bw_range){first, count - first < size ? count : first + size};
}

#endif

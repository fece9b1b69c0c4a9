/* Sharing numbered tasks among threads. */
#ifndef BW_BASE_PARALLEL_H
#define BW_BASE_PARALLEL_H

#include "bagwise.h"
#include "base/memory.h"

/* One stretch of a loop's items. */
typedef struct bw_task {
    size_t number;
    bw_range items;
    unsigned worker; /* below the thread count; no two tasks run under one at the same time */
    bagwise_error *error;
} bw_task;

typedef bagwise_status bw_task_function(void *context, bw_task task);

/* How many threads a call's `threads` argument allows. */
unsigned bw_thread_count(unsigned threads);

/* Cuts `count` items into tasks of `stretch`, runs those in order until one fails, and reports the
 * lowest that did. If a thread cannot be started, the others do its work. */
bagwise_status bw_parallel(unsigned threads, size_t count, size_t stretch, bw_task_function *run,
                           void *context, bagwise_error *error);

/* For work whose amount is not known beforehand, such as reading a stream. bw_team_run calls `run`
 * on this thread, and returns once that call and all that bw_team_grow started have ended. */
typedef struct bw_team bw_team;
typedef void bw_team_job(void *context, bw_team *team, unsigned worker);
void bw_team_run(unsigned threads, bw_team_job *run, void *context);

/* Any member may start one more. False if the team is full, or the system refuses. */
bool bw_team_grow(bw_team *team);

/* `count` items cut into stretches of `size`: how many there are, and the items of one. */
static inline size_t bw_stretch_count(size_t count, size_t size) {
    return (count + size - 1) / size;
}

static inline bw_range bw_stretch_at(size_t count, size_t size, size_t task) {
    size_t first = task * size;
    return (bw_range){first, count - first < size ? count : first + size};
}

#endif

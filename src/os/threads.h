/* Threads, and the locks that they share. For work in parallel, see base/parallel.h. */
#ifndef BW_OS_THREADS_H
#define BW_OS_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Give a mutex or a condition its _INIT value before use. Neither needs to be destroyed. */
#ifdef _WIN32
typedef void *bw_mutex, *bw_condition, *bw_thread_handle;
#define BW_MUTEX_INIT NULL
#define BW_CONDITION_INIT NULL
#else
#include <pthread.h>
typedef pthread_mutex_t bw_mutex;
typedef pthread_cond_t bw_condition;
typedef pthread_t bw_thread_handle;
#define BW_MUTEX_INIT ((bw_mutex)PTHREAD_MUTEX_INITIALIZER)
#define BW_CONDITION_INIT ((bw_condition)PTHREAD_COND_INITIALIZER)
#endif

void bw_mutex_lock(bw_mutex *mutex);
bool bw_mutex_try_lock(bw_mutex *mutex);
void bw_mutex_unlock(bw_mutex *mutex);

void bw_condition_wait(bw_condition *condition, bw_mutex *mutex);
void bw_condition_wake_all(bw_condition *condition);

/* Set `run` and `context`, then start it. It must stay where it is until it is joined. */
typedef struct bw_thread {
    void (*run)(void *context);
    void *context;
    bw_thread_handle handle;
} bw_thread;

bool bw_thread_start(bw_thread *thread);
void bw_thread_join(bw_thread *thread);

/* Differs among the threads that are running. */
uintptr_t bw_thread_id(void);

/* The cores that this process may use, within any quota. */
size_t bw_core_count(void);

/* The cores' worth of time that a Linux control group's cpu.max grants, rounded up, or SIZE_MAX. */
size_t bw_quota_cores(const char *cpu_max);

/* Holds a lock until the end of the block. */
#define BW_HOLD(mutex)                                                                             \
    __attribute__((cleanup(bw_unlock_at), unused)) bw_mutex *held_lock = (mutex);                  \
    bw_mutex_lock(held_lock)
static inline void bw_unlock_at(bw_mutex **mutex) {
    bw_mutex_unlock(*mutex);
}

#endif

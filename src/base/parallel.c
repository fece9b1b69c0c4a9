#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

typedef struct crew {
    bw_task *run;
    void *context;
    size_t tasks;
    atomic_size_t next_task;
    atomic_uint next_worker;
    pthread_mutex_t failure_lock;
    size_t failed_task;
    bagwise_status status;
    bagwise_error *error;
} crew;

unsigned bagwise_usable_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned bw_thread_count(unsigned threads) {
    return (unsigned)bw_min(threads ? threads : bagwise_usable_cores(), BW_MAX_THREADS);
}

static void *work(void *argument) {
    crew *self = argument;
    unsigned worker = self->next_worker++;
    bagwise_error error = {0};
    for (size_t task; (task = self->next_task++) < self->tasks;) {
        bagwise_status status = self->run(self->context, task, worker, &error);
        if (status == BAGWISE_OK)
            continue;
        self->next_task = self->tasks;
        pthread_mutex_lock(&self->failure_lock);
        if (task < self->failed_task) {
            self->failed_task = task;
            self->status = status;
            if (self->error)
                *self->error = error;
        }
        pthread_mutex_unlock(&self->failure_lock);
    }
    return NULL;
}

bagwise_status bw_parallel(unsigned threads, size_t tasks, bw_task *run, void *context,
                           bagwise_error *error) {
    crew self = {.run = run,
                 .context = context,
                 .tasks = tasks,
                 .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                 .failed_task = SIZE_MAX,
                 .error = error};
    pthread_t helpers[BW_MAX_THREADS];
    size_t wanted = bw_min(bw_thread_count(threads), tasks), started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &self) == 0)
        started++;
    work(&self);
    while (started)
        pthread_join(helpers[--started], NULL);
    pthread_mutex_destroy(&self.failure_lock);
    return self.status;
}

#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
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

static size_t allowed_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t bw_quota_cores(const char *cpu_max) {
    char *end;
    size_t quota = strtoull(cpu_max, &end, 10), period = strtoull(end, NULL, 10);
    return quota && period ? bw_stretch_count(quota, period) : SIZE_MAX;
}

/* A container may see all of a large machine's cores and have the time of two. */
unsigned bagwise_usable_cores(void) {
    char cpu_max[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (file) {
        cpu_max[fread(cpu_max, 1, sizeof cpu_max - 1, file)] = '\0';
        (void)fclose(file);
    }
    return (unsigned)bw_min(allowed_cores(), bw_quota_cores(cpu_max));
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
    size_t wanted = tasks > 1 ? bw_min(bw_thread_count(threads), tasks) : 1, started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, work, &self) == 0)
        started++;
    work(&self);
    while (started)
        pthread_join(helpers[--started], NULL);
    pthread_mutex_destroy(&self.failure_lock);
    return self.status;
}

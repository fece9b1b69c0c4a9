#include "base/parallel.h"

#include "base/memory.h"
#include "os/threads.h"

#include <stdatomic.h>

typedef struct helper {
    bw_thread thread;
    bw_team *team;
    unsigned worker;
    struct helper *next;
} helper;

struct bw_team {
    bw_team_job *run;
    void *context;
    unsigned most;
    bw_mutex lock; /* guards what follows */
    unsigned size;
    helper *unjoined;
};

unsigned bagwise_usable_cores(void) {
    return (unsigned)bw_core_count();
}

unsigned bw_thread_count(unsigned threads) {
    return (unsigned)bw_min(threads ? threads : bagwise_usable_cores(), BAGWISE_MAX_THREADS);
}

static void help(void *argument) {
    helper *self = argument;
    self->team->run(self->team->context, self->team, self->worker);
}

bool bw_team_grow(bw_team *team) {
    BW_HOLD(&team->lock);
    helper *added = team->size < team->most ? malloc(sizeof *added) : NULL;
    if (added)
        *added = (helper){{.run = help, .context = added}, team, team->size, team->unjoined};
    if (!added || !bw_thread_start(&added->thread)) {
        free(added);
        return false;
    }
    team->unjoined = added;
    team->size++;
    return true;
}

void bw_team_run(unsigned threads, bw_team_job *run, void *context) {
    bw_team team = {run, context, bw_thread_count(threads), BW_MUTEX_INIT, 1, NULL};
    run(context, &team, 0);
    for (;;) {
        bw_mutex_lock(&team.lock);
        helper *last = team.unjoined;
        team.unjoined = last ? last->next : NULL;
        bw_mutex_unlock(&team.lock);
        if (!last)
            return;
        bw_thread_join(&last->thread);
        free(last);
    }
}

typedef struct loop {
    bw_task_function *run;
    void *context;
    size_t count, stretch;
    bagwise_error *error; /* the team's lock guards the failure: this and the next two */
    size_t failed_task;
    bagwise_status status;
    atomic_size_t next_task;
} loop;

static void run_tasks(void *context, bw_team *team, unsigned worker) {
    loop *self = context;
    size_t tasks = bw_stretch_count(self->count, self->stretch);
    for (size_t size = 1; worker == 0 && size < tasks && self->next_task < tasks; size++)
        if (!bw_team_grow(team))
            break;
    bagwise_error error = {0};
    for (size_t task; (task = self->next_task++) < tasks;) {
        bw_range items = bw_stretch_at(self->count, self->stretch, task);
        bagwise_status status = self->run(self->context, (bw_task){task, items, worker, &error});
        if (status == BAGWISE_OK)
            continue;
        self->next_task = tasks;
        BW_HOLD(&team->lock);
        if (task < self->failed_task) {
            self->failed_task = task;
            self->status = status;
            if (self->error)
                *self->error = error;
        }
    }
}

bagwise_status bw_parallel(unsigned threads, size_t count, size_t stretch, bw_task_function *run,
                           void *context, bagwise_error *error) {
    loop self = {run, context, count, stretch, error, .failed_task = SIZE_MAX};
    bw_team_run(count > stretch ? threads : 1, run_tasks, &self);
    return self.status;
}

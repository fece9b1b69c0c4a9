#include "work/sweep.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CHUNK = 64 };

typedef struct shared {
    const bagwise_model *model;
    size_t count;
    sweep_step *step;
    void *context;
    atomic_size_t next;
    atomic_bool failed;
    bagwise_error *error; /* written by the first thread to fail */
} shared;

static void *take_chunks(void *argument) {
    shared *all = argument;
    bagwise_scorer *scorer = NULL;
    bagwise_error error;
    bagwise_status status = bagwise_scorer_new(all->model, &scorer, &error);
    size_t start = 0;
    while (status == BAGWISE_OK && !all->failed &&
           (start = atomic_fetch_add(&all->next, CHUNK)) < all->count)
        for (size_t i = start; status == BAGWISE_OK && i < bw_min(start + CHUNK, all->count); i++)
            status = all->step(all->context, i, scorer, &error);
    if (status != BAGWISE_OK && !atomic_exchange(&all->failed, true))
        *all->error = error;
    bagwise_scorer_free(scorer);
    return NULL;
}

bool sweep(invocation *call, const bagwise_model *model, size_t count, sweep_step *step,
           void *context) {
    shared all = {
        .model = model, .count = count, .step = step, .context = context, .error = &call->why};
    size_t wanted = bw_min(call->threads - 1, count / CHUNK);
    pthread_t *helpers = calloc(wanted + 1, sizeof *helpers);
    size_t started = 0;
    while (helpers && started < wanted &&
           pthread_create(&helpers[started], NULL, take_chunks, &all) == 0)
        started++;
    take_chunks(&all);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return succeeded(all.failed ? all.error->status : BAGWISE_OK, NULL, &call->why);
}

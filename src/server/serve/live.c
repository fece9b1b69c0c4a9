#include "server/serve/live.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdio.h>

/* A scorer grows with the new words and long texts that it meets, so each is replaced in time. */
enum { SCORER_LIFE_BYTES = 128 << 10 };

/* ---- Snapshots ---- */

snapshot *live_hold(live_model *self) {
    bw_mutex_lock(&self->serving);
    snapshot *held = self->current;
    held->holders++;
    bw_mutex_unlock(&self->serving);
    return held;
}

void live_release(live_model *self, snapshot *held) {
    if (!held)
        return;
    bw_mutex_lock(&self->serving);
    bool last = --held->holders == 0;
    bw_mutex_unlock(&self->serving);
    if (!last)
        return;
    for (size_t i = 0; i < held->idle.count; i++)
        bagwise_scorer_free(held->idle.items[i].scorer);
    free(held->idle.items);
    bagwise_mix_free(held->mix);
    bagwise_model_free(held->model);
    free(held);
}

bagwise_status live_borrow_scorer(live_model *self, snapshot *held, lent_scorer *lent,
                                  bagwise_error *error) {
    bw_mutex_lock(&self->serving);
    *lent = held->idle.count > 0 ? held->idle.items[--held->idle.count] : (lent_scorer){0};
    bw_mutex_unlock(&self->serving);
    return lent->scorer ? BAGWISE_OK : bagwise_scorer_new(held->model, &lent->scorer, error);
}

void live_return_scorer(live_model *self, snapshot *held, lent_scorer lent) {
    bw_mutex_lock(&self->serving);
    bool kept = lent.bytes < SCORER_LIFE_BYTES && BW_PUSH(held->idle, lent);
    bw_mutex_unlock(&self->serving);
    if (!kept)
        bagwise_scorer_free(lent.scorer);
}

/* The label's count, which is made if it is new. Classes come in order, so `*at` only moves on. */
static label_count *find_count(live_model *self, const char *label, size_t *at) {
    int order = 1;
    while (*at < self->counts.count && (order = strcmp(self->counts.items[*at]->label, label)) < 0)
        ++*at;
    if (order == 0)
        return self->counts.items[*at];
    label_count *fresh = BW_RESERVE(self->counts, self->counts.count)
                             ? bw_allocate_zeroed(1, sizeof *fresh + strlen(label) + 1)
                             : NULL;
    if (fresh) {
        memcpy(fresh->label, label, strlen(label) + 1);
        label_count **place = self->counts.items + *at;
        memmove(place + 1, place, (self->counts.count++ - *at) * sizeof(label_count *));
        *place = fresh;
    }
    return fresh;
}

/* Builds all that the model would otherwise build for some request. A model that opens may yet give
 * no scorer, if an expert is unknown or unsound. Any later failure only leaves the work undone. */
static bagwise_status warm_up(const bagwise_model *model, unsigned threads, bagwise_error *error) {
    OWNED(bagwise_scorer) *scorer = NULL;
    BW_TRY(bagwise_scorer_new(model, &scorer, error));
    if (bagwise_score(scorer, bw_text_of("text"), &(bagwise_answer){0}, NULL) == BAGWISE_OK) {
        (void)bagwise_model_expect(model, UINT64_MAX, threads, NULL);
        (void)bagwise_scorer_familiarity(scorer, &(double){0}, NULL);
    }
    return BAGWISE_OK;
}

/* Puts a model in service. If that succeeds, it takes the model over and leaves NULL. */
static bagwise_status install(live_model *self, bagwise_model **made, unsigned threads,
                              bagwise_error *error) {
    bagwise_model *model = *made;
    BW_TRY(warm_up(model, threads, error));
    bagwise_summary summary = bagwise_model_summary(model);
    snapshot *next = bw_allocate_zeroed(1, sizeof *next + summary.classes * sizeof(label_count *));
    bool enough = next;
    for (size_t i = 0, at = 0; enough && i < summary.classes; i++)
        enough = (next->counts[i] = find_count(self, bagwise_model_class(model, i).label, &at));
    bagwise_mix *mix = NULL, *earlier = self->current ? self->current->mix : NULL;
    if (!enough || bagwise_mix_new(model, earlier, &mix, NULL) != BAGWISE_OK) {
        free(next);
        return BAGWISE_ERROR_MEMORY;
    }
    (void)bagwise_mix_shift(mix, &(bagwise_shift){0}, NULL); /* which warms it up */
    next->model = model;
    next->summary = summary;
    next->mix = mix;
    next->holders = 1;
    *made = NULL;
    bw_mutex_lock(&self->serving);
    snapshot *last = self->current;
    self->current = next;
    bw_mutex_unlock(&self->serving);
    live_release(self, last);
    return BAGWISE_OK;
}

/* ---- Following the file. The caller holds `replacing`. ---- */

/* By copy, since a mapped file could be overwritten under us. */
static bagwise_status load(live_model *self, bagwise_error *error) {
    const server_options *options = self->options;
    OWNED(bagwise_model) *model = NULL;
    BW_TRY(bagwise_model_load(options->model_path, &model, error));
    bagwise_summary summary = bagwise_model_summary(model);
    if (summary.classes < 2 && !summary.tagger && !self->settings.allow_changes)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "the model knows only one class, so it has nothing to choose from; teach it "
                       "another, or serve it with `allow-changes`");
    BW_TRY(options->equip(options->context, model, self->current ? self->current->model : NULL,
                          error));
    return bw_report(error, install(self, &model, options->threads, error));
}

static bagwise_status follow_file(live_model *self, bagwise_error *error) {
    const server_options *options = self->options;
    uint64_t checksum = 0;
    if (bagwise_file_checksum(options->model_path, &checksum, NULL) == BAGWISE_OK &&
        checksum == bagwise_model_checksum(self->current->model)) {
        self->stale = false;
        return BAGWISE_OK;
    }
    char line[sizeof error->message + 100];
    double start = bw_seconds();
    bagwise_status status = load(self, error);
    if (status == BAGWISE_OK) {
        self->reloads++;
        (void)snprintf(line, sizeof line, "Took up the new model, of %" PRIu64 " documents.",
                       self->current->summary.documents);
    } else {
        /* The file may still be being copied. Trying it takes at most a tenth of our time. */
        self->retry_at = start + 10 * (bw_seconds() - start);
        (void)snprintf(line, sizeof line, "Kept the old model: %s", error->message);
    }
    if (status == BAGWISE_OK || !self->stale || checksum != self->refused_checksum)
        options->log(options->context, line);
    self->stale = status != BAGWISE_OK;
    self->refused_checksum = checksum;
    return status;
}

void live_watch(live_model *self) {
    if (!bw_mutex_try_lock(&self->replacing))
        return;
    if (bw_seconds() >= self->retry_at)
        (void)follow_file(self, &(bagwise_error){0});
    bw_mutex_unlock(&self->replacing);
}

/* ---- Changes ---- */

/* Half the cores are left to predictions. */
static unsigned writer_threads(const live_model *self) {
    return (bw_thread_count(self->options->threads) + 1) / 2;
}

static change_list take_queue(live_model *self) {
    bw_mutex_lock(&self->queueing);
    change_list taken = self->queue;
    self->queue = (change_list){0};
    bw_mutex_unlock(&self->queueing);
    return taken;
}

/* The caller holds the file's lock, and `replacing`. The record goes first, so that the model never
 * holds a correction which the record lacks. */
static bagwise_status save_changes(live_model *self, bagwise_lock *lock, change_list batch,
                                   bagwise_model **model, bagwise_error *error) {
    BW_TRY(follow_file(self, error));
    if (!(*model =
              changes_apply(self->current->model, batch.items, batch.count, writer_threads(self))))
        return BAGWISE_OK;
    if (self->settings.corrections_path)
        BW_TRY(changes_record(self->settings.corrections_path, batch.items, batch.count, error));
    BW_TRY(bagwise_lock_save(lock, *model, error));
    self->rewrites++;
    return BAGWISE_OK;
}

/* One rewrite, for all that is queued by the time that the file's lock is ours. */
static change_list rewrite(live_model *self) {
    bagwise_lock *lock = NULL;
    OWNED(bagwise_model) *model = NULL;
    bagwise_error error;
    bagwise_status status = bagwise_lock_new(self->options->model_path, &lock, &error);
    change_list batch = take_queue(self);
    self->rewriting = true;
    bw_mutex_lock(&self->replacing);
    if (status == BAGWISE_OK)
        status = save_changes(self, lock, batch, &model, &error);
    bagwise_lock_free(lock);
    if (model && status == BAGWISE_OK)
        status = bw_report(&error, install(self, &model, writer_threads(self), &error));
    if (status != BAGWISE_OK)
        self->options->log(self->options->context, error.message);
    for (size_t i = 0; i < batch.count; i++) {
        change *each = batch.items[i];
        each->held = self->current->summary.documents;
        if (status != BAGWISE_OK && each->error.status == BAGWISE_OK)
            each->error = error;
    }
    bw_mutex_unlock(&self->replacing);
    self->rewriting = false;
    return batch;
}

/* A request that finds no writer at work becomes one, for all that are waiting (group commit). */
bagwise_status live_apply(live_model *self, change *wanted) {
    bw_mutex_lock(&self->queueing);
    bool queued = BW_PUSH(self->queue, wanted);
    self->waiting++;
    while (queued && !wanted->done && self->has_writer)
        bw_condition_wait(&self->changes_done, &self->queueing);
    if (queued && !wanted->done) {
        self->has_writer = true;
        bw_mutex_unlock(&self->queueing);
        change_list batch = rewrite(self);
        bw_mutex_lock(&self->queueing);
        for (size_t i = 0; i < batch.count; i++)
            batch.items[i]->done = true;
        free(batch.items);
        self->has_writer = false;
        bw_condition_wake_all(&self->changes_done);
    }
    self->waiting--;
    bw_mutex_unlock(&self->queueing);
    return queued ? wanted->error.status : bw_report(&wanted->error, BAGWISE_ERROR_MEMORY);
}

bagwise_status live_open(live_model *self, bagwise_error *error) {
    self->serving = self->replacing = self->queueing = BW_MUTEX_INIT;
    self->changes_done = BW_CONDITION_INIT;
    BW_TRY(load(self, error));
    if (!self->settings.allow_changes)
        return BAGWISE_OK;
    const bagwise_model *model = self->current->model;
    if (self->current->summary.exported ||
        strcmp(bagwise_model_option(model, "forget"), "true") != 0)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "a model that was exported, or trained with `no-forget`, cannot be "
                       "corrected; serve the full model, or leave out `allow-changes`");
    return bagwise_check_destination(self->options->model_path, error);
}

void live_close(live_model *self) {
    live_release(self, self->current);
    for (size_t i = 0; i < self->counts.count; i++)
        free(self->counts.items[i]);
    free(self->counts.items);
}

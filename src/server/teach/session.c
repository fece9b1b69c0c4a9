#include "server/teach/session.h"

#include "os/system.h"

enum {
    RANDOM_EVERY = 2,    /* chosen texts teach more, but the estimates rest on the others */
    PROPOSAL_EVERY = 20, /* answers */
    ENCODED_FIRST = 20000,
    ENCODED_AT_ONCE = 128
};

/* ---- The model's file ---- */

/* What another command put in the model is not in the store, so a new model would lose it. */
static bagwise_status check_model_is_ours(session *self, bagwise_error *error) {
    const char *path = self->options->model_path;
    uint64_t checksum;
    BW_TRY(bagwise_file_checksum(path, &checksum, error));
    if (checksum == 0 || checksum == self->own_checksum)
        return BAGWISE_OK;
    OWNED(bagwise_model) *model = NULL;
    BW_TRY(bagwise_model_load(path, &model, error));
    const char *maker = bagwise_model_note(model, BAGWISE_NOTE_MADE_BY);
    if (!maker || strcmp(maker, ROUND_MAKER) != 0)
        return BW_FAIL(error, BAGWISE_ERROR_CONFLICT,
                       "another command has changed this model, so it was left as it is; move it "
                       "to another name, and teach will make its own again from your labels");
    self->own_checksum = checksum;
    return BAGWISE_OK;
}

static bagwise_status save_model(session *self, const bagwise_model *model, bagwise_error *error) {
    OWNED(bagwise_lock) *lock = NULL;
    BW_TRY(bagwise_lock_new(self->options->model_path, &lock, error));
    BW_TRY(check_model_is_ours(self, error));
    BW_TRY(bagwise_lock_save(lock, model, error));
    self->own_checksum = bagwise_model_checksum(model);
    return BAGWISE_OK;
}

/* ---- The learner. Each step is entered with the lock, and works without it. ---- */

/* The encoder keeps the vectors, so this only does the slow part early, where it can be shown. */
static void encode_texts(session *self, bagwise_encoder *encoder) {
    size_t count = bw_min(self->data.items.count, ENCODED_FIRST);
    float *vectors =
        bw_allocate(ENCODED_AT_ONCE * bagwise_encoder_spec_of(encoder)->dimensions, sizeof(float));
    bool going = vectors != NULL;
    for (size_t done = 0; going && done < count && !self->closing; done += ENCODED_AT_ONCE) {
        self->encoded = (double)done / (double)count;
        bw_mutex_unlock(&self->lock);
        going =
            bagwise_encode(encoder, self->data.texts + done, bw_min(ENCODED_AT_ONCE, count - done),
                           self->options->threads, vectors, NULL) == BAGWISE_OK;
        bw_mutex_lock(&self->lock);
    }
    self->encoded = 1;
    free(vectors);
}

/* Topics are for a person with no categories, and later for texts that fit none. */
static bool needs_proposal(const session *self, const teach_round *round) {
    if (!round->model)
        return round->category_count < 2 && (!self->proposal.topics || self->proposal_is_new);
    return round->entries.count >= PROPOSAL_EVERY &&
           (round->category_count != self->proposed_among ||
            round->entries.count / PROPOSAL_EVERY != self->proposed_at / PROPOSAL_EVERY);
}

static void retrain(session *self) {
    const server_options *options = self->options;
    uint64_t revision = self->store.revision;
    teach_round *next;
    bagwise_error error = {0};
    bagwise_status status = round_new(&self->store, &next);
    bw_mutex_unlock(&self->lock);
    bool trained =
        status == BAGWISE_OK &&
        (status = round_train(next, self->model_options, options->threads, &error)) == BAGWISE_OK;
    if (trained && next->model)
        status = bw_locate(&error, save_model(self, next->model, &error), options->model_path);
    bw_mutex_lock(&self->lock);
    round_free(trained ? self->round : next);
    if (trained)
        self->round = next;
    self->proposal_is_due = trained && needs_proposal(self, next);
    self->problem = bw_report(&error, status) == BAGWISE_OK ? (bagwise_error){0} : error;
    self->tried = revision;
    bw_condition_wake_all(&self->changed);
}

static void propose(session *self) {
    const teach_round *round = self->round;
    proposal made;
    bagwise_error error;
    bw_mutex_unlock(&self->lock);
    bagwise_status status =
        round_propose(round, self->model_options, self->options->threads, &made, &error);
    bw_mutex_lock(&self->lock);
    if (bw_report(&error, status) != BAGWISE_OK)
        self->problem = error;
    proposal_release(&self->proposal);
    self->proposal = made;
    self->proposal_is_new = round->model != NULL;
    self->proposal_is_due = false;
    self->proposed_at = round->entries.count;
    self->proposed_among = round->category_count;
}

/* A store that could not be read whole must not become the model. */
static bool is_behind(const session *self) {
    return self->tried != self->store.revision && !self->store.unsaved;
}

static void learn(void *context) {
    session *self = context;
    bagwise_encoder *encoder = bagwise_options_encoder(self->model_options);
    bw_mutex_lock(&self->lock);
    if (encoder)
        encode_texts(self, encoder);
    for (;;) {
        if (is_behind(self))
            retrain(self);
        else if (self->closing)
            break;
        else if (self->proposal_is_due)
            propose(self);
        else
            bw_condition_wait(&self->changed, &self->lock);
    }
    bw_mutex_unlock(&self->lock);
}

bagwise_status session_catch_up(session *self, bagwise_error *error) {
    BW_TRY(store_refresh(&self->store, error));
    bw_condition_wake_all(&self->changed);
    while (is_behind(self))
        bw_condition_wait(&self->changed, &self->lock);
    if (self->store.unsaved)
        return BW_FAIL(error, BAGWISE_ERROR_IO,
                       "the labels' files cannot be read; mend them first");
    if (self->round && self->round->revision == self->tried)
        return BAGWISE_OK;
    *error = self->problem;
    return error->status;
}

/* ---- Asking ---- */

void session_start(session *self) {
    for (double end = bw_seconds() + 1;
         is_behind(self) && self->encoded == 1 && bw_seconds() < end;) {
        bw_mutex_unlock(&self->lock);
        bw_sleep(5);
        bw_mutex_lock(&self->lock);
    }
    self->shown = BAGWISE_NONE;
}

static bool show_first_open(session *self, const size_t *items, size_t count,
                            asking_reason reason) {
    for (size_t i = 0; i < count; i++)
        if (!store_entry(&self->store, items[i])) {
            self->shown = items[i];
            self->shown_because = reason;
            return true;
        }
    return false;
}

size_t session_shown(session *self) {
    const teach_round *round = self->round;
    if (self->shown != BAGWISE_NONE && !store_entry(&self->store, self->shown))
        return self->shown;
    bool may_choose = !self->only_at_random && self->store.entries.count % RANDOM_EVERY == 0;
    if (may_choose && (show_first_open(self, self->data.common, self->data.common_count, COMMON) ||
                       (round && show_first_open(self, round->batch, round->batch_count, HARD))))
        return self->shown;
    self->shown_because = DRAWN_AT_RANDOM;
    size_t next = store_sample_size(&self->store);
    return self->shown = next < self->data.items.count ? next : BAGWISE_NONE;
}

void session_show_again(session *self, size_t item) {
    if (store_entry(&self->store, item))
        return;
    self->shown = item;
    self->shown_because = item == store_sample_size(&self->store)  ? DRAWN_AT_RANDOM
                          : self->data.items.items[item].is_common ? COMMON
                                                                   : HARD;
}

/* ---- Opening and closing ---- */

bagwise_status session_open(session *self, const server_options *options,
                            const teach_options *teaching, bagwise_error *error) {
    *self = (session){.options = options,
                      .learner = {.run = learn, .context = self},
                      .model_options = teaching->model_options,
                      .encoded = bagwise_options_encoder(teaching->model_options) ? 0 : 1,
                      .lock = BW_MUTEX_INIT,
                      .changed = BW_CONDITION_INIT,
                      .shown = BAGWISE_NONE};
    const char *path = options->model_path;
    BW_TRY(bw_locate(error, bagwise_check_destination(path, error), path));
    BW_TRY(dataset_open(&self->data, teaching->input, teaching->reading, error));
    BW_TRY(store_open(&self->store, &self->data, path, error));
    BW_TRY(bw_locate(error, check_model_is_ours(self, error), path));
    return session_take_options(self, teaching, error);
}

bagwise_status session_close(session *self, bagwise_error *error) {
    if (self->has_learner) {
        bw_mutex_lock(&self->lock);
        self->closing = true;
        bw_condition_wake_all(&self->changed);
        bw_mutex_unlock(&self->lock);
        bw_thread_join(&self->learner);
    }
    proposal_release(&self->proposal);
    round_free(self->round);
    store_close(&self->store);
    dataset_close(&self->data);
    if (self->problem.status != BAGWISE_OK)
        *error = self->problem;
    return self->problem.status;
}

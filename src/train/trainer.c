#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "model/model.h"
#include "os/threads.h"
#include "train/fingerprints.h"
#include "train/notes.h"
#include "train/shard.h"

/* A batch is shared out in stretches of about this many bytes. */
enum { TASK_BYTES = 1 << 17 };

typedef struct shard_place {
    bw_shard *shard;
    bool busy;
    uintptr_t last_user;
} shard_place;

struct bagwise_trainer {
    bw_settings settings;
    bw_notes notes;
    bw_fingerprints fingerprints;
    bw_mutex lock; /* guards what follows */
    BW_ARRAY(shard_place) places;
    uint64_t documents;
    bagwise_error failure; /* once set, the sums cannot be trusted */
};

bagwise_status bagwise_trainer_new(const bagwise_options *options, bagwise_trainer **trainer,
                                   bagwise_error *error) {
    *trainer = bw_allocate_zeroed(1, sizeof **trainer);
    if (!*trainer)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    (*trainer)->lock = BW_MUTEX_INIT;
    bagwise_status status = bw_settings_init(&(*trainer)->settings, options, error);
    if (status != BAGWISE_OK) {
        bagwise_trainer_free(*trainer);
        *trainer = NULL;
    }
    return bw_report(error, status);
}

bagwise_status bagwise_trainer_resume(const bagwise_model *model, bagwise_trainer **trainer,
                                      bagwise_error *error) {
    BW_TRY(bagwise_trainer_new(&model->settings.options, trainer, error));
    bagwise_status status = bagwise_trainer_merge(*trainer, model, error);
    if (status != BAGWISE_OK) {
        bagwise_trainer_free(*trainer);
        *trainer = NULL;
    }
    return status;
}

static void free_shards(bagwise_trainer *trainer) {
    for (size_t i = 0; i < trainer->places.count; i++)
        bw_shard_free(trainer->places.items[i].shard);
    BW_RELEASE(trainer->places);
}

void bagwise_trainer_free(bagwise_trainer *trainer) {
    if (!trainer)
        return;
    free_shards(trainer);
    bw_fingerprints_release(&trainer->fingerprints);
    bw_notes_release(&trainer->notes);
    bw_settings_release(&trainer->settings);
    free(trainer);
}

/* Starts a call that adds `documents`. After a failure, every call fails the same way. */
static bagwise_status begin(bagwise_trainer *trainer, uint64_t documents, bagwise_error *error) {
    bw_mutex_lock(&trainer->lock);
    *error = trainer->failure;
    error->document = BAGWISE_NONE;
    trainer->documents += documents;
    bool too_many = trainer->documents > BAGWISE_MAX_DOCUMENTS;
    bw_mutex_unlock(&trainer->lock);
    if (too_many)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "more than %d documents; train on a part of them", BAGWISE_MAX_DOCUMENTS);
    return error->status;
}

static bagwise_status end(bagwise_trainer *trainer, bagwise_status status, bagwise_error *cause,
                          bagwise_error *error) {
    if (bw_report(cause, status) == BAGWISE_OK)
        return BAGWISE_OK;
    bw_mutex_lock(&trainer->lock);
    trainer->failure = *cause;
    bw_mutex_unlock(&trainer->lock);
    if (error)
        *error = *cause;
    return status;
}

/* A thread gets the shard that it used last if it can, since that one is in its core's cache. */
static bagwise_status borrow_shard(bagwise_trainer *trainer, bw_shard **shard,
                                   bagwise_error *error) {
    bw_mutex_lock(&trainer->lock);
    size_t chosen = trainer->places.count;
    for (size_t i = 0; i < trainer->places.count; i++) {
        const shard_place *place = &trainer->places.items[i];
        if (!place->busy && (chosen == trainer->places.count || place->last_user == bw_thread_id()))
            chosen = i;
    }
    bagwise_status status = BAGWISE_OK;
    if (chosen < trainer->places.count)
        *shard = trainer->places.items[chosen].shard;
    else if (!BW_RESERVE(trainer->places, chosen))
        status = BAGWISE_ERROR_MEMORY;
    else
        status = bw_shard_new(&trainer->settings, shard, error);
    if (status == BAGWISE_OK) {
        trainer->places.items[chosen] = (shard_place){*shard, true, bw_thread_id()};
        trainer->places.count = bw_max(trainer->places.count, chosen + 1);
    }
    bw_mutex_unlock(&trainer->lock);
    return status;
}

static void return_shard(bagwise_trainer *trainer, const bw_shard *shard) {
    bw_mutex_lock(&trainer->lock);
    for (size_t i = 0; i < trainer->places.count; i++)
        trainer->places.items[i].busy &= trainer->places.items[i].shard != shard;
    bw_mutex_unlock(&trainer->lock);
}

static bagwise_status add_document(bw_shard *shard, const bagwise_document *document,
                                   bagwise_error *error) {
    uint64_t fingerprint;
    BW_TRY(bw_shard_read(shard, document, &fingerprint, error));
    BW_NEED(!shard->settings->can_forget || BW_PUSH(shard->fingerprints, fingerprint));
    return bw_shard_count(shard, 1, error);
}

typedef struct batch {
    bagwise_trainer *trainer;
    const bagwise_document *documents;
    size_t count, stretch;
} batch;

static bagwise_status add_stretch(void *context, size_t task, unsigned worker,
                                  bagwise_error *error) {
    (void)worker;
    const batch *job = context;
    bw_shard *shard;
    BW_TRY(borrow_shard(job->trainer, &shard, error));
    bw_range stretch = bw_stretch_at(job->count, job->stretch, task);
    bagwise_status status = BAGWISE_OK;
    for (size_t i = stretch.first; status == BAGWISE_OK && i < stretch.end; i++)
        status = bw_blame(error, add_document(shard, &job->documents[i], error), i);
    return_shard(job->trainer, shard);
    return status;
}

bagwise_status bagwise_trainer_add(bagwise_trainer *trainer, const bagwise_document *documents,
                                   size_t count, unsigned threads, bagwise_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; threads != 1 && i < count; i++)
        bytes += documents[i].text.size;
    batch job = {trainer, documents, count, count / (bytes / TASK_BYTES + 1) + 1};
    bagwise_error cause;
    bagwise_status status = begin(trainer, count, &cause);
    if (status == BAGWISE_OK)
        status =
            bw_parallel(threads, bw_stretch_count(count, job.stretch), add_stretch, &job, &cause);
    return end(trainer, status, &cause, error);
}

static bagwise_status gather_fingerprints(bagwise_trainer *trainer) {
    for (size_t i = 0; i < trainer->places.count; i++)
        BW_TRY(bw_fingerprints_take(&trainer->fingerprints,
                                    &trainer->places.items[i].shard->fingerprints));
    return BAGWISE_OK;
}

static bagwise_status forget_document(bagwise_trainer *trainer, bw_shard *shard,
                                      const bagwise_document *document, bagwise_error *error) {
    uint64_t fingerprint;
    bool held;
    BW_TRY(bw_shard_read(shard, document, &fingerprint, error));
    BW_TRY(bw_fingerprints_remove(&trainer->fingerprints, fingerprint, &held));
    if (!held)
        return BW_FAIL(error, BAGWISE_ERROR_NOT_LEARNT,
                       "the model does not hold this document under this label; give the text and "
                       "the label that it was learnt with");
    trainer->documents--;
    return bw_shard_count(shard, -1, error);
}

static bagwise_status forget(bagwise_trainer *trainer, const bagwise_document *documents,
                             size_t count, bagwise_error *error) {
    BW_TRY(begin(trainer, 0, error));
    if (!trainer->settings.can_forget)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this model was trained without the fingerprints that forgetting needs; "
                       "train it again without those documents");
    BW_TRY(gather_fingerprints(trainer));
    bw_shard *shard;
    BW_TRY(borrow_shard(trainer, &shard, error));
    bagwise_status status = BAGWISE_OK;
    for (size_t i = 0; status == BAGWISE_OK && i < count; i++)
        status = bw_blame(error, forget_document(trainer, shard, &documents[i], error), i);
    return_shard(trainer, shard);
    return status;
}

bagwise_status bagwise_trainer_forget(bagwise_trainer *trainer, const bagwise_document *documents,
                                      size_t count, bagwise_error *error) {
    bagwise_error cause;
    return end(trainer, forget(trainer, documents, count, &cause), &cause, error);
}

static bagwise_status merge(bagwise_trainer *trainer, const bagwise_model *model,
                            bagwise_error *error) {
    const bw_tables *tables = &model->tables;
    BW_TRY(begin(trainer, bw_at(&tables->counts, BW_COUNT_DOCUMENTS), error));
    if (tables->exported.count)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "an exported model can only predict; use the model that it came from");
    if (tables->has_unknown_sections)
        return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                       "the model holds parts from a newer release, which a change would lose; "
                       "upgrade bagwise");
    BW_TRY(bw_settings_match(&trainer->settings, &model->settings, error));
    BW_TRY(bw_notes_merge(&trainer->notes, &tables->notes, error));
    bw_shard *shard;
    BW_TRY(borrow_shard(trainer, &shard, error));
    bagwise_status status = bw_shard_absorb(shard, tables, error);
    return_shard(trainer, shard);
    return status;
}

bagwise_status bagwise_trainer_merge(bagwise_trainer *trainer, const bagwise_model *model,
                                     bagwise_error *error) {
    bagwise_error cause;
    return end(trainer, merge(trainer, model, &cause), &cause, error);
}

bagwise_status bagwise_trainer_set_note(bagwise_trainer *trainer, const char *key,
                                        const char *value, bagwise_error *error) {
    bw_mutex_lock(&trainer->lock);
    bagwise_status status = bw_notes_set(&trainer->notes, key, value, error);
    bw_mutex_unlock(&trainer->lock);
    return bw_report(error, status);
}

static bagwise_status fill_draft(bagwise_trainer *trainer, unsigned threads, bagwise_model *draft,
                                 bagwise_error *error) {
    bw_tables *tables = &draft->tables;
    BW_TRY(bw_settings_init(&draft->settings, &trainer->settings.options, error));
    tables->levels = draft->settings.text.ngrams;
    BW_TRY(bw_notes_store(&trainer->notes, &tables->notes, &draft->pool));
    BW_TRY(gather_fingerprints(trainer));
    BW_TRY(bw_fingerprints_store(&trainer->fingerprints, threads, &tables->fingerprints.combined));
    size_t count = trainer->places.count;
    bw_shard **shards = bw_pool_zeroed(&draft->pool, count, sizeof(bw_shard *));
    BW_NEED(shards);
    for (size_t i = 0; i < count; i++)
        shards[i] = trainer->places.items[i].shard;
    BW_TRY(bw_collate(shards, count, threads, tables, &draft->pool, error));
    free_shards(trainer);
    return BAGWISE_OK;
}

bagwise_status bagwise_trainer_finish(bagwise_trainer *trainer, unsigned threads,
                                      bagwise_model **model, bagwise_error *error) {
    *model = NULL;
    threads = bw_thread_count(threads); /* or each step would ask the system again */
    bagwise_error cause;
    bagwise_model *draft = NULL;
    bagwise_status status = begin(trainer, 0, &cause);
    if (status == BAGWISE_OK)
        status = bw_model_new(&draft);
    if (status == BAGWISE_OK)
        status = fill_draft(trainer, threads, draft, &cause);
    if (status == BAGWISE_OK)
        status = bw_derive(draft, threads, &cause);
    if (status == BAGWISE_OK)
        status = bw_model_publish(draft, false, threads, model, &cause);
    bagwise_model_free(draft);
    bw_describe(&trainer->failure, BAGWISE_ERROR_UNSUPPORTED,
                "this trainer has finished; resume from its model to go on");
    return end(trainer, status, &cause, error);
}

#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "model/search.h"
#include "os/threads.h"
#include "train/draft.h"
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
    size_t sample_limit; /* 0 for none */
    bw_notes notes;
    bw_backlog backlog;
    bw_fingerprints fingerprints;
    bw_shard *withdrawals; /* NULL until a document is taken out */
    bw_mutex lock;         /* guards what follows */
    BW_ARRAY(shard_place) places;
    uint64_t documents;
    bagwise_error failure; /* once set, the sums cannot be trusted */
};

bagwise_status bagwise_trainer_new(const bagwise_options *options, bagwise_trainer **trainer,
                                   bagwise_error *error) {
    *trainer = bw_allocate_zeroed(1, sizeof **trainer);
    if (!*trainer)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    (*trainer)->lock = (*trainer)->fingerprints.lock = BW_MUTEX_INIT;
    bagwise_status status = bw_settings_init(&(*trainer)->settings, options, error);
    bw_backlog_init(&(*trainer)->backlog, (*trainer)->settings.text.ngrams);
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

void bagwise_trainer_free(bagwise_trainer *trainer) {
    if (!trainer)
        return;
    for (size_t i = 0; i < trainer->places.count; i++)
        bw_shard_free(trainer->places.items[i].shard);
    BW_RELEASE(trainer->places);
    bw_shard_free(trainer->withdrawals);
    bw_backlog_release(&trainer->backlog);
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
        status = bw_shard_new(&trainer->settings, &trainer->backlog, shard, error);
    if (status == BAGWISE_OK) {
        trainer->places.items[chosen] = (shard_place){*shard, true, bw_thread_id()};
        trainer->places.count = bw_max(trainer->places.count, chosen + 1);
    }
    bw_mutex_unlock(&trainer->lock);
    return status;
}

/* A shard that failed may be half way through something, so no other thread gets it. */
static bagwise_status return_shard(bagwise_trainer *trainer, const bw_shard *shard,
                                   bagwise_status status) {
    bw_mutex_lock(&trainer->lock);
    for (size_t i = 0; status == BAGWISE_OK && i < trainer->places.count; i++)
        trainer->places.items[i].busy &= trainer->places.items[i].shard != shard;
    bw_mutex_unlock(&trainer->lock);
    return status;
}

/* ---- Batches ---- */

typedef struct batch batch;

/* What a call does with one of its documents or texts. */
typedef bagwise_status batch_step(batch *job, bw_shard *shard, size_t index, bagwise_error *error);

struct batch {
    bagwise_trainer *trainer;
    batch_step *step;
    const bagwise_document *documents;
    const bagwise_text *texts; /* in place of the documents */
    size_t count, stretch;

    /* For correcting. */
    bagwise_corrections *corrections;
    bw_fingerprint_list held;
    bw_label_list labels;
};

static bagwise_status run_stretch(void *context, size_t task, unsigned worker,
                                  bagwise_error *error) {
    (void)worker;
    batch *job = context;
    bw_shard *shard;
    BW_TRY(borrow_shard(job->trainer, &shard, error));
    bw_range stretch = bw_stretch_at(job->count, job->stretch, task);
    bagwise_status status = BAGWISE_OK;
    for (size_t i = stretch.first; status == BAGWISE_OK && i < stretch.end; i++)
        status = bw_blame(error, job->step(job, shard, i, error), i);
    return return_shard(job->trainer, shard, status);
}

static bagwise_status run_batch(batch *job, unsigned threads, bagwise_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; threads != 1 && i < job->count; i++)
        bytes += job->texts ? job->texts[i].size : job->documents[i].text.size;
    job->stretch = job->count / (bytes / TASK_BYTES + 1) + 1;
    return bw_parallel(threads, bw_stretch_count(job->count, job->stretch), run_stretch, job,
                       error);
}

static bagwise_status add_document(batch *job, bw_shard *shard, size_t index,
                                   bagwise_error *error) {
    BW_TRY(bw_shard_read(shard, &job->documents[index], error));
    if (shard->settings->can_forget) {
        bw_fingerprint fingerprint;
        BW_TRY(bw_shard_fingerprint(shard, &job->trainer->fingerprints, &fingerprint));
        BW_NEED(BW_PUSH(shard->fingerprints, fingerprint));
    }
    return bw_shard_count(shard, error);
}

bagwise_status bagwise_trainer_add(bagwise_trainer *trainer, const bagwise_document *documents,
                                   size_t count, unsigned threads, bagwise_error *error) {
    batch job = {.trainer = trainer, .step = add_document, .documents = documents, .count = count};
    bagwise_error cause;
    bagwise_status status = begin(trainer, count, &cause);
    if (status == BAGWISE_OK)
        status = run_batch(&job, threads, &cause);
    return end(trainer, status, &cause, error);
}

/* ---- Few labels ---- */

static bagwise_status add_hints(batch *job, unsigned threads, bagwise_error *error) {
    const bw_settings *settings = &job->trainer->settings;
    BW_TRY(begin(job->trainer, 0, error));
    if (settings->method != BW_AUTO || settings->tags)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`keywords` and `unlabelled` text need `method` auto, without `tags`");
    return run_batch(job, threads, error);
}

static bagwise_status add_keyword(batch *job, bw_shard *shard, size_t index, bagwise_error *error) {
    return bw_shard_add_keyword(shard, &job->documents[index], error);
}

bagwise_status bagwise_trainer_add_keywords(bagwise_trainer *trainer,
                                            const bagwise_document *keywords, size_t count,
                                            bagwise_error *error) {
    batch job = {.trainer = trainer, .step = add_keyword, .documents = keywords, .count = count};
    bagwise_error cause;
    return end(trainer, add_hints(&job, 1, &cause), &cause, error);
}

static bagwise_status add_unlabelled(batch *job, bw_shard *shard, size_t index,
                                     bagwise_error *error) {
    return bw_shard_add_unlabelled(shard, job->texts[index], error);
}

bagwise_status bagwise_trainer_add_unlabelled(bagwise_trainer *trainer, const bagwise_text *texts,
                                              size_t count, unsigned threads,
                                              bagwise_error *error) {
    batch job = {.trainer = trainer, .step = add_unlabelled, .texts = texts, .count = count};
    bagwise_error cause;
    return end(trainer, add_hints(&job, threads, &cause), &cause, error);
}

/* ---- Forgetting and correcting ---- */

static bagwise_status gather_fingerprints(bagwise_trainer *trainer) {
    for (size_t i = 0; i < trainer->places.count; i++)
        BW_TRY(bw_fingerprints_take(&trainer->fingerprints,
                                    &trainer->places.items[i].shard->fingerprints));
    return BAGWISE_OK;
}

static bagwise_status change(batch *job, bagwise_error *error) {
    bagwise_trainer *trainer = job->trainer;
    BW_TRY(begin(trainer, 0, error));
    if (!trainer->settings.can_forget)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this model was trained without the fingerprints that forgetting and "
                       "correcting need; train it again");
    BW_TRY(gather_fingerprints(trainer));
    return run_batch(job, 1, error);
}

static bagwise_status withdraw(bagwise_trainer *trainer, const bagwise_document *document,
                               bagwise_error *error) {
    if (!trainer->withdrawals)
        BW_TRY(bw_shard_new(&trainer->settings, &trainer->backlog, &trainer->withdrawals, error));
    bw_shard *shard = trainer->withdrawals;
    shard->withdraws = true;
    bw_fingerprint fingerprint;
    bool held;
    BW_TRY(bw_shard_read(shard, document, error));
    BW_TRY(bw_shard_fingerprint(shard, &trainer->fingerprints, &fingerprint));
    BW_TRY(bw_fingerprints_remove(&trainer->fingerprints, fingerprint.text, fingerprint.label_set,
                                  &held));
    if (!held)
        return BW_FAIL(error, BAGWISE_ERROR_NOT_LEARNT,
                       "the model does not hold this document under this label; give the text and "
                       "the label that it was learnt with");
    trainer->documents--;
    return bw_shard_count(shard, error);
}

static bagwise_status forget_document(batch *job, bw_shard *shard, size_t index,
                                      bagwise_error *error) {
    (void)shard;
    return withdraw(job->trainer, &job->documents[index], error);
}

bagwise_status bagwise_trainer_forget(bagwise_trainer *trainer, const bagwise_document *documents,
                                      size_t count, bagwise_error *error) {
    batch job = {
        .trainer = trainer, .step = forget_document, .documents = documents, .count = count};
    bagwise_error cause;
    return end(trainer, change(&job, &cause), &cause, error);
}

static bagwise_status correct_document(batch *job, bw_shard *shard, size_t index,
                                       bagwise_error *error) {
    bagwise_trainer *trainer = job->trainer;
    bw_fingerprints *all = &trainer->fingerprints;
    bw_fingerprint wanted;
    BW_TRY(bw_shard_read(shard, &job->documents[index], error));
    BW_TRY(bw_shard_fingerprint(shard, all, &wanted));
    BW_TRY(bw_fingerprints_find(all, wanted.text, &job->held));
    uint32_t moved = 0;
    for (size_t i = 0; i < job->held.count; i++) {
        bw_fingerprint held = job->held.items[i];
        if (held.label_set == wanted.label_set)
            continue;
        BW_TRY(bw_list_label_set(all, held.label_set, &job->labels));
        bagwise_document old = {job->documents[index].text, job->labels.items, job->labels.count};
        for (uint32_t copy = 0; copy < held.copies; copy++, moved++)
            BW_TRY(withdraw(trainer, &old, error));
    }
    bagwise_corrections *done = job->corrections;
    ++*(moved ? &done->moved : job->held.count ? &done->known : &done->added);
    wanted.copies = job->held.count ? moved : 1;
    BW_TRY(begin(trainer, wanted.copies, error));
    for (uint32_t copy = 0; copy < wanted.copies; copy++) {
        if (copy)
            BW_TRY(bw_shard_read(shard, &job->documents[index], error));
        BW_TRY(bw_shard_count(shard, error));
    }
    BW_NEED(BW_PUSH(all->list, wanted));
    return BAGWISE_OK;
}

bagwise_status bagwise_trainer_correct(bagwise_trainer *trainer, const bagwise_document *documents,
                                       size_t count, bagwise_corrections *corrections,
                                       bagwise_error *error) {
    bagwise_corrections unwanted = {0};
    batch job = {.trainer = trainer,
                 .step = correct_document,
                 .documents = documents,
                 .count = count,
                 .corrections = corrections ? corrections : &unwanted};
    bagwise_error cause;
    bagwise_status status = change(&job, &cause);
    BW_RELEASE(job.held);
    BW_RELEASE(job.labels);
    return end(trainer, status, &cause, error);
}

/* ---- Merging and finishing ---- */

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
    BW_TRY(bw_fingerprints_load(&trainer->fingerprints, tables));
    return bw_backlog_add_model(&trainer->backlog, model, error);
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

/* The last task is that of the withdrawals. */
static bagwise_status close_shard(void *context, size_t task, unsigned worker,
                                  bagwise_error *error) {
    (void)worker;
    bagwise_trainer *trainer = context;
    bw_shard **shard =
        task < trainer->places.count ? &trainer->places.items[task].shard : &trainer->withdrawals;
    bagwise_status status = bw_shard_flush(*shard, error);
    bw_shard_free(*shard);
    *shard = NULL;
    return status;
}

void bw_trainer_limit_sample(bagwise_trainer *trainer, size_t tokens) {
    trainer->sample_limit = tokens;
}

static void cut_sample(bw_sample_table *sample, size_t tokens) {
    size_t texts = bw_column_lower_bound(&sample->first_token, tokens);
    if (texts >= sample->hash.count)
        return;
    sample->hash.count = sample->copies.count = texts;
    sample->first_token.count = sample->first_vote.count = texts + 1;
    sample->tokens.count = bw_at(&sample->first_token, texts);
    sample->vote_class.count = sample->vote_documents.count = bw_at(&sample->first_vote, texts);
}

static bagwise_status finish(bagwise_trainer *trainer, unsigned threads, bw_run *sums,
                             bagwise_model **draft, bagwise_model **model, bagwise_error *error) {
    BW_TRY(begin(trainer, 0, error));
    BW_TRY(gather_fingerprints(trainer));
    trainer->backlog.closing = true;
    BW_TRY(bw_parallel(threads, trainer->places.count + (trainer->withdrawals != NULL), close_shard,
                       trainer, error));
    BW_TRY(bw_backlog_finish(&trainer->backlog, threads, sums, error));
    BW_TRY(
        bw_fingerprints_store(&trainer->fingerprints, threads, &sums->tables, &sums->pool, error));
    bw_fingerprints_release(&trainer->fingerprints);
    BW_TRY(bw_model_new(draft));
    (*draft)->tables = sums->tables;
    if (trainer->sample_limit)
        cut_sample(&(*draft)->tables.sample, trainer->sample_limit);
    BW_TRY(bw_settings_init(&(*draft)->settings, &trainer->settings.options, error));
    BW_TRY(bw_notes_store(&trainer->notes, &(*draft)->tables.notes, &(*draft)->pool));
    BW_TRY(bw_derive(*draft, threads, error));
    return bw_model_publish(*draft, &sums->pool, threads, model, error);
}

bagwise_status bagwise_trainer_finish(bagwise_trainer *trainer, unsigned threads,
                                      bagwise_model **model, bagwise_error *error) {
    *model = NULL;
    bagwise_error cause;
    bagwise_model *draft = NULL;
    bw_run sums = {0};
    bagwise_status status = finish(trainer, bw_thread_count(threads), &sums, &draft, model, &cause);
    bagwise_model_free(draft);
    bw_pool_release(&sums.pool);
    bw_describe(&trainer->failure, BAGWISE_ERROR_UNSUPPORTED,
                "this trainer has finished; resume from its model to go on");
    return end(trainer, status, &cause, error);
}

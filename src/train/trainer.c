#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "model/search.h"
#include "os/threads.h"
#include "train/draft.h"
#include "train/notes.h"
#include "train/relabel.h"
#include "train/shard_set.h"

/* A batch is shared out in stretches of about this many bytes. */
enum { TASK_BYTES = 1 << 17 };

struct bagwise_trainer {
    bw_settings settings;
    size_t sample_limit; /* 0 unless it is hurried */
    bw_notes notes;
    bw_backlog backlog;
    bw_shard_commons commons;
    bw_shard_set additions, withdrawals;
    bw_mutex lock; /* guards what follows */
    uint64_t documents;
    bagwise_error failure; /* once set, the sums cannot be trusted */
};

bagwise_status bagwise_trainer_new(const bagwise_options *options, bagwise_trainer **trainer,
                                   bagwise_error *error) {
    *trainer = NULL;
    OWNED(bagwise_trainer) *self = bw_allocate_zeroed(1, sizeof *self);
    if (!self)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    self->lock = self->commons.fingerprints.lock = self->commons.vectors.lock = BW_MUTEX_INIT;
    self->commons.settings = &self->settings;
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        self->commons.gates[kind] = bw_open_gate(kind, options && options->encoder);
    self->additions = self->withdrawals = (bw_shard_set){
        &self->commons, &self->backlog, .lock = BW_MUTEX_INIT, .all_back = BW_CONDITION_INIT};
    self->withdrawals.withdraws = true;
    BW_TRY(bw_report(error, bw_settings_init(&self->settings, options, error)));
    if (options && options->values[BW_OPTION_ENCODER].given && !options->encoder)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "an `encoder` is named, but not given; see bagwise_options_set_encoder");
    *trainer = bw_hand_over(&self);
    return BAGWISE_OK;
}

void bagwise_trainer_free(bagwise_trainer *trainer) {
    if (!trainer)
        return;
    bw_shard_set_release(&trainer->additions);
    bw_shard_set_release(&trainer->withdrawals);
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        free(trainer->commons.gates[kind].texts.items);
    bw_backlog_release(&trainer->backlog);
    bw_fingerprints_release(&trainer->commons.fingerprints);
    bw_vector_set_release(&trainer->commons.vectors);
    bw_arena_release(&trainer->notes.arena);
    bw_settings_release(&trainer->settings);
    free(trainer);
}

/* Starts a call that adds `documents`. After a failure, every call fails the same way. */
static bagwise_status begin(bagwise_trainer *trainer, uint64_t documents, bagwise_error *error) {
    BW_HOLD(&trainer->lock);
    *error = trainer->failure;
    error->document = BAGWISE_NONE;
    trainer->documents += documents;
    if (trainer->documents > BAGWISE_MAX_DOCUMENTS)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "more than %d documents; train on a part of them", BAGWISE_MAX_DOCUMENTS);
    return error->status;
}

static bagwise_status end(bagwise_trainer *trainer, bagwise_status status, bagwise_error *cause,
                          bagwise_error *error) {
    if (bw_report(cause, status) == BAGWISE_OK)
        return BAGWISE_OK;
    BW_HOLD(&trainer->lock);
    trainer->failure = *cause;
    if (error)
        *error = *cause;
    return status;
}

/* ---- Batches ---- */

typedef struct batch batch;

/* What a call does with one of its documents or texts. */
typedef bagwise_status batch_step(batch *job, bw_shard *shard, size_t index, bagwise_error *error);

struct batch {
    bagwise_trainer *trainer;
    enum { LEARNS, HINTS, CHANGES } kind;
    batch_step *step;
    size_t count;
    const bagwise_document *documents;
    const bagwise_text *texts; /* in place of the documents */
    bool withdraws;
    uint32_t moved; /* for forgetting: the copies that go only to change their labels, or 0 */

    /* For correcting. */
    bagwise_corrections *corrections;
    bw_fingerprint_list held;
    bw_label_list labels;
};

static bagwise_status run_stretch(void *context, bw_task task) {
    batch *job = context;
    bw_shard_set *set = job->withdraws ? &job->trainer->withdrawals : &job->trainer->additions;
    for (bw_range left = task.items; left.first < left.end;) {
        bw_shard *shard;
        BW_TRY(bw_borrow_shard(set, &shard, task.error));
        bagwise_status status;
        do {
            status =
                bw_blame(task.error, job->step(job, shard, left.first, task.error), left.first);
            left.first++;
        } while (status == BAGWISE_OK && !bw_shard_is_wanted_back(set, shard) &&
                 left.first < left.end);
        BW_TRY(bw_return_shard(set, shard, status));
    }
    return BAGWISE_OK;
}

static bagwise_status run_batch(batch *job, unsigned threads, bagwise_error *error) {
    size_t bytes = 0;
    for (size_t i = 0; threads != 1 && job->texts && i < job->count; i++)
        bytes += job->texts[i].size;
    for (size_t i = 0; threads != 1 && job->documents && i < job->count; i++)
        bytes += job->documents[i].text.size;
    size_t stretch = job->count / (bytes / TASK_BYTES + 1) + 1;
    return bw_parallel(threads, job->count, stretch, run_stretch, job, error);
}

static bagwise_status gather_fingerprints(bagwise_trainer *trainer) {
    for (size_t i = 0; i < trainer->additions.shards.count; i++)
        BW_TRY(bw_fingerprints_take(&trainer->commons.fingerprints,
                                    &trainer->additions.shards.items[i]->fingerprints));
    return BAGWISE_OK;
}

static bagwise_status check_and_run(batch *job, unsigned threads, bagwise_error *error) {
    bagwise_trainer *trainer = job->trainer;
    BW_TRY(begin(trainer, job->kind == LEARNS ? job->count : 0, error));
    if (job->kind == HINTS && trainer->settings.method != BW_AUTO)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`keywords` and `unlabelled` text need `method` auto");
    if (job->kind == CHANGES && !trainer->settings.can_forget)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this model was trained without the fingerprints that forgetting and "
                       "correcting need; train it again");
    if (job->kind == CHANGES)
        BW_TRY(gather_fingerprints(trainer));
    return run_batch(job, threads, error);
}

/* The whole of a public call. */
static bagwise_status call(batch job, unsigned threads, bagwise_error *error) {
    bagwise_error cause;
    bagwise_status status = check_and_run(&job, threads, &cause);
    BW_RELEASE(job.held);
    BW_RELEASE(job.labels);
    return end(job.trainer, status, &cause, error);
}

static bagwise_status add_document(batch *job, bw_shard *shard, size_t index,
                                   bagwise_error *error) {
    BW_TRY(bw_shard_read(shard, &job->documents[index], error));
    BW_TRY(bw_shard_count(shard, 1));
    if (job->trainer->settings.can_forget) {
        bw_fingerprint fingerprint;
        BW_TRY(bw_shard_fingerprint(shard, &fingerprint));
        BW_NEED(BW_PUSH(shard->fingerprints, fingerprint));
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_trainer_add(bagwise_trainer *trainer, const bagwise_document *documents,
                                   size_t count, unsigned threads, bagwise_error *error) {
    return call((batch){trainer, LEARNS, add_document, count, documents}, threads, error);
}

/* ---- Few labels ---- */

static bagwise_status add_keyword(batch *job, bw_shard *shard, size_t index, bagwise_error *error) {
    return bw_shard_add_keyword(shard, &job->documents[index], error);
}

bagwise_status bagwise_trainer_add_keywords(bagwise_trainer *trainer,
                                            const bagwise_document *keywords, size_t count,
                                            bagwise_error *error) {
    return call((batch){trainer, HINTS, add_keyword, count, keywords}, 1, error);
}

static bagwise_status add_unlabelled(batch *job, bw_shard *shard, size_t index,
                                     bagwise_error *error) {
    return bw_shard_add_unlabelled(shard, job->texts[index], error);
}

bagwise_status bagwise_trainer_add_unlabelled(bagwise_trainer *trainer, const bagwise_text *texts,
                                              size_t count, unsigned threads,
                                              bagwise_error *error) {
    return call((batch){trainer, HINTS, add_unlabelled, count, .texts = texts}, threads, error);
}

bagwise_status bagwise_trainer_forget_unlabelled(bagwise_trainer *trainer,
                                                 const bagwise_text *texts, size_t count,
                                                 bagwise_error *error) {
    batch job = {trainer, HINTS, add_unlabelled, count, .texts = texts, .withdraws = true};
    return call(job, 1, error);
}

/* ---- Forgetting and correcting ---- */

static bagwise_status forget_document(batch *job, bw_shard *shard, size_t index,
                                      bagwise_error *error) {
    bagwise_trainer *trainer = job->trainer;
    bw_fingerprint fingerprint;
    bool held;
    BW_TRY(bw_shard_read(shard, &job->documents[index], error));
    BW_TRY(bw_shard_fingerprint(shard, &fingerprint));
    fingerprint.copies = job->moved ? job->moved : 1;
    BW_TRY(bw_fingerprints_remove(&trainer->commons.fingerprints, &fingerprint, &held));
    if (!held)
        return BW_FAIL(error, BAGWISE_ERROR_NOT_LEARNT,
                       "the model does not hold this document under this label; give the text and "
                       "the label that it was learnt with");
    trainer->documents -= fingerprint.copies;
    shard->chosen = fingerprint.chosen;
    shard->unspelt = job->moved != 0;
    BW_TRY(bw_shard_count(shard, fingerprint.copies));
    return job->moved ? BAGWISE_OK
                      : bw_shard_add_unlabelled(shard, job->documents[index].text, error);
}

bagwise_status bagwise_trainer_forget(bagwise_trainer *trainer, const bagwise_document *documents,
                                      size_t count, bagwise_error *error) {
    batch job = {trainer, CHANGES, forget_document, count, documents, .withdraws = true};
    return call(job, 1, error);
}

/* Counts some copies of the document that was read last. */
static bagwise_status add_copies(bagwise_trainer *trainer, bw_shard *shard, bw_fingerprint copies,
                                 bagwise_error *error) {
    BW_TRY(begin(trainer, copies.copies, error));
    BW_NEED(BW_PUSH(trainer->commons.fingerprints.list, copies));
    shard->chosen = copies.chosen;
    return bw_shard_count(shard, copies.copies);
}

/* A text's copies move in one step, since each of many records may move them all. */
static bagwise_status correct_document(batch *job, bw_shard *shard, size_t index,
                                       bagwise_error *error) {
    bagwise_trainer *trainer = job->trainer;
    bw_fingerprints *all = &trainer->commons.fingerprints;
    bw_fingerprint wanted;
    BW_TRY(bw_shard_read(shard, &job->documents[index], error));
    BW_TRY(bw_shard_fingerprint(shard, &wanted));
    BW_TRY(bw_list_label_set(all, wanted.label_set, &job->labels)); /* as the model spells them */
    BW_TRY(bw_shard_read_labels(
        shard, &(bagwise_document){.labels = job->labels.items, .label_count = job->labels.count},
        error));
    BW_TRY(bw_fingerprints_find(all, wanted.text, &job->held));
    bool moved = false;
    for (size_t i = 0; i < job->held.count; i++) {
        bw_fingerprint held = job->held.items[i];
        if (held.label_set == wanted.label_set)
            continue;
        BW_TRY(bw_list_label_set(all, held.label_set, &job->labels));
        bagwise_document old = {job->documents[index].text, job->labels.items, job->labels.count,
                                held.chosen};
        batch withdrawal = {trainer, CHANGES, forget_document, 1, &old, .withdraws = true};
        withdrawal.moved = held.copies;
        BW_TRY(run_batch(&withdrawal, 1, error));
        held.label_set = wanted.label_set;
        BW_TRY(add_copies(trainer, shard, held, error));
        moved = true;
    }
    bagwise_corrections *done = job->corrections;
    ++*(moved ? &done->moved : job->held.count ? &done->known : &done->added);
    return job->held.count ? BAGWISE_OK : add_copies(trainer, shard, wanted, error);
}

bagwise_status bagwise_trainer_correct(bagwise_trainer *trainer, const bagwise_document *documents,
                                       size_t count, bagwise_corrections *corrections,
                                       bagwise_error *error) {
    bagwise_corrections unwanted = {0};
    batch job = {trainer, CHANGES, correct_document, count, documents};
    job.corrections = corrections ? corrections : &unwanted;
    return call(job, 1, error);
}

/* ---- Merging and finishing ---- */

/* Unless `from` is NULL, that class is relabelled on the way. */
static bagwise_status merge(bagwise_trainer *trainer, const bagwise_model *model,
                            const bagwise_text *from, const bagwise_text *to,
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
    BW_TRY(bw_vector_set_load(&trainer->commons.vectors, model));
    BW_TRY(bw_backlog_add_model(&trainer->backlog, model));
    bw_run *run = &trainer->backlog.items[trainer->backlog.count - 1];
    if (from)
        BW_TRY(bw_relabel(model, *from, to, run, error));
    BW_TRY(
        bw_fingerprints_load(&trainer->commons.fingerprints, &run->tables, model->settings.tags));
    return bw_backlog_trim(&trainer->backlog, false, 1, error);
}

bagwise_status bagwise_trainer_merge(bagwise_trainer *trainer, const bagwise_model *model,
                                     bagwise_error *error) {
    bagwise_error cause;
    return end(trainer, merge(trainer, model, NULL, NULL, &cause), &cause, error);
}

static bagwise_status resume(const bagwise_model *model, const bagwise_text *from,
                             const bagwise_text *to, bagwise_trainer **trainer,
                             bagwise_error *error) {
    BW_TRY(bagwise_trainer_new(&model->settings.options, trainer, error));
    bagwise_error cause;
    bagwise_status status = end(*trainer, merge(*trainer, model, from, to, &cause), &cause, error);
    if (status != BAGWISE_OK)
        bagwise_trainer_free(bw_hand_over(trainer));
    return status;
}

bagwise_status bagwise_trainer_resume(const bagwise_model *model, bagwise_trainer **trainer,
                                      bagwise_error *error) {
    return resume(model, NULL, NULL, trainer, error);
}

bagwise_status bagwise_trainer_relabel(const bagwise_model *model, bagwise_text from,
                                       const bagwise_text *to, bagwise_trainer **trainer,
                                       bagwise_error *error) {
    return resume(model, &from, to, trainer, error);
}

bagwise_status bagwise_trainer_set_note(bagwise_trainer *trainer, const char *key,
                                        const char *value, bagwise_error *error) {
    BW_HOLD(&trainer->lock);
    return bw_report(error, bw_notes_set(&trainer->notes, key, value, error));
}

void bw_trainer_hurry(bagwise_trainer *trainer, size_t tokens) {
    trainer->sample_limit = tokens;
}

static void cut_sample(bw_sample_table *sample, size_t tokens) {
    size_t texts = bw_column_lower_bound(&sample->first_token, tokens);
    if (texts >= sample->hash.count)
        return;
    sample->hash.count = sample->copies.count = texts;
    sample->chosen.count = bw_min(sample->chosen.count, texts);
    sample->first_token.count = sample->first_vote.count = texts + 1;
    sample->tokens.count = bw_at(&sample->first_token, texts);
    sample->vote_class.count = sample->vote_documents.count = bw_at(&sample->first_vote, texts);
}

static bagwise_status finish(bagwise_trainer *trainer, unsigned threads, bagwise_model **model,
                             bagwise_error *error) {
    BW_TRY(begin(trainer, 0, error));
    BW_TRY(gather_fingerprints(trainer));
    BW_TRY(bw_shard_set_flush(&trainer->additions, threads, error));
    BW_TRY(bw_shard_set_flush(&trainer->withdrawals, threads, error));
    bw_shard_set_release(&trainer->additions);
    bw_shard_set_release(&trainer->withdrawals);
    SCOPED(bw_run_release) bw_run sums = {.needs_votes = !trainer->settings.tags};
    sums.keeps_bare_nodes = trainer->sample_limit != 0;
    BW_TRY(bw_backlog_finish(&trainer->backlog, threads, &sums, error));
    if (!sums.tables.class_hash.count)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "the model would hold no documents with a label; it needs at least one");
    BW_TRY(bw_fingerprints_store(&trainer->commons.fingerprints, threads, &sums.tables, &sums.arena,
                                 error));
    bw_fingerprints_release(&trainer->commons.fingerprints);
    OWNED(bagwise_model) *draft = NULL;
    BW_TRY(bw_model_new(&draft));
    draft->tables = sums.tables;
    if (trainer->sample_limit && !trainer->settings.options.encoder) /* which learns from it all */
        cut_sample(&draft->tables.sample, trainer->sample_limit);
    BW_TRY(bw_settings_init(&draft->settings, &trainer->settings.options, error));
    draft->tables.notes = trainer->notes.pairs;
    if (trainer->settings.options.encoder)
        BW_TRY(bw_vector_set_store(&trainer->commons.vectors, draft, threads, error));
    BW_TRY(bw_derive(draft, threads, error));
    return bw_model_publish(draft, &sums.arena, threads, model, error);
}

bagwise_status bagwise_trainer_finish(bagwise_trainer *trainer, unsigned threads,
                                      bagwise_model **model, bagwise_error *error) {
    *model = NULL;
    bagwise_error cause;
    bagwise_status status = finish(trainer, bw_thread_count(threads), model, &cause);
    bw_describe(&trainer->failure, BAGWISE_ERROR_UNSUPPORTED,
                "this trainer has finished; resume from its model to go on");
    return end(trainer, status, &cause, error);
}

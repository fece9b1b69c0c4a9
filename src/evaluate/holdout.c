/* Cross-validation and audit: judging each training document with a model that has seen neither it
 * nor any near-copy. One model is trained on them all, and what is held out is taken out again. */
#include "evaluate/evaluation.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "score/batch.h"
#include "text/groups.h"
#include "train/draft.h"

enum {
    DEFAULT_FOLDS = 10,
    WAVE = 2,           /* folds tested at once, to fill the time when one uses a single thread */
    ROUND = 4096,       /* the groups that are left out between two reports of progress */
    FIT_TOKENS = 150000 /* enough for a fold's few weights, at a sixth of the cost */
};

typedef struct group {
    const bw_member *members;
    size_t count;
    uint32_t stratum; /* its lowest class */
} group;

typedef struct holdout {
    const bagwise_document *documents;
    size_t count;
    bagwise_job job;
    bagwise_evaluation *evaluation;
    bw_arena arena;
    bool leaves_out; /* one text at a time, so that a fold is only a round */

    /* The documents again, fold by fold, with copies side by side. */
    bagwise_document *dealt;
    bw_member *members;
    size_t folds, *starts;

    size_t first_fold; /* of the wave in hand */
    unsigned threads;  /* for each of its folds */
} holdout;

static bagwise_status report_progress(const holdout *self, size_t done, bagwise_error *error) {
    if (!self->job.progress || self->job.progress(self->job.context, done, self->count))
        return BAGWISE_OK;
    return BW_FAIL(error, BAGWISE_ERROR_CANCELLED, "cancelled");
}

static bagwise_status train_whole(const holdout *self, const bagwise_options *options,
                                  bagwise_model **model, bagwise_error *error) {
    SCOPED(bw_settings_release) bw_settings settings = {0}; /* for its copy of the options */
    OWNED(bagwise_trainer) *trainer = NULL;
    BW_TRY(bw_settings_init(&settings, options, error));
    BW_TRY(bagwise_options_set(&settings.options, "forget", "true", error));
    BW_TRY(bagwise_trainer_new(&settings.options, &trainer, error));
    BW_TRY(bagwise_trainer_add(trainer, self->documents, self->count, self->job.threads, error));
    return bagwise_trainer_finish(trainer, self->job.threads, model, error);
}

static int by_stratum(const void *left, const void *right) {
    const group *a = left, *b = right;
    return a->stratum != b->stratum ? BW_ORDER(a->stratum, b->stratum)
                                    : BW_ORDER(a->members->group, b->members->group);
}

/* Dealing them out in class order stratifies the folds. Hash order within a class shuffles them in
 * a way that the order of the input cannot change. */
static bagwise_status form_groups(holdout *self, group *groups, size_t *count,
                                  bagwise_error *error) {
    const bw_ids *truths = &self->evaluation->truths;
    bw_member *members = bw_arena_zeroed(&self->arena, self->count, sizeof *members);
    BW_NEED(members && groups);
    BW_TRY(bw_group_copies(&self->evaluation->whole->settings.text, self->documents, self->count,
                           self->job.threads, members, error));
    for (size_t i = 0; i < self->count; i++) {
        if (!i || members[i].group != members[i - 1].group)
            groups[(*count)++] = (group){&members[i], 0, UINT32_MAX};
        group *last = &groups[*count - 1];
        BW_TRY(bw_find_truths(self->evaluation, &self->documents[members[i].document], error));
        last->count++;
        if (truths->count && truths->items[0] < last->stratum)
            last->stratum = truths->items[0];
    }
    qsort(groups, *count, sizeof *groups, by_stratum);
    if (*count < 2)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "every document has the same text; check `text-column`");
    return BAGWISE_OK;
}

/* Group i is in fold i % folds. */
static bagwise_status deal(holdout *self, size_t folds, bagwise_error *error) {
    SCOPED_BLOCK group *groups = bw_allocate(self->count, sizeof *groups);
    size_t count = 0, at = 0;
    BW_TRY(form_groups(self, groups, &count, error));
    self->folds = self->leaves_out ? bw_stretch_count(count, ROUND) : bw_min(folds, count);
    self->dealt = bw_arena_allocate(&self->arena, self->count, sizeof *self->dealt);
    self->members = bw_arena_allocate(&self->arena, self->count, sizeof *self->members);
    self->starts = bw_arena_zeroed(&self->arena, self->folds + 1, sizeof *self->starts);
    BW_NEED(self->dealt && self->members && self->starts);
    for (size_t fold = 0; fold < self->folds; fold++) {
        for (size_t i = fold; i < count; i += self->folds)
            for (size_t j = 0; j < groups[i].count; j++, at++) {
                self->members[at] = groups[i].members[j];
                self->dealt[at] = self->documents[self->members[at].document];
            }
        self->starts[fold + 1] = at;
    }
    return BAGWISE_OK;
}

typedef struct fold {
    const holdout *all;
    const bagwise_document *documents;
    const bw_member *members;
    size_t count;
    bw_tested tested;
} fold;

/* Scores a text without its copies. The method takes out its near-copies itself. */
static bagwise_status score_left_out(bagwise_scorer *scorer, const bagwise_document *copies,
                                     size_t count, bagwise_decision *decision,
                                     bagwise_error *error) {
    BW_TRY(bagwise_score_left_out(scorer, copies, count, &decision->best, error));
    decision->labels = bagwise_scorer_rank(scorer, 1);
    decision->label_count = decision->best.known > 0;
    decision->reason = decision->best.known ? BAGWISE_ANSWERED : BAGWISE_NO_EVIDENCE;
    return BAGWISE_OK;
}

/* The first of a text's copies is scored for them all. */
static bagwise_status judge_copies(void *context, size_t first, bagwise_text text,
                                   bagwise_scorer *scorer, bagwise_error *error) {
    static const bagwise_guess only_class = {0, 1, 0};
    const fold *self = context;
    bagwise_evaluation *evaluation = self->all->evaluation;
    size_t end = first;
    if (first && self->members[first].hash == self->members[first - 1].hash)
        return BAGWISE_OK;
    while (end < self->count && self->members[end].hash == self->members[first].hash)
        end++;
    bool chooses = bw_has_choice(self->tested.model);
    bw_verdict verdict = {.tested = &self->tested,
                          .decision = {&only_class, 1, BAGWISE_ANSWERED, {0, 1, 1}},
                          .scorer = chooses ? scorer : NULL};
    if (self->all->leaves_out)
        BW_TRY(
            score_left_out(scorer, self->documents + first, end - first, &verdict.decision, error));
    else if (chooses)
        BW_TRY(bagwise_decide(scorer, text, &self->tested.rule, &verdict.decision, error));
    for (size_t i = first; i < end; i++) {
        verdict.document = &self->documents[i];
        verdict.index = self->members[i].document;
        /* A chosen document teaches, but is no fair test. */
        if (evaluation->audits || !verdict.document->chosen)
            BW_TRY(bw_count_verdict(evaluation, &verdict, error));
    }
    return BAGWISE_OK;
}

static bagwise_status forget_fold(const fold *self, bagwise_model **model, bagwise_error *error) {
    const bagwise_evaluation *evaluation = self->all->evaluation;
    OWNED(bagwise_trainer) *trainer = NULL;
    BW_TRY(bagwise_trainer_resume(evaluation->whole, &trainer, error));
    /* A promise is only as bold as its sample is large, so that gets all of it. */
    bw_trainer_hurry(trainer, evaluation->policy.has_precision || evaluation->policy.has_recall
                                  ? SIZE_MAX
                                  : FIT_TOKENS);
    bagwise_status status = bagwise_trainer_forget(trainer, self->documents, self->count, error);
    if (status == BAGWISE_OK)
        status = bagwise_trainer_finish(trainer, self->all->threads, model, error);
    if (status == BAGWISE_ERROR_INPUT && evaluation->metrics.tagger)
        return BW_FAIL(error, status, "too few different documents have a tag to hold any out");
    return status;
}

/* A fold may hold all of some class, or change its commonest spelling and so its place. `places` is
 * room for two numbers for each class. */
static bagwise_status prepare_model(fold *self, const bagwise_model *model, size_t *places,
                                    bagwise_error *error) {
    const bagwise_evaluation *evaluation = self->all->evaluation;
    size_t classes = evaluation->whole->classes, found = evaluation->metrics.found;
    size_t *from_whole = memset(places + classes, 0xFF, classes * sizeof *places);
    self->tested = (bw_tested){.model = model, .to_whole = places, .from_whole = from_whole};
    BW_TRY(bw_match_classes(model, evaluation->whole, places, error));
    for (size_t i = 0; i < model->classes; i++)
        from_whole[places[i]] = i;
    if (found != BAGWISE_NONE && from_whole[found] == BAGWISE_NONE)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "too few different documents have the label to `find` to hold any out");
    return bagwise_model_rule(model, &evaluation->policy, &self->tested.rule, error);
}

static bagwise_status test_fold(void *context, bw_task task) {
    const holdout *all = context;
    const size_t *start = all->starts + all->first_fold + task.number;
    fold self = {all, all->dealt + *start, all->members + *start, start[1] - *start,
                 all->evaluation->own};
    OWNED(bagwise_model) *model = NULL;
    SCOPED_BLOCK size_t *places = bw_allocate(2 * self.tested.model->classes, sizeof *places);
    BW_NEED(places);
    if (!all->leaves_out) {
        BW_TRY(forget_fold(&self, &model, task.error));
        BW_TRY(prepare_model(&self, model, places, task.error));
    }
    bw_batch texts = {self.documents, sizeof *self.documents, self.count, all->leaves_out};
    return bw_score_each(self.tested.model, texts, all->threads, judge_copies, &self, task.error);
}

static bagwise_status test_folds(holdout *self, bagwise_error *error) {
    unsigned threads = bw_thread_count(self->job.threads);
    while (self->first_fold < self->folds) {
        size_t count = threads < WAVE || self->folds - self->first_fold < WAVE ? 1 : WAVE;
        self->threads = threads / (unsigned)count;
        BW_TRY(
            bw_blame(error, bw_parallel(threads, count, 1, test_fold, self, error), BAGWISE_NONE));
        self->first_fold += count;
        BW_TRY(report_progress(self, self->starts[self->first_fold], error));
    }
    return BAGWISE_OK;
}

static bagwise_status judge_all(holdout *self, const bagwise_options *options,
                                const bagwise_policy *policy, size_t folds, bool audits,
                                bagwise_error *error) {
    if (folds == 1)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "`folds` must be at least 2");
    size_t tests = 0;
    for (size_t i = 0; i < self->count; i++)
        tests += audits || !self->documents[i].chosen;
    if (self->count && !tests)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "every document was chosen, so none is a fair test; label some at random");
    BW_TRY(report_progress(self, 0, error));
    bagwise_model *whole;
    BW_TRY(train_whole(self, options, &whole, error));
    bagwise_status status = bagwise_evaluation_new(whole, policy, &self->evaluation, error);
    if (status != BAGWISE_OK) {
        bagwise_model_free(whole);
        return status;
    }
    self->evaluation->whole = whole;
    self->evaluation->audits = audits;
    bagwise_metrics *metrics = &self->evaluation->metrics;
    if (!bw_has_choice(whole))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "every document has the label \"%.200s\"; this needs two classes or more",
                       bagwise_model_class(whole, 0).label);
    self->leaves_out = audits && !folds && !bagwise_model_encoder(whole) && !metrics->tagger &&
                       bw_method_of(&whole->settings)->score_left_out;
    BW_TRY(deal(self, folds ? folds : DEFAULT_FOLDS, error));
    metrics->folds = self->leaves_out ? 0 : self->folds;
    BW_TRY(test_folds(self, error));
    const bagwise_metrics *finished;
    return bagwise_evaluation_metrics(self->evaluation, &finished, error);
}

static bagwise_status hold_out(holdout self, const bagwise_options *options,
                               const bagwise_policy *policy, size_t folds, bool audits,
                               bagwise_evaluation **evaluation, bagwise_error *error) {
    bagwise_status status = judge_all(&self, options, policy, folds, audits, error);
    bw_arena_release(&self.arena);
    *evaluation = status == BAGWISE_OK ? self.evaluation : NULL;
    if (status != BAGWISE_OK)
        bagwise_evaluation_free(self.evaluation);
    return bw_report(error, status);
}

bagwise_status bagwise_cross_validate(const bagwise_options *options, const bagwise_policy *policy,
                                      const bagwise_document *documents, size_t count, size_t folds,
                                      const bagwise_job *job, bagwise_evaluation **evaluation,
                                      bagwise_error *error) {
    holdout self = {.documents = documents, .count = count, .job = job ? *job : (bagwise_job){0}};
    return hold_out(self, options, policy, folds, false, evaluation, error);
}

bagwise_status bagwise_audit(const bagwise_options *options, const bagwise_document *documents,
                             size_t count, size_t folds, const bagwise_job *job,
                             bagwise_evaluation **evaluation, bagwise_error *error) {
    holdout self = {.documents = documents, .count = count, .job = job ? *job : (bagwise_job){0}};
    return hold_out(self, options, NULL, folds, true, evaluation, error);
}

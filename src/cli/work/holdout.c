#include "work/holdout.h"

#include <math.h>
#include <stdlib.h>

#include "arguments.h"
#include "models.h"
#include "work/sweep.h"

enum { DEFAULT_FOLDS = 10 };

typedef struct member {
    uint64_t hash;
    size_t class_index, document;
} member;

typedef struct group {
    const member *first;
    size_t count;
} group;

static bagwise_status identify(void *context, size_t index, bagwise_scorer *scorer,
                               bagwise_error *error) {
    holdout *self = context;
    const bagwise_document *document = &self->corpus.documents[index].document;
    bagwise_terms terms;
    bagwise_status status = bagwise_analyze(scorer, document->text, &terms, error);
    if (status != BAGWISE_OK)
        return status;
    member *each = &self->members[index];
    *each = (member){.hash = terms.content_hash, .document = index};
    return bagwise_model_find_class(self->whole, document->labels[0], &each->class_index, error);
}

static int by_hash(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    return a->hash != b->hash ? BW_ORDER(a->hash, b->hash)
                              : BW_ORDER(a->class_index, b->class_index);
}

static int by_class(const void *left, const void *right) {
    const member *a = ((const group *)left)->first;
    const member *b = ((const group *)right)->first;
    return a->class_index != b->class_index ? BW_ORDER(a->class_index, b->class_index)
                                            : by_hash(a, b);
}

/* Group g goes in fold g % folds. In class order that stratifies the folds, and in hash order
 * within a class it shuffles them in a way that the order of the input cannot change. */
static void form_groups(holdout *self) {
    qsort(self->members, self->corpus.count, sizeof(member), by_hash);
    for (size_t i = 0; i < self->corpus.count; i++) {
        if (i == 0 || self->members[i].hash != self->members[i - 1].hash)
            self->groups[self->group_count++].first = &self->members[i];
        self->groups[self->group_count - 1].count++;
    }
    qsort(self->groups, self->group_count, sizeof(group), by_class);
}

bool holdout_prepare(invocation *call, holdout *self) {
    self->folds = DEFAULT_FOLDS;
    if (!option_integer(call, OPTION_FOLDS, 2, BAGWISE_MAX_DOCUMENTS, &self->folds) ||
        !model_options(call, &self->options) || !corpus_read(call, TAKE_LEARNABLE, &self->corpus))
        return false;
    progress_step(&call->progress, "Learning");
    if (!corpus_train(call, &self->corpus, self->options, NULL, NULL, &self->whole))
        return false;
    if (bagwise_model_summary(self->whole).classes < 2)
        return FAIL(&call->why, "every document has the label \"%s\"; %s needs two classes or more",
                    model_label(self->whole, 0), call->command->name);
    size_t count = self->corpus.count;
    self->verdicts = calloc(count, sizeof(verdict));
    self->members = calloc(count, sizeof(member));
    self->groups = calloc(count, sizeof(group));
    if (!allocated(self->verdicts && self->members && self->groups, &call->why) ||
        !sweep(call, self->whole, count, identify, self))
        return false;
    form_groups(self);
    return self->group_count > 1 ||
           FAIL(&call->why, "every document has the same text; check --text-column");
}

void holdout_free(holdout *self) {
    bagwise_options_free(self->options);
    corpus_free(&self->corpus);
    bagwise_model_free(self->whole);
    free(self->verdicts);
    free(self->members);
    free(self->groups);
}

static const bagwise_document *document_of(const holdout *self, const member *each) {
    return &self->corpus.documents[each->document].document;
}

/* `answer` is what `model` makes of the group's text. `scorer` is NULL if it has only one class. */
static bagwise_status record_verdict(holdout *self, const member *each, const bagwise_model *model,
                                     const bagwise_scorer *scorer, bagwise_answer answer,
                                     bagwise_error *error) {
    verdict *result = &self->verdicts[each->document];
    *result = (verdict){answer, each->class_index, -INFINITY};
    const bagwise_document *document = document_of(self, each);
    bagwise_status status =
        bagwise_model_find_class(self->whole, bw_text_of(model_label(model, answer.class_index)),
                                 &result->answer.class_index, error);
    for (size_t i = 0; status == BAGWISE_OK && i < document->label_count; i++) {
        size_t given = BAGWISE_NONE;
        status = bagwise_model_find_class(model, document->labels[i], &given, error);
        if (status != BAGWISE_OK || given == BAGWISE_NONE)
            continue;
        double gap = scorer ? bagwise_scorer_guess(scorer, given).score -
                                  bagwise_scorer_guess(scorer, answer.class_index).score
                            : 0;
        if (gap > result->log_ratio || given == answer.class_index) {
            result->log_ratio = gap;
            status =
                bagwise_model_find_class(self->whole, document->labels[i], &result->given, error);
        }
    }
    return status;
}

static bagwise_status record_verdicts(holdout *self, const group *copies,
                                      const bagwise_model *model, const bagwise_scorer *scorer,
                                      bagwise_answer answer, bagwise_error *error) {
    bagwise_status status = BAGWISE_OK;
    for (size_t i = 0; status == BAGWISE_OK && i < copies->count; i++)
        status = record_verdict(self, copies->first + i, model, scorer, answer, error);
    return status;
}

static bagwise_status judge_left_out(void *context, size_t index, bagwise_scorer *scorer,
                                     bagwise_error *error) {
    holdout *self = context;
    const group *copies = &self->groups[index];
    bagwise_document *documents = calloc(copies->count, sizeof *documents);
    if (!documents) {
        *error = (bagwise_error){.status = BAGWISE_ERROR_MEMORY, .message = "out of memory"};
        return error->status;
    }
    for (size_t i = 0; i < copies->count; i++)
        documents[i] = *document_of(self, copies->first + i);
    bagwise_answer answer;
    bagwise_status status =
        bagwise_score_left_out(scorer, documents, copies->count, &answer, error);
    if (status == BAGWISE_OK)
        status = record_verdicts(self, copies, self->whole, scorer, answer, error);
    free(documents);
    return status;
}

bool holdout_one_by_one(invocation *call, holdout *self) {
    progress_step(&call->progress, "Leaving each document out");
    return sweep(call, self->whole, self->group_count, judge_left_out, self);
}

typedef struct fold {
    holdout *all;
    size_t number;
    bool *held_out; /* for each document */
    bagwise_model *model;
} fold;

static bool is_outside(const void *context, size_t index, bagwise_document *document) {
    (void)document;
    return !((const fold *)context)->held_out[index];
}

static bagwise_status judge_in_fold(void *context, size_t index, bagwise_scorer *scorer,
                                    bagwise_error *error) {
    fold *self = context;
    const group *copies = &self->all->groups[self->number + index * self->all->folds];
    bagwise_answer answer = {.confidence = 1};
    if (bagwise_model_summary(self->model).classes == 1)
        return record_verdicts(self->all, copies, self->model, NULL, answer, error);
    bagwise_status status =
        bagwise_score(scorer, document_of(self->all, copies->first)->text, &answer, error);
    return status != BAGWISE_OK
               ? status
               : record_verdicts(self->all, copies, self->model, scorer, answer, error);
}

static bool run_fold(invocation *call, fold *self, uint64_t *judged) {
    holdout *all = self->all;
    size_t groups = 0;
    uint64_t bytes = 0;
    memset(self->held_out, 0, all->corpus.count * sizeof(bool));
    for (size_t g = self->number; g < all->group_count; g += all->folds, groups++) {
        bytes += document_of(all, all->groups[g].first)->text.size;
        *judged += all->groups[g].count;
        for (size_t i = 0; i < all->groups[g].count; i++)
            self->held_out[all->groups[g].first[i].document] = true;
    }
    self->model = NULL;
    bool done = corpus_train(call, &all->corpus, all->options, is_outside, self, &self->model) &&
                succeeded(bagwise_model_expect(self->model, bytes, call->threads, &call->why), NULL,
                          &call->why) &&
                sweep(call, self->model, groups, judge_in_fold, self);
    bagwise_model_free(self->model);
    return done;
}

bool holdout_by_folds(invocation *call, holdout *self) {
    self->folds = bw_min(self->folds, self->group_count);
    fold each = {.all = self, .held_out = calloc(self->corpus.count, sizeof(bool))};
    bool done = allocated(each.held_out, &call->why);
    for (uint64_t judged = 0; done && each.number < self->folds; each.number++) {
        progress_update(&call->progress, each.number, self->folds, "Cross-validating", judged);
        done = run_fold(call, &each, &judged);
    }
    free(each.held_out);
    return done;
}

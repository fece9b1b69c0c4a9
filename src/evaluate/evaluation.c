/* Testing a model on batches of labelled documents. */
#include "evaluate/evaluation.h"

#include "base/error.h"
#include "base/parallel.h"
#include "model/model.h"
#include "text/encoder.h"

enum { TASK_BYTES = 1 << 16 };

bagwise_status bagwise_evaluation_new(const bagwise_model *model, const bagwise_policy *policy,
                                      bagwise_evaluation **evaluation, bagwise_error *error) {
    *evaluation = NULL;
    bagwise_policy wanted = policy ? *policy : (bagwise_policy){0};
    wanted.guess = false; /* the best guess is scored in any case */
    bagwise_rule rule;
    BW_TRY(bagwise_model_rule(model, &wanted, &rule, error));
    bagwise_evaluation *self = *evaluation = bw_allocate_zeroed(1, sizeof *self);
    if (!self)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    self->own = (bw_tested){.model = model, .rule = rule, .classes = model->classes};
    self->policy = wanted;
    self->lock = BW_MUTEX_INIT;
    self->class_count = model->classes;
    self->metrics.tagger = bagwise_model_summary(model).tagger;
    self->metrics.selective = wanted.has_precision || wanted.has_min_confidence || rule.finds;
    self->metrics.found = rule.finds ? rule.found : BAGWISE_NONE;
    self->policy.find = rule.finds ? bagwise_model_class(model, rule.found).label : NULL;
    return BAGWISE_OK;
}

void bagwise_evaluation_free(bagwise_evaluation *evaluation) {
    if (!evaluation)
        return;
    for (bw_tally *tally = evaluation->tallies, *next; tally; tally = next) {
        next = tally->next;
        bw_tally_free(tally);
    }
    bw_labels_release(&evaluation->labels);
    BW_RELEASE(evaluation->class_of_key);
    bw_arena_release(&evaluation->arena);
    bagwise_model_free(evaluation->whole);
    free(evaluation);
}

bagwise_status bw_tally_borrow(bagwise_evaluation *evaluation, bw_tally **tally) {
    bw_mutex_lock(&evaluation->lock);
    bw_tally **link = &evaluation->tallies;
    while (*link && (*link)->busy)
        link = &(*link)->next;
    if (!*link)
        *link = bw_allocate_zeroed(1, sizeof **link);
    *tally = *link;
    if (*tally)
        (*tally)->busy = true;
    bw_mutex_unlock(&evaluation->lock);
    return *tally ? BAGWISE_OK : BAGWISE_ERROR_MEMORY;
}

void bw_tally_return(bagwise_evaluation *evaluation, bw_tally *tally) {
    bw_mutex_lock(&evaluation->lock);
    tally->busy = false;
    bw_mutex_unlock(&evaluation->lock);
}

/* One blank cell makes a data frame write a column of whole numbers as 1.0, 2.0 and so on. */
static bagwise_status find_as_number(const bagwise_model *model, bagwise_text label,
                                     size_t *class_id) {
    char number[64];
    if (label.size + sizeof ".0" > sizeof number)
        return BAGWISE_OK;
    memcpy(number, label.data, label.size);
    number[label.size] = '\0';
    size_t sign = number[0] == '-', whole = sign + strspn(number + sign, "0123456789");
    size_t end = number[whole] == '.' ? whole + 1 + strspn(number + whole + 1, "0") : whole;
    if (whole == sign || end < label.size)
        return BAGWISE_OK;
    memcpy(number + whole, ".0", sizeof ".0");
    BW_TRY(bagwise_model_find_class(model, (bagwise_text){number, whole}, class_id, NULL));
    return *class_id == BAGWISE_NONE
               ? bagwise_model_find_class(model, bw_text_of(number), class_id, NULL)
               : BAGWISE_OK;
}

bagwise_status bw_find_class_loosely(const bagwise_model *model, bagwise_text label,
                                     size_t *class_id, bagwise_error *error) {
    BW_TRY(bagwise_model_find_class(model, label, class_id, error));
    return *class_id == BAGWISE_NONE ? find_as_number(model, label, class_id) : BAGWISE_OK;
}

/* Labels fall into classes as they would in training, whether or not the model has them. */
static bagwise_status find_class(bagwise_evaluation *self, bagwise_text label, uint32_t *class_id,
                                 bagwise_error *error) {
    const bagwise_model *model = self->own.model;
    uint32_t spelling;
    BW_TRY(bw_labels_add(&self->labels, model->settings.labels, label, &spelling, error));
    self->labels.names.items[spelling].documents++;
    uint32_t key = self->labels.names.items[spelling].key;
    while (self->class_of_key.count <= key)
        BW_NEED(BW_PUSH(self->class_of_key, 0));
    if (!self->class_of_key.items[key]) {
        bagwise_text tidy = bw_lexicon_text(&self->labels.lexicon, spelling);
        size_t found;
        BW_TRY(bw_find_class_loosely(model, tidy, &found, error));
        self->class_of_key.items[key] =
            1 + (uint32_t)(found == BAGWISE_NONE ? self->class_count++ : found);
    }
    *class_id = self->class_of_key.items[key] - 1;
    return BAGWISE_OK;
}

static int by_number(const void *left, const void *right) {
    return BW_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static bagwise_status add_truths(bagwise_evaluation *self, const bagwise_document *document,
                                 bw_ids *truths, bagwise_error *error) {
    if (!document->label_count && !self->metrics.tagger)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "a document has no label; give every one a label");
    BW_NEED(BW_RESERVE(*truths, truths->count + 1 + document->label_count));
    uint32_t *classes = truths->items + truths->count + 1, distinct = 0;
    for (size_t i = 0; i < document->label_count; i++)
        BW_TRY(find_class(self, document->labels[i], &classes[i], error));
    if (document->label_count > 1)
        qsort(classes, document->label_count, sizeof *classes, by_number);
    for (size_t i = 0; i < document->label_count; i++)
        if (!distinct || classes[i] != classes[distinct - 1])
            classes[distinct++] = classes[i];
    truths->items[truths->count] = distinct;
    truths->count += 1 + distinct;
    return BAGWISE_OK;
}

bagwise_status bw_find_truths(bagwise_evaluation *evaluation, const bagwise_document *documents,
                              size_t count, bw_ids *truths, bagwise_error *error) {
    bagwise_status status = BAGWISE_OK;
    bw_mutex_lock(&evaluation->lock);
    for (size_t i = 0; status == BAGWISE_OK && i < count; i++)
        status = bw_blame(error, add_truths(evaluation, &documents[i], truths, error), i);
    bw_mutex_unlock(&evaluation->lock);
    return status;
}

typedef struct batch {
    bagwise_evaluation *evaluation;
    const bagwise_document *documents;
    const bagwise_text *sources;
    size_t count, stretch, before;
} batch;

static bagwise_status test_stretch(const batch *job, bw_range stretch, bw_tally *tally,
                                   bagwise_error *error) {
    bagwise_evaluation *self = job->evaluation;
    if (!tally->scorer)
        BW_TRY(bagwise_scorer_new(self->own.model, &tally->scorer, error));
    tally->truths.count = 0;
    bagwise_status status = bw_find_truths(self, job->documents + stretch.first,
                                           stretch.end - stretch.first, &tally->truths, error);
    if (status != BAGWISE_OK)
        return bw_blame(error, status, stretch.first + error->document);
    const uint32_t *truths = tally->truths.items;
    for (size_t i = stretch.first; i < stretch.end; i++, truths += 1 + *truths) {
        bw_verdict verdict = {.index = job->before + i,
                              .text = job->documents[i].text,
                              .source = job->sources ? job->sources[i] : (bagwise_text){0},
                              .truths = truths,
                              .scorer = tally->scorer};
        status =
            bagwise_decide(tally->scorer, verdict.text, &self->own.rule, &verdict.decision, error);
        BW_TRY(bw_blame(error, status, i));
        BW_TRY(bw_tally_count(tally, self, &self->own, &verdict));
    }
    return BAGWISE_OK;
}

static bagwise_status run_task(void *context, size_t task, unsigned worker, bagwise_error *error) {
    (void)worker;
    const batch *job = context;
    bw_tally *tally;
    BW_TRY(bw_tally_borrow(job->evaluation, &tally));
    bagwise_status status =
        test_stretch(job, bw_stretch_at(job->count, job->stretch, task), tally, error);
    bw_tally_return(job->evaluation, tally);
    return status;
}

bagwise_status bagwise_evaluation_add(bagwise_evaluation *evaluation,
                                      const bagwise_document *documents,
                                      const bagwise_text *sources, size_t count, unsigned threads,
                                      bagwise_error *error) {
    if (evaluation->finished)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this evaluation has given its results; start another");
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += documents[i].text.size;
    BW_TRY(bagwise_model_expect(evaluation->own.model, bytes, threads, error));
    size_t tasks = bw_scoring_cost(evaluation->own.model, bytes, count) / TASK_BYTES + 1;
    batch job = {evaluation, documents, sources, count, count / tasks + 1, 0};
    bw_mutex_lock(&evaluation->lock);
    job.before = evaluation->numbered;
    evaluation->numbered += count;
    bw_mutex_unlock(&evaluation->lock);
    bagwise_status status =
        bw_parallel(threads, bw_stretch_count(count, job.stretch), run_task, &job, error);
    bw_mutex_lock(&evaluation->lock);
    evaluation->failed |= status != BAGWISE_OK;
    bw_mutex_unlock(&evaluation->lock);
    return bw_report(error, status);
}

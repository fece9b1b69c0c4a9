/* Testing a model on batches of labelled documents. */
#include "evaluate/evaluation.h"

#include "base/error.h"
#include "score/batch.h"

bagwise_status bagwise_evaluation_new(const bagwise_model *model, const bagwise_policy *policy,
                                      bagwise_evaluation **evaluation, bagwise_error *error) {
    *evaluation = NULL;
    bagwise_policy wanted = policy ? *policy : (bagwise_policy){0};
    wanted.guess = false; /* the best guess is scored in any case */
    bagwise_rule rule;
    BW_TRY(bagwise_model_rule(model, &wanted, &rule, error));
    bagwise_evaluation *self = bw_allocate_zeroed(1, sizeof *self);
    if (!self || !BW_RESERVE(self->classes, model->classes) || !BW_RESERVE(self->mixups, 0)) {
        bagwise_evaluation_free(self);
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    }
    *evaluation = self;
    self->own = (bw_tested){.model = model, .rule = rule};
    self->policy = wanted;
    self->lock = BW_MUTEX_INIT;
    for (size_t i = 0; i < model->classes; i++)
        self->classes.items[self->classes.count++] =
            (bagwise_class_metrics){.label = bagwise_model_class(model, i).label, .learnt = true};
    self->metrics.tagger = bagwise_model_summary(model).tagger;
    self->metrics.selective = wanted.has_precision || wanted.has_min_confidence || rule.finds;
    self->metrics.found = rule.finds ? rule.found : BAGWISE_NONE;
    self->policy.find = rule.finds ? bagwise_model_class(model, rule.found).label : NULL;
    return BAGWISE_OK;
}

void bagwise_evaluation_free(bagwise_evaluation *evaluation) {
    if (!evaluation)
        return;
    for (size_t i = 0; i < evaluation->metrics.quoted; i++)
        free((void *)evaluation->quotes[i].text.data);
    bw_labels_release(&evaluation->labels);
    BW_RELEASE(evaluation->class_of_key);
    BW_RELEASE(evaluation->truths);
    BW_RELEASE(evaluation->classes);
    BW_RELEASE(evaluation->mixups);
    BW_RELEASE(evaluation->suspects);
    bw_arena_release(&evaluation->arena);
    bagwise_model_free(evaluation->whole);
    free(evaluation);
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

bagwise_status bw_match_classes(const bagwise_model *part, const bagwise_model *whole,
                                size_t *to_whole, bagwise_error *error) {
    for (size_t i = 0; i < part->classes; i++) {
        bagwise_text label = bw_text_of(bagwise_model_class(part, i).label);
        BW_TRY(bagwise_model_find_class(whole, label, &to_whole[i], error));
        if (to_whole[i] == BAGWISE_NONE)
            return BW_FAIL(error, BAGWISE_ERROR_MISMATCH,
                           "the held-out model has a class that the other lacks");
    }
    return BAGWISE_OK;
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
        if (found == BAGWISE_NONE) {
            found = self->classes.count;
            BW_NEED(BW_PUSH(self->classes, (bagwise_class_metrics){0}));
        }
        self->class_of_key.items[key] = 1 + (uint32_t)found;
    }
    *class_id = self->class_of_key.items[key] - 1;
    return BAGWISE_OK;
}

static int by_number(const void *left, const void *right) {
    return BW_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

bagwise_status bw_find_truths(bagwise_evaluation *self, const bagwise_document *document,
                              bagwise_error *error) {
    if (!document->label_count && !self->metrics.tagger)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "a document has no label; give every one a label");
    BW_NEED(BW_RESERVE(self->truths, document->label_count));
    uint32_t *classes = self->truths.items;
    for (size_t i = 0; i < document->label_count; i++) {
        BW_TRY(find_class(self, document->labels[i], &classes[i], error));
        if (!self->classes.items[classes[i]].learnt)
            self->stranger = classes[i];
    }
    qsort(classes, document->label_count, sizeof *classes, by_number);
    self->truths.count = 0;
    for (size_t i = 0; i < document->label_count; i++)
        if (!i || classes[i] != classes[i - 1])
            classes[self->truths.count++] = classes[i];
    return BAGWISE_OK;
}

typedef struct batch {
    bagwise_evaluation *evaluation;
    const bagwise_document *documents;
    const bagwise_text *sources;
    size_t before;
} batch;

static bagwise_status test_document(void *context, size_t index, bagwise_text text,
                                    bagwise_scorer *scorer, bagwise_error *error) {
    const batch *job = context;
    bw_verdict verdict = {.tested = &job->evaluation->own,
                          .document = &job->documents[index],
                          .index = job->before + index,
                          .source = job->sources ? job->sources[index] : (bagwise_text){0},
                          .scorer = scorer};
    BW_TRY(bagwise_decide(scorer, text, &verdict.tested->rule, &verdict.decision, error));
    return bw_count_verdict(job->evaluation, &verdict, error);
}

bagwise_status bagwise_evaluation_add(bagwise_evaluation *evaluation,
                                      const bagwise_document *documents,
                                      const bagwise_text *sources, size_t count, unsigned threads,
                                      bagwise_error *error) {
    if (evaluation->finished)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this evaluation has given its results; start another");
    bw_mutex_lock(&evaluation->lock);
    batch job = {evaluation, documents, sources, evaluation->numbered};
    evaluation->numbered += count;
    bw_mutex_unlock(&evaluation->lock);
    bagwise_status status = bw_score_each(evaluation->own.model, BW_TEXTS_IN(documents, count),
                                          threads, test_document, &job, error);
    bw_mutex_lock(&evaluation->lock);
    evaluation->failed |= status != BAGWISE_OK;
    bw_mutex_unlock(&evaluation->lock);
    return status;
}

/* The report: page/page.html, with all that its script draws as one JSON object of bounded size. */
#include "base/error.h"
#include "base/excerpt.h"
#include "base/json.h"
#include "evaluate/evaluation.h"
#include "report/compose.h"

#include <inttypes.h>
#include <stdio.h>

/* page.html with its style and scripts inside, made at build time. It ends in a NUL. */
extern const unsigned char bw_report_template[];

/* A byte of users' text can take six in the page. Even so, the labels come to at most 0.8 MB, the
 * terms to 2.4 MB, the confusions to 0.5 MB and the quotes to 0.6 MB. */
enum {
    CLASSES_SHOWN = 1000,
    TERMS_PER_CLASS = 8,
    TERM_BYTES = 48,
    QUOTE_BYTES = 700,
    CONFUSIONS_SHOWN = 20000
};

typedef struct report {
    const bagwise_evaluation *evaluation;
    const bagwise_model *model;
    const bagwise_metrics *metrics;
    bagwise_report_options options;
    bagwise_buffer json;
    bw_arena arena;
    size_t *places;    /* each class's among those shown, or BAGWISE_NONE */
    uint64_t *charged; /* by class: the mistakes that are charged to it */
    bagwise_scorer *scorer;
} report;

static int largest_first(const void *left, const void *right) {
    const bagwise_class_metrics *a = *(const bagwise_class_metrics *const *)left;
    const bagwise_class_metrics *b = *(const bagwise_class_metrics *const *)right;
    if (a->support != b->support)
        return BW_ORDER(b->support, a->support);
    return a->predicted != b->predicted ? BW_ORDER(b->predicted, a->predicted) : BW_ORDER(a, b);
}

/* If not all fit, the largest are shown. */
static bagwise_status choose_classes(report *self) {
    const bagwise_metrics *metrics = self->metrics;
    size_t count = metrics->class_count;
    const bagwise_class_metrics **ranked = bw_arena_zeroed(&self->arena, count, sizeof(void *));
    self->places = bw_arena_zeroed(&self->arena, count, sizeof(size_t));
    self->charged = bw_arena_zeroed(&self->arena, count, sizeof(uint64_t));
    BW_NEED(ranked && self->places && self->charged);
    for (size_t i = 0; i < count; i++)
        ranked[i] = &metrics->classes[i];
    qsort((void *)ranked, count, sizeof(void *), largest_first);
    for (size_t i = CLASSES_SHOWN; i < count; i++)
        self->places[ranked[i] - metrics->classes] = BAGWISE_NONE;
    for (size_t i = 0, next = 0; i < count; i++)
        if (self->places[i] != BAGWISE_NONE)
            self->places[i] = next++;
    for (size_t i = 0; i < metrics->confusion_count; i++)
        self->charged[metrics->confusions[i].truth] += metrics->confusions[i].documents;
    return BAGWISE_OK;
}

static void write_classes(report *self) {
    bagwise_buffer *out = &self->json;
    const bagwise_metrics *metrics = self->metrics;
    uint64_t commonest = 0;
    bw_json_array(out, "classes");
    for (size_t i = 0; i < metrics->class_count; i++) {
        const bagwise_class_metrics *each = &metrics->classes[i];
        if (self->places[i] == BAGWISE_NONE)
            continue;
        commonest = each->support > commonest ? each->support : commonest;
        bw_json_object(out, NULL);
        bw_json_clipped(out, "label", bw_text_of(each->label), BW_NAME_BYTES);
        bw_json_boolean(out, "learnt", each->learnt);
        bw_json_integer(out, "support", each->support);
        bw_json_integer(out, "predicted", each->predicted);
        bw_json_integer(out, "right", each->right);
        bw_json_integer(out, "given", each->given);
        bw_json_integer(out, "given_right", each->given_right);
        bw_json_integer(out, "row", each->right + self->charged[i]);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
    bw_json_integer(out, "hidden_classes",
                    metrics->class_count - bw_min(metrics->class_count, CLASSES_SHOWN));
    bw_json_integer(out, "commonest_support", commonest);
}

/* [class, term] */
static void write_term(void *context, size_t class_index, const bagwise_term *term) {
    report *self = context;
    if (self->places[class_index] == BAGWISE_NONE)
        return;
    bw_json_array(&self->json, NULL);
    bw_json_integer(&self->json, NULL, self->places[class_index]);
    bw_json_clipped(&self->json, NULL, term->text, TERM_BYTES);
    bw_json_close(&self->json, "]");
}

/* [true class, answer, documents], the commonest first. */
static void write_confusions(report *self) {
    bagwise_buffer *out = &self->json;
    size_t shown = 0;
    bw_json_array(out, "confusions");
    for (size_t i = 0; i < self->metrics->confusion_count && shown < CONFUSIONS_SHOWN; i++) {
        const bagwise_confusion *each = &self->metrics->confusions[i];
        size_t truth = self->places[each->truth], predicted = self->places[each->predicted];
        if (truth == BAGWISE_NONE || predicted == BAGWISE_NONE)
            continue;
        bw_json_array(out, NULL);
        bw_json_integer(out, NULL, truth);
        bw_json_integer(out, NULL, predicted);
        bw_json_integer(out, NULL, each->documents);
        bw_json_close(out, "]");
        shown++;
    }
    bw_json_close(out, "]");
    bw_json_integer(out, "hidden_confusions", self->metrics->confusion_count - shown);
}

/* [cutoff, answers from it, right answers], the highest first. */
static void write_curve(bagwise_buffer *out, const bagwise_metrics *metrics) {
    bw_json_array(out, "curve");
    for (size_t i = 0; i < metrics->curve_count; i++) {
        bw_json_array(out, NULL);
        bw_json_number(out, NULL, metrics->curve[i].min_confidence);
        bw_json_integer(out, NULL, metrics->curve[i].answers);
        bw_json_integer(out, NULL, metrics->curve[i].right);
        bw_json_close(out, "]");
    }
    bw_json_close(out, "]");
}

static void write_setting(report *self) {
    bagwise_buffer *out = &self->json;
    const bagwise_policy *policy = &self->evaluation->policy;
    bw_json_page_subject(out, &self->options);
    bw_json_object(out, "model");
    bw_json_integer(out, "classes", self->evaluation->own.model->classes);
    bw_json_model_summary(out, self->model);
    bw_json_close(out, "}");
    bw_json_boolean(out, "held_out", self->evaluation->whole != NULL);
    bw_json_object(out, "policy");
    if (policy->has_precision)
        bw_json_number(out, "precision", policy->precision);
    if (policy->find)
        bw_json_clipped(out, "find", bw_text_of(policy->find), BW_NAME_BYTES);
    if (policy->has_recall)
        bw_json_number(out, "recall", policy->recall);
    if (policy->has_min_confidence)
        bw_json_number(out, "min-confidence", policy->min_confidence);
    bw_json_close(out, "}");
}

/* Words pull toward the wrong answer or the missed label. After cross-validation the model that
 * erred is gone, and the one that is left has learnt the text, so nothing is shaded. */
static bagwise_status write_text(report *self, const bw_quote *quote, bagwise_error *error) {
    bool tagger = self->metrics->tagger, missed = quote->predicted == BAGWISE_NONE;
    size_t shown = missed ? quote->truth : quote->predicted;
    size_t rival = tagger ? BAGWISE_NONE : quote->truth,
           known = self->evaluation->own.model->classes;
    const bagwise_word *words = NULL;
    size_t count = 0;
    if (!self->evaluation->whole && shown < known && (tagger || rival < known)) {
        bagwise_answer answer;
        BW_TRY(bagwise_score(self->scorer, quote->text, &answer, error));
        BW_TRY(bagwise_explain_words(self->scorer, shown, rival, &words, &count, error));
    }
    bw_excerpt_json(&self->json, bw_excerpt_of(quote->text, words, count, QUOTE_BYTES));
    return BAGWISE_OK;
}

static void write_label(report *self, const char *key, size_t class_id) {
    if (class_id != BAGWISE_NONE)
        bw_json_clipped(&self->json, key, bw_text_of(self->metrics->classes[class_id].label),
                        BW_NAME_BYTES);
}

static bagwise_status write_mistakes(report *self, bagwise_error *error) {
    bagwise_buffer *out = &self->json;
    BW_TRY(bagwise_scorer_new(self->model, &self->scorer, error));
    bw_json_boolean(out, "quotes_text", !self->options.no_text && self->metrics->quoted);
    bw_json_array(out, "mistakes");
    for (size_t i = 0; i < self->metrics->quoted; i++) {
        const bw_quote *quote = &self->evaluation->quotes[i];
        bw_json_object(out, NULL);
        bw_json_clipped(out, "source", quote->source, BW_NAME_BYTES);
        write_label(self, "label", quote->truth);
        write_label(self, "predicted", quote->predicted);
        bw_json_number(out, "confidence", quote->confidence);
        bw_json_string(out, "reason", bagwise_abstention_name(quote->reason));
        if (!self->options.no_text)
            BW_TRY(write_text(self, quote, error));
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
    return BAGWISE_OK;
}

static bagwise_status write_figures(report *self, bagwise_error *error) {
    bagwise_buffer *out = &self->json;
    const bagwise_metrics *metrics = self->metrics;
    BW_TRY(choose_classes(self));
    bw_json_object(out, NULL);
    write_setting(self);
    bw_metrics_json_headline(out, metrics);
    bw_json_boolean(out, "tagger", metrics->tagger);
    bw_json_integer(out, "right", metrics->right);
    bw_json_integer(out, "true_labels", metrics->true_labels);
    bw_json_integer(out, "multi_labelled", metrics->multi_labelled);
    bw_json_boolean(out, "too_good", metrics->too_good);
    write_classes(self);
    write_confusions(self);
    write_curve(out, metrics);
    bw_json_array(out, "terms");
    BW_TRY(bagwise_model_top_terms(self->model, TERMS_PER_CLASS, write_term, self, error));
    bw_json_close(out, "]");
    BW_TRY(write_mistakes(self, error));
    bw_json_close(out, "}");
    return out->failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
}

bagwise_status bagwise_report(bagwise_evaluation *evaluation, const bagwise_report_options *options,
                              bagwise_buffer *out, bagwise_error *error) {
    report self = {.evaluation = evaluation,
                   .model = evaluation->own.model,
                   .options = options ? *options : (bagwise_report_options){0}};
    BW_TRY(bagwise_evaluation_metrics(evaluation, &self.metrics, error));
    bagwise_status status = write_figures(&self, error);
    char headline[128];
    (void)snprintf(headline, sizeof headline,
                   "The model labelled %" PRIu64 " of %" PRIu64 " documents correctly.",
                   self.metrics->right, self.metrics->documents);
    if (status == BAGWISE_OK)
        status = bw_compose_page(bw_report_template, headline, &self.json, out);
    bagwise_scorer_free(self.scorer);
    bagwise_buffer_release(&self.json);
    bw_arena_release(&self.arena);
    return bw_report(error, status);
}

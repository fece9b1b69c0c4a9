/* Counting one document: its labels against the answer, and what it offers the report and audit. */
#include "evaluate/evaluation.h"

#include "base/error.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "model/search.h"
#include "score/scorer.h"

#include <inttypes.h>
#include <stdio.h>

enum { EVEN_STEPS = 1000, QUOTED_BYTES = 1 << 17, SPARE_MIXUPS = 1024 };

/* Nearly all tags are hopeless for any one text, and would make the calibration look perfect. */
#define LEAST_LIKELY_TAG 0.05

/* A tag with no more documents than this is too little known for the audit to call it wrong. */
#define DOUBTED_DOCUMENTS 10.0

/* Cutoffs are short decimals, so that one that is printed can be typed back exactly. The nines are
 * for the textbook methods, whose confidence crowds toward 1. */
double bw_cutoff_at(size_t step) {
    static const double nines[BW_CUTOFFS - EVEN_STEPS] = {
        0.9999,      0.99999,      0.999999,      0.9999999,     0.99999999,
        0.999999999, 0.9999999999, 0.99999999999, 0.999999999999};
    return step < EVEN_STEPS ? (double)step / EVEN_STEPS
                             : nines[bw_min(step, BW_CUTOFFS - 1) - EVEN_STEPS];
}

static size_t step_of(double confidence) {
    size_t step = (size_t)(confidence * EVEN_STEPS);
    while (step + 1 < BW_CUTOFFS && bw_cutoff_at(step + 1) <= confidence)
        step++;
    return step - (bw_cutoff_at(step) > confidence);
}

static void add_to_band(bw_band *band, double confidence, bool right) {
    band->answers++;
    band->right += right;
    band->confidence += (uint64_t)(confidence * BW_CONFIDENCE_UNITS + 0.5);
}

static void count_confidence(bagwise_evaluation *self, double confidence, bool right,
                             bool evidence) {
    size_t bin = bw_min((size_t)(confidence * BAGWISE_BINS), BAGWISE_BINS - 1);
    add_to_band(&self->bins[bin], confidence, right);
    if (evidence)
        add_to_band(&self->steps[step_of(confidence)], confidence, right);
}

int bw_by_classes(const void *left, const void *right) {
    const bagwise_confusion *a = left, *b = right;
    return a->truth != b->truth ? BW_ORDER(a->truth, b->truth)
                                : BW_ORDER(a->predicted, b->predicted);
}

void bw_settle_mixups(bagwise_evaluation *self) {
    bagwise_confusion *mixups = self->mixups.items;
    size_t kept = 0;
    qsort(mixups, self->mixups.count, sizeof *mixups, bw_by_classes);
    for (size_t i = 0; i < self->mixups.count; i++)
        if (kept && bw_by_classes(&mixups[kept - 1], &mixups[i]) == 0)
            mixups[kept - 1].documents += mixups[i].documents;
        else
            mixups[kept++] = mixups[i];
    self->mixups.count = self->settled_mixups = kept;
}

static bool quoted_before(const bw_quote *a, const bw_quote *b) {
    if (a->confidence != b->confidence)
        return a->confidence > b->confidence;
    int order = bw_compare_texts(a->text, b->text);
    return (order ? order : bw_compare_texts(a->source, b->source)) < 0;
}

/* Keeps a copy of the quote, if it is among the most confident. */
static bagwise_status offer_quote(bagwise_evaluation *self, bw_quote quote) {
    bw_quote *kept = self->quotes;
    if (self->metrics.quoted == BW_QUOTES && !quoted_before(&quote, &kept[BW_QUOTES - 1]))
        return BAGWISE_OK;
    char *copy = bw_allocate(quote.text.size + quote.source.size + 1, 1);
    BW_NEED(copy);
    quote.source.data = memcpy(copy + quote.text.size, quote.source.data, quote.source.size);
    quote.text.data = memcpy(copy, quote.text.data, quote.text.size);
    if (self->metrics.quoted == BW_QUOTES)
        free((void *)kept[--self->metrics.quoted].text.data);
    size_t at = self->metrics.quoted++;
    for (; at && quoted_before(&quote, &kept[at - 1]); at--)
        kept[at] = kept[at - 1];
    kept[at] = quote;
    return BAGWISE_OK;
}

static bagwise_status count_mistake(bagwise_evaluation *self, const bw_verdict *verdict,
                                    size_t truth, size_t predicted, double confidence) {
    if (truth != BAGWISE_NONE && predicted != BAGWISE_NONE)
        BW_NEED(BW_PUSH(self->mixups, (bagwise_confusion){truth, predicted, 1}));
    if (self->mixups.count > 2 * self->settled_mixups + SPARE_MIXUPS)
        bw_settle_mixups(self);
    if (self->metrics.quoted == BW_QUOTES && confidence < self->quotes[BW_QUOTES - 1].confidence)
        return BAGWISE_OK;
    bagwise_text text = verdict->document->text, source = verdict->source;
    text = text.size ? bw_text_cut(text, QUOTED_BYTES) : bw_text_of("");
    char number[32];
    if (!source.data) {
        (void)snprintf(number, sizeof number, "document %" PRIu64, (uint64_t)verdict->index + 1);
        source = bw_text_of(number);
    }
    return offer_quote(
        self, (bw_quote){confidence, truth, predicted, verdict->decision.reason, text, source});
}

static size_t whole_class(const bw_verdict *verdict, size_t class_id) {
    return verdict->tested->to_whole ? verdict->tested->to_whole[class_id] : class_id;
}

static bool has_evidence(const bw_verdict *verdict) {
    return verdict->tested->rule.needs_evidence ? verdict->decision.reason != BAGWISE_NO_EVIDENCE
                                                : verdict->decision.best.known > 0;
}

static bool is_true(const bagwise_evaluation *self, size_t class_id) {
    bw_column truths = BW_COLUMN(self->truths.items, self->truths.count);
    size_t place = bw_column_lower_bound(&truths, class_id);
    return place < truths.count && self->truths.items[place] == class_id;
}

/* A class that the tested model lacks has no chance. */
static bagwise_guess guess_of(const bagwise_evaluation *self, const bw_verdict *verdict,
                              size_t class_id) {
    const size_t *from_whole = verdict->tested->from_whole;
    size_t own = !self->classes.items[class_id].learnt ? BAGWISE_NONE
                 : from_whole                          ? from_whole[class_id]
                                                       : class_id;
    if (own == BAGWISE_NONE || !verdict->scorer)
        return (bagwise_guess){class_id, 0, -INFINITY};
    bagwise_guess guess = bagwise_scorer_guess(verdict->scorer, own);
    guess.class_index = class_id;
    return guess;
}

static bool was_given(const bw_verdict *verdict, size_t class_id) {
    const bagwise_decision *decision = &verdict->decision;
    for (size_t i = 0; i < decision->label_count; i++)
        if (whole_class(verdict, decision->labels[i].class_index) == class_id)
            return true;
    return false;
}

/* The likeliest true label that was missed, or BAGWISE_NONE. A classifier is scored by its best
 * guess, so if that is wrong it missed them all, even one that `find` gave. */
static bagwise_guess likeliest_missed(const bagwise_evaluation *self, const bw_verdict *verdict) {
    bool tagger = self->metrics.tagger;
    bagwise_guess best = {BAGWISE_NONE, 0, 0};
    for (size_t i = 0; i < self->truths.count; i++) {
        bagwise_guess guess = guess_of(self, verdict, self->truths.items[i]);
        if ((best.class_index == BAGWISE_NONE || guess.score > best.score) &&
            !(tagger && was_given(verdict, guess.class_index)))
            best = guess;
    }
    /* Those that the model lacks tie, and their numbers depend on which was met first. */
    if (best.class_index != BAGWISE_NONE && !self->classes.items[best.class_index].learnt)
        best.class_index = self->stranger;
    return best;
}

static bagwise_status count_label(bagwise_evaluation *self, const bw_verdict *verdict) {
    bagwise_answer answer = verdict->decision.best;
    size_t best = whole_class(verdict, answer.class_index);
    bool right = is_true(self, best);
    self->classes.items[best].predicted++;
    self->classes.items[best].right += right;
    self->metrics.right += right;
    count_confidence(self, answer.confidence, right, has_evidence(verdict));
    if (right)
        return BAGWISE_OK;
    bagwise_guess truth = likeliest_missed(self, verdict);
    if (self->audits && has_evidence(verdict)) {
        double gap =
            isinf(truth.score) ? -INFINITY : truth.score - guess_of(self, verdict, best).score;
        BW_NEED(BW_PUSH(self->suspects, (bw_suspect){gap, answer.confidence, verdict->index,
                                                     truth.class_index, best}));
    }
    return count_mistake(self, verdict, truth.class_index, best, answer.confidence);
}

/* Most tags are rare, so a low probability alone proves nothing. A tag is suspect if the text makes
 * what the document says of it, yes or no, less than half as likely as it is for any text. */
static bagwise_status audit_tag(bagwise_evaluation *self, const bw_verdict *verdict,
                                bagwise_guess tag, bool held) {
    const bagwise_model *model = self->own.model;
    if (!held && tag.probability <= 0.5)
        return BAGWISE_OK;
    double share = model->class_documents[tag.class_index] / model->documents;
    double doubt = DOUBTED_DOCUMENTS / model->documents;
    double ratio =
        held ? (tag.probability + doubt) / (share + doubt) : (1 - tag.probability) / (1 - share);
    if (ratio < 0.5)
        BW_NEED(BW_PUSH(self->suspects,
                        (bw_suspect){log(ratio), held ? 1 - tag.probability : tag.probability,
                                     verdict->index, held ? tag.class_index : BAGWISE_NONE,
                                     held ? BAGWISE_NONE : tag.class_index}));
    return BAGWISE_OK;
}

static bagwise_status count_tags(bagwise_evaluation *self, const bw_verdict *verdict) {
    const bagwise_decision *decision = &verdict->decision;
    bagwise_guess wrong = {BAGWISE_NONE, 0, 0};
    for (size_t i = 0; i < decision->label_count; i++) {
        size_t tag = whole_class(verdict, decision->labels[i].class_index);
        bool right = is_true(self, tag);
        self->classes.items[tag].predicted++;
        self->classes.items[tag].right += right;
        if (!right && wrong.class_index == BAGWISE_NONE)
            wrong = guess_of(self, verdict, tag);
    }
    bool audits = self->audits && has_evidence(verdict);
    for (size_t i = 0; i < verdict->tested->model->classes; i++) {
        bagwise_guess tag = bagwise_scorer_guess(verdict->scorer, i);
        if (tag.probability < LEAST_LIKELY_TAG && !audits)
            continue;
        tag.class_index = whole_class(verdict, i);
        bool held = is_true(self, tag.class_index);
        if (tag.probability >= LEAST_LIKELY_TAG)
            count_confidence(self, tag.probability, held, has_evidence(verdict));
        if (audits)
            BW_TRY(audit_tag(self, verdict, tag, held));
    }
    size_t missed = likeliest_missed(self, verdict).class_index;
    if (missed != BAGWISE_NONE || wrong.class_index != BAGWISE_NONE)
        return count_mistake(self, verdict, missed, wrong.class_index, wrong.probability);
    self->metrics.right++;
    return BAGWISE_OK;
}

static void count_decision(bagwise_evaluation *self, const bw_verdict *verdict) {
    bagwise_metrics *totals = &self->metrics;
    const bagwise_decision *decision = &verdict->decision;
    bool stranger = self->truths.count && self->truths.items[0] >= self->own.model->classes;
    totals->documents++;
    totals->multi_labelled += self->truths.count > 1;
    totals->best_right += is_true(self, whole_class(verdict, decision->best.class_index));
    totals->decisions[decision->reason]++;
    totals->answered += decision->label_count > 0;
    totals->given += decision->label_count;
    for (size_t i = 0; i < decision->label_count; i++) {
        size_t class_id = whole_class(verdict, decision->labels[i].class_index);
        bool right = is_true(self, class_id);
        totals->given_right += right;
        self->classes.items[class_id].given++;
        self->classes.items[class_id].given_right += right;
    }
    totals->strangers += stranger;
    totals->strangers_declined += stranger && !decision->label_count;
}

static bagwise_status count_verdict(bagwise_evaluation *self, const bw_verdict *verdict,
                                    bagwise_error *error) {
    BW_TRY(bw_find_truths(self, verdict->document, error));
    for (size_t i = 0; i < self->truths.count; i++)
        self->classes.items[self->truths.items[i]].support++;
    count_decision(self, verdict);
    uint64_t right_before = self->metrics.right;
    BW_TRY(self->metrics.tagger ? count_tags(self, verdict) : count_label(self, verdict));
    if (verdict->scorer && verdict->scorer->result.kind == BW_REPEAT) {
        self->repeats++;
        self->repeats_right += self->metrics.right - right_before;
    }
    return BAGWISE_OK;
}

bagwise_status bw_count_verdict(bagwise_evaluation *evaluation, const bw_verdict *verdict,
                                bagwise_error *error) {
    bw_mutex_lock(&evaluation->lock);
    bagwise_status status = count_verdict(evaluation, verdict, error);
    bw_mutex_unlock(&evaluation->lock);
    return status;
}

/* From an evaluation's counts to its metrics, and those as JSON. */
#include "evaluate/evaluation.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scope.h"
#include "base/sort.h"

/* A label that the model lacks. */
typedef struct stranger {
    bagwise_text spelling;
    int64_t documents; /* with that spelling */
    size_t class_id;
    bagwise_class_metrics counts;
} stranger;

static int by_spelling(const void *left, const void *right) {
    return bw_compare_texts(((const stranger *)left)->spelling,
                            ((const stranger *)right)->spelling);
}

/* Gives each its commonest spelling, and sorts them, since they were numbered as they came.
 * `places` receives each class's final number. */
static bagwise_status name_strangers(bagwise_evaluation *self, size_t *places) {
    size_t known = self->own.model->classes, count = self->classes.count - known;
    stranger *strangers = bw_arena_zeroed(&self->arena, count, sizeof *strangers);
    BW_NEED(strangers);
    for (uint32_t i = 0; i < self->labels.names.count; i++) {
        bw_name name = self->labels.names.items[i];
        size_t class_id = name.documents ? self->class_of_key.items[name.key] - 1 : 0;
        if (!name.documents || class_id < known)
            continue;
        stranger *best = &strangers[class_id - known];
        stranger rival = {bw_lexicon_text(&self->labels.lexicon, i), name.documents, class_id,
                          self->classes.items[class_id]};
        if (rival.documents > best->documents ||
            (rival.documents == best->documents && by_spelling(&rival, best) < 0))
            *best = rival;
    }
    qsort(strangers, count, sizeof *strangers, by_spelling);
    for (size_t i = 0; i < known; i++)
        places[i] = i;
    for (stranger *each = strangers; each < strangers + count; each++) {
        BW_NEED(each->counts.label = bw_arena_keep(
                    &self->arena, bw_copy_text(each->spelling.data, each->spelling.size)));
        places[each->class_id] = known++;
        self->classes.items[places[each->class_id]] = each->counts;
    }
    return BAGWISE_OK;
}

static void sum_classes(bagwise_evaluation *self) {
    bagwise_metrics *metrics = &self->metrics;
    size_t occurring = 0;
    metrics->classes = self->classes.items;
    metrics->class_count = self->classes.count;
    for (size_t i = 0; i < self->classes.count; i++) {
        bagwise_class_metrics *own = &self->classes.items[i];
        metrics->true_labels += own->support;
        metrics->predicted_labels += own->predicted;
        metrics->right_labels += own->right;
        metrics->macro_f1 += own->f1 = bw_share(2 * own->right, own->support + own->predicted);
        occurring += own->support + own->predicted > 0;
    }
    /* The mean is over the classes that occur, as a label or as an answer. */
    metrics->macro_f1 /= (double)bw_max(occurring, 1);
    metrics->micro_f1 =
        bw_share(2 * metrics->right_labels, metrics->true_labels + metrics->predicted_labels);
}

static int commonest_first(const void *left, const void *right) {
    const bagwise_confusion *a = left, *b = right;
    return a->documents != b->documents ? BW_ORDER(b->documents, a->documents)
                                        : bw_by_classes(a, b);
}

static void list_mistakes(bagwise_evaluation *self, const size_t *places) {
    bw_settle_mixups(self);
    for (size_t i = 0; i < self->mixups.count; i++)
        self->mixups.items[i].truth = places[self->mixups.items[i].truth];
    qsort(self->mixups.items, self->mixups.count, sizeof *self->mixups.items, commonest_first);
    self->metrics.confusions = self->mixups.items;
    self->metrics.confusion_count = self->mixups.count;
    for (size_t i = 0; i < self->metrics.quoted; i++)
        if (self->quotes[i].truth != BAGWISE_NONE)
            self->quotes[i].truth = places[self->quotes[i].truth];
}

static int most_suspect_first(const void *left, const void *right) {
    const bw_suspect *a = left, *b = right;
    if (a->log_ratio != b->log_ratio)
        return BW_ORDER(a->log_ratio, b->log_ratio);
    if (a->document != b->document)
        return BW_ORDER(a->document, b->document);
    return a->label != b->label ? BW_ORDER(a->label, b->label)
                                : BW_ORDER(a->suggested, b->suggested);
}

static const char *label_of(const bagwise_metrics *metrics, size_t class_id) {
    return class_id == BAGWISE_NONE ? NULL : metrics->classes[class_id].label;
}

static bagwise_status list_suspects(bagwise_evaluation *self) {
    bw_suspect *found = self->suspects.items;
    size_t count = self->metrics.suspect_count = self->suspects.count;
    bagwise_suspect *suspects = bw_arena_zeroed(&self->arena, count, sizeof *suspects);
    BW_NEED(self->metrics.suspects = suspects);
    if (count)
        qsort(found, count, sizeof *found, most_suspect_first);
    for (size_t i = 0; i < count; i++)
        suspects[i] =
            (bagwise_suspect){found[i].document, label_of(&self->metrics, found[i].label),
                              label_of(&self->metrics, found[i].suggested), found[i].confidence};
    return BAGWISE_OK;
}

/* The error is the sum over bins of |summed confidence - right answers|, over all the answers. */
static void measure_calibration(bagwise_evaluation *self) {
    bagwise_metrics *metrics = &self->metrics;
    double gap = 0;
    uint64_t answers = 0;
    for (size_t i = 0; i < BAGWISE_BINS; i++) {
        bw_band bin = self->bins[i];
        double confidence = (double)bin.confidence / BW_CONFIDENCE_UNITS;
        metrics->bins[i] = (bagwise_bin){bin.answers, bin.right,
                                         bin.answers ? confidence / (double)bin.answers : NAN};
        gap += fabs(confidence - (double)bin.right);
        answers += bin.answers;
    }
    metrics->calibration_error = answers ? gap / (double)answers : 0;
}

static bagwise_status trace_curve(bagwise_evaluation *self) {
    static const double precisions[BAGWISE_GOALS] = {0.9, 0.95, 0.99};
    bagwise_metrics *metrics = &self->metrics;
    bagwise_cutoff *curve = bw_arena_zeroed(&self->arena, BW_CUTOFFS, sizeof *curve), running = {0};
    BW_NEED(metrics->curve = curve);
    for (size_t i = 0; i < BAGWISE_GOALS; i++)
        metrics->goals[i].precision = precisions[i];
    for (size_t step = BW_CUTOFFS; step--;) {
        bw_band band = self->steps[step];
        if (!band.answers)
            continue;
        curve[metrics->curve_count++] = running = (bagwise_cutoff){
            bw_cutoff_at(step), running.answers + band.answers, running.right + band.right};
        for (size_t i = 0; i < BAGWISE_GOALS; i++)
            if (bw_share(running.right, running.answers) >= precisions[i])
                metrics->goals[i].cutoff = running;
    }
    return BAGWISE_OK;
}

static double share_or_nan(uint64_t part, uint64_t whole) {
    return whole ? bw_share(part, whole) : NAN;
}

/* The test is too good if its new texts bring under a third of the mistakes expected. With fewer
 * documents or mistakes, chance could do that. */
static void compare_with_model(bagwise_evaluation *self) {
    bagwise_summary summary = bagwise_model_summary(self->own.model);
    bagwise_metrics *metrics = &self->metrics;
    uint64_t fresh = metrics->documents - self->repeats;
    uint64_t right = metrics->right - self->repeats_right;
    double expected = (1 - summary.expected_accuracy) * (double)fresh;
    metrics->too_good = !self->whole && !summary.tagger && summary.sampled >= 100 &&
                        expected >= 20 && (double)(fresh - right) < expected / 3;
    metrics->new_accuracy = share_or_nan(right, fresh);
    metrics->repeat_share =
        self->whole ? summary.repeat_share : bw_share(self->repeats, metrics->documents);
    metrics->repeat_accuracy = self->whole ? summary.expected_repeat_accuracy
                                           : share_or_nan(self->repeats_right, self->repeats);
}

static bagwise_status finish(bagwise_evaluation *self, bagwise_error *error) {
    if (self->failed)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this evaluation has failed; start another");
    if (!self->metrics.documents)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "there are no documents to test on");
    self->failed = true; /* until the end, since none of this can be done twice */
    size_t *places = bw_arena_zeroed(&self->arena, self->classes.count, sizeof *places);
    BW_NEED(places);
    BW_TRY(name_strangers(self, places));
    sum_classes(self);
    compare_with_model(self);
    measure_calibration(self);
    list_mistakes(self, places);
    BW_TRY(list_suspects(self));
    BW_TRY(trace_curve(self));
    self->failed = false;
    return BAGWISE_OK;
}

bagwise_status bagwise_evaluation_metrics(bagwise_evaluation *evaluation,
                                          const bagwise_metrics **metrics, bagwise_error *error) {
    *metrics = NULL;
    if (!evaluation->finished)
        BW_TRY(bw_report(error, finish(evaluation, error)));
    evaluation->finished = true;
    *metrics = &evaluation->metrics;
    return BAGWISE_OK;
}

/* ---- JSON ---- */

static void write_decisions(bagwise_buffer *out, const bagwise_metrics *metrics) {
    if (metrics->selective) {
        bw_json_number(out, "answered", bw_share(metrics->answered, metrics->documents));
        bw_json_number(out, "answered_right", share_or_nan(metrics->given_right, metrics->given));
        if (metrics->found != BAGWISE_NONE)
            bw_json_string(out, "find", metrics->classes[metrics->found].label);
        bw_json_number(
            out, "answered_recall",
            share_or_nan(metrics->given_right, metrics->found == BAGWISE_NONE
                                                   ? metrics->true_labels
                                                   : metrics->classes[metrics->found].support));
        bw_json_integer(out, "strangers", metrics->strangers);
        bw_json_integer(out, "strangers_declined", metrics->strangers_declined);
    }
    bw_json_object(out, "reasons");
    for (bagwise_abstention reason = BAGWISE_ANSWERED + 1; reason < BAGWISE_ABSTENTIONS; reason++)
        bw_json_integer(out, bagwise_abstention_name(reason), metrics->decisions[reason]);
    bw_json_close(out, "}");
}

static void write_confidence(bagwise_buffer *out, const bagwise_metrics *metrics) {
    bw_json_number(out, "calibration_error", metrics->calibration_error);
    bw_json_array(out, "calibration");
    for (const bagwise_bin *bin = metrics->bins; bin < metrics->bins + BAGWISE_BINS; bin++) {
        bw_json_object(out, NULL);
        bw_json_integer(out, "documents", bin->answers);
        bw_json_number(out, "confidence", bin->confidence);
        bw_json_number(out, "accuracy", share_or_nan(bin->right, bin->answers));
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
    bw_json_array(out, "coverage");
    for (const bagwise_goal *goal = metrics->goals; goal < metrics->goals + BAGWISE_GOALS; goal++) {
        bw_json_object(out, NULL);
        bw_json_number(out, "precision", goal->precision);
        if (metrics->tagger)
            bw_json_number(out, "recall", bw_share(goal->cutoff.right, metrics->true_labels));
        else
            bw_json_number(out, "answered", bw_share(goal->cutoff.answers, metrics->documents));
        bw_json_number(out, "min_confidence",
                       goal->cutoff.answers ? goal->cutoff.min_confidence : NAN);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
}

void bw_metrics_json_headline(bagwise_buffer *out, const bagwise_metrics *metrics) {
    bw_json_integer(out, "documents", metrics->documents);
    bw_json_number(out, "accuracy", bw_share(metrics->right, metrics->documents));
    bw_json_number(out, "macro_f1", metrics->macro_f1);
    if (metrics->tagger || metrics->multi_labelled) {
        bw_json_number(out, "micro_f1", metrics->micro_f1);
        bw_json_number(out, "precision",
                       bw_share(metrics->right_labels, metrics->predicted_labels));
        bw_json_number(out, "recall", bw_share(metrics->right_labels, metrics->true_labels));
        bw_json_number(out, "precision_at_1", bw_share(metrics->best_right, metrics->documents));
    }
    if (metrics->repeat_share > 0) {
        bw_json_number(out, "repeat_share", metrics->repeat_share);
        bw_json_number(out, "repeat_accuracy", metrics->repeat_accuracy);
        bw_json_number(out, "new_accuracy", metrics->new_accuracy);
    }
    write_decisions(out, metrics);
    write_confidence(out, metrics);
}

static void write_classes(bagwise_buffer *out, const bagwise_metrics *metrics) {
    bw_json_object(out, "classes");
    for (size_t i = 0; i < metrics->class_count; i++) {
        const bagwise_class_metrics *each = &metrics->classes[i];
        if (!each->support && !each->predicted)
            continue;
        bw_json_key(out, bw_text_of(each->label));
        bw_json_object(out, NULL);
        bw_json_number(out, "precision", bw_share(each->right, each->predicted));
        bw_json_number(out, "recall", bw_share(each->right, each->support));
        bw_json_number(out, "f1", each->f1);
        bw_json_integer(out, "support", each->support);
        if (metrics->selective) {
            bw_json_number(out, "answered_right", share_or_nan(each->given_right, each->given));
            bw_json_number(out, "answered_recall", share_or_nan(each->given_right, each->support));
        }
        bw_json_close(out, "}");
    }
    bw_json_close(out, "}");
}

/* True label, to predicted label, to count. Cells of 0 are left out. */
static void write_confusion(bagwise_buffer *out, const bagwise_metrics *metrics) {
    size_t count = metrics->confusion_count;
    SCOPED_BLOCK bagwise_confusion *cells =
        bw_allocate(count + metrics->class_count, sizeof *cells);
    out->failed |= !cells;
    if (!cells)
        return;
    memcpy(cells, metrics->confusions, count * sizeof *cells);
    for (size_t i = 0; i < metrics->class_count; i++)
        if (metrics->classes[i].right)
            cells[count++] = (bagwise_confusion){i, i, metrics->classes[i].right};
    qsort(cells, count, sizeof *cells, bw_by_classes);
    bw_json_object(out, "confusion");
    for (size_t i = 0; i < count;) {
        size_t truth = cells[i].truth;
        bw_json_key(out, bw_text_of(metrics->classes[truth].label));
        bw_json_object(out, NULL);
        for (; i < count && cells[i].truth == truth; i++) {
            bw_json_key(out, bw_text_of(metrics->classes[cells[i].predicted].label));
            bw_json_integer(out, NULL, cells[i].documents);
        }
        bw_json_close(out, "}");
    }
    bw_json_close(out, "}");
}

bagwise_status bagwise_evaluation_json(bagwise_evaluation *evaluation, bagwise_buffer *out,
                                       bagwise_error *error) {
    const bagwise_metrics *metrics;
    BW_TRY(bagwise_evaluation_metrics(evaluation, &metrics, error));
    bw_json_object(out, NULL);
    bw_metrics_json_headline(out, metrics);
    write_classes(out, metrics);
    write_confusion(out, metrics);
    bw_json_close(out, "}");
    return bw_report(error, out->failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK);
}

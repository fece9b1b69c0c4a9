#include "work/metrics.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "models.h"
#include "output/numbers.h"

enum { EVEN_STEPS = 1000, MAX_SPELLINGS = 2 * BAGWISE_MAX_CLASSES };

typedef struct spelling {
    bagwise_text text;
    size_t class_index;
    char copy[];
} spelling;

static bool add_class(metrics *self, const char *label, bagwise_error *why) {
    bw_put_bytes(&self->class_storage, &(class_tally){.label = label}, sizeof(class_tally));
    self->classes = (void *)self->class_storage.items;
    self->class_count = self->class_storage.count / sizeof(class_tally);
    return allocated(!self->class_storage.failed, why);
}

bool metrics_start(metrics *self, const bagwise_model *model, bagwise_error *why) {
    self->model = model;
    self->model_classes = bagwise_model_summary(model).classes;
    for (size_t i = 0; i < self->model_classes; i++)
        if (!add_class(self, model_label(model, i), why))
            return false;
    return true;
}

void metrics_free(metrics *self) {
    tdestroy(self->spelling_tree, free);
    tdestroy(self->cell_tree, free);
    bagwise_buffer_release(&self->class_storage);
    bagwise_buffer_release(&self->cells);
    free(self->mistakes);
}

static int by_text(const void *left, const void *right) {
    const bagwise_text *a = left;
    const bagwise_text *b = right;
    return a->size != b->size ? BW_ORDER(a->size, b->size) : memcmp(a->data, b->data, a->size);
}

/* Gives `entry` to the tree, or frees it. */
static bool plant(void *entry, void **tree, int (*compare)(const void *, const void *),
                  bagwise_error *why) {
    if (tsearch(entry, tree, compare))
        return true;
    free(entry);
    return allocated(false, why);
}

bool metrics_class(metrics *self, bagwise_text label, size_t *index, bagwise_error *why) {
    spelling *const *seen = tfind(&label, &self->spelling_tree, by_text);
    if (seen) {
        *index = (*seen)->class_index;
        return true;
    }
    if (!succeeded(bagwise_model_find_class(self->model, label, index, why), NULL, why))
        return false;
    bool unknown = *index == BAGWISE_NONE;
    if (!unknown && (self->spelling_count >= MAX_SPELLINGS || label.size > BAGWISE_MAX_LABEL_BYTES))
        return true;
    if (label.size > BAGWISE_MAX_LABEL_BYTES)
        return FAIL(why, "a label may have up to %s bytes; check --label-column",
                    grouped(BAGWISE_MAX_LABEL_BYTES).text);
    if (unknown && self->class_count - self->model_classes >= BAGWISE_MAX_CLASSES)
        return FAIL(why, "over %s labels are not in the model; check --label-column",
                    grouped(BAGWISE_MAX_CLASSES).text);
    spelling *added = calloc(1, sizeof *added + label.size + 1);
    if (!allocated(added, why))
        return false;
    added->text = (bagwise_text){memcpy(added->copy, label.data, label.size), label.size};
    added->class_index = *index = unknown ? self->class_count : *index;
    self->spelling_count++;
    return plant(added, &self->spelling_tree, by_text, why) &&
           (!unknown || add_class(self, added->copy, why));
}

int confusion_order(const void *left, const void *right) {
    const confusion *a = left;
    const confusion *b = right;
    return a->truth != b->truth ? BW_ORDER(a->truth, b->truth)
                                : BW_ORDER(a->predicted, b->predicted);
}

static bool add_mistake(metrics *self, confusion key, bagwise_error *why) {
    confusion *const *seen = tfind(&key, &self->cell_tree, confusion_order);
    if (seen) {
        (*seen)->count++;
        return true;
    }
    confusion *added = malloc(sizeof *added);
    if (!allocated(added, why))
        return false;
    *added = key;
    bw_put_bytes(&self->cells, &added, sizeof(confusion *));
    return plant(added, &self->cell_tree, confusion_order, why) &&
           allocated(!self->cells.failed, why);
}

/* Thresholds are short decimals, so that one that is printed can be typed back exactly. The nines
 * are for the textbook methods, whose confidence crowds toward 1. */
static double threshold(size_t step) {
    static const double nines[THRESHOLDS - EVEN_STEPS] = {
        0.9999,      0.99999,      0.999999,      0.9999999,     0.99999999,
        0.999999999, 0.9999999999, 0.99999999999, 0.999999999999};
    return step < EVEN_STEPS ? (double)step / EVEN_STEPS
                             : nines[bw_min(step, THRESHOLDS - 1) - EVEN_STEPS];
}

static size_t step_of(double confidence) {
    size_t step = (size_t)(confidence * EVEN_STEPS);
    while (step + 1 < THRESHOLDS && threshold(step + 1) <= confidence)
        step++;
    return step - (threshold(step) > confidence);
}

static void add_to_band(band *self, double confidence, bool right) {
    self->count++;
    self->right += right;
    self->confidence += confidence;
}

bool metrics_add(metrics *self, size_t truth, bagwise_answer answer, bagwise_error *why) {
    bool right = truth == answer.class_index;
    self->documents++;
    self->right += right;
    self->classes[truth].support++;
    self->classes[truth].right += right;
    self->classes[answer.class_index].predicted++;
    size_t bin = bw_min((size_t)(answer.confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1);
    add_to_band(&self->bins[bin], answer.confidence, right);
    if (answer.known > 0)
        add_to_band(&self->steps[step_of(answer.confidence)], answer.confidence, right);
    return right || add_mistake(self, (confusion){truth, answer.class_index, 1}, why);
}

static int by_count(const void *left, const void *right) {
    const confusion *a = left;
    const confusion *b = right;
    return a->count != b->count ? BW_ORDER(b->count, a->count) : confusion_order(a, b);
}

bool metrics_finish(metrics *self, bagwise_error *why) {
    confusion *const *cells = (void *)self->cells.items;
    size_t count = self->cells.count / sizeof(confusion *);
    self->mistakes = calloc(count + 1, sizeof(confusion));
    if (!allocated(self->mistakes, why))
        return false;
    for (; self->mistake_count < count; self->mistake_count++)
        self->mistakes[self->mistake_count] = *cells[self->mistake_count];
    qsort(self->mistakes, count, sizeof(confusion), by_count);
    return true;
}

double class_f1(const class_tally *self) {
    return ratio(2 * self->right, self->support + self->predicted);
}

/* The mean over the classes that occur as a label or as an answer. */
double metrics_macro_f1(const metrics *self) {
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < self->class_count; i++) {
        sum += class_f1(&self->classes[i]);
        count += class_occurs(&self->classes[i]);
    }
    return sum / count;
}

/* The sum over bins of |summed confidence - right answers|, over the number of documents. */
double metrics_calibration_error(const metrics *self) {
    double gap = 0;
    for (size_t i = 0; i < CALIBRATION_BINS; i++)
        gap += fabs(self->bins[i].confidence - (double)self->bins[i].right);
    return gap / (double)self->documents;
}

/* With fewer documents or mistakes, chance alone could do it. */
bool metrics_look_rehearsed(const metrics *self) {
    bagwise_summary summary = bagwise_model_summary(self->model);
    double expected = (1 - summary.expected_accuracy) * (double)self->documents;
    return summary.sampled >= 100 && expected >= 20 &&
           (double)(self->documents - self->right) < expected / 3;
}

bool metrics_lower_cutoff(const metrics *self, size_t step, cutoff *running) {
    running->confidence = threshold(step);
    running->answered += self->steps[step].count;
    running->right += self->steps[step].right;
    return self->steps[step].count > 0;
}

cutoff metrics_cutoff(const metrics *self, double precision) {
    cutoff best = {0};
    cutoff running = {0};
    for (size_t step = THRESHOLDS; step-- > 0;)
        if (metrics_lower_cutoff(self, step, &running) &&
            ratio(running.right, running.answered) >= precision)
            best = running;
    return best;
}

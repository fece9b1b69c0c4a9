/* Running totals of answers against the truth. Memory follows the classes, not the documents. */
#ifndef CLI_WORK_METRICS_H
#define CLI_WORK_METRICS_H

#include "failure.h"

enum { CALIBRATION_BINS = 15, THRESHOLDS = 1009 };

typedef struct class_tally {
    const char *label;
    uint64_t support, predicted, right;
} class_tally;

typedef struct confusion {
    size_t truth, predicted;
    uint64_t count;
} confusion;

/* For qsort: by true class, then by answer. */
int confusion_order(const void *left, const void *right);

/* The answers whose confidence lies in some range. */
typedef struct band {
    uint64_t count, right;
    double confidence; /* summed */
} band;

typedef struct metrics {
    const bagwise_model *model;
    uint64_t documents, right;
    class_tally *classes; /* the model's, then the labels that it lacks */
    size_t class_count, model_classes;
    confusion *mistakes; /* after metrics_finish, commonest first */
    size_t mistake_count;
    band bins[CALIBRATION_BINS];
    band steps[THRESHOLDS]; /* from each threshold to the next; only answers with a known term */

    bagwise_buffer class_storage, cells;
    void *spelling_tree, *cell_tree;
    size_t spelling_count;
} metrics;

/* The caller frees `self` even after a failure. */
bool metrics_start(metrics *self, const bagwise_model *model, bagwise_error *why);
void metrics_free(metrics *self);

/* A label's place in `classes`. */
bool metrics_class(metrics *self, bagwise_text label, size_t *index, bagwise_error *why);
bool metrics_add(metrics *self, size_t truth, bagwise_answer answer, bagwise_error *why);
bool metrics_finish(metrics *self, bagwise_error *why);

static inline bool class_occurs(const class_tally *self) {
    return self->support + self->predicted > 0;
}

double class_f1(const class_tally *self);
double metrics_macro_f1(const metrics *self);
double metrics_calibration_error(const metrics *self);

/* Whether the model did so much better than it expects that it may have seen the documents. */
bool metrics_look_rehearsed(const metrics *self);

/* What --min-confidence would give at one threshold. */
typedef struct cutoff {
    double confidence;
    uint64_t answered, right;
} cutoff;

/* Call for each step from the highest down. False if this one answers no more than the last. */
bool metrics_lower_cutoff(const metrics *self, size_t step, cutoff *running);

/* The lowest threshold that reaches `precision`. It answers nothing if there is none. */
cutoff metrics_cutoff(const metrics *self, double precision);

#endif

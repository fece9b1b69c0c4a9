/* An evaluation in the making. It counts in whole numbers, so the order of the documents and the
 * threads leave no trace.
 *
 * Classes are numbered as in the model, and the labels that it lacks come after them. */
#ifndef BW_EVALUATE_EVALUATION_H
#define BW_EVALUATE_EVALUATION_H

#include "base/buffer.h"
#include "model/labels.h"
#include "model/model.h"
#include "os/threads.h"

enum { BW_CUTOFFS = 1009, BW_QUOTES = 50 };

/* A summed confidence is in these units, which leaves room for 2^34 answers. */
#define BW_CONFIDENCE_UNITS 0x1p30

/* The answers whose confidence lies in some range. */
typedef struct bw_band {
    uint64_t answers, right, confidence;
} bw_band;

/* A mistake for the report. For a tagger, either class may be BAGWISE_NONE. */
typedef struct bw_quote {
    double confidence;
    size_t truth, predicted;
    bagwise_abstention reason;
    bagwise_text text, source; /* copies, in one block */
} bw_quote;

typedef struct bw_suspect {
    double log_ratio; /* how much less likely its label is than it should be */
    double confidence;
    size_t document, label, suggested;
} bw_suspect;

/* The model under test: the evaluation's own, or that of a fold, whose classes may differ. */
typedef struct bw_tested {
    const bagwise_model *model;
    bagwise_rule rule;
    const size_t *to_whole, *from_whole; /* NULL for the evaluation's own */
} bw_tested;

struct bagwise_evaluation {
    bw_tested own;
    bagwise_model *whole; /* the same model, if the evaluation trained it */
    bagwise_policy policy;
    bool audits;

    bw_mutex lock; /* guards all below */
    bw_labels labels;
    bw_ids class_of_key; /* plus 1; 0 until the key is met */
    bw_ids truths;       /* of the document in hand, in order */
    size_t stranger;     /* the last of them to be given that the model lacks */
    uint64_t numbered;   /* documents so far */
    bool failed;         /* so the counts cannot be trusted */

    bagwise_metrics metrics; /* until it is finished, only the counts of documents */
    uint64_t repeats, repeats_right;
    bw_band bins[BAGWISE_BINS];
    bw_band steps[BW_CUTOFFS]; /* from each cutoff to the next; only texts with evidence */
    BW_ARRAY(bagwise_class_metrics) classes;
    BW_ARRAY(bagwise_confusion) mixups;
    size_t settled_mixups;
    bw_quote quotes[BW_QUOTES]; /* the most confident first */
    BW_ARRAY(bw_suspect) suspects;

    bool finished;
    bw_arena arena;
};

/* One document, and what the tested model made of it. */
typedef struct bw_verdict {
    const bw_tested *tested;
    const bagwise_document *document;
    size_t index;
    bagwise_text source; /* with no data, it is the document's number */
    bagwise_decision decision;
    const bagwise_scorer *scorer; /* NULL if the tested model had only one class to give */
} bw_verdict;

/* Any thread may call it. */
bagwise_status bw_count_verdict(bagwise_evaluation *evaluation, const bw_verdict *verdict,
                                bagwise_error *error);

/* Leaves one entry for each pair of classes, in their order. */
void bw_settle_mixups(bagwise_evaluation *self);
int bw_by_classes(const void *left, const void *right);

/* Puts a document's classes in `truths`. */
bagwise_status bw_find_truths(bagwise_evaluation *self, const bagwise_document *document,
                              bagwise_error *error);

/* Fills `to_whole` with the place in `whole` of each class of a model that has learnt less. */
bagwise_status bw_match_classes(const bagwise_model *part, const bagwise_model *whole,
                                size_t *to_whole, bagwise_error *error);

/* As bagwise_model_find_class, but 1 and 1.0 are the same label. */
bagwise_status bw_find_class_loosely(const bagwise_model *model, bagwise_text label,
                                     size_t *class_id, bagwise_error *error);

double bw_cutoff_at(size_t step);

/* Adds the keys that name no classes to an open JSON object. */
void bw_metrics_json_headline(bagwise_buffer *out, const bagwise_metrics *metrics);

static inline double bw_share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

#endif

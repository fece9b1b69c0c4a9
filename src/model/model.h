/* A model: its tables, and the few numbers per class that scoring starts from.
 *
 * Every method scores a class as  base + sum over terms of (value x weight) / divisor.  A term's
 * weight is  its cell's part, if it has a cell in that class, + factor x the class's rest + shift,
 * where the factor and the shift belong to the term. So nothing is ever dense in terms x classes.
 */
#ifndef BW_MODEL_MODEL_H
#define BW_MODEL_MODEL_H

#include "model/settings.h"

struct bagwise_model {
    bagwise_text image; /* the file; empty in a draft, whose tables point into `pool` */
    bool mapped;
    bw_pool pool;
    bw_tables tables;
    bw_settings settings;

    size_t classes, views, leads;
    double documents;
    double labelled; /* documents, counted once for each label */
    double *class_documents;
    double unit; /* what one unit of a stored sum is worth, before any IDF */
    uint64_t bounds[BW_BOUNDS];

    double *bases;
    double *bare_bases;            /* for a text in which nothing is scored */
    double *rests;                 /* [view x classes + class] */
    struct bw_blend *blend;        /* auto */
    struct bw_index_holder *index; /* the one part that changes, under its own lock */
};

/* An empty draft. Give it settings and sums, derive the rest, and publish it. */
bagwise_status bw_model_new(bagwise_model **draft);

/* Reads the counts, classes and, if they are there yet, bounds. */
bagwise_status bw_model_read_counts(bagwise_model *model);

/* Works out the derived table from the sums. */
bagwise_status bw_derive(bagwise_model *draft, unsigned threads, bagwise_error *error);

bagwise_status bw_model_publish(bagwise_model *draft, bool exported, unsigned threads,
                                bagwise_model **model, bagwise_error *error);

/* Takes `image` over, even if it fails. */
bagwise_status bw_model_open(bagwise_text image, bool mapped, bagwise_model **model,
                             bagwise_error *error);

/* A node's cells, or none if its term is not scored. */
static inline bw_range bw_scored_cells(const bagwise_model *model, unsigned level, size_t node) {
    const bw_level *own = &model->tables.level[level];
    return level == model->tables.levels ||
                   bw_within_bounds(model->bounds, level, node, bw_at(&own->documents, node))
               ? bw_range_at(&own->first_cell, node)
               : (bw_range){0, 0};
}

/* The same for a node that may be BW_NO_ID. */
static inline bw_range bw_scored_cells_if_known(const bagwise_model *model, unsigned level,
                                                uint32_t node) {
    return node == BW_NO_ID ? (bw_range){0, 0} : bw_scored_cells(model, level, node);
}

/* A view is a set of terms with totals of its own. Families share the tokens' view. */
static inline unsigned bw_view_of(const bagwise_model *model, unsigned level, size_t node) {
    unsigned levels = model->tables.levels;
    return level == levels ? 0 : level == 2 && node < model->leads ? levels : level;
}

static inline double bw_view_total(const bagwise_model *model, size_t view, size_t class_id) {
    return bw_real_at(&model->tables.derived.totals, view * model->classes + class_id);
}

double bw_class_total(const bagwise_model *model, size_t class_id);
size_t bw_term_count(const bagwise_model *model);

/* The logarithm of the share of documents that a class has. */
double bw_log_share(const bagwise_model *model, size_t class_id);

/* The same, or that of an even share under a uniform prior. */
double bw_log_prior(const bagwise_model *model, size_t class_id);

#endif

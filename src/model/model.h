/* A model: its tables and settings, and what the sums in them mean. */
#ifndef BW_MODEL_MODEL_H
#define BW_MODEL_MODEL_H

#include "model/settings.h"
#include "os/threads.h"

#include <stdatomic.h>

/* A stored sum counts units of 1 / BW_AUTO_UNITS of a document's length, or of 1 / BW_TF_UNITS. */
#define BW_AUTO_UNITS 0x1p16
#define BW_TF_UNITS 0x1p31

/* In a prior, a class with no documents counts as having this many. */
#define BW_LEAST_CLASS_DOCUMENTS 0.5

/* The one part of a model that changes: what the layers above work out on first use, under the
 * lock, and keep in the arena. */
typedef struct bw_model_shared {
    atomic_size_t references;
    bw_mutex lock;
    bw_arena arena;
    const struct bw_weights *_Atomic weights;
    const struct bw_outcomes *_Atomic outcomes[2]; /* as stored, and worked out afresh */
    const struct bw_index *_Atomic index;
    uint64_t bytes_expected;
} bw_model_shared;

struct bagwise_model {
    bagwise_text image; /* the file; empty in a draft, whose tables point into `arena` */
    bool mapped;
    bw_arena arena;
    bw_tables tables;
    bw_settings settings;

    size_t classes, views, leads;
    double documents;
    double labelled; /* documents, counted once for each label */
    double *class_documents;
    double unit; /* what one unit of a stored sum is worth, before any IDF */
    uint64_t bounds[BW_BOUNDS];

    bw_model_shared *shared;
};

/* Takes one more reference, which bagwise_model_free gives back. */
bagwise_model *bw_model_retain(const bagwise_model *model);

/* An empty draft. Give it settings and sums, derive the rest, and publish it. */
bagwise_status bw_model_new(bagwise_model **draft);

/* Puts an encoder, or NULL, in place of the model's own. */
void bw_share_encoder(bagwise_model *model, bagwise_encoder *encoder);

/* Reads the counts, classes and, if they are there yet, bounds. */
bagwise_status bw_model_read_counts(bagwise_model *model);

/* Takes `image` over, even if it fails. */
bagwise_status bw_model_open(bagwise_text image, bool mapped, bagwise_model **opened,
                             bagwise_error *error);

/* A tagger chooses yes or no even for a single class. */
static inline bool bw_has_choice(const bagwise_model *model) {
    return model->classes > 1 || model->settings.tags;
}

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

/* A family is the tokens that share their first four characters. Through it, "refunded" learns from
 * "refunds", in any language and with no stemmer. */
static inline bagwise_text bw_family_name(bagwise_text token) {
    enum { CHARACTERS = 4 };
    size_t size = 0;
    for (int characters = 0; size < token.size; size++)
        if ((token.data[size] & 0xC0) != 0x80 && characters++ == CHARACTERS)
            break;
    return (bagwise_text){token.data, size};
}

/* A view is a set of terms with totals of its own: those of one length, or the leads. Families
 * share the tokens' view. */
static inline unsigned bw_view_of(const bagwise_model *model, unsigned level, size_t node) {
    unsigned levels = model->tables.levels;
    return level == levels ? 0 : level == 2 && node < model->leads ? levels : level;
}

static inline double bw_view_total(const bagwise_model *model, size_t view, size_t class_id) {
    return bw_real_at(&model->tables.derived.totals, view * model->classes + class_id);
}

/* What multiplies all of a term's sums and values: log10(N / df) under TF-IDF, else 1. A term that
 * was never seen counts as being in one document. */
static inline double bw_sum_idf(const bagwise_model *model, double documents) {
    if (model->settings.weight != BW_WEIGHT_TFIDF)
        return 1;
    return bw_log(model->documents / bw_at_least(documents, 1)) / BW_LN10;
}

/* Scores that average 0 change no softmax, and read as "for" and "against". So each gives up this
 * part of their total over the classes. A tagger's stand alone. */
static inline double bw_centring(const bagwise_model *model) {
    return model->settings.tags ? 0 : 1 / (double)model->classes;
}
void bw_centre(const bagwise_model *model, double *scores);

double bw_class_total(const bagwise_model *model, size_t class_id);
size_t bw_term_count(const bagwise_model *model);

/* A label to name in a refusal: the one that `typed` may be a slip for, or else the first. */
const char *bw_example_label(const bagwise_model *model, bagwise_text typed);

/* The logarithm of the share of documents that a class has. */
double bw_log_share(const bagwise_model *model, size_t class_id);

/* The same, or that of an even share under a uniform prior. */
double bw_log_prior(const bagwise_model *model, size_t class_id);

#endif

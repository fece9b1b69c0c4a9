/* Labels as they were given, their tidy spellings, and the classes that those fall into. */
#ifndef BW_MODEL_LABELS_H
#define BW_MODEL_LABELS_H

#include "model/options.h"
#include "model/tables.h"
#include "text/lexicon.h"

typedef struct bw_label_rules {
    bw_label_rule rule;
    bool version_1; /* keeps full-width and other variant forms apart */
} bw_label_rules;

/* One name may play up to three parts: a label as given, a spelling, and a class's key. */
typedef struct bw_name {
    uint32_t spelling; /* as a label; 0 until it is met as one */
    uint32_t key;      /* as a spelling; 0 unless it is one */
    int64_t documents; /* as a spelling; the caller counts them */
    bool is_key;
} bw_name;

typedef struct bw_labels {
    bw_lexicon lexicon;
    BW_ARRAY(bw_name) names;
    size_t classes;
} bw_labels;

/* `labels` starts zeroed. Gives the label's spelling, whose `key` numbers its class for now. */
bagwise_status bw_labels_add(bw_labels *labels, bw_label_rules rules, bagwise_text label,
                             uint32_t *spelling, bagwise_error *error);
void bw_labels_release(bw_labels *labels);

static inline uint64_t bw_key_hash(const bw_labels *labels, uint32_t key) {
    return bw_lexicon_token(&labels->lexicon, key).hash;
}

#define BW_FAIL_TOO_MANY_CLASSES(error)                                                            \
    BW_FAIL(error, BAGWISE_ERROR_LIMIT,                                                            \
            "more than %d classes; check that the labels are not ids or texts",                    \
            BAGWISE_MAX_CLASSES)

#endif

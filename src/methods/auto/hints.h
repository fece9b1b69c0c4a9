/* What keywords and the pool of unlabelled text say about a text: two more of auto's experts.
 *
 * Both are stored by hash in the model's `hints` table, so they need none of its other tables. The
 * pool's part is a profile of each class over features, which are tokens and their families. */
#ifndef BW_METHODS_AUTO_HINTS_H
#define BW_METHODS_AUTO_HINTS_H

#include "base/hash.h"
#include "model/model.h"
#include "text/bag.h"

/* Rarities and profiles are stored in 16 bits, in these units. A profile's 0 is in the middle. */
#define BW_HINT_UNITS 256.0
#define BW_HINT_ZERO 32768

typedef enum bw_hint_kind { BW_FROM_POOL, BW_FROM_KEYWORD, BW_HINT_KINDS } bw_hint_kind;

/* What one of a text's tokens says. */
typedef struct bw_hint {
    uint32_t gram;
    uint32_t about; /* a feature, or the class of a keyword */
    double value;
} bw_hint;

typedef BW_ARRAY(bw_hint) bw_hint_list;

typedef struct bw_hints {
    bw_hint_list found[BW_HINT_KINDS];
    bw_ids grams;     /* by the analyzer's numbers */
    double *keywords; /* by class; 0 between texts */
} bw_hints;

static inline bool bw_has_hints(const bagwise_model *model) {
    return model->tables.hints.feature.count || model->tables.hints.phrase.count;
}

/* `hints` starts zeroed. The bag has been filled from the analyzer's last text. */
bagwise_status bw_hints_find(bw_hints *hints, const bagwise_model *model,
                             const bw_analyzer *analyzer, const bw_bag *bag);
void bw_hints_release(bw_hints *hints);

/* What a hint adds to a class's score if its expert has a weight of 1. */
static inline double bw_hint_part(const bagwise_model *model, bw_hint_kind kind, bw_hint hint,
                                  size_t class_id) {
    if (kind == BW_FROM_KEYWORD)
        return hint.about == class_id ? hint.value : 0;
    uint64_t stored = bw_at(&model->tables.hints.profile, hint.about * model->classes + class_id);
    return hint.value * (double)((int64_t)stored - BW_HINT_ZERO) / BW_HINT_UNITS;
}

/* sums[class x stride] += weight x one expert's opinion. */
void bw_hints_add(const bw_hints *hints, const bagwise_model *model, bw_hint_kind kind,
                  double weight, double *sums, size_t stride);

/* A token's features: its own hash and, unless it is too short to have one, its family's. */
size_t bw_features_of(bagwise_text token, uint64_t *hashes);

/* BW_NO_ID if the pool has no such feature. */
uint32_t bw_find_feature(const bw_hint_table *table, uint64_t hash);

/* The rows of the keyword table for the phrase with this hash. A row of the class after the last
 * says that a longer keyword starts so. */
bw_range bw_find_phrase(const bw_hint_table *table, uint64_t hash);

#endif

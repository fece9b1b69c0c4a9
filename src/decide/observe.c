#include "decide/observe.h"

#include "base/error.h"
#include "model/search.h"
#include "score/scorer.h"

bagwise_status bw_observe(bagwise_scorer *scorer, bool familiarity, bw_observation *seen,
                          bagwise_error *error) {
    seen->text = (bw_outcome){.kind = scorer->result.kind, .weight = 1, .guesses = seen->guesses};
    seen->familiarity = NAN;
    if (familiarity)
        BW_TRY(bagwise_scorer_familiarity(scorer, &seen->familiarity, error));
    bool counts = scorer->result.has_evidence && seen->text.kind == BW_NEW_TEXT;
    seen->band = counts ? bw_band_of(seen->familiarity) : BW_BANDS;
    size_t likely = 0;
    for (size_t class_id = 0; class_id < scorer->model->classes; class_id++)
        likely += scorer->result.probabilities[class_id] >= BW_LEAST_LISTED;
    seen->text.count = bw_min(bw_max(likely, 1), BW_MOST_LISTED);
    const bagwise_guess *ranked = bagwise_scorer_rank(scorer, seen->text.count);
    for (size_t i = 0; i < seen->text.count; i++)
        seen->guesses[i] = (bw_guess){ranked[i].probability, (uint32_t)ranked[i].class_index, 0, 1};
    return BAGWISE_OK;
}

static bool has_value(const bw_column *sorted, uint64_t value) {
    size_t place = bw_column_lower_bound(sorted, value);
    return place < sorted->count && bw_at(sorted, place) == value;
}

/* A model that cannot forget still knows its sample. */
bool bw_is_held(const bagwise_model *model, uint64_t hash, size_t length) {
    const bw_fingerprint_table *prints = &model->tables.fingerprints;
    uint64_t print = bw_hash_chain(hash, length);
    bool held = has_value(&prints->text, print) || has_value(&model->tables.sample.hash, hash);
    for (size_t i = 0; !held && prints->combined.count && i < model->classes; i++)
        held =
            has_value(&prints->combined, bw_hash_chain(print, bw_at(&model->tables.class_hash, i)));
    return held;
}

/* A text that the model holds scores too well to be taken for a new one, even where the model has
 * no outcomes of repeats. If all its copies have the same labels, those replace the guesses. */
bagwise_status bw_recall_labels(bagwise_scorer *scorer, bw_observation *seen,
                                bagwise_error *error) {
    const bw_fingerprint_table *prints = &scorer->model->tables.fingerprints;
    const bw_analyzer *analyzer = &scorer->query.analyzer;
    BW_TRY(bw_scorer_read(scorer, scorer->text, error));
    uint64_t hash = bw_analyzer_hash(analyzer), print = bw_hash_chain(hash, analyzer->length);
    if (!bw_is_held(scorer->model, hash, analyzer->length))
        return BAGWISE_OK;
    seen->text.kind = BW_REPEAT;
    size_t first = bw_column_lower_bound(&prints->text, print);
    size_t end = bw_column_lower_bound(&prints->text, print + 1);
    if (first >= end || bw_at(&prints->label_set, first) != bw_at(&prints->label_set, end - 1))
        return BAGWISE_OK;
    bw_range labels = bw_range_at(&prints->first_member, bw_at(&prints->label_set, first));
    seen->text.count = bw_min(labels.end - labels.first, BW_MOST_LISTED);
    for (size_t i = 0; i < seen->text.count; i++)
        seen->guesses[i] =
            (bw_guess){1, (uint32_t)bw_at(&prints->member_class, labels.first + i), 0, 1};
    return BAGWISE_OK;
}

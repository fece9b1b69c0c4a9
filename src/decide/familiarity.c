/* How much a text is like those that the model learnt. */
#include "base/error.h"
#include "methods/confidence.h"
#include "methods/outcomes.h"
#include "methods/values.h"
#include "score/scorer.h"

/* How well the last text's tokens are known. */
static double coverage_of(const bagwise_scorer *scorer) {
    const bagwise_model *model = scorer->model;
    const bw_level *tokens = &model->tables.level[0];
    size_t covering = bw_covering_class(model, scorer->best);
    double covered = 0, total = 0;
    for (size_t i = 0; i < scorer->distinct.nodes.count; i++) {
        uint32_t node = bw_scorer_token_node(scorer, i);
        bw_range cells = bw_scored_cells_if_known(model, 0, node);
        double documents = cells.first < cells.end ? (double)bw_at(&tokens->documents, node) : 0;
        double weight =
            bw_damped(scorer->distinct.counts[i]) * bw_token_rarity(model->documents, documents);
        for (size_t size = cells.end - cells.first; size > 1; size -= size / 2)
            if (bw_at(&tokens->cell_class, cells.first + size / 2) <= covering)
                cells.first += size / 2;
        if (cells.first < cells.end && bw_at(&tokens->cell_class, cells.first) == covering)
            covered += weight * bw_token_coverage(model->unit *
                                                  (double)bw_at(&tokens->cell_sum, cells.first));
        total += weight;
    }
    return total > 0 ? covered / total : 0;
}

bagwise_status bagwise_scorer_familiarity(bagwise_scorer *scorer, double *familiarity,
                                          bagwise_error *error) {
    *familiarity = NAN;
    if (!scorer->scored || bw_method_of(&scorer->model->settings) != &bw_auto)
        return BAGWISE_OK;
    const bw_outcomes *outcomes;
    BW_TRY(bw_report(error, bw_model_outcomes(scorer->model, false, &outcomes, error)));
    double likeness = BW_NO_LIKENESS;
    if (outcomes->ranked && scorer->result.has_evidence)
        likeness = bw_likeness(coverage_of(scorer), scorer->result.spread, outcomes->spread_weight,
                               scorer->result.closeness);
    *familiarity = bw_familiarity_of(outcomes, likeness);
    return BAGWISE_OK;
}

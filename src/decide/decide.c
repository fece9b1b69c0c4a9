/* From a text's scores to a label, or to the reason why it gets none. */
#include "base/error.h"
#include "decide/outcomes.h"
#include "decide/tags.h"
#include "methods/auto/confidence.h"
#include "methods/values.h"
#include "score/scorer.h"

/* A promise gives up this share of ordinary texts, to turn away those that belong to no class. */
#define LEAST_FAMILIARITY 0.05

static bool has_outcomes(const bagwise_model *model) {
    return bw_method_of(&model->settings) == &bw_auto;
}

/* Completes a rule that has its least familiarity. */
static bagwise_status keep_promise(const bagwise_model *model, double precision, bagwise_rule *rule,
                                   bagwise_error *error) {
    if (!bw_method_of(&model->settings)->score_left_out)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "only a model of method auto knows how often it is right; train with auto, "
                       "or set a least confidence");
    if (!(precision >= 0 && precision <= 1))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "precision must be a share, such as 0.95");
    if (!has_outcomes(model)) {
        rule->min_familiarity = 0;
        bw_tag_cutoff(model, precision, &rule->min_confidence, &rule->answered);
        return BAGWISE_OK;
    }
    const bw_outcomes *outcomes;
    BW_TRY(bw_report(error, bw_model_outcomes(model, &outcomes, error)));
    bw_promise(outcomes, precision, rule);
    if (!outcomes->ranked || rule->answered == 0)
        rule->min_familiarity = 0;
    return BAGWISE_OK;
}

bagwise_status bagwise_model_threshold(const bagwise_model *model, double precision,
                                       double *confidence, double *answered, bagwise_error *error) {
    bagwise_rule rule = {0};
    BW_TRY(keep_promise(model, precision, &rule, error));
    *confidence = rule.min_confidence;
    *answered = rule.answered;
    return BAGWISE_OK;
}

bagwise_status bagwise_model_rule(const bagwise_model *model, const bagwise_policy *policy,
                                  bagwise_rule *rule, bagwise_error *error) {
    bagwise_policy wanted = policy ? *policy : (bagwise_policy){0};
    /* The named methods are the textbook's, which answer from the prior. */
    *rule = (bagwise_rule){.needs_evidence = wanted.has_precision || wanted.has_min_confidence ||
                                             (model->settings.method == BW_AUTO && !wanted.guess),
                           .min_familiarity = wanted.has_precision ? LEAST_FAMILIARITY : 0,
                           .answered = NAN};
    if (model->settings.tags && !wanted.has_min_confidence)
        rule->min_confidence = bw_tag_threshold(model);
    if (wanted.has_precision)
        BW_TRY(keep_promise(model, wanted.precision, rule, error));
    if (!wanted.has_min_confidence)
        return BAGWISE_OK;
    if (!(wanted.min_confidence >= 0 && wanted.min_confidence <= 1))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`min-confidence` must be a share, such as 0.9");
    rule->min_confidence = bw_at_least(rule->min_confidence, wanted.min_confidence);
    return BAGWISE_OK;
}

/* How well the best class knows the last text's tokens. */
static double coverage_of(const bagwise_scorer *scorer) {
    const bagwise_model *model = scorer->model;
    const bw_bag *bag = &scorer->query.bag;
    const bw_level *tokens = &model->tables.level[0];
    double covered = 0, total = 0;
    for (size_t i = 0; i < bag->level_start[1]; i++) {
        uint32_t node = bw_scorer_token_node(scorer, i);
        bw_range cells = bw_scored_cells_if_known(model, 0, node);
        double documents = cells.first < cells.end ? (double)bw_at(&tokens->documents, node) : 0;
        double weight =
            bw_damped(bag->counts.items[i]) * bw_token_rarity(model->documents, documents);
        for (size_t size = cells.end - cells.first; size > 1; size -= size / 2)
            if (bw_at(&tokens->cell_class, cells.first + size / 2) <= scorer->best)
                cells.first += size / 2;
        if (cells.first < cells.end && bw_at(&tokens->cell_class, cells.first) == scorer->best)
            covered += weight * bw_token_coverage(model->unit *
                                                  (double)bw_at(&tokens->cell_sum, cells.first));
        total += weight;
    }
    return total > 0 ? covered / total : 0;
}

bagwise_status bagwise_scorer_familiarity(bagwise_scorer *scorer, double *familiarity,
                                          bagwise_error *error) {
    *familiarity = NAN;
    if (!scorer->scored || !has_outcomes(scorer->model))
        return BAGWISE_OK;
    const bw_outcomes *outcomes;
    BW_TRY(bw_report(error, bw_model_outcomes(scorer->model, &outcomes, error)));
    double likeness = BW_NO_LIKENESS;
    if (outcomes->ranked && scorer->result.has_evidence) {
        BW_TRY(bw_report(error, bw_scorer_find_tokens(scorer)));
        likeness = bw_likeness(coverage_of(scorer), scorer->result.spread,
                               bw_real_at(&outcomes->table.spread_weight, 0));
    }
    *familiarity = bw_familiarity_of(outcomes, likeness);
    return BAGWISE_OK;
}

bagwise_status bagwise_decide(bagwise_scorer *scorer, bagwise_text text, const bagwise_rule *rule,
                              bagwise_decision *decision, bagwise_error *error) {
    *decision = (bagwise_decision){0};
    BW_TRY(bagwise_score(scorer, text, &decision->best, error));
    if (scorer->model->settings.tags) {
        bw_decide_tags(scorer, rule, decision);
        return BAGWISE_OK;
    }
    double familiarity = NAN;
    if (rule->min_familiarity > 0)
        BW_TRY(bagwise_scorer_familiarity(scorer, &familiarity, error));
    if (rule->needs_evidence && !scorer->result.has_evidence)
        decision->reason = BAGWISE_NO_EVIDENCE;
    else if (familiarity < rule->min_familiarity)
        decision->reason = BAGWISE_UNFAMILIAR;
    else if (decision->best.confidence < rule->min_confidence)
        decision->reason = BAGWISE_UNSURE;
    decision->labels = bagwise_scorer_rank(scorer, 1);
    decision->label_count = decision->reason == BAGWISE_ANSWERED;
    return BAGWISE_OK;
}

const char *bagwise_abstention_name(bagwise_abstention reason) {
    static const char *const names[BAGWISE_ABSTENTIONS] = {[BAGWISE_NO_EVIDENCE] = "no evidence",
                                                           [BAGWISE_UNFAMILIAR] = "unfamiliar",
                                                           [BAGWISE_UNSURE] = "unsure"};
    return reason < BAGWISE_ABSTENTIONS ? names[reason] : NULL;
}

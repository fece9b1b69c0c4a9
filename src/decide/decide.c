/* From a text's scores to a label, or to the reason why it gets none. */
#include "base/error.h"
#include "decide/tags.h"
#include "score/scorer.h"

bagwise_status bagwise_model_threshold(const bagwise_model *model, double precision,
                                       double *confidence, double *answered, bagwise_error *error) {
    if (model->settings.method != BW_AUTO)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "only a model of method auto knows how often it is right; train with auto, "
                       "or set a least confidence");
    if (!(precision >= 0 && precision <= 1))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "precision must be a share, such as 0.95");
    if (model->settings.tags) {
        bw_tag_cutoff(model, precision, confidence, answered);
        return BAGWISE_OK;
    }
    const bw_derived_table *derived = &model->tables.derived;
    size_t trials = derived->trial_credit.count;
    *confidence = 2;
    *answered = 0;
    double right = 0;
    for (size_t i = 0; i < trials; i++) {
        right += bw_real_at(&derived->trial_credit, i);
        double least = bw_real_at(&derived->trial_confidence, i);
        bool tied = i + 1 < trials && bw_real_at(&derived->trial_confidence, i + 1) == least;
        /* The next answer is counted as wrong, so that a few lucky ones promise nothing. */
        if (!tied && right >= precision * (double)(i + 2)) {
            *confidence = least;
            *answered = (double)(i + 1) / (double)trials;
        }
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_model_rule(const bagwise_model *model, const bagwise_policy *policy,
                                  bagwise_rule *rule, bagwise_error *error) {
    bagwise_policy wanted = policy ? *policy : (bagwise_policy){0};
    /* The named methods are the textbook's, which answer from the prior. */
    *rule = (bagwise_rule){.needs_evidence = wanted.has_precision || wanted.has_min_confidence ||
                                             (model->settings.method == BW_AUTO && !wanted.guess),
                           .answered = NAN};
    if (model->settings.tags && !wanted.has_min_confidence)
        rule->min_confidence = bw_tag_threshold(model);
    if (wanted.has_precision)
        BW_TRY(bagwise_model_threshold(model, wanted.precision, &rule->min_confidence,
                                       &rule->answered, error));
    if (!wanted.has_min_confidence)
        return BAGWISE_OK;
    if (!(wanted.min_confidence >= 0 && wanted.min_confidence <= 1))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`min-confidence` must be a share, such as 0.9");
    rule->min_confidence = bw_at_least(rule->min_confidence, wanted.min_confidence);
    return BAGWISE_OK;
}

bagwise_status bagwise_scorer_familiarity(bagwise_scorer *scorer, double *familiarity,
                                          bagwise_error *error) {
    (void)scorer, (void)error;
    *familiarity = NAN;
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
    if (rule->needs_evidence && !scorer->result.has_evidence)
        decision->reason = BAGWISE_NO_EVIDENCE;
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

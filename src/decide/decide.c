/* From a policy to a rule, and from a text's scores to its labels or the reason why it gets none.
 */
#include "base/buffer.h"
#include "base/error.h"
#include "decide/observe.h"
#include "decide/promise.h"
#include "score/scorer.h"

/* The least probability of a label that stands alone, where the caller asks for nothing else. The
 * textbook says yes above even odds, and a tie must not pass by its rounding. */
static double usual_threshold(const bagwise_model *model) {
    const bw_column *figures = &model->tables.tags.figures;
    return figures->count ? bw_real_at(figures, BW_TAG_THRESHOLD) : 0.5 + 1e-12;
}

static bagwise_status check_share(bool given, double share, const char *name,
                                  bagwise_error *error) {
    if (given && !(share >= 0 && share <= 1))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "`%s` must be a share, such as 0.95", name);
    return BAGWISE_OK;
}

static bagwise_status check_policy(const bagwise_model *model, const bagwise_policy *policy,
                                   bagwise_error *error) {
    if ((policy->has_precision || policy->has_recall || policy->adapt) &&
        model->settings.method != BW_AUTO)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "only a model of method auto knows how often it is right; train with auto, "
                       "or set a least confidence");
    if (policy->has_recall && !policy->find)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`recall` is that of one label; name it with `find`");
    if (policy->has_recall &&
        (policy->has_precision || policy->has_min_confidence || policy->adapt))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`recall` sets the threshold by itself; drop `precision`, `min-confidence` "
                       "and `adapt`");
    BW_TRY(check_share(policy->has_precision, policy->precision, "precision", error));
    BW_TRY(check_share(policy->has_recall, policy->recall, "recall", error));
    return check_share(policy->has_min_confidence, policy->min_confidence, "min-confidence", error);
}

static bagwise_status find_label(const bagwise_model *model, const char *label, bagwise_rule *rule,
                                 bagwise_error *error) {
    BW_TRY(bagwise_model_find_class(model, bw_text_of(label), &rule->found, error));
    if (rule->found == BAGWISE_NONE)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "the model has no label \"%.200s\"; give `find` one of its own, such as "
                       "\"%.200s\"",
                       label, bw_example_label(model, bw_text_of(label)));
    rule->finds = true;
    return BAGWISE_OK;
}

bagwise_status bw_make_rule(const bagwise_model *model, const bagwise_policy *policy,
                            const bw_traffic *traffic, double repeats, bagwise_rule *rule,
                            bagwise_error *error) {
    BW_TRY(check_policy(model, policy, error));
    /* The textbook methods answer from the prior. To catch most of a class,
     * even a text with no evidence may have to be flagged. */
    *rule = (bagwise_rule){.needs_evidence = policy->has_precision || policy->has_min_confidence ||
                                             (model->settings.method == BW_AUTO && !policy->guess &&
                                              !policy->has_recall),
                           .answered = NAN,
                           .precision = NAN,
                           .recall = NAN,
                           .adapts = policy->adapt && traffic && traffic->differs,
                           .traffic = traffic};
    if (policy->find)
        BW_TRY(find_label(model, policy->find, rule, error));
    if (policy->has_precision || policy->has_recall)
        BW_TRY(bw_promise(model, policy, traffic, repeats, rule, error));
    else if ((model->settings.tags || rule->finds) && !policy->has_min_confidence)
        rule->min_confidence = usual_threshold(model);
    double least = policy->has_min_confidence ? policy->min_confidence : 0;
    rule->min_confidence = bw_at_least(rule->min_confidence, least);
    rule->min_repeat_confidence = bw_at_least(rule->min_repeat_confidence, least);
    return BAGWISE_OK;
}

/* What a rule asks of one text. */
typedef struct test {
    const bagwise_rule *rule;
    double least, least_adapted;
    bool adapted;           /* the scores have been already */
    const bw_outcome *text; /* NULL unless it is also held to the input's mix */
    double odds;            /* that it belongs to no class */
} test;

static bagwise_abstention judge(const test *self, bagwise_guess guess) {
    const bagwise_rule *rule = self->rule;
    if (guess.probability < self->least)
        return BAGWISE_UNSURE;
    if (!self->text)
        return BAGWISE_ANSWERED;
    double adapted =
        self->adapted ? guess.probability
                      : bw_adapted(rule->traffic, self->text, guess.class_index, guess.probability);
    if (adapted < self->least_adapted)
        return BAGWISE_UNSURE;
    return adapted / (1 + self->odds) < self->least_adapted ? BAGWISE_UNFAMILIAR : BAGWISE_ANSWERED;
}

/* Where each label stands alone, none is an answer too, unless the usual threshold gives some. */
static void give_labels(bagwise_scorer *scorer, const test *asked, bagwise_decision *decision) {
    const bagwise_model *model = scorer->model;
    const bagwise_guess *candidates = &decision->subject;
    size_t count = 1;
    if (model->settings.tags && !asked->rule->finds) {
        for (size_t class_id = 0; class_id < model->classes; class_id++)
            count +=
                class_id != scorer->best && scorer->result.probabilities[class_id] >= asked->least;
        candidates = bagwise_scorer_rank(scorer, count);
    }
    for (size_t i = 0; i < count; i++)
        if (judge(asked, candidates[i]) == BAGWISE_ANSWERED)
            scorer->given[decision->label_count++] = candidates[i];
    bool alone = model->settings.tags || asked->rule->finds;
    if (!decision->label_count && (!alone || candidates->probability >= usual_threshold(model)))
        decision->reason = judge(asked, *candidates);
}

bagwise_status bw_apply_rule(bagwise_scorer *scorer, const bagwise_rule *rule, double familiarity,
                             bagwise_decision *decision, bagwise_error *error) {
    bool repeat = rule->judges_repeats && scorer->result.kind == BW_REPEAT;
    if (!repeat && rule->min_familiarity > 0 && isnan(familiarity))
        BW_TRY(bagwise_scorer_familiarity(scorer, &familiarity, error));
    test asked = {.rule = rule,
                  .least = repeat ? rule->min_repeat_confidence : rule->min_confidence,
                  .least_adapted = rule->min_adapted[repeat ? BW_REPEAT : BW_NEW_TEXT],
                  .adapted = rule->adapts && !repeat};
    bw_observation seen;
    if (asked.least_adapted > 0) {
        BW_TRY(bw_observe(scorer, false, &seen, error));
        asked.text = &seen.text;
        asked.odds =
            repeat ? 0 : bw_stranger_odds(rule->traffic, &seen.text, bw_band_of(familiarity));
    }
    if (asked.adapted)
        bw_adapt_scores(rule->traffic, scorer, &decision->best);
    decision->subject = bagwise_scorer_guess(scorer, rule->finds ? rule->found : scorer->best);
    decision->labels = scorer->given;
    scorer->given[0] = decision->subject;
    if (rule->needs_evidence && !scorer->result.has_evidence)
        decision->reason = BAGWISE_NO_EVIDENCE;
    else if (!repeat && familiarity < rule->min_familiarity)
        decision->reason = BAGWISE_UNFAMILIAR;
    else
        give_labels(scorer, &asked, decision);
    return BAGWISE_OK;
}

bagwise_status bagwise_decide(bagwise_scorer *scorer, bagwise_text text, const bagwise_rule *rule,
                              bagwise_decision *decision, bagwise_error *error) {
    *decision = (bagwise_decision){0};
    BW_TRY(bagwise_score(scorer, text, &decision->best, error));
    return bw_apply_rule(scorer, rule, NAN, decision, error);
}

const char *bagwise_abstention_name(bagwise_abstention reason) {
    static const char *const names[BAGWISE_ABSTENTIONS] = {[BAGWISE_NO_EVIDENCE] = "no evidence",
                                                           [BAGWISE_UNFAMILIAR] = "unfamiliar",
                                                           [BAGWISE_UNSURE] = "unsure"};
    return reason < BAGWISE_ABSTENTIONS ? names[reason] : NULL;
}

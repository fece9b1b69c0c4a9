/* A forged file is refused, or else every use of it is safe and sane. */
#include "forgery.h"
#include "toy_encoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A document of the golden models, so that forgetting it gets somewhere. */
static const char learnt[] = "My card was charged twice, refund one charge!";
static const bagwise_text label = {"billing", 7};
static const bagwise_document document = {{learnt, sizeof learnt - 1}, &label, 1};

static void check(bool holds) {
    if (!holds)
        abort();
}

static void visit(void *context, size_t class_index, const bagwise_term *term) {
    (void)class_index;
    for (size_t i = 0; i < term->text.size; i++)
        *(unsigned *)context += (uint8_t)term->text.data[i];
}

static void describe(const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    check(summary.classes);
    for (size_t i = 0; i < summary.classes; i++) {
        bagwise_class about = bagwise_model_class(model, i);
        check(*about.label && about.sampled_right <= about.sampled);
        size_t found;
        bagwise_text name = {about.label, strlen(about.label)};
        check(bagwise_model_find_class(model, name, &found, NULL) == BAGWISE_OK && found == i);
    }
    const char *method = bagwise_model_option(model, "method");
    const char *note = bagwise_model_note(model, "text-column");
    check(method && *method && (!note || strlen(note) < bagwise_model_bytes(model).size));
    bagwise_policy policy = {.has_precision = true, .precision = 0.5};
    bagwise_rule rule;
    if (bagwise_model_rule(model, &policy, &rule, NULL) == BAGWISE_OK)
        check(rule.min_confidence >= 0 && rule.answered >= 0 && rule.answered <= 1);
    unsigned sum = 0;
    (void)bagwise_model_terms(model, visit, &sum, NULL);
    (void)bagwise_model_telling_terms(model, 2, visit, &sum, NULL);
    (void)bagwise_suggest_keywords(model, summary.classes - 1, 2, visit, &sum, NULL);
}

static void explain(bagwise_scorer *scorer, bagwise_summary summary) {
    size_t classes = summary.classes;
    const bagwise_guess *best = bagwise_scorer_rank(scorer, classes);
    double total = 0;
    for (size_t i = 0; i < classes; i++) {
        check(best[i].probability >= 0 && best[i].probability <= 1);
        total += best[i].probability;
    }
    check(summary.tagger || fabs(total - 1) < 1e-9);
    double familiarity;
    if (bagwise_scorer_familiarity(scorer, &familiarity, NULL) == BAGWISE_OK)
        check(!(familiarity < 0 || familiarity > 1));
    bagwise_reasons reasons;
    const bagwise_word *words;
    size_t count;
    check(bagwise_explain(scorer, classes - 1, &reasons, NULL) == BAGWISE_OK);
    check(bagwise_explain_words(scorer, 0, 1, &words, &count, NULL) == BAGWISE_OK);
}

static void follow_and_count(const bagwise_model *model, bagwise_scorer *scorer) {
    bagwise_mix *mix;
    bagwise_policy policy = {.has_precision = true, .precision = 0.5, .adapt = true};
    if (bagwise_mix_new(model, NULL, &mix, NULL) == BAGWISE_OK)
        for (int i = 0; i < 10; i++)
            (void)bagwise_mix_decide(mix, scorer, document.text, &policy, &(bagwise_decision){0},
                                     NULL, NULL);
    bagwise_mix_free(mix);
    bagwise_shares *shares;
    const bagwise_share *list;
    size_t count;
    if (bagwise_shares_new(model, &shares, NULL) == BAGWISE_OK &&
        bagwise_shares_add(shares, &(bagwise_row){.document = document, .weight = 1}, 1, 1, NULL) ==
            BAGWISE_OK &&
        bagwise_shares_estimate(shares, &list, &count, NULL) == BAGWISE_OK)
        check(list->low >= 0 && list->low <= list->share && list->high <= 1);
    bagwise_shares_free(shares);
}

static void score(const bagwise_model *model) {
    bagwise_scorer *scorer;
    if (bagwise_scorer_new(model, &scorer, NULL) != BAGWISE_OK)
        return;
    bagwise_answer searched, indexed;
    bagwise_status status = bagwise_score(scorer, document.text, &searched, NULL);
    if (status == BAGWISE_OK)
        explain(scorer, bagwise_model_summary(model));
    check(bagwise_model_expect(model, UINT64_MAX, 1, NULL) == BAGWISE_OK);
    if (bagwise_model_summary(model).exported) {
        /* Its index may have been forged apart from its sums. */
        if (bagwise_score(scorer, document.text, &indexed, NULL) == BAGWISE_OK)
            explain(scorer, bagwise_model_summary(model));
    } else {
        check(bagwise_score(scorer, document.text, &indexed, NULL) == status);
        check(status != BAGWISE_OK ||
              (indexed.class_index == searched.class_index && indexed.known == searched.known &&
               indexed.confidence == searched.confidence));
    }
    bagwise_rule rule;
    bagwise_policy policy = {.has_precision = true, .precision = 0.5};
    if (bagwise_model_rule(model, &policy, &rule, NULL) == BAGWISE_OK)
        (void)bagwise_decide(scorer, document.text, &rule, &(bagwise_decision){0}, NULL);
    follow_and_count(model, scorer);
    (void)bagwise_score_left_out(scorer, &document, 1, &searched, NULL);
    bagwise_scorer_free(scorer);
}

static void change(const bagwise_model *model, unsigned how) {
    bagwise_trainer *trainer = NULL;
    bagwise_model *changed = NULL;
    if (how == 0) {
        (void)bagwise_model_export(model, 2, 20, 1, &changed, NULL);
    } else if (bagwise_trainer_resume(model, &trainer, NULL) == BAGWISE_OK) {
        (void)(how == 1   ? bagwise_trainer_add(trainer, &document, 1, 1, NULL)
               : how == 2 ? bagwise_trainer_forget(trainer, &document, 1, NULL)
                          : bagwise_trainer_merge(trainer, model, NULL));
        (void)bagwise_trainer_finish(trainer, 1, &changed, NULL);
    }
    if (changed)
        score(changed);
    bagwise_model_free(changed);
    bagwise_trainer_free(trainer);
}

bool forgery_try(bagwise_text file) {
    bagwise_model *model;
    bagwise_error error;
    bagwise_status status = bagwise_model_from_bytes(file, &model, &error);
    if (status == BAGWISE_OK) {
        (void)give_toy(model, NULL);
        describe(model);
        score(model);
        change(model, (uint8_t)file.data[8] % 4); /* a byte of the checksum, as a fair die */
    } else {
        check(!model && (status == BAGWISE_ERROR_FORMAT || status == BAGWISE_ERROR_VERSION));
        check(error.status == status && *error.message);
    }
    bagwise_model_free(model);
    return status == BAGWISE_OK;
}

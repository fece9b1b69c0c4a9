/* The JSON that the command, the server and Python share. */
#include "harness.h"

static const char shop[] = "fruit|apple pear\ntool \"x\"|hammer saw";

static const char *taken(bagwise_buffer *out) {
    const char *copy = format("%.*s", (int)out->count, out->items);
    bagwise_buffer_release(out);
    return copy;
}

static bagwise_decision decide(const bagwise_model *model, bagwise_scorer *scorer, const char *text,
                               const bagwise_policy *policy) {
    bagwise_rule rule;
    bagwise_decision decision;
    assert_ok(bagwise_model_rule(model, policy, &rule, &error));
    assert_ok(bagwise_decide(scorer, text_of(text), &rule, &decision, &error));
    return decision;
}

TEST(decisions_follow_each_other_with_commas) {
    const bagwise_model *model = train("method=multinomial", rows(shop));
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_buffer out = {0};
    bagwise_decision decision = decide(model, scorer, "zebra", NULL);
    assert_ok(bagwise_decision_json(scorer, &decision, 1, &out, &error));
    decision = decide(model, scorer, "zebra", &(bagwise_policy){.has_min_confidence = true});
    assert_ok(bagwise_decision_json(scorer, &decision, SIZE_MAX, &out, &error));
    assert_string_equal(taken(&out),
                        "{\"label\":\"fruit\",\"reason\":null,\"confidence\":0.5,\"known\":0,"
                        "\"probabilities\":{\"fruit\":0.5}},"
                        "{\"label\":null,\"reason\":\"no evidence\",\"confidence\":0.5,\"known\":0,"
                        "\"probabilities\":{\"fruit\":0.5,\"tool \\\"x\\\"\":0.5}}");
}

TEST(an_explanation_lists_the_best_classes) {
    const bagwise_model *model = train("method=multinomial", rows(shop));
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_buffer out = {0};
    bagwise_decision decision = decide(model, scorer, "pear pear", NULL);
    assert_ok(bagwise_explanation_json(scorer, &decision, 1, &out, &error));
    bagwise_text json = text_of(taken(&out));
    assert_true(holds_text(json, "\"terms\":[{\"term\":\"pear\",\"count\":2,\"value\":2,"));
    assert_false(holds_text(json, "tool"));
}

TEST(a_model_lists_every_class_even_with_no_terms) {
    const bagwise_model *model = train("method=multinomial", rows(shop));
    bagwise_buffer out = {0};
    assert_ok(bagwise_model_json(model, 0, &out, &error));
    assert_string_equal(strstr(taken(&out), "\"classes\""),
                        "\"classes\":{\"fruit\":{\"documents\":1,\"total\":2,\"terms\":[]},"
                        "\"tool \\\"x\\\"\":{\"documents\":1,\"total\":2,\"terms\":[]}}}");
}

TEST(a_buffer_that_has_failed_is_reported) {
    const bagwise_model *model = train("", rows(shop));
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_decision decision = decide(model, scorer, "pear", NULL);
    bagwise_buffer out = {.failed = true};
    assert_refused(bagwise_decision_json(scorer, &decision, 2, &out, &error), BAGWISE_ERROR_MEMORY,
                   "memory");
    assert_refused(bagwise_explanation_json(scorer, &decision, 2, &out, &error),
                   BAGWISE_ERROR_MEMORY, "memory");
    assert_refused(bagwise_model_json(model, 2, &out, &error), BAGWISE_ERROR_MEMORY, "memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(decisions_follow_each_other_with_commas),
        CASE(an_explanation_lists_the_best_classes),
        CASE(a_model_lists_every_class_even_with_no_terms),
        CASE(a_buffer_that_has_failed_is_reported),
    };
    return RUN(tests);
}

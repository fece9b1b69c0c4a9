/* The default method: what it expects of itself, and how it takes awkward sets. */
#include "harness.h"

typedef struct results {
    double answered, accuracy, confidence;
} results;

static results try_on(const bagwise_model *model, corpus test, double least_confidence) {
    bagwise_answer *answers = zeroed(test.count, sizeof *answers);
    assert_ok(bagwise_predict(model, texts_of(test), test.count, 1, answers, NULL, &error));
    double answered = 0, right = 0, confidence = 0;
    for (size_t i = 0; i < test.count; i++) {
        if (answers[i].confidence < least_confidence)
            continue;
        answered++;
        right += answers[i].class_index == class_of(model, test.documents[i].labels->data);
        confidence += answers[i].confidence;
    }
    return (results){answered / (double)test.count, right / answered, confidence / answered};
}

static corpus hard_set(void) {
    return invent((shape){1, 6000, 5, 2000, 10, false});
}

TEST(it_knows_how_often_it_is_right) {
    corpus all = hard_set(), test = slice(all, 2000, all.count);
    const bagwise_model *model = train("", slice(all, 0, 2000));
    results got = try_on(model, test, 0);
    assert_near(got.accuracy, 0.7, 0.2);
    assert_near(bagwise_model_summary(model).expected_accuracy, got.accuracy, 0.03);
    assert_near(got.confidence, got.accuracy, 0.03);

    bagwise_rule rule = promise_of(model, 0.9);
    got = try_on(model, test, rule.min_confidence);
    assert_near(got.accuracy, 0.9, 0.03);
    assert_near(got.answered, rule.answered, 0.05);
}

TEST(repeated_rows_do_not_flatter_it) {
    corpus all = hard_set(), training = slice(all, 0, 1000);
    const bagwise_model *model = learn(learn(train("", training), training), slice(all, 0, 500));
    assert_near(bagwise_model_summary(model).expected_accuracy,
                try_on(model, slice(all, 2000, all.count), 0).accuracy, 0.04);
}

TEST(labels_that_mean_nothing_give_no_confidence) {
    corpus all = slice(hard_set(), 0, 2000), others = shuffled(all, 1);
    for (size_t i = 0; i < all.count; i++)
        all.documents[i].labels = others.documents[i].labels;
    const bagwise_model *model = train("", slice(all, 0, 1000));
    assert_near(try_on(model, slice(all, 1000, 2000), 0).confidence, 0.2, 0.08);
    bagwise_rule rule = promise_of(model, 0.9);
    assert_true(rule.min_confidence > 1 && rule.answered == 0);
}

TEST(two_documents_are_enough) {
    const bagwise_model *model = train("", rows("fruit|apple pear\ntool|hammer saw"));
    assert_string_equal(label_for(model, "a pear"), "fruit");
    assert_string_equal(label_for(model, "a saw"), "tool");
    assert_near(answer_to(model, "zebra").confidence, 0.5, 1e-12);
    assert_int_equal(bagwise_model_summary(model).sampled, 0);
    assert_true(isnan(bagwise_model_summary(model).expected_accuracy));
}

TEST(a_class_of_one_document_can_win) {
    const char *text = "goldfinch wren nesting in the hedge";
    corpus usual = invent((shape){2, 300, 3, 200, 12, false});
    const bagwise_model *model = learn(train("", usual), rows(format("bird|%s", text)));
    assert_string_equal(label_for(model, text), "bird");
    assert_int_equal(bagwise_model_class(model, class_of(model, "bird")).sampled, 0);
}

TEST(a_rare_class_is_found_and_the_prior_can_be_dropped) {
    corpus usual = invent((shape){3, 990, 1, 500, 12, false});
    const char *rare = "";
    for (int i = 0; i < 10; i++)
        rare = format("%sfraud|w%d stolen card w%d\n", rare, i, 3 * i);
    const bagwise_model *model = learn(train("", usual), rows(rare));
    assert_string_equal(label_for(model, "w7 stolen card"), "fraud");
    assert_string_equal(label_for(model, "w7 w2 w40"), "c0");
    assert_string_equal(label_for(model, "unknown words"), "c0");
    assert_int_equal(answer_to(model, "unknown words").known, 0);
    const bagwise_model *uniform = learn(train("prior=uniform", usual), rows(rare));
    assert_near(
        guess_for(uniform, "w7", "fraud").score - guess_for(uniform, "w7", "c0").score,
        guess_for(model, "w7", "fraud").score - guess_for(model, "w7", "c0").score + log(99), 1e-9);
}

TEST(a_thousand_classes_stay_small) {
    char *lines = zeroed(1050, 40), *end = lines;
    for (int i = 0; i < 1050; i++)
        end += sprintf(end, "c%d|the %dx of w%d\n", i % 1000, i % 1000, i % 77);
    corpus all = rows(lines);
    const bagwise_model *model = train("", all);
    assert_near(try_on(model, slice(all, 0, 200), 0).accuracy, 1, 0);
    assert_in_range(bagwise_model_bytes(model).size, 0, 1 << 20);
}

TEST(texts_with_no_terms_leave_the_prior) {
    const bagwise_model *model = train("", rows("a|\nb|...\nb|"));
    assert_int_equal(bagwise_model_summary(model).terms, 0);
    assert_string_equal(label_for(model, "anything"), "b");
}

TEST(length_alone_brings_no_certainty) {
    const bagwise_model *model =
        train("", rows(format("a|%s\nb|dog bone", repeated("cat milk ", 100000))));
    assert_string_equal(label_for(model, "bone"), "b");
    assert_string_equal(label_for(model, "milk"), "a");
    assert_near(guess_for(model, repeated("milk bone milk ", 50000), "a").probability, 0.5, 0.49);
}

TEST(leaving_a_document_out_exposes_a_wrong_label) {
    corpus all = rows(format("%sb|cat milk purr", repeated("a|cat milk\nb|dog bone\na|purr\n", 5)));
    bagwise_scorer *scorer = scorer_of(train("", all));
    bagwise_answer answer;
    assert_ok(bagwise_score_left_out(scorer, &all.documents[all.count - 1], 1, &answer, &error));
    assert_int_equal(answer.class_index, 0);
    assert_refused(bagwise_score_left_out(scorer, rows("c|cat").documents, 1, &answer, &error),
                   BAGWISE_ERROR_NOT_LEARNT, "label");
}

TEST(left_out_scores_give_the_expected_accuracy) {
    corpus all = invent((shape){4, 200, 3, 5000, 12, false});
    for (size_t i = 0; i < all.count; i++)
        all.documents[i].text = text_of(format("%s %zu", all.documents[i].text.data, i));
    const bagwise_model *model = train("", all);
    bagwise_scorer *scorer = scorer_of(model);
    double right = 0;
    for (size_t i = 0; i < all.count; i++) {
        bagwise_answer answer;
        assert_ok(bagwise_score_left_out(scorer, &all.documents[i], 1, &answer, &error));
        right += answer.class_index == class_of(model, all.documents[i].labels->data);
    }
    assert_near(right / (double)all.count, bagwise_model_summary(model).expected_accuracy, 1e-12);
}

TEST(textbook_methods_promise_nothing) {
    corpus all = rows("a|x\nb|y");
    const bagwise_model *model = train("method=multinomial", all);
    bagwise_rule rule;
    bagwise_answer answer;
    assert_refused(bagwise_model_rule(model, &PRECISION(0.9), &rule, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "auto");
    assert_refused(bagwise_score_left_out(scorer_of(model), all.documents, 1, &answer, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "auto");
    assert_refused(bagwise_model_rule(train("", all), &PRECISION(95), &rule, &error),
                   BAGWISE_ERROR_OPTION, "share");
}

TEST(a_text_with_nothing_known_gets_the_prior) {
    const char *lines = "a|red apple\na|red pear\na|apple pear\nb|hammer saw\nb|saw nail\nb|zq";
    corpus all = rows(format("%s\na|red", lines));
    for (int uniform = 0; uniform < 2; uniform++) {
        const bagwise_model *model = train(uniform ? "prior=uniform" : "", all);
        bagwise_scorer *scorer = scorer_of(model);
        bagwise_answer answer;
        bagwise_reasons why;
        double prior = uniform ? 0.5 : 4.0 / 7;
        for (int round = 0; round < 4; round++) {
            if (round == 2)
                assert_ok(bagwise_model_expect(model, UINT64_MAX, 1, &error));
            assert_ok(bagwise_score(scorer, text_of(round % 2 ? "" : "xyzzy"), &answer, &error));
            assert_near(answer.confidence, prior, 1e-12);
            assert_ok(bagwise_explain(scorer, 0, &why, &error));
            assert_near(why.base, log(prior), 1e-12);
            /* A family is evidence, though no term is known. */
            assert_ok(bagwise_score(scorer, text_of("hammering"), &answer, &error));
            assert_int_equal(answer.known, 0);
            assert_ok(bagwise_explain(scorer, 0, &why, &error));
            assert_true(fabs(why.base - log(prior)) > 1e-6);
        }
        assert_ok(bagwise_score_left_out(scorer, &all.documents[5], 1, &answer, &error));
        assert_near(answer.confidence, uniform ? 0.5 : 4.0 / 6, 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(it_knows_how_often_it_is_right),
        CASE(repeated_rows_do_not_flatter_it),
        CASE(labels_that_mean_nothing_give_no_confidence),
        CASE(two_documents_are_enough),
        CASE(a_class_of_one_document_can_win),
        CASE(a_rare_class_is_found_and_the_prior_can_be_dropped),
        CASE(a_thousand_classes_stay_small),
        CASE(texts_with_no_terms_leave_the_prior),
        CASE(length_alone_brings_no_certainty),
        CASE(leaving_a_document_out_exposes_a_wrong_label),
        CASE(left_out_scores_give_the_expected_accuracy),
        CASE(textbook_methods_promise_nothing),
        CASE(a_text_with_nothing_known_gets_the_prior),
    };
    return RUN(tests);
}

/* Worked examples, whose figures were computed with exact fractions. */
#include "harness.h"

static const char sentiment[] = "Positive|they love laugh and pray\n"
                                "Negative|without faith you suffer";
static const char topics[] = "Sports|India won the World Cup\n"
                             "Economics|GDP of India increases";

static void assert_joint(const bagwise_model *model, const char *text, const char *label,
                         double wanted) {
    assert_near(exp(guess_for(model, text, label).score) / wanted, 1, 1e-13);
}

TEST(sentiment_has_the_exact_joints) {
    const char *query = "suffer without love laugh and pray";
    const bagwise_model *model = train("method=multinomial", rows(sentiment));
    assert_string_equal(terms_of(model), "and|faith|laugh|love|pray|suffer|they|without|you|");
    assert_joint(model, query, "Positive", 1.0 / 941192);
    assert_joint(model, query, "Negative", 2.0 / 4826809);
    assert_string_equal(label_for(model, query), "Positive");
    assert_near(answer_to(model, query).confidence, 0.719432, 5e-7);
}

TEST(explaining_shows_each_likelihood) {
    const bagwise_model *model = train("method=multinomial", rows(sentiment));
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_answer answer;
    bagwise_reasons why;
    assert_ok(bagwise_score(scorer, text_of("suffer love zebra love"), &answer, &error));
    assert_ok(bagwise_explain(scorer, class_of(model, "Positive"), &why, &error));
    assert_near(why.base, log(0.5), 1e-15);
    assert_int_equal(why.count, 2);
    assert_true(same_text(why.reasons[0].term.text, text_of("suffer")));
    assert_near(why.reasons[0].likelihood, 1.0 / 14, 1e-15);
    assert_near(why.reasons[0].class_sum, 0, 0);
    assert_near(why.reasons[1].likelihood, 2.0 / 14, 1e-15);
    assert_near(why.reasons[1].class_sum, 1, 0);
    assert_near(why.reasons[1].contribution, 2 * log(2.0 / 14), 1e-14);
}

TEST(unseen_words_are_ignored_or_smoothed) {
    const bagwise_model *plain = train("method=multinomial", rows(sentiment));
    assert_near(answer_to(plain, "zebra").confidence, 0.5, 1e-15);
    assert_string_equal(label_for(plain, "zebra"), "Negative");
    const bagwise_model *smooth = train("method=multinomial unseen=smooth", rows(sentiment));
    assert_near(guess_for(smooth, "zebra", "Negative").probability, 14.0 / 27, 1e-15);
    assert_int_equal(answer_to(smooth, "zebra").known, 0);
}

TEST(topics_with_stop_words) {
    const bagwise_model *model = train("method=multinomial stop-words=english", rows(topics));
    assert_string_equal(terms_of(model), "cup|gdp|increases|india|won|world|");
    assert_joint(model, "India won the World Cup", "Sports", 1.0 / 1250);
    assert_joint(model, "India won the World Cup", "Economics", 1.0 / 2 * 2 / 6561);
    assert_joint(model, "GDP of India increases", "Economics", 4.0 / 729);
    assert_joint(model, "GDP of India increases", "Sports", 1.0 / 1000);
}

TEST(topics_with_tfidf) {
    const bagwise_model *model =
        train("method=multinomial stop-words=english weight=tfidf", rows(topics));
    assert_near(bagwise_model_summary(model).mean_length, 4.5, 0);
    assert_near(bagwise_model_class(model, class_of(model, "Sports")).total / 4.5, 0.180618, 5e-7);
    assert_near(bagwise_model_class(model, 0).total / 4.5, 0.150515, 5e-7);
    assert_near(guess_for(model, "India won the World Cup", "Sports").probability, 0.544516, 5e-7);
    assert_string_equal(label_for(model, "GDP of India increases"), "Economics");
}

/* Manning, Raghavan and Schütze, Introduction to Information Retrieval, example 13.1. */
TEST(china_by_two_methods) {
    corpus china = rows("yes|Chinese Beijing Chinese\nyes|Chinese Chinese Shanghai\n"
                        "yes|Chinese Macao\nno|Tokyo Japan Chinese");
    const char *query = "Chinese Chinese Chinese Tokyo Japan";
    assert_near(guess_for(train("method=multinomial", china), query, "yes").probability, 0.689759,
                5e-7);
    assert_near(guess_for(train("method=bernoulli", china), query, "yes").probability, 0.191067,
                5e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(sentiment_has_the_exact_joints),
        CASE(explaining_shows_each_likelihood),
        CASE(unseen_words_are_ignored_or_smoothed),
        CASE(topics_with_stop_words),
        CASE(topics_with_tfidf),
        CASE(china_by_two_methods),
    };
    return RUN(tests);
}

/* Taggers: what they answer, what they expect of themselves, and that they stay exact. */
#include "harness.h"

/* Gives a label of "-" up for none. */
static corpus untagged(corpus documents) {
    for (size_t i = 0; i < documents.count; i++)
        if (documents.documents[i].label_count && documents.documents[i].labels->data[0] == '-')
            documents.documents[i].label_count = 0;
    return documents;
}

/* Requests with up to three topics each. Those of the last `unnamed` topics get no label. */
static corpus requests(size_t count, size_t topics, size_t unnamed) {
    corpus parts = invent((shape){7, 3 * count, topics, 60 * topics, 10, false});
    corpus joined = {zeroed(count, sizeof(bagwise_document)), count};
    for (size_t i = 0; i < count; i++) {
        bagwise_text *labels = zeroed(3, sizeof *labels);
        bagwise_document *own = &joined.documents[i];
        *own = (bagwise_document){text_of(""), labels, 0};
        for (bagwise_document *part = parts.documents + 3 * i, *end = part + 1 + i % 3; part < end;
             part++) {
            own->text = text_of(format("%s%s", own->text.data, part->text.data));
            bool wanted = strtoul(part->labels->data + 1, NULL, 10) + unnamed < topics;
            for (size_t j = 0; j < own->label_count; j++)
                wanted &= !same_text(labels[j], *part->labels);
            if (wanted)
                labels[own->label_count++] = *part->labels;
        }
    }
    return joined;
}

static bool has_label(const bagwise_document *document, const char *label) {
    for (size_t i = 0; i < document->label_count; i++)
        if (same_text(document->labels[i], text_of(label)))
            return true;
    return false;
}

static bagwise_decision decide(bagwise_scorer *scorer, const bagwise_model *model,
                               bagwise_policy policy, bagwise_text text) {
    bagwise_rule rule;
    bagwise_decision decision;
    assert_ok(bagwise_model_rule(model, &policy, &rule, &error));
    assert_ok(bagwise_decide(scorer, text, &rule, &decision, &error));
    return decision;
}

/* "a b ", in the order of the classes. */
static const char *tags_for(const bagwise_model *model, const char *text) {
    bagwise_decision decision = decide(scorer_of(model), model, (bagwise_policy){0}, text_of(text));
    const char *tags = "";
    for (size_t class_id = 0; class_id < bagwise_model_summary(model).classes; class_id++)
        for (size_t i = 0; i < decision.label_count; i++)
            if (decision.labels[i].class_index == class_id)
                tags = format("%s%s ", tags, bagwise_model_class(model, class_id).label);
    return tags;
}

typedef struct results {
    double precision, f1, confidence, tagged;
} results;

static results try_on(const bagwise_model *model, corpus test, bagwise_policy policy) {
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_rule rule = rule_of(model, policy);
    double given = 0, right = 0, wanted = 0, confidence = 0, tagged = 0;
    for (const bagwise_document *each = test.documents; each < test.documents + test.count;
         each++) {
        bagwise_decision decision;
        assert_ok(bagwise_decide(scorer, each->text, &rule, &decision, &error));
        for (size_t i = 0; i < decision.label_count; i++) {
            bagwise_guess tag = decision.labels[i];
            right += has_label(each, bagwise_model_class(model, tag.class_index).label);
            confidence += tag.probability;
            assert_true(!i || tag.probability <= decision.labels[i - 1].probability);
        }
        given += (double)decision.label_count;
        wanted += (double)each->label_count;
        tagged += decision.label_count > 0;
    }
    return (results){right / given, 2 * right / (given + wanted), confidence / given,
                     tagged / (double)test.count};
}

static bagwise_policy at_least(double confidence) {
    return (bagwise_policy){.has_min_confidence = true, .min_confidence = confidence};
}

TEST(a_text_gets_all_its_tags_or_none) {
    const char *lines = "";
    for (int i = 0; i < 10; i++)
        lines = format("%s-|plain note %d\nbilling|refund please %d\nurgent|asap today %d\n"
                       "billing,urgent|refund please asap today %d\n",
                       lines, 4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3);
    const char *const methods[] = {"auto", "multinomial", "complement", "bernoulli"};
    for (size_t i = 0; i < COUNT(methods); i++) {
        trying(methods[i]);
        const bagwise_model *model =
            train(format("tags=true method=%s", methods[i]), untagged(rows(lines)));
        assert_string_equal(tags_for(model, "plain note"), "");
        assert_string_equal(tags_for(model, "refund please"), "billing ");
        assert_string_equal(tags_for(model, "asap today"), "urgent ");
        assert_string_equal(tags_for(model, "refund please asap today"), "billing urgent ");
    }
}

TEST(it_knows_how_often_it_is_right) {
    /* One label, a few, and so many that each text is fitted to a draw of them. */
    const size_t shapes[][2] = {{4, 3}, {8, 3}, {100, 0}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        trying(format("%zu labels", shapes[i][0] - shapes[i][1]));
        corpus all = requests(5000, shapes[i][0], shapes[i][1]), test = slice(all, 2000, 5000);
        const bagwise_model *model = train("tags=true", slice(all, 0, 2000));
        results got = try_on(model, test, (bagwise_policy){0});
        assert_true(got.f1 > 0.6 && got.f1 < 0.95);
        assert_near(bagwise_model_summary(model).expected_accuracy, got.f1, 0.03);
        assert_near(got.confidence, got.precision, 0.04);
        results doubtful = try_on(model, test, at_least(0.1));
        assert_near(doubtful.confidence, doubtful.precision, 0.04);
        assert_true(got.f1 > doubtful.f1 && got.f1 > try_on(model, test, at_least(0.8)).f1);

        got = try_on(model, test, (bagwise_policy){.has_precision = true, .precision = 0.95});
        assert_near(got.precision, 0.965, 0.03);
        assert_near(got.tagged, promise_of(model, 0.95).answered, 0.05);
    }
}

static double familiarity_of(bagwise_scorer *scorer, bagwise_text text) {
    double familiarity;
    assert_ok(bagwise_score(scorer, text, &(bagwise_answer){0}, &error));
    assert_ok(bagwise_scorer_familiarity(scorer, &familiarity, &error));
    return familiarity;
}

TEST(familiarity_is_a_rank_among_ordinary_texts_tagged_or_not) {
    corpus all = requests(3000, 40, 10), test = slice(all, 1500, 3000);
    const bagwise_model *model = train("tags=true", slice(all, 0, 1500));
    bagwise_scorer *scorer = scorer_of(model), *exported = scorer_of(export_of(model, 1, 0));
    double quarters[5] = {0}, untagged_mean = 0, untagged_count = 0, strange = 0;
    for (const bagwise_document *each = test.documents; each < test.documents + test.count;
         each++) {
        double familiarity = familiarity_of(scorer, each->text);
        assert_near(familiarity_of(exported, each->text), familiarity, 0);
        quarters[(size_t)(4 * familiarity)] += 1 / (double)test.count;
        untagged_mean += each->label_count ? 0 : familiarity;
        untagged_count += !each->label_count;
        const char *foreign = format("%s a b c d e f g h i j k l", each->text.data);
        strange += familiarity_of(scorer, text_of(foreign)) < 0.05;
    }
    for (size_t i = 0; i < 4; i++)
        assert_near(quarters[i], 0.25, 0.05);
    assert_near(untagged_mean / untagged_count, 0.5, 0.15);
    assert_true(strange > 0.9 * (double)test.count);
    assert_near(familiarity_of(scorer, text_of("zebra")), 0, 0);
}

TEST(labels_that_mean_nothing_promise_nothing) {
    corpus all = requests(2000, 8, 2), others = shuffled(all, 1);
    for (size_t i = 0; i < all.count; i++)
        all.documents[i].text = others.documents[i].text;
    const bagwise_model *model = train("tags=true", slice(all, 0, 1000));
    assert_true(try_on(model, slice(all, 1000, 2000), at_least(0.5)).tagged < 0.01);
    bagwise_rule rule = promise_of(model, 0.9);
    assert_true(rule.min_confidence > 1 && rule.answered == 0);
}

TEST(no_tags_has_a_reason_only_where_some_were_held_back) {
    const bagwise_model *model = train("tags=true", requests(1000, 4, 2));
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_text tagged = text_of("w4 w8 w12"), other = text_of("w7 w11 w15");
    assert_int_equal(decide(scorer, model, (bagwise_policy){0}, tagged).label_count, 1);
    bagwise_decision decision = decide(scorer, model, at_least(1), tagged);
    assert_true(!decision.label_count && decision.reason == BAGWISE_UNSURE);
    decision = decide(scorer, model, at_least(1), other);
    assert_true(!decision.label_count && decision.reason == BAGWISE_ANSWERED);
    assert_int_equal(decide(scorer, model, at_least(0), other).label_count, 2);

    decision = decide(scorer, model, at_least(0), text_of("zebra"));
    assert_true(!decision.label_count && decision.reason == BAGWISE_NO_EVIDENCE);
    assert_near(bagwise_scorer_guess(scorer, 0).probability,
                (double)bagwise_model_class(model, 0).documents / 1001, 1e-12);
}

TEST(a_few_documents_are_enough) {
    const bagwise_model *model =
        train("tags=true", untagged(rows("fruit|apple pear\ntool|hammer saw\n-|blue sky")));
    assert_string_equal(tags_for(model, "apple pear"), "fruit ");
    assert_string_equal(tags_for(model, "hammer saw"), "tool ");
    assert_string_equal(tags_for(model, "blue sky"), "");
    assert_true(isnan(bagwise_model_summary(model).expected_accuracy));
    assert_string_equal(tags_for(train("tags=true", rows("fruit|apple pear")), "apple pear"),
                        "fruit ");
}

TEST(a_labels_name_speaks_for_it) {
    const bagwise_model *model =
        train("tags=true", rows("cast-iron,pans|cast iron pans rust\neggs|boil eggs"));
    assert_true(guess_for(model, "my iron", "cast-iron").score >
                guess_for(model, "my iron", "pans").score + 0.5);
    assert_near(guess_for(model, "my rust", "cast-iron").score,
                guess_for(model, "my rust", "pans").score, 1e-9);
}

static corpus mixed_set(void) {
    corpus all = invent((shape){3, 300, 40, 400, 12, true});
    for (size_t i = 0; i < all.count; i += 5)
        all.documents[i].label_count = 0;
    return all;
}

static const char *const taggers[] = {"tags=true",
                                      "tags=true ngrams=2 min-df=2 stem=english",
                                      "tags=true method=multinomial ngrams=2",
                                      "tags=true method=multinomial weight=tfidf unseen=smooth",
                                      "tags=true method=multinomial prior=uniform alpha=0.1",
                                      "tags=true method=complement weight=binary max-terms=100",
                                      "tags=true method=bernoulli alpha=0.5 ngrams=2"};

TEST(changes_are_exact) {
    corpus all = mixed_set(), first = slice(all, 0, 120), second = slice(all, 120, all.count);
    for (size_t i = 0; i < COUNT(taggers); i++) {
        trying(taggers[i]);
        const bagwise_model *whole = train(taggers[i], all), *part = train(taggers[i], first);
        assert_same_model(learn(part, second), whole);
        assert_same_model(merge(train(taggers[i], second), part), whole);
        assert_same_model(forget(whole, second), part);
    }
}

TEST(threads_and_order_leave_no_trace) {
    corpus all = requests(1500, 60, 5), mixed = shuffled(all, 1);
    bagwise_trainer *trainer = trainer_of("tags=true");
    assert_ok(bagwise_trainer_add(trainer, mixed.documents, mixed.count, 3, &error));
    assert_same_model(finish(trainer, 3), train("tags=true", all));
}

TEST(explanations_add_up_in_an_export_and_with_an_index) {
    corpus all = mixed_set();
    for (size_t i = 0; i < COUNT(taggers); i++) {
        trying(taggers[i]);
        const bagwise_model *model = train(taggers[i], slice(all, 0, 280));
        const bagwise_model *exported = export_of(model, 1, 0);
        assert_ok(bagwise_model_expect(exported, 1U << 30, 1, &error));
        bagwise_scorer *scorer = scorer_of(model), *other = scorer_of(exported);
        for (size_t text = 280; text < all.count; text++) {
            bagwise_answer answer;
            assert_ok(bagwise_score(scorer, all.documents[text].text, &answer, &error));
            assert_ok(bagwise_score(other, all.documents[text].text, &answer, &error));
            for (size_t class_id = 0; class_id < bagwise_model_summary(model).classes; class_id++) {
                bagwise_reasons why;
                assert_ok(bagwise_explain(other, class_id, &why, &error));
                double total = why.base;
                for (size_t reason = 0; reason < why.count; reason++)
                    total += why.reasons[reason].contribution;
                bagwise_guess guess = bagwise_scorer_guess(scorer, class_id);
                assert_near(total, guess.score, 1e-5);
                assert_near(guess.probability, 1 / (1 + exp(-guess.score)), 1e-12);
            }
        }
    }
}

TEST(words_speak_for_and_against_a_tag) {
    const bagwise_model *model = train("tags=true", requests(1000, 4, 2));
    bagwise_scorer *scorer = scorer_of(model);
    bagwise_answer answer;
    const bagwise_word *words;
    size_t count;
    assert_ok(bagwise_score(scorer, text_of("w4 w7"), &answer, &error));
    assert_ok(
        bagwise_explain_words(scorer, class_of(model, "c0"), BAGWISE_NONE, &words, &count, &error));
    assert_true(count == 2 && words[0].pull > 0 && words[1].pull < 0);
}

TEST(a_textbook_method_tags_as_one_against_the_rest) {
    corpus all = requests(220, 5, 1), training = slice(all, 0, 200);
    for (size_t i = 2; i < COUNT(taggers); i++) {
        trying(taggers[i]);
        const bagwise_model *model = train(taggers[i], training);
        for (size_t class_id = 0; class_id < 4; class_id++) {
            const char *label = bagwise_model_class(model, class_id).label;
            const bagwise_text sides[] = {text_of("no"), text_of("yes")};
            corpus binary = shuffled(training, 1);
            for (bagwise_document *each = binary.documents; each < binary.documents + 200; each++)
                *each = (bagwise_document){each->text, &sides[has_label(each, label)], 1};
            const bagwise_model *two = train(taggers[i] + strlen("tags=true "), binary);
            for (size_t text = 200; text < all.count; text++) {
                const char *words = format("%s zebra", all.documents[text].text.data);
                assert_near(guess_for(model, words, label).score,
                            guess_for(two, words, "yes").score - guess_for(two, words, "no").score,
                            1e-4);
            }
        }
    }
}

TEST(a_text_that_is_left_out_scores_as_a_new_one) {
    corpus all = requests(1500, 8, 2);
    const bagwise_model *model = train("tags=true", all);
    bagwise_scorer *left_out = scorer_of(model), *learnt = scorer_of(model);
    double gap = 0, learnt_gap = 0;
    for (size_t text = 0; text < 12; text++) {
        const bagwise_model *without = forget(model, slice(all, text, text + 1));
        bagwise_answer answer;
        assert_ok(bagwise_score_left_out(left_out, all.documents + text, 1, &answer, &error));
        assert_ok(bagwise_score(learnt, all.documents[text].text, &answer, &error));
        for (size_t class_id = 0; class_id < 6; class_id++) {
            double truth = guess_for(without, all.documents[text].text.data,
                                     bagwise_model_class(model, class_id).label)
                               .probability;
            gap += fabs(bagwise_scorer_guess(left_out, class_id).probability - truth);
            learnt_gap += fabs(bagwise_scorer_guess(learnt, class_id).probability - truth);
        }
    }
    assert_true(gap < 72 * 0.005 && learnt_gap > 10 * gap);
}

TEST(size_follows_the_pairs_seen) {
    corpus all = requests(3000, 3000, 0);
    const bagwise_model *model = train("tags=true", all);
    bagwise_summary summary = bagwise_model_summary(model);
    assert_true(summary.classes > 2000);
    assert_true(bagwise_model_bytes(model).size < 100 * summary.terms);
}

TEST(what_a_tagger_cannot_do_is_refused) {
    assert_refused(bagwise_options_check(options_of("tags=true prior=uniform"), &error),
                   BAGWISE_ERROR_OPTION, "`min-confidence`");
    bagwise_rule rule;
    assert_refused(bagwise_model_rule(train("tags=true method=bernoulli", mixed_set()),
                                      &PRECISION(0.9), &rule, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "auto");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_text_gets_all_its_tags_or_none),
        CASE(it_knows_how_often_it_is_right),
        CASE(familiarity_is_a_rank_among_ordinary_texts_tagged_or_not),
        CASE(labels_that_mean_nothing_promise_nothing),
        CASE(no_tags_has_a_reason_only_where_some_were_held_back),
        CASE(a_few_documents_are_enough),
        CASE(a_labels_name_speaks_for_it),
        CASE(changes_are_exact),
        CASE(threads_and_order_leave_no_trace),
        CASE(explanations_add_up_in_an_export_and_with_an_index),
        CASE(words_speak_for_and_against_a_tag),
        CASE(a_textbook_method_tags_as_one_against_the_rest),
        CASE(a_text_that_is_left_out_scores_as_a_new_one),
        CASE(size_follows_the_pairs_seen),
        CASE(what_a_tagger_cannot_do_is_refused),
    };
    return RUN(tests);
}

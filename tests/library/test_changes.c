/* Learning, forgetting, merging and exporting are exact. */
#include "harness.h"

static corpus messy(uint64_t seed, size_t documents) {
    return invent((shape){seed, documents, 2 + seed % 9, 200, 20, true});
}

TEST(any_order_and_any_split_give_one_model) {
    uint64_t seed = 1;
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        trying(*recipe);
        corpus all = messy(seed++, 150);
        const bagwise_model *wanted = train(*recipe, all);
        for (uint64_t round = 0, random = seed; round < 3; round++) {
            corpus mixed = shuffled(all, round);
            size_t cut = 1 + random_below(&random, round ? all.count - 1 : 3);
            const bagwise_model *first = train(*recipe, slice(mixed, 0, cut));
            corpus rest = slice(mixed, cut, all.count);
            assert_same_model(train(*recipe, mixed), wanted);
            assert_same_model(learn(first, rest), wanted);
            assert_same_model(merge(train(*recipe, rest), first), wanted);
        }
    }
}

TEST(learning_one_at_a_time_ends_where_training_does) {
    corpus all = messy(3, 40);
    const bagwise_model *model = train("", slice(all, 0, 1));
    for (size_t i = 1; i < all.count; i++)
        model = learn(model, slice(all, i, i + 1));
    assert_same_model(model, train("", all));
}

/* Past the sample's bounds on texts and on tokens, shards keep texts that the whole does not. */
TEST(full_samples_merge_exactly) {
    const shape shapes[] = {{1, 14000, 3, 300, 8, true}, {2, 500, 2, 12, 6000, false}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        corpus all = invent(shapes[i]);
        const bagwise_model *wanted = train("", all);
        assert_in_range(bagwise_model_summary(wanted).sampled, 300, all.count * 3 / 4);
        corpus rest = slice(all, all.count / 5, all.count);
        assert_same_model(merge(train("", slice(all, 0, all.count / 5)), train("", rest)), wanted);
    }
}

TEST(forgetting_undoes_learning) {
    uint64_t seed = 20;
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        trying(*recipe);
        corpus all = messy(seed++, 150);
        const bagwise_model *whole = train(*recipe, all);
        for (size_t kept = 1; kept < all.count; kept *= 5) {
            corpus mixed = shuffled(all, kept);
            assert_same_model(forget(whole, slice(mixed, kept, all.count)),
                              train(*recipe, slice(mixed, 0, kept)));
        }
    }
}

TEST(a_text_under_several_labels_is_forgotten_one_label_at_a_time) {
    corpus all = rows("a|same\nb|same\nc|same\na,c|same");
    for (size_t i = 0; i < 24; i++) {
        corpus mixed = shuffled(all, i);
        size_t kept = 1 + i % 3;
        assert_same_model(forget(train("", all), slice(mixed, kept, all.count)),
                          train("", slice(mixed, 0, kept)));
    }
}

/* What left a full sample cannot come back, so the blend may differ. The sums may not. */
TEST(forgetting_from_a_full_sample_restores_the_sums) {
    corpus all = invent((shape){5, 7000, 3, 300, 8, true});
    const bagwise_model *after = forget(train("", all), slice(all, 5000, all.count));
    const bagwise_model *wanted = train("", slice(all, 0, 5000));
    assert_true(strcmp(terms_of(after), terms_of(wanted)) == 0);
    for (size_t i = 0; i < 3; i++)
        assert_near(bagwise_model_class(after, i).total, bagwise_model_class(wanted, i).total, 0);
    assert_near(bagwise_model_summary(after).expected_accuracy,
                bagwise_model_summary(wanted).expected_accuracy, 0.02);
}

TEST(one_trainer_can_add_and_forget_in_turn) {
    corpus all = messy(4, 90);
    bagwise_trainer *trainer = trainer_of("");
    assert_ok(bagwise_trainer_add(trainer, all.documents, 60, 1, &error));
    assert_ok(bagwise_trainer_forget(trainer, all.documents, 40, &error));
    assert_ok(bagwise_trainer_merge(trainer, train("", slice(all, 60, 90)), &error));
    assert_ok(bagwise_trainer_forget(trainer, all.documents + 70, 20, &error));
    assert_ok(bagwise_trainer_add(trainer, all.documents + 30, 10, 1, &error));
    assert_same_model(finish(trainer, 1), train("", slice(all, 30, 70)));
}

/* Each thread's shard keeps texts beyond the whole's sample, which must not fill its gaps. */
TEST(forgetting_before_finishing_is_as_forgetting_afterwards) {
    corpus all = invent((shape){7, 14000, 3, 300, 16, false}), gone = slice(all, 0, 5000);
    const bagwise_model *wanted = forget(train("", all), gone);
    for (unsigned threads = 1; threads <= 4; threads += 3) {
        bagwise_trainer *trainer = trainer_of("");
        corpus mixed = shuffled(all, threads);
        assert_ok(bagwise_trainer_add(trainer, mixed.documents, mixed.count, threads, &error));
        assert_ok(bagwise_trainer_forget(trainer, gone.documents, gone.count, &error));
        assert_same_model(finish(trainer, threads), wanted);
    }
}

TEST(a_document_is_forgotten_as_often_as_it_was_learnt) {
    corpus all = rows("a|x\nb|y\nc|z");
    for (uint64_t seed = 0; seed < 200; seed++) {
        bagwise_trainer *trainer = resumed(train("method=multinomial", rows("a|x\na|x\nb|y")));
        size_t held[] = {2, 1, 0};
        for (uint64_t random = seed;;) {
            size_t which = random_below(&random, all.count);
            const bagwise_document *document = &all.documents[which];
            if (random_below(&random, 5) < 2) {
                assert_ok(bagwise_trainer_add(trainer, document, 1, 1, &error));
                held[which]++;
            } else if (held[which]--) {
                assert_ok(bagwise_trainer_forget(trainer, document, 1, &error));
            } else {
                assert_refused(bagwise_trainer_forget(trainer, document, 1, &error),
                               BAGWISE_ERROR_NOT_LEARNT, "does not hold");
                break;
            }
        }
    }
}

static bagwise_model *corrected(const bagwise_model *model, corpus documents, const char *wanted) {
    bagwise_trainer *trainer = resumed(model);
    bagwise_corrections done = {0};
    assert_ok(
        bagwise_trainer_correct(trainer, documents.documents, documents.count, &done, &error));
    assert_string_equal(
        format("%d new, %d moved, %d known", (int)done.added, (int)done.moved, (int)done.known),
        wanted);
    return finish(trainer, 1);
}

TEST(correcting_gives_the_model_of_the_right_labels) {
    corpus corrections = rows("b|red plum\na|hammer\nc|granite\nb|pear tree\na|granite\nc|saw");
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        if (strstr(*recipe, "forget=false"))
            continue;
        trying(*recipe);
        const bagwise_model *model = train(
            *recipe, rows("a|red plum\na|red plum\nb|red plum\na|hammer\na,b|pear tree\ngone|saw"));
        const bagwise_model *wanted = train(
            *recipe,
            rows("b|red plum\nb|red plum\nb|red plum\na|hammer\nb|pear tree\nc|saw\na|granite"));
        assert_same_model(corrected(model, corrections, "1 new, 4 moved, 1 known"), wanted);
        assert_same_model(corrected(wanted, corrections, "0 new, 2 moved, 4 known"), wanted);
    }
}

static corpus chosen(corpus documents) {
    corpus marked = shuffled(documents, 1);
    for (size_t i = 0; i < marked.count; i++)
        marked.documents[i].chosen = true;
    return marked;
}

TEST(chosen_documents_are_learnt_merged_and_forgotten_exactly) {
    const char *const kinds[] = {"", "method=multinomial", "tags=true"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        trying(kinds[i]);
        corpus all = messy(8, 150), random = slice(all, 0, 100), hard = chosen(slice(all, 80, 150));
        const bagwise_model *first = train(kinds[i], random), *second = train(kinds[i], hard);
        const bagwise_model *both = learn(first, hard);
        assert_int_equal(bagwise_model_summary(both).chosen, 70);
        assert_same_model(learn(second, random), both);
        assert_same_model(merge(second, first), both);
        assert_same_model(forget(both, hard), first);
        assert_same_model(forget(both, random), second);
    }
}

TEST(a_text_that_is_moved_or_forgotten_need_not_say_that_it_was_chosen) {
    const bagwise_model *model = train("", rows("a|plum\nb|saw\nb|pear"));
    const bagwise_model *after =
        corrected(model, chosen(rows("a|pear\na|hammer")), "1 new, 1 moved, 0 known");
    const bagwise_model *random = train("", rows("a|plum\nb|saw\na|pear"));
    assert_same_model(after, learn(random, chosen(rows("a|hammer"))));
    assert_same_model(corrected(after, rows("b|hammer"), "0 new, 1 moved, 0 known"),
                      learn(random, chosen(rows("b|hammer"))));
    assert_same_model(forget(after, rows("a|hammer")), random);
}

TEST(correcting_a_full_sample_is_exact) {
    corpus all = invent((shape){9, 6000, 3, 5000, 30, false});
    corpus wrong = invent((shape){9, 6000, 3, 5000, 30, false});
    corpus fixes = {zeroed(all.count, sizeof *fixes.documents), 0};
    const bagwise_text mistake = text_of("mistake");
    for (size_t i = 0; i < all.count; i += 3)
        if (all.documents[i].text.size > 60) { /* so long that no other text is the same */
            wrong.documents[i].labels = &mistake;
            fixes.documents[fixes.count++] = all.documents[i];
        }
    const char *counts = format("0 new, %zu moved, 0 known", fixes.count);
    assert_same_model(corrected(train("", wrong), fixes, counts), train("", all));
}

/* Moving the copies one by one would take 400 million steps. */
TEST(many_copies_can_be_moved_many_times) {
    corpus mixed = rows(repeated("a|thanks a lot lot\nb,c|thanks a lot lot\n", 10000));
    corpus settled = rows(repeated("b,c|thanks a lot lot\n", 20000));
    const char *const kinds[] = {"", "method=multinomial weight=tfidf ngrams=4", "tags=true"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        trying(kinds[i]);
        assert_same_model(corrected(train(kinds[i], mixed), mixed, "0 new, 20000 moved, 0 known"),
                          train(kinds[i], settled));
    }
}

/* Some of the texts miss the full sample, and get in through its gaps under other labels. */
TEST(a_copy_that_missed_the_sample_can_be_forgotten) {
    corpus all = invent((shape){9, 6000, 3, 5000, 30, false});
    const char *both = "", *apart = "";
    for (int i = 0; i < 20; i++) {
        both = format("%sa,b|text %d\n", both, i);
        apart = format("%sa|text %d\nb|text %d\n", apart, i, i);
    }
    const bagwise_model *model = forget(learn(train("", all), rows(both)), slice(all, 100, 6000));
    model = forget(learn(model, rows(apart)), rows(both));
    const bagwise_model *wanted = learn(train("", slice(all, 0, 100)), rows(apart));
    assert_true(strcmp(terms_of(model), terms_of(wanted)) == 0);
    assert_int_equal(bagwise_model_class(model, class_of(model, "a")).documents, 20);
}

TEST(a_model_of_format_1_can_be_corrected) {
    const bagwise_model *old = load(GOLDEN_FOLDER "/1/multinomial.bw");
    corpus first = slice(rows(read_file(GOLDEN_FOLDER "/corpus.txt").data), 0, 1);
    corpus moved = rows(format("elsewhere|%s", first.documents[0].text.data));
    const bagwise_model *after = corrected(old, moved, "0 new, 1 moved, 0 known");
    assert_same_model(after, learn(forget(old, first), moved));
    corrected(old, first, "0 new, 0 moved, 1 known");
}

TEST(a_trainer_keeps_the_models_that_it_was_given) {
    corpus all = messy(2, 30);
    bagwise_model *model;
    assert_ok(bagwise_model_from_bytes(bagwise_model_bytes(train("", all)), &model, &error));
    bagwise_trainer *trainer = resumed(model);
    bagwise_model_free(model);
    assert_same_model(finish(trainer, 1), train("", all));
}

TEST(a_vast_document_is_learnt_and_forgotten_exactly) {
    corpus vast = invent((shape){11, 3, 2, 3000, 40000, false}), rest = messy(5, 20);
    const bagwise_model *small = train("ngrams=3", rest), *grown = learn(small, vast);
    assert_same_model(grown, merge(train("ngrams=3", vast), small));
    assert_same_model(forget(grown, vast), small);
}

/* A short text's tokens are counted as they occur, and a vast one's through a bag. */
TEST(plain_counts_of_short_and_vast_texts_can_be_mixed) {
    const char *recipe = "method=multinomial", *vast = repeated("w0 w1 w1 rare ", 20000);
    corpus all = rows(format("a|w0 w1\na,b|%s\nb|w1 rare rare\na,b|%s w2\na|w2 w0", vast, vast));
    const bagwise_model *whole = train(recipe, all), *merged = train(recipe, slice(all, 0, 1));
    for (size_t i = 1; i < all.count; i++)
        merged = merge(merged, train(recipe, slice(all, i, i + 1)));
    assert_same_model(whole, merged);
    assert_same_model(forget(whole, slice(all, 2, all.count)), train(recipe, slice(all, 0, 2)));
    /* Class a has 40,002 of w0, and b has 40,000, among 160,005 and 160,004 tokens of 4 kinds. */
    double odds = (4 * 40003.0 / 160009) / (3 * 40001.0 / 160008);
    assert_near(guess_for(whole, "w0", "a").probability, odds / (1 + odds), 1e-9);
}

static bagwise_model *with_hints(corpus labelled, corpus keywords, corpus pool, unsigned threads) {
    bagwise_trainer *trainer = trainer_of("");
    assert_ok(bagwise_trainer_add_unlabelled(trainer, texts_of(pool), pool.count, threads, &error));
    assert_ok(bagwise_trainer_add_keywords(trainer, keywords.documents, keywords.count, &error));
    assert_ok(bagwise_trainer_add(trainer, labelled.documents, labelled.count, threads, &error));
    return finish(trainer, threads);
}

TEST(keywords_and_the_pool_merge_exactly) {
    corpus labelled = messy(1, 40), keywords = rows("c0|w1\nc1|w2 w3\nfresh|novel\nc0,c1|w4");
    corpus pool = invent((shape){3, 26000, 3, 30000, 12, false}), none = slice(pool, 0, 0);
    const bagwise_model *wanted = with_hints(labelled, keywords, pool, 1);
    bagwise_summary summary = bagwise_model_summary(wanted);
    assert_true(summary.keywords == 4 && summary.unlabelled == 20000);
    assert_int_equal(bagwise_model_class(wanted, class_of(wanted, "fresh")).documents, 0);
    assert_same_model(
        with_hints(shuffled(labelled, 1), shuffled(keywords, 1), shuffled(pool, 1), 3), wanted);
    const bagwise_model *unlabelled = with_hints(none, keywords, pool, 1);
    assert_same_model(learn(unlabelled, labelled), wanted);
    bagwise_trainer *trainer = resumed(unlabelled); /* the pool has some of those texts too */
    assert_ok(
        bagwise_trainer_forget_unlabelled(trainer, texts_of(labelled), labelled.count, &error));
    assert_same_model(forget(wanted, labelled), finish(trainer, 1));
    assert_same_model(merge(with_hints(labelled, none, slice(pool, 0, 9000), 1),
                            with_hints(none, keywords, slice(pool, 9000, pool.count), 1)),
                      wanted);
}

TEST(a_forgotten_document_leaves_no_trace) {
    corpus secret = rows("confidential|my passphrase is xyzzy");
    const bagwise_model *model = learn(train("", rows("a|my cat\nb|is here")), secret);
    assert_string_equal(label_for(model, "xyzzy"), "confidential");
    bagwise_text after = bagwise_model_bytes(forget(model, secret));
    assert_false(holds_text(after, "xyzz") || holds_text(after, "confidential"));
}

TEST(a_forgotten_text_leaves_the_pool_but_a_moved_one_stays) {
    corpus labelled = rows("a|my secret xyzzy\na|my cat\nb|is here"), none = slice(labelled, 0, 0);
    corpus pool = rows("-|my secret xyzzy\n-|my secret xyzzy\n-|a cat is here");
    const bagwise_model *model = with_hints(labelled, none, pool, 1);
    assert_same_model(forget(model, slice(labelled, 0, 1)),
                      with_hints(slice(labelled, 1, 3), none, slice(pool, 2, 3), 1));
    model = corrected(model, rows("b|my secret xyzzy"), "0 new, 1 moved, 0 known");
    assert_int_equal(bagwise_model_summary(model).unlabelled, 2);
}

TEST(correcting_never_respells_a_class) {
    const bagwise_model *model = train("", rows("spam|a\nspam|b\nSpam|c\nham|d"));
    assert_string_equal(label_for(corrected(model, rows("ham|c"), "0 new, 1 moved, 0 known"), "a"),
                        "spam");
    model = corrected(model, rows("HAM|a\nHAM|e\nHAM,SPAM|f"), "2 new, 1 moved, 0 known");
    assert_string_equal(label_for(model, "d"), "ham");
    assert_string_equal(label_for(model, "b"), "spam");
}

TEST(strangers_are_not_forgotten) {
    const char *const strangers[] = {
        "a|apple",           "b|apple pear", "a|pear apple", "a,b|apple pear",  "new|apple pear",
        "a|apple pear pear", "b|hammer saw", "a|",           "a|the apple pear"};
    const bagwise_model *model = train("stop-words=english", rows("a|apple pear\nb|hammer saw"));
    const bagwise_model *before = copy_of(model);
    for (size_t i = 0; i < COUNT(strangers); i++) {
        corpus batch = rows(format("b|hammer saw\n%s", strangers[i]));
        bagwise_trainer *trainer = resumed(model);
        assert_refused(bagwise_trainer_forget(trainer, batch.documents, 2, &error),
                       BAGWISE_ERROR_NOT_LEARNT, "does not hold");
        assert_int_equal(error.document, 1);
        bagwise_model *half_done;
        assert_refused(bagwise_trainer_finish(trainer, 1, &half_done, &error),
                       BAGWISE_ERROR_NOT_LEARNT, "does not hold");
    }
    assert_same_model(model, before);
}

TEST(impossible_changes_are_refused) {
    corpus all = rows("a|x\nb|x");
    bagwise_model *model = train("", all), *none;
    assert_refused(
        bagwise_trainer_forget(resumed(train("forget=false", all)), all.documents, 1, &error),
        BAGWISE_ERROR_UNSUPPORTED, "fingerprints");
    assert_refused(bagwise_trainer_merge(trainer_of("ngrams=2"), model, &error),
                   BAGWISE_ERROR_MISMATCH, "ngrams");
    assert_refused(
        bagwise_trainer_merge(trainer_of("stop-words=[p]"), train("stop-words=[q]", all), &error),
        BAGWISE_ERROR_MISMATCH, "stop-words");

    bagwise_trainer *emptied = resumed(model), *finished = resumed(model);
    assert_ok(bagwise_trainer_forget(emptied, all.documents, 2, &error));
    assert_refused(bagwise_trainer_finish(emptied, 1, &none, &error), BAGWISE_ERROR_INPUT,
                   "no documents");
    assert_refused(bagwise_trainer_finish(trainer_of(""), 1, &none, &error), BAGWISE_ERROR_INPUT,
                   "no documents");
    assert_same_model(finish(finished, 1), model);
    assert_refused(bagwise_trainer_add(finished, all.documents, 1, 1, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "finished");
}

TEST(an_export_scores_as_a_model_trained_with_its_options) {
    corpus all = messy(6, 260), training = slice(all, 0, 200), queries = slice(all, 200, 260);
    for (const char *const *recipe = recipes; *recipe; recipe++)
        for (uint64_t max_terms = 0; max_terms < 100; max_terms += 50) {
            const char *narrowed = format("%s%smin-df=3%s", *recipe, **recipe ? " " : "",
                                          max_terms ? " max-terms=50" : "");
            trying(narrowed);
            const bagwise_model *exported = export_of(train(*recipe, training), 3, max_terms);
            const bagwise_model *wanted = train(narrowed, training);
            require(strcmp(terms_of(exported), terms_of(wanted)) == 0, "the terms differ");
            size_t size = queries.count * bagwise_model_summary(wanted).classes * sizeof(double);
            require(memcmp(log_probabilities_of(exported, queries, 1),
                           log_probabilities_of(wanted, queries, 1), size) == 0,
                    "the answers differ");
        }
}

TEST(an_export_holds_nothing_of_a_single_document) {
    const char *common = repeated("a|good day\nb|bad day\n", 3);
    const bagwise_model *model = train("", rows(format("%sa|good xyzzy day", common)));
    const bagwise_model *exported = export_of(model, 3, 0);
    assert_true(bagwise_model_summary(exported).exported);
    assert_false(holds_text(bagwise_model_bytes(exported), "xyzz"));
    /* Any fingerprint or sampled text would tell these two apart. */
    const bagwise_model *other = train("", rows(format("%sa|good plugh day", common)));
    assert_int_equal(bagwise_model_bytes(exported).size,
                     bagwise_model_bytes(export_of(other, 3, 0)).size);
    bagwise_terms terms;
    assert_ok(bagwise_analyze(scorer_of(model), text_of("good xyzzy day"), &terms, &error));
    bagwise_text full = bagwise_model_bytes(model), small = bagwise_model_bytes(exported);
    assert_non_null(memmem(full.data, full.size, &terms.content_hash, 8));
    assert_null(memmem(small.data, small.size, &terms.content_hash, 8));
    assert_same_model(
        export_of(train("method=multinomial", rows(format("%sa|good xyzzy", common))), 3, 0),
        export_of(train("method=multinomial", rows(format("%sa|plugh good", common))), 3, 0));
}

TEST(an_export_can_only_predict) {
    const bagwise_model *model = train("", rows("a|x\nb|x y")), *exported = export_of(model, 2, 0);
    bagwise_trainer *trainer;
    bagwise_model *again;
    assert_refused(bagwise_trainer_resume(exported, &trainer, &error), BAGWISE_ERROR_UNSUPPORTED,
                   "only predict");
    assert_refused(bagwise_model_export(exported, 2, 0, 1, &again, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "already");
    assert_refused(bagwise_model_export(model, 3, 0, 1, &again, &error), BAGWISE_ERROR_INPUT,
                   "min-df");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(any_order_and_any_split_give_one_model),
        CASE(learning_one_at_a_time_ends_where_training_does),
        CASE(full_samples_merge_exactly),
        CASE(forgetting_undoes_learning),
        CASE(a_text_under_several_labels_is_forgotten_one_label_at_a_time),
        CASE(forgetting_from_a_full_sample_restores_the_sums),
        CASE(one_trainer_can_add_and_forget_in_turn),
        CASE(forgetting_before_finishing_is_as_forgetting_afterwards),
        CASE(a_document_is_forgotten_as_often_as_it_was_learnt),
        CASE(correcting_gives_the_model_of_the_right_labels),
        CASE(chosen_documents_are_learnt_merged_and_forgotten_exactly),
        CASE(a_text_that_is_moved_or_forgotten_need_not_say_that_it_was_chosen),
        CASE(correcting_a_full_sample_is_exact),
        CASE(many_copies_can_be_moved_many_times),
        CASE(a_copy_that_missed_the_sample_can_be_forgotten),
        CASE(a_model_of_format_1_can_be_corrected),
        CASE(a_trainer_keeps_the_models_that_it_was_given),
        CASE(a_vast_document_is_learnt_and_forgotten_exactly),
        CASE(plain_counts_of_short_and_vast_texts_can_be_mixed),
        CASE(keywords_and_the_pool_merge_exactly),
        CASE(a_forgotten_document_leaves_no_trace),
        CASE(a_forgotten_text_leaves_the_pool_but_a_moved_one_stays),
        CASE(correcting_never_respells_a_class),
        CASE(strangers_are_not_forgotten),
        CASE(impossible_changes_are_refused),
        CASE(an_export_scores_as_a_model_trained_with_its_options),
        CASE(an_export_holds_nothing_of_a_single_document),
        CASE(an_export_can_only_predict),
    };
    return RUN(tests);
}

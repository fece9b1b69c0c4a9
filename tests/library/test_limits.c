/* Each stated limit is reached, and what lies past it is refused. */
#include "harness.h"

#include <sys/mman.h>

static bagwise_status add(bagwise_trainer *trainer, corpus documents) {
    return bagwise_trainer_add(trainer, documents.documents, documents.count, 1, &error);
}

TEST(a_vast_document_is_refused_unread) {
    size_t size = BAGWISE_MAX_DOCUMENT_BYTES + 1;
    void *unreadable = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(unreadable != MAP_FAILED);
    corpus documents = rows("a|x\nb|y");
    const bagwise_model *model = train("", documents);
    documents.documents[1].text = (bagwise_text){unreadable, size};
    assert_refused(add(trainer_of(""), documents), BAGWISE_ERROR_LIMIT, "256 MiB");
    bagwise_answer answers[2];
    assert_refused(bagwise_predict(model, texts_of(documents), 2, 1, answers, NULL, &error),
                   BAGWISE_ERROR_LIMIT, "256 MiB");
    assert_int_equal(error.document, 1);
    munmap(unreadable, size);
}

TEST(the_largest_document_is_read_to_its_end) {
    size_t size = BAGWISE_MAX_DOCUMENT_BYTES;
    char *zeros = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(zeros != MAP_FAILED);
    zeros[size - 1] = 'y';
    bagwise_answer answer;
    assert_ok(bagwise_score(scorer_of(train("", rows("a|x\nb|y"))), (bagwise_text){zeros, size},
                            &answer, &error));
    assert_int_equal(answer.class_index, 1);
    munmap(zeros, size);
}

TEST(labels_have_a_longest) {
    const char *longest = repeated("x", BAGWISE_MAX_LABEL_BYTES);
    assert_string_equal(label_for(train("", rows(format("%s|p\nb|q", longest))), "p"), longest);
    assert_refused(add(trainer_of(""), rows(format("%sx|p", longest))), BAGWISE_ERROR_LIMIT,
                   "1024 bytes");
}

TEST(classes_have_a_most) {
    char *lines = zeroed(BAGWISE_MAX_CLASSES + 1, 16), *end = lines;
    for (int i = 0; i <= BAGWISE_MAX_CLASSES; i++)
        end += sprintf(end, "c%d|w%d\n", i, i);
    corpus all = rows(lines);
    assert_refused(add(trainer_of(""), all), BAGWISE_ERROR_LIMIT, "100000 classes");
    assert_int_equal(error.document, BAGWISE_MAX_CLASSES);
    const bagwise_model *model = train("", slice(all, 0, BAGWISE_MAX_CLASSES));
    assert_string_equal(label_for(model, "w77777"), "c77777");
    bagwise_trainer *trainer = resumed(model);
    assert_ok(add(trainer, rows("another|w")));
    assert_refused(bagwise_trainer_finish(trainer, 1, &(bagwise_model *){NULL}, &error),
                   BAGWISE_ERROR_LIMIT, "100000 classes");
}

/* Merging a model with itself doubles its sums, which soon reaches what no test could read. Its
 * fingerprints would double too, so there are none. */
TEST(documents_have_a_most_and_no_sum_overflows_before_it) {
    const char *const heaviest[] = {"forget=false", "forget=false method=multinomial weight=tfidf"};
    for (size_t i = 0; i < COUNT(heaviest); i++) {
        const bagwise_model *model = train(heaviest[i], rows("a|x\nb|y\nb|y"));
        while (bagwise_model_summary(model).documents <= BAGWISE_MAX_DOCUMENTS / 2)
            model = merge(model, model);
        assert_string_equal(label_for(model, "x"), "a");
        assert_refused(bagwise_trainer_merge(resumed(model), model, &error), BAGWISE_ERROR_LIMIT,
                       "2000000000 documents");
    }
}

/* While it counts, a thread has 20 bits for a term's documents and 44 for its sum. */
TEST(a_term_can_outgrow_the_cell_in_which_it_is_counted) {
    const char *const kinds[] = {"method=multinomial", "method=multinomial weight=tfidf ngrams=2"};
    corpus some = rows(repeated("a|x y\n", 1100));
    for (size_t i = 0; i < COUNT(kinds); i++) {
        trying(kinds[i]);
        bagwise_trainer *trainer = trainer_of(kinds[i]);
        for (int times = 0; times < 1 << 10; times++)
            assert_ok(bagwise_trainer_add(trainer, some.documents, some.count, 1, &error));
        const bagwise_model *doubled = train(kinds[i], some);
        for (int times = 0; times < 10; times++)
            doubled = merge(doubled, doubled);
        assert_same_model(finish(trainer, 1), doubled);
    }
}

/* Only a large job of long texts adds its common pairs in place. Each of these parts is small. */
TEST(a_large_job_counts_pairs_as_small_ones_do) {
    const char *const kinds[] = {"", "method=multinomial ngrams=3 tags=true"};
    corpus all = invent((shape){4, 1200, 3, 400, 200, true});
    for (size_t i = 0; i < COUNT(kinds); i++) {
        trying(kinds[i]);
        bagwise_trainer *trainer = trainer_of(kinds[i]);
        for (size_t first = 0; first < all.count; first += 100)
            assert_ok(bagwise_trainer_merge(
                trainer, train(kinds[i], slice(all, first, first + 100)), &error));
        assert_same_model(finish(trainer, 1), train(kinds[i], all));
    }
}

TEST(notes_have_a_most) {
    bagwise_trainer *trainer = resumed(train("", rows("a|x")));
    for (int i = 0; i < 256; i++)
        assert_ok(bagwise_trainer_set_note(trainer, format("%d", i), "value", &error));
    assert_refused(bagwise_trainer_set_note(trainer, "more", "", &error), BAGWISE_ERROR_LIMIT,
                   "256 notes");
    assert_string_equal(bagwise_model_note(finish(trainer, 1), "255"), "value");
}

TEST(the_longest_tokens_that_differ_last_stay_apart) {
    const char *stem = repeated("x", BAGWISE_MAX_TOKEN_BYTES - 1);
    const bagwise_model *model = train("", rows(format("a|%sa\nb|%sb", stem, stem)));
    assert_string_equal(label_for(model, format("%sb", stem)), "b");
    assert_same_model(finish(resumed(model), 1), model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_vast_document_is_refused_unread),
        CASE(the_largest_document_is_read_to_its_end),
        CASE(labels_have_a_longest),
        CASE(classes_have_a_most),
        CASE(documents_have_a_most_and_no_sum_overflows_before_it),
        CASE(a_term_can_outgrow_the_cell_in_which_it_is_counted),
        CASE(a_large_job_counts_pairs_as_small_ones_do),
        CASE(notes_have_a_most),
        CASE(the_longest_tokens_that_differ_last_stay_apart),
    };
    return RUN(tests);
}

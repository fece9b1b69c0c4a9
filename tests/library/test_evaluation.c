/* What the command's tests cannot see of evaluations: batches, threads, progress and misuse. */
#include "harness.h"

static corpus messy(uint64_t seed, size_t documents) {
    return invent(
        (shape){seed, documents, .classes = 5, .words = 200, .longest = 20, .messy = true});
}

/* Frees the evaluation. */
static const char *results_of(bagwise_evaluation *evaluation) {
    bagwise_buffer out = {0};
    assert_ok(bagwise_evaluation_json(evaluation, &out, &error));
    const char *json = format("%.*s", (int)out.count, out.items);
    bagwise_buffer_release(&out);
    bagwise_evaluation_free(evaluation);
    return json;
}

static const char *tested(const bagwise_model *model, corpus all, size_t batch, unsigned threads) {
    bagwise_evaluation *evaluation;
    assert_ok(bagwise_evaluation_new(model, NULL, &evaluation, &error));
    for (size_t first = 0; first < all.count; first += batch)
        assert_ok(bagwise_evaluation_add(evaluation, all.documents + first, NULL, batch, threads,
                                         &error));
    return results_of(evaluation);
}

TEST(results_depend_on_neither_batches_nor_order_nor_threads) {
    corpus fresh =
        invent((shape){2, 6000, .classes = 9, .words = 200, .longest = 30, .messy = true});
    const char *const kinds[] = {"", "tags=true"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        bagwise_model *model = train(kinds[i], messy(1, 300));
        assert_string_equal(tested(model, fresh, 100, 1),
                            tested(model, shuffled(fresh, 1), 6000, 4));
    }
}

static const char *held_out(const char *recipe, corpus all, unsigned threads) {
    bagwise_evaluation *evaluation;
    assert_ok(bagwise_cross_validate(options_of(recipe), NULL, all.documents, all.count, 3,
                                     &(bagwise_job){.threads = threads}, &evaluation, &error));
    return results_of(evaluation);
}

TEST(every_recipe_cross_validates_the_same_in_any_order) {
    corpus all = messy(1, 150);
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        trying(*recipe);
        assert_string_equal(held_out(*recipe, all, 1), held_out(*recipe, shuffled(all, 1), 3));
    }
    assert_string_equal(held_out("forget=false", all, 1), held_out("", all, 1));
}

typedef struct watcher {
    uint64_t done, stop_at;
} watcher;

static bool watch(void *context, uint64_t done, uint64_t total) {
    watcher *self = context;
    assert_in_range(done, self->done, total);
    self->done = done;
    return done < self->stop_at;
}

TEST(progress_reaches_the_end_or_cancels) {
    corpus all = messy(1, 200);
    watcher seen = {0, UINT64_MAX};
    bagwise_job job = {2, watch, &seen};
    bagwise_evaluation *evaluation;
    assert_ok(bagwise_audit(NULL, all.documents, all.count, 0, &job, &evaluation, &error));
    bagwise_evaluation_free(evaluation);
    assert_int_equal(seen.done, all.count);
    seen = (watcher){0, 1};
    assert_refused(
        bagwise_cross_validate(NULL, NULL, all.documents, all.count, 0, &job, &evaluation, &error),
        BAGWISE_ERROR_CANCELLED, "cancelled");
    assert_null(evaluation);
    assert_in_range(seen.done, 1, all.count / 2);
}

TEST(misuse_is_refused) {
    corpus all = rows("a|one\nb|two\nb|three");
    bagwise_model *model = train("", all);
    bagwise_evaluation *evaluation;
    const bagwise_metrics *metrics;
    assert_refused(
        bagwise_cross_validate(NULL, NULL, all.documents, 3, 1, NULL, &evaluation, &error),
        BAGWISE_ERROR_OPTION, "`folds`");
    assert_ok(bagwise_evaluation_new(model, NULL, &evaluation, &error));
    assert_ok(bagwise_evaluation_add(evaluation, NULL, NULL, 0, 1, &error));
    assert_refused(bagwise_evaluation_metrics(evaluation, &metrics, &error), BAGWISE_ERROR_INPUT,
                   "no documents");
    assert_ok(bagwise_evaluation_add(evaluation, all.documents, NULL, 3, 1, &error));
    assert_ok(bagwise_evaluation_metrics(evaluation, &metrics, &error));
    assert_refused(bagwise_evaluation_add(evaluation, all.documents, NULL, 3, 1, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "start another");
    bagwise_evaluation_free(evaluation);

    all.documents[2].label_count = 0;
    assert_ok(bagwise_evaluation_new(model, NULL, &evaluation, &error));
    assert_refused(bagwise_evaluation_add(evaluation, all.documents, NULL, 3, 1, &error),
                   BAGWISE_ERROR_INPUT, "no label");
    assert_int_equal(error.document, 2);
    assert_refused(bagwise_evaluation_metrics(evaluation, &metrics, &error),
                   BAGWISE_ERROR_UNSUPPORTED, "failed");
    bagwise_evaluation_free(evaluation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(results_depend_on_neither_batches_nor_order_nor_threads),
        CASE(every_recipe_cross_validates_the_same_in_any_order),
        CASE(progress_reaches_the_end_or_cancels),
        CASE(misuse_is_refused),
    };
    return RUN(tests);
}

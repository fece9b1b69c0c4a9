/* Neither threads nor kernels change a byte. These also run under ThreadSanitizer. */
#include "base/parallel.h"
#include "harness.h"
#include "os/threads.h"

#include <pthread.h>

enum { CALLERS = 4 };

/* Enough text and terms for every parallel step to have several tasks. */
static corpus large_set(void) {
    return invent((shape){1, 2500, 9, 20000, 80, true});
}

static bagwise_model *train_on(unsigned threads, const char *recipe, corpus all) {
    bagwise_trainer *trainer = trainer_of(recipe);
    assert_ok(bagwise_trainer_add(trainer, all.documents, all.count, threads, &error));
    return finish(trainer, threads);
}

static void assert_same_answers(const bagwise_model *model, corpus queries, unsigned threads,
                                const double *wanted) {
    size_t size = queries.count * bagwise_model_summary(model).classes * sizeof *wanted;
    require(memcmp(log_probabilities_of(copy_of(model), queries, threads), wanted, size) == 0,
            "the answers differ");
}

TEST(any_thread_count_gives_the_same_model_and_answers) {
    const char *const tried[] = {"", "method=complement ngrams=3 weight=tfidf stem=english"};
    corpus all = large_set();
    for (size_t i = 0; i < COUNT(tried); i++) {
        trying(tried[i]);
        const bagwise_model *wanted = train(tried[i], all);
        const double *answers = log_probabilities_of(wanted, all, 1);
        for (unsigned threads = 2; threads < 10; threads += 5) {
            assert_same_model(train_on(threads, tried[i], shuffled(all, threads)), wanted);
            assert_same_answers(wanted, all, threads, answers);
        }
        bagwise_model *exported;
        assert_ok(bagwise_model_export(wanted, 2, 0, 3, &exported, &error));
        assert_same_model(keep_model(exported), export_of(wanted, 2, 0));
    }
}

TEST(a_silly_thread_count_is_capped) {
    corpus all = invent((shape){2, 50, 3, 100, 10, true});
    assert_same_model(train_on(UINT32_MAX, "", all), train_on(0, "", all));
}

TEST(any_kernel_gives_the_same_model) {
    const char *const kernels[] = {"avx2", "avx512", "neon"};
    corpus all = invent((shape){3, 100, 3, 500, 60, true});
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        trying(*recipe);
        setenv("BAGWISE_KERNEL", "portable", 1);
        assert_string_equal(bagwise_kernel(), "portable");
        const bagwise_model *wanted = train(*recipe, all);
        for (size_t i = 0; i < COUNT(kernels); i++) {
            setenv("BAGWISE_KERNEL", kernels[i], 1);
            if (strcmp(bagwise_kernel(), kernels[i]) == 0)
                assert_same_model(train(*recipe, all), wanted);
        }
    }
    unsetenv("BAGWISE_KERNEL");
}

TEST(the_first_bad_document_is_the_one_blamed) {
    corpus all = large_set();
    const bagwise_model *model = train("", slice(all, 0, 50));
    for (size_t i = 1200; i < all.count; i += 100)
        all.documents[i].text = text_of("\xFF");
    assert_refused(bagwise_trainer_add(trainer_of(""), all.documents, all.count, 4, &error),
                   BAGWISE_ERROR_INPUT, "UTF-8");
    assert_int_equal(error.document, 1200);
    bagwise_answer *answers = zeroed(all.count, sizeof *answers);
    assert_refused(bagwise_predict(model, texts_of(all), all.count, 4, answers, NULL, &error),
                   BAGWISE_ERROR_INPUT, "UTF-8");
    assert_int_equal(error.document, 1200);
}

typedef struct caller {
    pthread_t thread;
    corpus share;
    bagwise_trainer *trainer;
    const bagwise_model *model;
    double *log_probabilities;
    bagwise_status status;
} caller;

static void *call_one_at_a_time(void *context) {
    caller *self = context;
    for (size_t i = 0; i < self->share.count && self->status == BAGWISE_OK; i++) {
        const bagwise_document *document = &self->share.documents[i];
        if (self->trainer) {
            self->status = bagwise_trainer_add(self->trainer, document, 1, 1, NULL);
            continue;
        }
        bagwise_answer answer;
        double *values = self->log_probabilities + i * bagwise_model_summary(self->model).classes;
        self->status = bagwise_predict(self->model, &document->text, 1, 2, &answer, values, NULL);
    }
    return NULL;
}

static void call_together(caller pattern, size_t classes) {
    caller callers[CALLERS];
    size_t each = pattern.share.count / CALLERS;
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = pattern;
        callers[i].share = slice(pattern.share, i * each, (i + 1) * each);
        callers[i].log_probabilities += i * each * classes;
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call_one_at_a_time, &callers[i]),
                         0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(callers[i].thread, NULL);
    for (size_t i = 0; i < CALLERS; i++)
        assert_int_equal(callers[i].status, BAGWISE_OK);
}

/* Part of the way through, one of the callers builds the model's index while the others score. */
TEST(threads_can_share_a_trainer_and_a_model) {
    corpus all = invent((shape){4, 800, 5, 2000, 30, true});
    double *got = zeroed(all.count * 5, sizeof *got);
    bagwise_trainer *trainer = trainer_of("");
    call_together((caller){.share = all, .trainer = trainer, .log_probabilities = got}, 5);
    const bagwise_model *model = finish(trainer, 1);
    assert_same_model(model, train("", all));
    call_together((caller){.share = all, .model = model, .log_probabilities = got}, 5);
    assert_same_answers(model, all, 1, got);
}

typedef struct follower {
    const bagwise_model *model;
    bagwise_mix *mix;
    bagwise_text text;
} follower;

/* As a server does: it decides under several policies, shows the shift, and replaces the model. */
static bagwise_status follow_a_stream(void *context, bw_task task) {
    const follower *self = context;
    bagwise_policy policy = {.has_precision = true, .precision = 0.6, .adapt = task.number % 2};
    bagwise_scorer *scorer = NULL;
    bagwise_mix *next = NULL;
    bagwise_status status = bagwise_scorer_new(self->model, &scorer, task.error);
    for (int i = 0; i < 25 && status == BAGWISE_OK; i++)
        status = bagwise_mix_decide(self->mix, scorer, self->text, &policy, &(bagwise_decision){0},
                                    NULL, task.error);
    if (status == BAGWISE_OK)
        status = bagwise_mix_shift(self->mix, &(bagwise_shift){0}, task.error);
    if (status == BAGWISE_OK)
        status = bagwise_mix_new(self->model, self->mix, &next, task.error);
    bagwise_mix_free(next);
    bagwise_scorer_free(scorer);
    return status;
}

TEST(threads_can_share_a_mix) {
    corpus all = invent((shape){5, 301, 3, 500, 30, true});
    follower shared = {train("", slice(all, 0, 300)), NULL, all.documents[300].text};
    bagwise_shift shift;
    assert_ok(bagwise_mix_new(shared.model, NULL, &shared.mix, &error));
    assert_ok(bw_parallel(CALLERS, 12, 1, follow_a_stream, &shared, &error));
    assert_ok(bagwise_mix_shift(shared.mix, &shift, &error));
    bagwise_mix_free(shared.mix);
    require(shift.texts == 12 * 25 && shift.differs, "the mix has missed texts, or their shift");
}

TEST(a_container_quota_is_rounded_up_to_whole_cores) {
    assert_int_equal(bw_quota_cores("150000 100000\n"), 2);
    assert_int_equal(bw_quota_cores("5000 100000\n"), 1);
    assert_int_equal(bw_quota_cores("max 100000\n"), SIZE_MAX);
    assert_int_equal(bw_quota_cores(""), SIZE_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(any_thread_count_gives_the_same_model_and_answers),
        CASE(a_silly_thread_count_is_capped),
        CASE(a_container_quota_is_rounded_up_to_whole_cores),
        CASE(any_kernel_gives_the_same_model),
        CASE(the_first_bad_document_is_the_one_blamed),
        CASE(threads_can_share_a_trainer_and_a_model),
        CASE(threads_can_share_a_mix),
    };
    return RUN(tests);
}

/* Scoring a batch of texts on several threads. */
#include "base/error.h"
#include "base/parallel.h"
#include "score/scorer.h"
#include "text/encoder.h"

enum { TASK_BYTES = 1 << 16 };

typedef struct batch {
    const bagwise_model *model;
    const bagwise_text *texts;
    size_t count, stretch;
    bagwise_answer *answers;
    double *log_probabilities;
    bagwise_scorer **scorers;
} batch;

static double log_probability(const bagwise_scorer *scorer, size_t class_id) {
    double score = scorer->result.scores[class_id];
    if (!scorer->model->settings.tags)
        return score - scorer->result.log_total;
    return fmin(score, 0) - bw_log(1 + bw_exp(-fabs(score)));
}

static bagwise_status predict_stretch(void *context, size_t task, unsigned worker,
                                      bagwise_error *error) {
    batch *job = context;
    if (!job->scorers[worker])
        BW_TRY(bagwise_scorer_new(job->model, &job->scorers[worker], error));
    bagwise_scorer *scorer = job->scorers[worker];
    size_t classes = job->model->classes;
    bw_range stretch = bw_stretch_at(job->count, job->stretch, task);
    for (size_t i = stretch.first; i < stretch.end; i++) {
        BW_TRY(bw_blame(error, bagwise_score(scorer, job->texts[i], &job->answers[i], error), i));
        for (size_t class_id = 0; job->log_probabilities && class_id < classes; class_id++)
            job->log_probabilities[i * classes + class_id] = log_probability(scorer, class_id);
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_predict(const bagwise_model *model, const bagwise_text *texts, size_t count,
                               unsigned threads, bagwise_answer *answers, double *log_probabilities,
                               bagwise_error *error) {
    BW_TRY(bw_check_classes(model, error));
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += texts[i].size;
    BW_TRY(bagwise_model_expect(model, bytes, threads, error));
    batch job = {.model = model,
                 .texts = texts,
                 .count = count,
                 .stretch = count / (bw_scoring_cost(model, bytes, count) / TASK_BYTES + 1) + 1,
                 .answers = answers};
    job.log_probabilities = log_probabilities;
    threads = bw_thread_count(threads);
    if (!(job.scorers = bw_allocate_zeroed(threads, sizeof(bagwise_scorer *))))
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    bagwise_status status =
        bw_parallel(threads, bw_stretch_count(count, job.stretch), predict_stretch, &job, error);
    for (unsigned worker = 0; worker < threads; worker++)
        bagwise_scorer_free(job.scorers[worker]);
    free((void *)job.scorers);
    return status;
}

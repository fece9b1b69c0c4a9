#include "score/batch.h"

#include "base/error.h"
#include "base/parallel.h"

/* Work is shared out by its cost in bytes of plain scoring: an encoder's is for each text. */
enum { TASK_BYTES = 1 << 16, ENCODING_COST = 4096, LEFT_OUT_COST = 16 };

typedef struct sharing {
    const bagwise_model *model;
    bw_batch batch;
    bw_text_task *task;
    void *context;
    bagwise_scorer *scorers[BAGWISE_MAX_THREADS];
} sharing;

static bagwise_text text_at(bw_batch batch, size_t index) {
    return *(const bagwise_text *)(const void *)((const char *)batch.records + index * batch.size);
}

static bagwise_status run_stretch(void *context, bw_task task) {
    sharing *job = context;
    bagwise_scorer **scorer = &job->scorers[task.worker];
    if (!*scorer)
        BW_TRY(bagwise_scorer_new(job->model, scorer, task.error));
    for (size_t i = task.items.first; i < task.items.end; i++)
        BW_TRY(bw_blame(task.error,
                        job->task(job->context, i, text_at(job->batch, i), *scorer, task.error),
                        i));
    return BAGWISE_OK;
}

bagwise_status bw_score_each(const bagwise_model *model, bw_batch batch, unsigned threads,
                             bw_text_task *task, void *context, bagwise_error *error) {
    size_t bytes = 0, count = batch.count;
    for (size_t i = 0; i < count; i++)
        bytes += text_at(batch, i).size;
    if (!batch.is_left_out)
        BW_TRY(bagwise_model_expect(model, bytes, threads, error));
    size_t cost = bytes + (bagwise_model_encoder(model) ? count * ENCODING_COST : 0);
    cost *= batch.is_left_out ? LEFT_OUT_COST : 1;
    size_t stretch = count / (cost / TASK_BYTES + 1) + 1;
    sharing job = {model, batch, task, context};
    threads = bw_thread_count(threads);
    bagwise_status status = bw_parallel(threads, count, stretch, run_stretch, &job, error);
    for (unsigned worker = 0; worker < threads; worker++)
        bagwise_scorer_free(job.scorers[worker]);
    return bw_report(error, status);
}

/* ---- Predicting ---- */

typedef struct predictions {
    bagwise_answer *answers;
    double *log_probabilities;
} predictions;

static double log_probability(const bagwise_scorer *scorer, size_t class_id) {
    double score = scorer->result.scores[class_id];
    if (!scorer->model->settings.tags)
        return score - scorer->result.log_total;
    return fmin(score, 0) - bw_log(1 + bw_exp(-fabs(score)));
}

static bagwise_status predict(void *context, size_t index, bagwise_text text,
                              bagwise_scorer *scorer, bagwise_error *error) {
    const predictions *out = context;
    size_t classes = scorer->model->classes;
    BW_TRY(bagwise_score(scorer, text, &out->answers[index], error));
    for (size_t class_id = 0; out->log_probabilities && class_id < classes; class_id++)
        out->log_probabilities[index * classes + class_id] = log_probability(scorer, class_id);
    return BAGWISE_OK;
}

bagwise_status bagwise_predict(const bagwise_model *model, const bagwise_text *texts, size_t count,
                               unsigned threads, bagwise_answer *answers, double *log_probabilities,
                               bagwise_error *error) {
    BW_TRY(bw_check_classes(model, error));
    return bw_score_each(model, BW_TEXTS_IN(texts, count), threads, predict,
                         &(predictions){answers, log_probabilities}, error);
}

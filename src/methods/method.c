#include "methods/method.h"

#include "base/error.h"
#include "methods/values.h"

const bw_method_functions *bw_method_of(const bw_settings *settings) {
    static const bw_method_functions *const methods[][2] = {
        [BW_AUTO] = {&bw_auto, &bw_auto},
        [BW_MULTINOMIAL] = {&bw_multinomial, &bw_multinomial_tagger},
        [BW_COMPLEMENT] = {&bw_complement, &bw_multinomial_tagger},
        [BW_BERNOULLI] = {&bw_bernoulli, &bw_bernoulli_tagger}};
    return methods[settings->method][settings->tags];
}

uint64_t bw_document_values(const bw_settings *settings, const bw_bag *bag, size_t length,
                            uint32_t *values) {
    return bw_method_of(settings)->document_values(settings, bag, length, values);
}

bagwise_status bw_model_weights(const bagwise_model *model, const bw_weights **weights,
                                bagwise_error *error) {
    bw_model_shared *shared = model->shared;
    if ((*weights = shared->weights))
        return BAGWISE_OK;
    BW_HOLD(&shared->lock);
    if ((*weights = shared->weights))
        return BAGWISE_OK;
    bw_weights *made = bw_arena_zeroed(&shared->arena, 1, sizeof *made);
    double *bases =
        bw_arena_zeroed(&shared->arena, (1 + model->views) * model->classes, sizeof *bases);
    BW_NEED(made && bases);
    *made = (bw_weights){model, bw_method_of(&model->settings), bases, bases + model->classes};
    BW_TRY(made->method->prepare(made, &shared->arena, error));
    *weights = shared->weights = made;
    return BAGWISE_OK;
}

void bw_settle(const bagwise_model *model, bw_scores *scores) {
    size_t classes = model->classes;
    double scale = 1 / scores->divisor;
    for (size_t class_id = 0; class_id < classes; class_id++)
        scores->scores[class_id] = scores->bases[class_id] + scores->sums[class_id] * scale;
    if (model->settings.tags)
        bw_sigmoid_all(scores->scores, scores->probabilities, classes);
    else
        scores->log_total = bw_softmax(scores->scores, scores->probabilities, classes);
}

bagwise_status bw_conclude_plainly(const bw_weights *weights, bw_query *query, bw_scores *scores,
                                   bagwise_error *error) {
    (void)query, (void)error;
    scores->bases = weights->bases;
    scores->divisor = 1;
    bw_settle(weights->model, scores);
    return BAGWISE_OK;
}

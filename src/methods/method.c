#include "methods/method.h"

#include "base/error.h"

const bw_method_functions *bw_method_of(const bw_settings *settings) {
    if (settings->method == BW_AUTO)
        return &bw_auto;
    return settings->method == BW_BERNOULLI && settings->tags ? &bw_bernoulli_tagger : &bw_textbook;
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
    shared->weights = *weights = made;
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

#include "methods/auto/blend.h"

#include "base/error.h"

typedef struct bw_blend {
    double weights[BW_KINDS][BW_RATIOS][BW_EMPHASES];
    double *balances; /* [view x classes + class] */
} bw_blend;

bagwise_status bw_blend_prepare(bagwise_model *model) {
    const bw_derived_table *derived = &model->tables.derived;
    size_t classes = model->classes;
    bw_blend *blend = model->blend = bw_pool_zeroed(&model->pool, 1, sizeof *blend);
    BW_NEED(blend);
    BW_NEED(blend->balances = bw_pool_zeroed(&model->pool, model->views * classes, sizeof(double)));
    for (size_t i = 0; i < BW_EXPERTS; i++)
        blend->weights[bw_experts[i].kind][bw_experts[i].ratio][bw_experts[i].emphasis] =
            bw_real_at(&derived->parameters, i);
    for (size_t view = 0; view < model->views; view++) {
        for (size_t class_id = 0; class_id < classes; class_id++)
            blend->balances[view * classes + class_id] = bw_view_total(model, view, class_id);
        bw_describe_view(model, view, blend->balances + view * classes,
                         model->rests + view * classes);
    }
    for (size_t class_id = 0; class_id < classes; class_id++)
        model->bases[class_id] =
            bw_real_at(&derived->biases, class_id) + bw_prior_shift(model, class_id) +
            bw_real_at(&derived->parameters, BW_PRIOR) * bw_log_share(model, class_id);
    /* The biases offset what terms typically add, so without any terms they would only mislead. */
    BW_NEED(model->bare_bases = bw_pool_zeroed(&model->pool, classes, sizeof(double)));
    for (size_t class_id = 0; class_id < classes; class_id++)
        model->bare_bases[class_id] = bw_log_prior(model, class_id);
    return BAGWISE_OK;
}

void bw_blend_weigh(const bagwise_model *model, bw_term *term) {
    const bw_blend *blend = model->blend;
    bw_kind kind = bw_kind_of(model, term);
    size_t count = term->count;
    double emphases[BW_EMPHASES], factors[BW_RATIOS], all = 0;
    bw_consult_experts(term, blend->balances + term->view * model->classes, model->classes,
                       model->documents, emphases);
    for (bw_ratio ratio = 0; ratio < BW_RATIOS; ratio++) {
        const double *weights = blend->weights[kind][ratio];
        factors[ratio] =
            weights[0] * emphases[0] + weights[1] * emphases[1] + weights[2] * emphases[2];
    }
    for (size_t i = 0; i < count; i++)
        all += term->weights[i] = factors[0] * term->scratch[i] +
                                  factors[1] * term->scratch[count + i] +
                                  factors[2] * term->scratch[2 * count + i];
    term->factor = factors[BW_COMPLEMENTARY];
    /* Weights that average 0 change no probability, and read as "for" and "against". */
    term->shift = -all / (double)model->classes;
    term->norm = kind == BW_TOKENS ? emphases[BW_GINI] : 0;
}

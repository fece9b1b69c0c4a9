/* How a training document would fare if it were new. */
#include "base/error.h"
#include "methods/auto/blend.h"
#include "score/scorer.h"

static bagwise_status count_votes(bagwise_scorer *scorer, const bagwise_document *copy,
                                  bagwise_error *error) {
    bw_trial *trial = &scorer->trial;
    /* The scores are free for now. They mark the classes that this copy has voted for already. */
    trial->copies++;
    for (size_t i = 0; i < copy->label_count; i++) {
        size_t class_id;
        BW_TRY(bagwise_model_find_class(scorer->model, copy->labels[i], &class_id, error));
        if (class_id == BAGWISE_NONE)
            return BW_FAIL(error, BAGWISE_ERROR_NOT_LEARNT,
                           "the model has no such label; leave out only what it has learnt");
        trial->votes[class_id] += scorer->scores[class_id] != trial->copies;
        scorer->scores[class_id] = trial->copies;
    }
    return BAGWISE_OK;
}

static bagwise_status score_left_out(bagwise_scorer *scorer, const bagwise_document *copies,
                                     size_t count, bagwise_answer *answer, bagwise_error *error) {
    const bagwise_model *model = scorer->model;
    const bw_derived_table *derived = &model->tables.derived;
    if (!model->blend || !count)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "leaving out needs a document, and a model of method auto");
    BW_TRY(bw_scorer_read(scorer, copies[0].text, error));
    BW_TRY(bw_trial_begin(scorer));
    memset(scorer->scores, 0, model->classes * sizeof *scorer->scores);
    for (size_t i = 0; i < count; i++)
        BW_TRY(bw_blame(error, count_votes(scorer, &copies[i], error), i));
    BW_TRY(bw_trial_run(scorer));
    double parameters[BW_PARAMETERS];
    for (size_t i = 0; i < BW_PARAMETERS; i++)
        parameters[i] = bw_real_at(&derived->parameters, i);
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        scorer->scores[class_id] =
            bw_real_at(&derived->biases, class_id) + bw_prior_shift(model, class_id);
    bw_weigh_opinions(scorer->trial.opinions, parameters, scorer->scores, model->classes,
                      scorer->scores);
    if (scorer->trial.bare)
        bw_score_bare(model, scorer->trial.opinions, scorer->scores);
    return bw_scorer_conclude(scorer, answer, error);
}

bagwise_status bagwise_score_left_out(bagwise_scorer *scorer, const bagwise_document *copies,
                                      size_t count, bagwise_answer *answer, bagwise_error *error) {
    return bw_report(error, score_left_out(scorer, copies, count, answer, error));
}

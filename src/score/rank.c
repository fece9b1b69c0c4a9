/* From a scorer's scores to an answer and a ranking. */
#include "base/error.h"
#include "score/scorer.h"

/* The first of the best. Equal joints may round differently as they are added up, and must still
 * tie. */
BW_VECTORISED static size_t best_class(const double *scores, size_t classes) {
    double highest = bw_largest(scores, classes), least = highest - 1e-13 * (1 + fabs(highest));
    int64_t best = (int64_t)classes;
    for (int64_t class_id = 0; class_id < (int64_t)classes; class_id++) {
        int64_t candidate = scores[class_id] >= least ? class_id : (int64_t)classes;
        best = candidate < best ? candidate : best;
    }
    return (size_t)best;
}

bagwise_status bw_check_classes(const bagwise_model *model, bagwise_error *error) {
    if (bw_has_choice(model))
        return BAGWISE_OK;
    return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                   "the model has only one class; teach it another before it predicts");
}

bagwise_status bw_scorer_answer(bagwise_scorer *scorer, bagwise_answer *answer,
                                bagwise_error *error) {
    const bw_scores *result = &scorer->result;
    size_t classes = scorer->model->classes;
    BW_TRY(bw_check_classes(scorer->model, error));
    if (!isfinite(bw_dot(result->scores, result->scores, classes)))
        return BW_FAIL_DAMAGED(error, "its weights are not finite");
    scorer->best = best_class(result->scores, classes);
    *answer = (bagwise_answer){scorer->best, result->probabilities[scorer->best], result->known};
    return BAGWISE_OK;
}

bagwise_guess bagwise_scorer_guess(const bagwise_scorer *scorer, size_t class_index) {
    return (bagwise_guess){class_index, scorer->result.probabilities[class_index],
                           scorer->result.scores[class_index]};
}

static int best_first(const void *left, const void *right) {
    const bagwise_guess *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->class_index < b->class_index ? -1 : 1;
}

const bagwise_guess *bagwise_scorer_rank(bagwise_scorer *scorer, size_t top) {
    enum { INSERTION_LIMIT = 16 };
    bagwise_guess *guesses = scorer->guesses;
    guesses[0] = bagwise_scorer_guess(scorer, scorer->best);
    size_t count = 1;
    for (size_t class_id = 0; top > 1 && class_id < scorer->model->classes; class_id++) {
        if (class_id == scorer->best)
            continue;
        bagwise_guess guess = bagwise_scorer_guess(scorer, class_id);
        if (top <= INSERTION_LIMIT && count == top) {
            /* What lies past `top` may be a decision's labels, so it is no scratch space. */
            if (guess.score <= guesses[top - 1].score)
                continue;
            count--;
        }
        size_t place = count++;
        if (top <= INSERTION_LIMIT)
            for (; place > 1 && guess.score > guesses[place - 1].score; place--)
                guesses[place] = guesses[place - 1];
        guesses[place] = guess;
    }
    if (top > INSERTION_LIMIT)
        qsort(guesses + 1, count - 1, sizeof *guesses, best_first);
    return guesses;
}

/* Multinomial, complement and Bernoulli Naive Bayes, exactly as published.
 *
 * With s a term's sum in a class, S its sum in all documents, T a total, N a class's documents, V
 * the number of terms and a the smoothing, a weight has up to two sides:
 *
 *   the class's   ln (s + a) / (T + aV), or for bernoulli ln (s + a) / (N - s + a)
 *   the rest's   -ln (S - s + a) / (T_rest + aV); bernoulli_tagger.c has another denominator
 *
 * Complement has only the rest's side, and the others only the class's. A tagger has both, so its
 * score is the log odds of the textbook's model of two classes: the label and the rest. Each side
 * is split into its value at s = S = 0, the background, and a term's differences from that. */
#include "base/error.h"
#include "methods/method.h"

/* aV, kept above 0 so that a model with no terms still has finite backgrounds. */
static double smoothing_total(const bagwise_model *model) {
    return model->settings.alpha * (double)bw_max(bw_term_count(model), 1);
}

static bool has_own_side(const bagwise_model *model) {
    return model->settings.tags || model->settings.method != BW_COMPLEMENT;
}

static bool has_rest_side(const bagwise_model *model) {
    return model->settings.tags || model->settings.method == BW_COMPLEMENT;
}

/* The share of a class's documents that lack a term, beside the share where s is 0. */
static double lacking(const bagwise_model *model, const bw_terms *terms, size_t cell) {
    double documents = model->class_documents[terms->classes[cell]], alpha = model->settings.alpha;
    return (bw_at_least(documents - terms->sums[cell], 0) + alpha) / (documents + alpha);
}

/* Under bernoulli, a class's bias is its log probability that a document has no term at all. In
 * any other tagger it is the rest's total. */
static bagwise_status fit(bagwise_model *draft, double *biases, unsigned threads,
                          bagwise_error *error) {
    (void)threads, (void)error;
    if (draft->settings.method != BW_BERNOULLI && !draft->settings.tags)
        return BAGWISE_OK;
    bw_terms *terms;
    BW_TRY(bw_terms_new(draft, &draft->arena, &terms));
    if (draft->settings.method != BW_BERNOULLI) {
        double all = bw_overall_total(draft, terms);
        for (size_t class_id = 0; class_id < draft->classes; class_id++)
            biases[class_id] = all - bw_class_total(draft, class_id);
        return BAGWISE_OK;
    }
    while (bw_terms_next(terms, draft))
        for (size_t cell = 0; cell < terms->cells; cell++)
            biases[terms->classes[cell]] += bw_log(lacking(draft, terms, cell));
    for (size_t class_id = 0; class_id < draft->classes; class_id++) {
        double documents = draft->class_documents[class_id], alpha = draft->settings.alpha;
        biases[class_id] +=
            (double)bw_term_count(draft) * bw_log((documents + alpha) / (documents + 2 * alpha));
    }
    return BAGWISE_OK;
}

/* A tag that every document has is always given. */
static double prior_score(const bagwise_model *model, size_t class_id) {
    double documents = model->class_documents[class_id];
    if (model->settings.tags && documents >= model->documents)
        return 700;
    if (model->settings.method == BW_COMPLEMENT)
        return 0;
    if (!model->settings.tags)
        return bw_log_prior(model, class_id);
    return model->settings.uniform_prior ? 0 : bw_log(documents / (model->documents - documents));
}

static bagwise_status prepare(bw_weights *weights, bw_arena *arena, bagwise_error *error) {
    (void)arena, (void)error;
    const bagwise_model *model = weights->model;
    bool tags = model->settings.tags, is_bernoulli = model->settings.method == BW_BERNOULLI;
    double alpha = model->settings.alpha, smoothing = smoothing_total(model);
    double all = tags ? 0 : bw_overall_total(model, NULL);
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        double bias = bw_real_at(&model->tables.derived.biases, class_id);
        double total = bw_class_total(model, class_id);
        double own = is_bernoulli ? model->class_documents[class_id] + alpha : total + smoothing;
        double rest = is_bernoulli ? 1 : bw_at_least(tags ? bias : all - total, 0) + smoothing;
        weights->bases[class_id] = prior_score(model, class_id) + (is_bernoulli ? bias : 0);
        weights->backgrounds[class_id] =
            bw_log((has_rest_side(model) ? rest : alpha) / (has_own_side(model) ? own : alpha));
    }
    return BAGWISE_OK;
}

/* These methods treat n-grams of all lengths alike. */
static void weigh(const bw_weights *weights, bw_terms *terms) {
    const bagwise_model *model = weights->model;
    const double alpha = model->settings.alpha, *sums = terms->sums;
    const size_t cells = terms->cells;
    const bool has_own = has_own_side(model), has_rest = has_rest_side(model);
    double *restrict own = terms->weights, *restrict rest = terms->scratch;
    for (size_t cell = 0; cell < cells; cell++)
        own[cell] = has_own ? (sums[cell] + alpha) / alpha : 0;
    for (size_t cell = 0; model->settings.method == BW_BERNOULLI && cell < cells; cell++)
        own[cell] /= lacking(model, terms, cell);
    for (size_t cell = 0; has_rest && cell < cells; cell++) {
        double overall = terms->overall[terms->owners[cell]];
        rest[cell] = (overall + alpha) / (bw_at_least(overall - sums[cell], 0) + alpha);
    }
    bw_log_all(own, has_own ? cells : 0);
    bw_log_all(rest, has_rest ? cells : 0);
    terms->view = 0;
    for (size_t term = 0; term < terms->count; term++) {
        double idf = terms->factors[term] = bw_sum_idf(model, terms->documents[term]);
        terms->shifts[term] = has_rest ? idf * bw_log(alpha / (terms->overall[term] + alpha)) : 0;
        terms->norms[term] = 0;
    }
    for (size_t cell = 0; cell < cells; cell++)
        own[cell] = (own[cell] + (has_rest ? rest[cell] : 0)) * terms->factors[terms->owners[cell]];
}

static bagwise_status conclude(const bw_weights *weights, bw_query *query, bw_scores *scores,
                               bagwise_error *error) {
    (void)query, (void)error;
    scores->bases = weights->bases;
    scores->divisor = 1;
    bw_settle(weights->model, scores);
    return BAGWISE_OK;
}

static double likelihood(const bagwise_model *model, size_t class_id, double sum) {
    double alpha = model->settings.alpha;
    if (has_rest_side(model))
        return NAN;
    return (sum + alpha) / (model->settings.method == BW_BERNOULLI
                                ? model->class_documents[class_id] + 2 * alpha
                                : bw_class_total(model, class_id) + smoothing_total(model));
}

const bw_method_functions bw_textbook = {
    .fit = fit, .prepare = prepare, .weigh = weigh, .conclude = conclude, .likelihood = likelihood};

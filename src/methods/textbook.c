/* Multinomial, complement and Bernoulli Naive Bayes, exactly as published.
 *
 * With s a term's sum in a class, S its sum in all classes, T the class's total, N its documents, V
 * the number of terms and a the smoothing:
 *
 *   multinomial  weight =  ln (s + a) / (T + aV)
 *   complement   weight = -ln (S - s + a) / (all totals - T + aV)
 *   bernoulli    weight =  ln p / (1 - p), where p = (s + a) / (N + 2a); the base has ln (1 - p)
 *
 * Each is split into its value at s = 0, the background, and a cell's difference from that. */
#include "methods/method.h"
#include "methods/values.h"

BW_VECTORISED static void cap_counts(const uint32_t *counts, size_t count, uint32_t most,
                                     uint32_t *restrict values) {
    for (size_t i = 0; i < count; i++)
        values[i] = counts[i] < most ? counts[i] : most;
}

uint64_t bw_textbook_document_values(const bw_settings *settings, const bw_bag *bag, size_t length,
                                     uint32_t *values) {
    const uint32_t *counts = bag->counts.items;
    size_t count = bag->size;
    if (settings->weight == BW_WEIGHT_TFIDF) {
        for (size_t i = 0; i < count; i++)
            values[i] = bw_round_units(counts[i] * BW_TF_UNITS / (double)length);
        return 0;
    }
    cap_counts(counts, count, settings->weight == BW_WEIGHT_BINARY ? 1 : UINT32_MAX, values);
    return 0;
}

void bw_textbook_query_values(const bagwise_model *model, size_t length, const uint32_t *counts,
                              size_t count, double *restrict values) {
    if (model->settings.weight == BW_WEIGHT_TFIDF) {
        for (size_t i = 0; i < count; i++)
            values[i] = counts[i] * (model->unit * BW_TF_UNITS) / (double)bw_max(length, 1);
        return;
    }
    int32_t most = model->settings.weight == BW_WEIGHT_BINARY ? 1 : INT32_MAX;
    for (size_t i = 0; i < count; i++)
        values[i] = (int32_t)counts[i] < most ? (int32_t)counts[i] : most;
}

/* aV, kept above 0 so that a model with no terms still has finite backgrounds. */
static double smoothing_total(const bagwise_model *model) {
    return model->settings.alpha * (double)bw_max(bw_term_count(model), 1);
}

/* The weights hold ratios at first. These methods treat n-grams of all lengths alike. */
static void take_logarithms(const bagwise_model *model, bw_terms *terms) {
    terms->view = 0;
    for (size_t term = 0; term < terms->count; term++) {
        terms->factors[term] = bw_sum_idf(model, terms->documents[term]);
        terms->shifts[term] = terms->norms[term] = 0;
    }
    bw_log_all(terms->weights, terms->cells);
    for (size_t cell = 0; cell < terms->cells; cell++)
        terms->weights[cell] *= terms->factors[terms->owners[cell]];
}

/* ---- Multinomial ---- */

static double multinomial_likelihood(const bagwise_model *model, size_t class_id, double sum) {
    return (sum + model->settings.alpha) /
           (bw_class_total(model, class_id) + smoothing_total(model));
}

static bagwise_status multinomial_prepare(bw_weights *weights, bw_arena *arena,
                                          bagwise_error *error) {
    (void)arena, (void)error;
    const bagwise_model *model = weights->model;
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        weights->bases[class_id] = bw_log_prior(model, class_id);
        weights->backgrounds[class_id] = bw_log(multinomial_likelihood(model, class_id, 0));
    }
    return BAGWISE_OK;
}

static void multinomial_weigh(const bw_weights *weights, bw_terms *terms) {
    double alpha = weights->model->settings.alpha;
    for (size_t cell = 0; cell < terms->cells; cell++)
        terms->weights[cell] = (terms->sums[cell] + alpha) / alpha;
    take_logarithms(weights->model, terms);
}

const bw_method_functions bw_multinomial = {.document_values = bw_textbook_document_values,
                                            .query_values = bw_textbook_query_values,
                                            .prepare = multinomial_prepare,
                                            .weigh = multinomial_weigh,
                                            .conclude = bw_conclude_plainly,
                                            .likelihood = multinomial_likelihood};

/* ---- Complement ---- */

static bagwise_status complement_prepare(bw_weights *weights, bw_arena *arena,
                                         bagwise_error *error) {
    (void)arena, (void)error;
    const bagwise_model *model = weights->model;
    double all = 0;
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        all += bw_class_total(model, class_id);
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        weights->backgrounds[class_id] =
            bw_log(bw_at_least(all - bw_class_total(model, class_id), 0) + smoothing_total(model));
    return BAGWISE_OK;
}

static void complement_weigh(const bw_weights *weights, bw_terms *terms) {
    double alpha = weights->model->settings.alpha, all[BW_RUN];
    bw_total_by_term(terms, terms->sums, all);
    for (size_t cell = 0; cell < terms->cells; cell++) {
        double total = all[terms->owners[cell]];
        terms->weights[cell] = (total + alpha) / (total - terms->sums[cell] + alpha);
    }
    take_logarithms(weights->model, terms);
    for (size_t term = 0; term < terms->count; term++)
        terms->shifts[term] = -terms->factors[term] * bw_log(all[term] + alpha);
}

const bw_method_functions bw_complement = {.document_values = bw_textbook_document_values,
                                           .query_values = bw_textbook_query_values,
                                           .prepare = complement_prepare,
                                           .weigh = complement_weigh,
                                           .conclude = bw_conclude_plainly};

/* ---- Bernoulli ---- */

/* A class's bias is its log probability that a document has no term at all. */
static bagwise_status bernoulli_fit(bagwise_model *draft, double *biases, unsigned threads,
                                    bagwise_error *error) {
    (void)threads, (void)error;
    double alpha = draft->settings.alpha;
    for (unsigned level = 0; level < draft->tables.levels; level++) {
        const bw_level *own = &draft->tables.level[level];
        for (size_t node = 0; node < own->documents.count; node++)
            for (bw_range cells = bw_scored_cells(draft, level, node); cells.first < cells.end;
                 cells.first++) {
                size_t class_id = bw_at(&own->cell_class, cells.first);
                double documents = draft->class_documents[class_id];
                double without = documents - (double)bw_at(&own->cell_sum, cells.first);
                biases[class_id] += bw_log((bw_at_least(without, 0) + alpha) / (documents + alpha));
            }
    }
    for (size_t class_id = 0; class_id < draft->classes; class_id++) {
        double documents = draft->class_documents[class_id];
        biases[class_id] +=
            (double)bw_term_count(draft) * bw_log((documents + alpha) / (documents + 2 * alpha));
    }
    return BAGWISE_OK;
}

static bagwise_status bernoulli_prepare(bw_weights *weights, bw_arena *arena,
                                        bagwise_error *error) {
    (void)arena, (void)error;
    const bagwise_model *model = weights->model;
    double alpha = model->settings.alpha;
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        weights->bases[class_id] =
            bw_log_prior(model, class_id) + bw_real_at(&model->tables.derived.biases, class_id);
        weights->backgrounds[class_id] = bw_log(alpha / (model->class_documents[class_id] + alpha));
    }
    return BAGWISE_OK;
}

static void bernoulli_weigh(const bw_weights *weights, bw_terms *terms) {
    const bagwise_model *model = weights->model;
    double alpha = model->settings.alpha;
    for (size_t cell = 0; cell < terms->cells; cell++) {
        double sum = terms->sums[cell], documents = model->class_documents[terms->classes[cell]];
        terms->weights[cell] = (sum + alpha) / alpha *
                               ((documents + alpha) / (bw_at_least(documents - sum, 0) + alpha));
    }
    take_logarithms(model, terms);
}

static double bernoulli_likelihood(const bagwise_model *model, size_t class_id, double sum) {
    double alpha = model->settings.alpha;
    return (sum + alpha) / (model->class_documents[class_id] + 2 * alpha);
}

const bw_method_functions bw_bernoulli = {.document_values = bw_textbook_document_values,
                                          .query_values = bw_textbook_query_values,
                                          .fit = bernoulli_fit,
                                          .prepare = bernoulli_prepare,
                                          .weigh = bernoulli_weigh,
                                          .conclude = bw_conclude_plainly,
                                          .likelihood = bernoulli_likelihood};

/* With s a term's sum in a class, S its sum in all classes, T the class's total, N its documents, V
 * the number of terms and a the smoothing:
 *
 *   multinomial  weight =  ln (s + a) / (T + aV)
 *   complement   weight = -ln (S - s + a) / (all totals - T + aV)
 *   bernoulli    weight =  ln p / (1 - p), where p = (s + a) / (N + 2a); the base has ln (1 - p)
 *
 * Each is split into its value at s = 0, which the rests hold, and a cell's difference from that.
 */
#include "methods/textbook/textbook.h"

void bw_bernoulli_biases(const bagwise_model *draft, double *biases) {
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
}

/* aV, kept above 0 so that a model with no terms still has finite rests. */
static double smoothing_total(const bagwise_model *model) {
    return model->settings.alpha * (double)bw_max(bw_term_count(model), 1);
}

void bw_textbook_prepare(bagwise_model *model) {
    bw_method method = model->settings.method;
    size_t classes = model->classes;
    double alpha = model->settings.alpha, smoothing = smoothing_total(model), all = 0;
    for (size_t class_id = 0; class_id < classes; class_id++)
        all += bw_class_total(model, class_id);
    for (size_t class_id = 0; class_id < classes; class_id++) {
        double total = bw_class_total(model, class_id);
        if (method == BW_COMPLEMENT) {
            model->rests[class_id] = bw_log(bw_at_least(all - total, 0) + smoothing);
            continue;
        }
        model->bases[class_id] =
            bw_log_prior(model, class_id) + bw_real_at(&model->tables.derived.biases, class_id);
        model->rests[class_id] =
            bw_log(alpha / (method == BW_BERNOULLI ? model->class_documents[class_id] + alpha
                                                   : total + smoothing));
    }
}

void bw_textbook_weigh(const bagwise_model *model, bw_term *term) {
    double alpha = model->settings.alpha, idf = bw_sum_idf(model, term->documents), all = 0;
    for (size_t i = 0; i < term->count; i++)
        all += term->sums[i];
    for (size_t i = 0; i < term->count; i++) {
        double sum = term->sums[i], ratio = (sum + alpha) / alpha;
        if (model->settings.method == BW_COMPLEMENT) {
            ratio = (all + alpha) / (all - sum + alpha);
        } else if (model->settings.method == BW_BERNOULLI) {
            double documents = model->class_documents[term->classes[i]];
            ratio *= (documents + alpha) / (bw_at_least(documents - sum, 0) + alpha);
        }
        term->weights[i] = idf * bw_log(ratio);
    }
    term->view = 0; /* these methods treat n-grams of all lengths alike */
    term->factor = idf;
    term->shift = model->settings.method == BW_COMPLEMENT ? -idf * bw_log(all + alpha) : 0;
    term->norm = 0;
}

double bw_textbook_likelihood(const bagwise_model *model, size_t class_id, double sum) {
    double alpha = model->settings.alpha;
    if (model->settings.method == BW_BERNOULLI)
        return (sum + alpha) / (model->class_documents[class_id] + 2 * alpha);
    if (model->settings.method == BW_MULTINOMIAL)
        return (sum + alpha) / (bw_class_total(model, class_id) + smoothing_total(model));
    return NAN;
}

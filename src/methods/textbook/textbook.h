/* Multinomial, complement and Bernoulli Naive Bayes, exactly as published. */
#ifndef BW_METHODS_TEXTBOOK_H
#define BW_METHODS_TEXTBOOK_H

#include "methods/term.h"

/* What multiplies all of a term's sums and values: log10(N / df) under TF-IDF, else 1. A term that
 * was never seen counts as being in one document. */
static inline double bw_sum_idf(const bagwise_model *model, double documents) {
    if (model->settings.weight != BW_WEIGHT_TFIDF)
        return 1;
    return bw_log(model->documents / bw_at_least(documents, 1)) / BW_LN10;
}

/* Each class's log probability that a document has no term at all. */
void bw_bernoulli_biases(const bagwise_model *draft, double *biases);

/* Fills in the model's bases and rests. */
void bw_textbook_prepare(bagwise_model *model);
void bw_textbook_weigh(const bagwise_model *model, bw_term *term);

/* P(term | class) from the term's sum there; NaN for complement. */
double bw_textbook_likelihood(const bagwise_model *model, size_t class_id, double sum);

#endif

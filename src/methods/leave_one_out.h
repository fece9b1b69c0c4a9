/* A training text's terms with its own sums taken out, as if it were new. */
#ifndef BW_METHODS_LEAVE_ONE_OUT_H
#define BW_METHODS_LEAVE_ONE_OUT_H

#include "methods/query.h"
#include "methods/terms.h"

typedef struct bw_left_out {
    bw_query *query; /* has the text in its bag */
    bw_terms *terms;

    /* The documents that come out: the text's copies and, once it is begun, its near-copies. Each
     * `share` is 1 for a document that adds what the text does. */
    double documents, share;
    double *class_documents, *class_shares; /* by class */

    /* Once it is begun: what the text adds to each view's total. */
    double view_sums[BAGWISE_MAX_NGRAMS + 1];

    /* Once it is visited. */
    size_t known;
    bool has_evidence;

    bw_ids values; /* by gram: what the text adds to the term, or 0 if that is not scored */
    bw_u64s relatives;
} bw_left_out;

/* `text` starts zeroed, and must be released even after a failure. */
bagwise_status bw_left_out_init(bw_left_out *text, bw_query *query, bw_terms *terms);
void bw_left_out_release(bw_left_out *text);

/* Says that the query's text was learnt this many times. The caller then counts them in
 * `class_documents`, and begins. */
void bw_left_out_reset(bw_left_out *text, double copies);
bagwise_status bw_left_out_begin(bw_left_out *text);

/* A class's total in a view, without the text. */
static inline double bw_left_out_total(const bw_left_out *text, size_t view, size_t class_id) {
    return bw_view_total(text->query->model, view, class_id) -
           text->view_sums[view] * text->class_shares[class_id];
}

/* `values` is by term: its worth in the text, or 0 if it would not be scored without the text. */
typedef void bw_terms_visitor(void *context, bw_terms *terms, const double *values);

/* Visits all the text's terms, and then its families. */
bagwise_status bw_left_out_visit(bw_left_out *text, bw_terms_visitor *visit, void *context);

/* `text` is begun. No two calls run under one `worker` at the same time. */
typedef bagwise_status bw_sampled_visitor(void *context, size_t index, unsigned worker,
                                          bw_left_out *text);

/* Each worker has a dictionary of its own, so more would cost more memory than they save time. */
#define BW_SAMPLE_WORKERS 8

/* Leaves out each of some texts of the model's sample. `index` is a place in `texts`. */
bagwise_status bw_leave_out_sampled(const bagwise_model *model, const size_t *texts, size_t count,
                                    unsigned threads, bw_sampled_visitor *visit, void *context,
                                    bagwise_error *error);

#endif

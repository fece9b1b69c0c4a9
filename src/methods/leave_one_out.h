/* A training text's terms with its own sums taken out, as if it were new. */
#ifndef BW_METHODS_LEAVE_ONE_OUT_H
#define BW_METHODS_LEAVE_ONE_OUT_H

#include "methods/query.h"
#include "methods/terms.h"

typedef struct bw_left_out {
    bw_query *query; /* has the text in its bag */
    bw_terms *terms;
    const struct bw_selection *selection; /* optional */
    bw_range twins;                       /* optional; see bw_count_twins */
    size_t sampled;                       /* its place in the sample, during a fit */

    /* The documents that come out: the text's copies and, once it is begun, its near-copies. Each
     * `share` is 1 for a document that adds what the text does. */
    double documents, share;
    double *class_documents, *class_shares; /* by class */

    /* Once it is begun. */
    double view_sums[BAGWISE_MAX_NGRAMS + 1]; /* what the text adds to each view's total */
    bool is_template; /* many near-copies come out, which together count as one text */

    /* Once it is visited. */
    size_t known, unknown; /* see bw_scores */
    bool has_evidence;
    double *coverage, rarity; /* see confidence.h: by class and then of all, times its rarity */

    bw_ids values; /* by gram: what the text adds to the term, or 0 if that is not scored */
    bw_u64s relatives;
} bw_left_out;

/* `text` starts zeroed, and must be released even after a failure. */
bagwise_status bw_left_out_init(bw_left_out *text, bw_query *query, bw_terms *terms);
void bw_left_out_release(bw_left_out *text);

/* What comes out besides the copies. A template is a text with many near-copies. */
typedef enum bw_company { BW_ALONE, BW_WITH_NEAR_COPIES, BW_WITH_TEMPLATE } bw_company;

/* Says how many copies of the query's text come out. The caller then counts them in
 * `class_documents`, and begins. */
void bw_left_out_reset(bw_left_out *text, double copies);
bagwise_status bw_left_out_begin(bw_left_out *text, bw_company company);

/* `values` is by term: its worth in the text, or 0 if it would not be scored without the text. */
typedef void bw_terms_visitor(void *context, bw_terms *terms, const double *values);

/* Visits all the text's terms, and then its families. */
bagwise_status bw_left_out_visit(bw_left_out *text, bw_terms_visitor *visit, void *context);

#endif

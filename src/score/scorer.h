/* One thread's scratch space for using a model. */
#ifndef BW_SCORE_SCORER_H
#define BW_SCORE_SCORER_H

#include "methods/auto/trial.h"
#include "methods/values.h"
#include "score/evidence.h"
#include "score/index.h"

/* A token's nodes in the model, each of which may be BW_NO_ID. */
typedef struct bw_token_nodes {
    uint32_t token, family;
} bw_token_nodes;

/* The same in its index. */
typedef struct bw_indexed_token {
    uint32_t name, row, family_row;
} bw_indexed_token;

struct bagwise_scorer {
    const bagwise_model *model;
    bw_pool pool;
    bw_analyzer analyzer;
    BW_ARRAY(bw_token_nodes) searched;  /* by the analyzer's numbers */
    BW_ARRAY(bw_indexed_token) indexed; /* likewise */
    bw_term term;
    bw_u64s packed; /* rows, where there is no index */

    /* The last text. */
    bagwise_text text;
    bool scored;
    bw_bag bag;
    bw_ids nodes; /* for each gram: its node or, with an index, its row */
    bw_row_sums sums;
    const double *bases;
    double *scores, *probabilities;
    double divisor, log_total;
    size_t known, best;
    bagwise_guess *guesses;

    /* For explaining it: each gram's term and then, for auto, each token's family. */
    bw_evidence evidence;
    bool has_evidence;

    /* What explaining hands out. */
    bw_bytes spellings;
    BW_ARRAY(bagwise_term) terms;
    BW_ARRAY(bagwise_reason) reasons;
    BW_ARRAY(bagwise_word) words;
    BW_ARRAY(double) parts; /* by gram */

    bw_trial trial;
};

/* Fills the bag from a text. */
bagwise_status bw_scorer_read(bagwise_scorer *scorer, bagwise_text text, bagwise_error *error);

/* Searches the tables for each gram's node, and fetches those nodes into the cache. */
bagwise_status bw_scorer_find_nodes(bagwise_scorer *scorer);

/* Readies the last text for the next function. `index` is the model's, or NULL to do without. */
bagwise_status bw_scorer_look_up(bagwise_scorer *scorer, const bw_index *index);

/* The rows of a run of up to BW_ROW_RUN grams of one level, or of their families if `level` is past
 * the last. Levels must come in order. The rows are valid until the next call. */
bagwise_status bw_scorer_find_rows(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                                   bw_range run, const bw_row **rows);

/* Fails for a model that has no classes to choose between. */
bagwise_status bw_check_classes(const bagwise_model *model, bagwise_error *error);

/* Turns the scores into probabilities and an answer. */
bagwise_status bw_scorer_conclude(bagwise_scorer *scorer, bagwise_answer *answer,
                                  bagwise_error *error);

static inline bw_token_nodes bw_nodes_of_token(const bagwise_scorer *scorer, size_t gram) {
    return scorer->searched.items[scorer->bag.tokens.items[gram]];
}

/* What terms' counts are worth in the last text, before any IDF. */
void bw_query_values(const bagwise_scorer *scorer, const uint32_t *counts, size_t count,
                     double *values);

static inline double bw_query_value(const bagwise_scorer *scorer, uint32_t count) {
    double value;
    bw_query_values(scorer, &count, 1, &value);
    return value;
}

#endif

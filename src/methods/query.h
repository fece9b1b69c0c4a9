/* One text read against a model: its terms, and their nodes in the model's tables. */
#ifndef BW_METHODS_QUERY_H
#define BW_METHODS_QUERY_H

#include "model/model.h"
#include "text/bag.h"

/* A token's nodes, each of which may be BW_NO_ID. */
typedef struct bw_token_nodes {
    uint32_t token, family;
} bw_token_nodes;

typedef struct bw_query {
    const bagwise_model *model;
    bagwise_text text; /* as it was given; empty for one that the model keeps */
    bw_analyzer analyzer;
    bw_bag bag;
    BW_ARRAY(bw_token_nodes) searched; /* by the analyzer's numbers */
    bw_ids nodes;                      /* by gram */
    bw_ids families;                   /* by gram, for single tokens */
    uint32_t *numbers; /* for sampled texts: the analyzer's, by the model's; 0 until met */
} bw_query;

/* `query` starts zeroed, and must be released even after a failure. */
bagwise_status bw_query_init(bw_query *query, const bagwise_model *model, bagwise_error *error);
void bw_query_release(bw_query *query);

/* Gives the analyzer some of the tokens of a text that the model keeps. */
bagwise_status bw_query_read_kept(bw_query *query, const bw_column *kept, bw_range span);

/* Searches the tables for the bag's nodes and families. */
bagwise_status bw_query_find_nodes(bw_query *query);

static inline bw_range bw_grams_of(const bw_bag *bag, unsigned level) {
    return (bw_range){bag->level_start[level], bag->level_start[level + 1]};
}

#endif

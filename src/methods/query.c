#include "methods/query.h"

#include "base/error.h"
#include "model/search.h"

bagwise_status bw_query_init(bw_query *query, const bagwise_model *model, bagwise_error *error) {
    query->model = model;
    return bw_analyzer_init(&query->analyzer, &model->settings.text, error);
}

void bw_query_release(bw_query *query) {
    bw_analyzer_release(&query->analyzer);
    bw_bag_release(&query->bag);
    free(query->searched.items);
    free(query->nodes.items);
    free(query->families.items);
    free(query->numbers);
}

static bw_token_nodes nodes_of(const bw_tables *tables, uint32_t node, bagwise_text token) {
    return (bw_token_nodes){node, bw_find_string(&tables->families, bw_family_name(token))};
}

/* Brings `searched` up to date. */
static bagwise_status find_tokens(bw_query *query) {
    const bw_tables *tables = &query->model->tables;
    const bw_lexicon *lexicon = &query->analyzer.lexicon;
    BW_NEED(BW_RESERVE(query->searched, lexicon->count));
    while (query->searched.count < lexicon->count) {
        bagwise_text token = bw_lexicon_text(lexicon, (uint32_t)query->searched.count);
        query->searched.items[query->searched.count++] =
            nodes_of(tables, bw_find_string(&tables->tokens, token), token);
    }
    return BAGWISE_OK;
}

/* The token's node is known, which saves searching for it. */
static bagwise_status meet_token(bw_query *query, uint32_t node) {
    const bw_tables *tables = &query->model->tables;
    bagwise_text token = bw_string_at(&tables->tokens, node);
    BW_TRY(bw_lexicon_add(&query->analyzer.lexicon, token, &query->numbers[node]));
    if (query->numbers[node] == query->searched.count)
        BW_NEED(BW_PUSH(query->searched, nodes_of(tables, node, token)));
    return BAGWISE_OK;
}

bagwise_status bw_query_read_kept(bw_query *query, const bw_column *kept, bw_range span) {
    const bw_tables *tables = &query->model->tables;
    bw_analyzer *analyzer = &query->analyzer;
    if (!query->numbers)
        BW_NEED(query->numbers =
                    bw_allocate_zeroed(bw_string_count(&tables->tokens), sizeof *query->numbers));
    BW_TRY(find_tokens(query));
    BW_NEED(BW_RESERVE(analyzer->tokens, span.end - span.first + 2));
    uint32_t *tokens = analyzer->tokens.items;
    *tokens++ = BW_EDGE;
    for (size_t i = span.first; i < span.end; i++) {
        uint32_t node = (uint32_t)bw_at(kept, i);
        if (!query->numbers[node])
            BW_TRY(meet_token(query, node));
        *tokens++ = query->numbers[node];
    }
    *tokens++ = BW_EDGE;
    analyzer->tokens.count = (size_t)(tokens - analyzer->tokens.items);
    analyzer->length = span.end - span.first;
    return BAGWISE_OK;
}

static void search_level(bw_query *query, unsigned level) {
    const bw_tables *tables = &query->model->tables;
    const bw_bag *bag = &query->bag;
    uint32_t *nodes = query->nodes.items;
    for (bw_range grams = bw_grams_of(bag, level); grams.first < grams.end;
         grams.first += BW_SEARCH_RUN) {
        size_t first = grams.first, count = bw_min(BW_SEARCH_RUN, grams.end - first);
        for (size_t i = first; i < first + count; i++)
            nodes[i] = query->searched.items[bag->tokens.items[i]].token;
        if (level) {
            uint32_t parents[BW_SEARCH_RUN];
            for (size_t i = 0; i < count; i++)
                parents[i] = nodes[bag->parents.items[first + i]];
            bw_find_children(tables, level, parents, nodes + first, count);
        }
        bw_prefetch_nodes(&tables->level[level], nodes + first, count);
    }
}

bagwise_status bw_query_find_nodes(bw_query *query) {
    const bw_bag *bag = &query->bag;
    BW_TRY(find_tokens(query));
    BW_NEED(BW_RESERVE(query->nodes, bag->size) &&
            BW_RESERVE(query->families, bag->level_start[1]));
    for (size_t i = 0; i < bag->level_start[1]; i++)
        query->families.items[i] = query->searched.items[bag->tokens.items[i]].family;
    for (unsigned level = 0; level < bag->levels; level++)
        search_level(query, level);
    return BAGWISE_OK;
}

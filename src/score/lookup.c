/* Finding a text's terms in the model: by searching its tables, or through its index. */
#include "base/error.h"
#include "methods/auto/family.h"
#include "model/search.h"
#include "score/scorer.h"

static bagwise_status search_tokens(bagwise_scorer *scorer) {
    const bw_tables *tables = &scorer->model->tables;
    const bw_lexicon *lexicon = &scorer->analyzer.lexicon;
    BW_NEED(BW_RESERVE(scorer->searched, lexicon->count));
    while (scorer->searched.count < lexicon->count) {
        bagwise_text token = bw_lexicon_text(lexicon, (uint32_t)scorer->searched.count);
        scorer->searched.items[scorer->searched.count++] =
            (bw_token_nodes){bw_find_string(&tables->tokens, token),
                             bw_find_string(&tables->families, bw_family_name(token))};
    }
    return BAGWISE_OK;
}

static void search_level(bagwise_scorer *scorer, unsigned level) {
    const bw_bag *bag = &scorer->bag;
    uint32_t *nodes = scorer->nodes.items;
    for (size_t first = bag->level_start[level], end = bag->level_start[level + 1]; first < end;
         first += BW_SEARCH_RUN) {
        size_t count = bw_min(BW_SEARCH_RUN, end - first);
        for (size_t i = first; i < first + count; i++)
            nodes[i] = bw_nodes_of_token(scorer, i).token;
        if (level) {
            uint32_t parents[BW_SEARCH_RUN];
            for (size_t i = 0; i < count; i++)
                parents[i] = nodes[bag->parents.items[first + i]];
            bw_find_children(&scorer->model->tables, level, parents, nodes + first, count);
        }
        bw_prefetch_nodes(&scorer->model->tables.level[level], nodes + first, count);
    }
}

bagwise_status bw_scorer_find_nodes(bagwise_scorer *scorer) {
    BW_TRY(search_tokens(scorer));
    BW_NEED(BW_RESERVE(scorer->nodes, scorer->bag.size));
    for (unsigned level = 0; level < scorer->bag.levels; level++)
        search_level(scorer, level);
    return BAGWISE_OK;
}

static bagwise_status index_tokens(bagwise_scorer *scorer, const bw_index *index) {
    const bw_lexicon *lexicon = &scorer->analyzer.lexicon;
    BW_NEED(BW_RESERVE(scorer->nodes, scorer->bag.size));
    BW_NEED(BW_RESERVE(scorer->indexed, lexicon->count));
    size_t kinds = scorer->model->blend ? 2 : 1;
    while (scorer->indexed.count < lexicon->count) {
        size_t count = bw_min(BW_ROW_RUN / 2, lexicon->count - scorer->indexed.count);
        bw_wide_hash hashes[BW_ROW_RUN];
        uint32_t names[BW_ROW_RUN];
        for (size_t i = 0; i < count; i++) {
            bagwise_text token = bw_lexicon_text(lexicon, (uint32_t)(scorer->indexed.count + i));
            hashes[i] = bw_name_hash(index, false, token);
            if (kinds == 2)
                hashes[count + i] = bw_name_hash(index, true, bw_family_name(token));
        }
        bw_index_find_names(index, hashes, kinds * count, names);
        for (size_t i = 0; i < count; i++)
            scorer->indexed.items[scorer->indexed.count++] =
                (bw_indexed_token){names[i], index->names[names[i]].row,
                                   kinds == 2 ? index->names[names[count + i]].row : 0};
    }
    return BAGWISE_OK;
}

bagwise_status bw_scorer_look_up(bagwise_scorer *scorer, const bw_index *index) {
    return index ? index_tokens(scorer, index) : bw_scorer_find_nodes(scorer);
}

static uint32_t node_of(const bagwise_scorer *scorer, unsigned level, size_t gram) {
    return level == scorer->bag.levels ? bw_nodes_of_token(scorer, gram).family
                                       : scorer->nodes.items[gram];
}

static bagwise_status pack_rows(bagwise_scorer *scorer, unsigned level, bw_range run,
                                const bw_row **rows) {
    const bagwise_model *model = scorer->model;
    size_t offsets[BW_ROW_RUN], words = 0;
    for (size_t i = 0; i < run.end - run.first; i++) {
        bw_term_read(&scorer->term, model, level, node_of(scorer, level, run.first + i));
        offsets[i] = words;
        words += bw_row_words(model, scorer->term.count);
        BW_NEED(BW_RESERVE(scorer->packed, words));
        bw_pack_row(model, &scorer->term, (bw_row *)(scorer->packed.items + offsets[i]));
    }
    for (size_t i = 0; i < run.end - run.first; i++)
        rows[i] = (const bw_row *)(scorer->packed.items + offsets[i]);
    return BAGWISE_OK;
}

/* The families' rows are fetched along with the tokens', to be there when they are wanted. */
static void find_name_rows(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                           bw_range run, const bw_row **restrict rows) {
    const bw_indexed_token *indexed = scorer->indexed.items;
    const uint32_t *tokens = scorer->bag.tokens.items + run.first;
    uint32_t *restrict offsets = scorer->nodes.items + run.first;
    const bool has_families = scorer->model->blend != NULL;
    for (size_t i = 0; i < run.end - run.first; i++) {
        bw_indexed_token found = indexed[tokens[i]];
        rows[i] = bw_index_row(index, level ? found.family_row : found.row);
        if (level)
            continue;
        offsets[i] = found.row;
        __builtin_prefetch(rows[i]);
        if (has_families)
            __builtin_prefetch(bw_index_row(index, found.family_row));
    }
}

static void find_phrase_rows(bagwise_scorer *scorer, const bw_index *index, bw_range run,
                             const bw_row **restrict rows) {
    const bw_indexed_token *indexed = scorer->indexed.items;
    const uint32_t *parents = scorer->bag.parents.items, *tokens = scorer->bag.tokens.items;
    uint32_t *offsets = scorer->nodes.items;
    uint32_t parent_rows[BW_ROW_RUN];
    for (size_t i = run.first; i < run.end; i++) {
        parent_rows[i - run.first] = offsets[parents[i]];
        offsets[i] = indexed[tokens[i]].name;
    }
    if (run.first < run.end)
        bw_index_find_branches(index, parent_rows, run.end - run.first, offsets + run.first);
    for (size_t i = run.first; i < run.end; i++)
        rows[i - run.first] = bw_index_row(index, offsets[i]);
}

bagwise_status bw_scorer_find_rows(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                                   bw_range run, const bw_row **rows) {
    if (!index)
        return pack_rows(scorer, level, run, rows);
    if (bw_level_names(&scorer->model->tables, level))
        find_name_rows(scorer, index, level, run, rows);
    else
        find_phrase_rows(scorer, index, run, rows);
    return BAGWISE_OK;
}

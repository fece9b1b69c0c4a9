/* Finding a text's rows: by packing them from the tables, or through the index. */
#include "base/error.h"
#include "score/scorer.h"

static bagwise_status index_tokens(bagwise_scorer *scorer, const bw_index *index) {
    const bw_lexicon *lexicon = &scorer->query.analyzer.lexicon;
    BW_NEED(BW_RESERVE(scorer->query.nodes, scorer->query.bag.size));
    BW_NEED(BW_RESERVE(scorer->indexed, lexicon->count));
    size_t kinds = scorer->weights->method->has_families ? 2 : 1;
    while (scorer->indexed.count < lexicon->count) {
        size_t count = bw_min(BW_RUN / 2, lexicon->count - scorer->indexed.count);
        bw_wide_hash hashes[BW_RUN];
        uint32_t names[BW_RUN];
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
    return index ? index_tokens(scorer, index) : bw_query_find_nodes(&scorer->query);
}

/* The first row is all zeros, for the terms that are not scored. */
static bagwise_status pack_rows(bagwise_scorer *scorer, unsigned level, bw_range run,
                                const bw_row **rows) {
    const bagwise_model *model = scorer->model;
    const bw_query *query = &scorer->query;
    const uint32_t *nodes = (level == model->tables.levels ? query->families : query->nodes).items;
    bw_terms *terms = scorer->terms;
    size_t offsets[BW_RUN], count = run.end - run.first, words = bw_row_words(model, 0);
    BW_NEED(BW_RESERVE(scorer->packed, words));
    memset(scorer->packed.items, 0, words * sizeof *scorer->packed.items);
    memset(offsets, 0, count * sizeof *offsets);
    for (size_t first = 0, taken; first < count; first += taken) {
        taken = bw_terms_read(terms, model, level, nodes + run.first + first, count - first);
        scorer->weights->method->weigh(scorer->weights, terms);
        BW_NEED(BW_RESERVE(scorer->packed,
                           words + bw_most_row_words(model, terms->count, terms->cells)));
        for (size_t term = 0; term < terms->count; term++) {
            bw_pack_row(scorer->weights, terms, term, (bw_row *)(scorer->packed.items + words));
            offsets[first + terms->places[term]] = words;
            words += bw_row_words(model, terms->first_cell[term + 1] - terms->first_cell[term]);
        }
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = (const bw_row *)(scorer->packed.items + offsets[i]);
    return BAGWISE_OK;
}

/* The families' rows are fetched along with the tokens', to be there when they are wanted. */
static void find_name_rows(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                           bw_range run, const bw_row **restrict rows) {
    const bw_indexed_token *indexed = scorer->indexed.items;
    const uint32_t *tokens = scorer->query.bag.tokens.items + run.first;
    uint32_t *restrict offsets = scorer->query.nodes.items + run.first;
    const bool has_families = scorer->weights->method->has_families;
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
    const uint32_t *parents = scorer->query.bag.parents.items,
                   *tokens = scorer->query.bag.tokens.items;
    uint32_t *offsets = scorer->query.nodes.items;
    uint32_t parent_rows[BW_RUN];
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

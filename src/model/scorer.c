#include "model/scorer.h"

#include "base/error.h"
#include "model/blend.h"
#include "model/family.h"
#include "model/index.h"
#include "model/textbook.h"

/* The analyzer remembers tokens that the model lacks. Past this much it starts afresh, so that an
 * endless stream runs in constant memory. */
enum { SPARE_TOKENS = 1 << 18, SPARE_BYTES = 1 << 24 };

static bagwise_status init(bagwise_scorer *scorer, bagwise_error *error) {
    const bagwise_model *model = scorer->model;
    size_t classes = model->classes, room = classes + model->views + 1;
    BW_NEED(scorer->sums = bw_pool_zeroed(&scorer->pool, 3 * room, sizeof(double)));
    scorer->scores = scorer->sums + room;
    scorer->probabilities = scorer->scores + room;
    BW_NEED(scorer->guesses = bw_pool_zeroed(&scorer->pool, classes, sizeof(bagwise_guess)));
    BW_NEED(scorer->row = bw_pool_zeroed(&scorer->pool, bw_row_words(model, classes), 8));
    BW_TRY(bw_term_init(&scorer->term, model, &scorer->pool));
    return bw_analyzer_init(&scorer->analyzer, &model->settings.text, error);
}

bagwise_status bagwise_scorer_new(const bagwise_model *model, bagwise_scorer **scorer,
                                  bagwise_error *error) {
    *scorer = bw_allocate_zeroed(1, sizeof **scorer);
    if (!*scorer)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    (*scorer)->model = model;
    bagwise_status status = init(*scorer, error);
    if (status != BAGWISE_OK) {
        bagwise_scorer_free(*scorer);
        *scorer = NULL;
    }
    return bw_report(error, status);
}

void bagwise_scorer_free(bagwise_scorer *scorer) {
    if (!scorer)
        return;
    bw_pool_release(&scorer->pool);
    bw_analyzer_release(&scorer->analyzer);
    bw_bag_release(&scorer->bag);
    free(scorer->meanings.items);
    free(scorer->nodes.items);
    free(scorer->spellings.items);
    free(scorer->terms.items);
    free(scorer->reasons.items);
    free(scorer->words.items);
    free(scorer->parts.items);
    bw_trial_release(&scorer->trial);
    free(scorer);
}

bagwise_status bw_scorer_fill_bag(bagwise_scorer *scorer) {
    const bw_tables *tables = &scorer->model->tables;
    const bw_lexicon *lexicon = &scorer->analyzer.lexicon;
    const bw_index *index = bw_model_index(scorer->model);
    BW_NEED(BW_RESERVE(scorer->meanings, lexicon->lexemes.count));
    for (; scorer->meanings.count < lexicon->lexemes.count; scorer->meanings.count++) {
        bagwise_text token = bw_lexicon_text(lexicon, (uint32_t)scorer->meanings.count);
        bw_meaning meaning = {bw_find_name(index, tables, 0, token), BW_NO_ID};
        if (bw_string_count(&tables->families))
            meaning.family = bw_find_name(index, tables, tables->levels, bw_family_name(token));
        scorer->meanings.items[scorer->meanings.count] = meaning;
    }
    BW_TRY(bw_bag_fill(&scorer->bag, &scorer->analyzer));
    BW_NEED(BW_RESERVE(scorer->nodes, scorer->bag.grams.count));
    return BAGWISE_OK;
}

bagwise_status bw_scorer_read(bagwise_scorer *scorer, bagwise_text text, bagwise_error *error) {
    const bw_lexicon *lexicon = &scorer->analyzer.lexicon;
    const bw_strings *tokens = &scorer->model->tables.tokens;
    if (lexicon->lexemes.count > bw_string_count(tokens) + SPARE_TOKENS ||
        lexicon->long_tokens.count > tokens->bytes.count + SPARE_BYTES) {
        BW_TRY(bw_analyzer_reset(&scorer->analyzer));
        scorer->meanings.count = 0;
    }
    scorer->text = text;
    scorer->scored = false;
    BW_TRY(bw_analyzer_read(&scorer->analyzer, text, error));
    return bw_scorer_fill_bag(scorer);
}

void bw_scorer_find_nodes(bagwise_scorer *scorer) {
    const bw_bag *bag = &scorer->bag;
    uint32_t *nodes = scorer->nodes.items;
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++) {
            bw_gram gram = bag->grams.items[i];
            uint32_t token = bw_meaning_of(scorer, i).token;
            nodes[i] = level
                           ? bw_find_child(&scorer->model->tables, level, nodes[gram.parent], token)
                           : token;
        }
}

/* What the terms add up to, beside the sums for each class. */
typedef struct tally {
    double squares, unseen;
} tally;

/* Adds the rows of grams [first, first + count), and returns how many are of scored terms. */
static size_t add_run(bagwise_scorer *scorer, size_t first, const bw_row **rows, size_t count,
                      tally *totals) {
    const bw_gram *grams = scorer->bag.grams.items + first;
    double values[BW_INDEX_RUN];
    for (size_t i = 0; i < count; i++)
        values[i] = bw_query_value(scorer, grams[i].count);
    for (size_t i = 0; scorer->model->settings.smooths_unseen && i < count; i++)
        totals->unseen += rows[i]->cells ? 0 : values[i];
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        const bw_row *row = rows[known] = rows[i];
        values[known] = values[i];
        known += (row->cells != 0) & (grams[i].count != 0);
    }
    double squares = totals->squares;
    for (size_t i = 0; scorer->model->blend && first < scorer->bag.level_start[1] && i < known; i++)
        squares += values[i] * values[i] * rows[i]->norm;
    totals->squares = squares;
    bw_add_rows(scorer->model, rows, values, known, scorer->sums);
    return known;
}

/* The grams that have a node in a level. It is tokens that have families. */
static bw_range grams_of(const bagwise_scorer *scorer, unsigned level) {
    const bw_bag *bag = &scorer->bag;
    if (level == bag->levels)
        return (bw_range){0, scorer->model->blend ? bag->level_start[1] : 0};
    return (bw_range){bag->level_start[level], bag->level_start[level + 1]};
}

static size_t add_by_searching(bagwise_scorer *scorer, unsigned level, tally *totals) {
    const bw_row *row = scorer->row;
    size_t known = 0;
    for (bw_range grams = grams_of(scorer, level); grams.first < grams.end; grams.first++) {
        uint32_t node = level == scorer->bag.levels ? bw_meaning_of(scorer, grams.first).family
                                                    : scorer->nodes.items[grams.first];
        bw_term_read(&scorer->term, scorer->model, level, node);
        bw_pack_row(scorer->model, &scorer->term, scorer->row);
        known += add_run(scorer, grams.first, &row, 1, totals);
    }
    return known;
}

static void find_rows(bagwise_scorer *scorer, const bw_index *index, unsigned level, size_t first,
                      size_t count) {
    const bw_gram *grams = scorer->bag.grams.items + first;
    const bw_meaning *meanings = scorer->meanings.items;
    uint32_t *offsets = scorer->nodes.items;
    if (!bw_level_names(&scorer->model->tables, level)) {
        uint64_t keys[BW_INDEX_RUN];
        for (size_t i = 0; i < count; i++)
            keys[i] = (uint64_t)offsets[grams[i].parent] << 32 | meanings[grams[i].token].token;
        bw_index_find_phrases(index, keys, count, offsets + first);
        return;
    }
    const uint32_t *rows = level ? index->families.rows : index->tokens.rows;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = level ? meanings[grams[i].token].family : meanings[grams[i].token].token;
        offsets[first + i] = node == BW_NO_ID ? 0 : rows[node];
    }
}

static size_t add_by_index(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                           tally *totals) {
    size_t known = 0;
    for (bw_range grams = grams_of(scorer, level); grams.first < grams.end;
         grams.first += BW_INDEX_RUN) {
        size_t count = bw_min(BW_INDEX_RUN, grams.end - grams.first);
        const bw_row *rows[BW_INDEX_RUN];
        find_rows(scorer, index, level, grams.first, count);
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(rows[i] = bw_index_row(index, scorer->nodes.items[grams.first + i]));
        known += add_run(scorer, grams.first, rows, count, totals);
    }
    return known;
}

static void total_scores(bagwise_scorer *scorer, tally totals) {
    const bagwise_model *model = scorer->model;
    size_t classes = model->classes;
    double *factors = scorer->sums + classes, shift = factors[model->views];
    scorer->divisor = model->blend ? bw_blend_divisor(totals.squares) : 1;
    factors[0] += totals.unseen * bw_sum_idf(model, 0);
    for (size_t view = 0; view < model->views; view++)
        if (factors[view] != 0)
            bw_add_scaled(scorer->sums, model->rests + view * classes, factors[view], classes);
    double scale = 1 / scorer->divisor;
    for (size_t class = 0; class < classes; class ++)
        scorer->scores[class] = model->bases[class] + (scorer->sums[class] + shift) * scale;
}

bagwise_status bagwise_score(bagwise_scorer *scorer, bagwise_text text, bagwise_answer *answer,
                             bagwise_error *error) {
    const bagwise_model *model = scorer->model;
    BW_TRY(bw_report(error, bw_scorer_read(scorer, text, error)));
    memset(scorer->sums, 0, (model->classes + model->views + 1) * sizeof *scorer->sums);
    tally totals = {0, 0};
    const bw_index *index = bw_model_index(model);
    if (!index)
        bw_scorer_find_nodes(scorer);
    scorer->known = 0;
    for (unsigned level = 0; level <= scorer->bag.levels; level++) {
        size_t known = index ? add_by_index(scorer, index, level, &totals)
                             : add_by_searching(scorer, level, &totals);
        scorer->known += level < scorer->bag.levels ? known : 0;
    }
    total_scores(scorer, totals);
    BW_TRY(bw_scorer_conclude(scorer, answer, error));
    scorer->scored = true;
    return BAGWISE_OK;
}

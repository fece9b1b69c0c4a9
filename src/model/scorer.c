#include "model/scorer.h"

#include "base/error.h"
#include "model/blend.h"
#include "model/textbook.h"

/* The analyzer remembers tokens that the model lacks. Past this much it starts afresh, so that an
 * endless stream runs in constant memory. */
enum { SPARE_TOKENS = 1 << 18, SPARE_BYTES = 1 << 24 };

static bagwise_status init(bagwise_scorer *scorer, bagwise_error *error) {
    const bagwise_model *model = scorer->model;
    size_t classes = model->classes;
    BW_NEED(scorer->sums.dense = bw_pool_zeroed(&scorer->pool, 4 * classes, sizeof(double)));
    scorer->sums.sparse = scorer->sums.dense + classes;
    scorer->scores = scorer->sums.sparse + classes;
    scorer->probabilities = scorer->scores + classes;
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
    free(scorer->indexed.items);
    free(scorer->nodes.items);
    free(scorer->spellings.items);
    free(scorer->terms.items);
    free(scorer->reasons.items);
    free(scorer->words.items);
    free(scorer->parts.items);
    bw_trial_release(&scorer->trial);
    free(scorer);
}

bagwise_status bw_scorer_read(bagwise_scorer *scorer, bagwise_text text, bagwise_error *error) {
    const bw_lexicon *lexicon = &scorer->analyzer.lexicon;
    const bw_strings *tokens = &scorer->model->tables.tokens;
    if (lexicon->count > bw_string_count(tokens) + SPARE_TOKENS ||
        lexicon->long_tokens.count > tokens->bytes.count + SPARE_BYTES) {
        BW_TRY(bw_analyzer_reset(&scorer->analyzer));
        scorer->meanings.count = scorer->indexed.count = 0;
    }
    scorer->text = text;
    scorer->scored = false;
    BW_TRY(bw_analyzer_read(&scorer->analyzer, text, error));
    return bw_bag_fill(&scorer->bag, &scorer->analyzer);
}

/* What the terms add up to, beside the sums of their rows. */
typedef struct tally {
    double squares, unseen;
} tally;

/* Adds the rows of a run of grams, and returns how many are of scored terms. */
static size_t add_run(bagwise_scorer *scorer, unsigned level, bw_range run,
                      const bw_row *const *rows, tally *totals) {
    const bagwise_model *model = scorer->model;
    const uint32_t *counts = scorer->bag.counts.items + run.first;
    size_t count = run.end - run.first, known = 0;
    double values[BW_ROW_RUN];
    for (size_t i = 0; i < count; i++)
        values[i] = bw_query_value(scorer, counts[i]);
    for (size_t i = 0; i < count; i++)
        known += (rows[i]->cells != 0) & (counts[i] != 0);
    for (size_t i = 0; model->settings.smooths_unseen && i < count; i++)
        totals->unseen += rows[i]->cells ? 0 : values[i];
    double squares = totals->squares;
    for (size_t i = 0; model->blend && !level && i < count; i++)
        squares += values[i] * values[i] * rows[i]->norm;
    totals->squares = squares;
    bw_add_rows(model, rows, values, count, &scorer->sums);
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
        known += add_run(scorer, level, (bw_range){grams.first, grams.first + 1}, &row, totals);
    }
    return known;
}

static size_t add_by_index(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                           tally *totals) {
    size_t known = 0;
    for (bw_range grams = grams_of(scorer, level); grams.first < grams.end;
         grams.first += BW_ROW_RUN) {
        bw_range run = {grams.first, bw_min(grams.first + BW_ROW_RUN, grams.end)};
        const bw_row *rows[BW_ROW_RUN];
        bw_scorer_find_rows(scorer, index, level, run, rows);
        known += add_run(scorer, level, run, rows, totals);
    }
    return known;
}

static void total_scores(bagwise_scorer *scorer, tally totals) {
    const bagwise_model *model = scorer->model;
    size_t classes = model->classes;
    bw_row_sums *sums = &scorer->sums;
    scorer->divisor = model->blend ? bw_blend_divisor(totals.squares) : 1;
    if (totals.unseen != 0)
        sums->factors[0] += totals.unseen * bw_sum_idf(model, 0);
    for (size_t view = 0; view < model->views; view++)
        if (sums->factors[view] != 0)
            bw_add_scaled(sums->sparse, model->rests + view * classes, sums->factors[view],
                          classes);
    double scale = 1 / scorer->divisor, shift = sums->shift;
    for (size_t class = 0; class < classes; class ++)
        scorer->scores[class] =
            model->bases[class] + (sums->dense[class] + sums->sparse[class] + shift) * scale;
}

bagwise_status bagwise_score(bagwise_scorer *scorer, bagwise_text text, bagwise_answer *answer,
                             bagwise_error *error) {
    const bagwise_model *model = scorer->model;
    BW_TRY(bw_report(error, bw_scorer_read(scorer, text, error)));
    scorer->sums = (bw_row_sums){.dense = scorer->sums.dense, .sparse = scorer->sums.sparse};
    memset(scorer->sums.dense, 0, 2 * model->classes * sizeof(double));
    tally totals = {0, 0};
    const bw_index *index = bw_model_index(model);
    BW_TRY(bw_report(error,
                     index ? bw_scorer_index_tokens(scorer, index) : bw_scorer_find_nodes(scorer)));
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

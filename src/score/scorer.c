#include "score/scorer.h"

#include "base/error.h"
#include "methods/auto/blend.h"
#include "methods/textbook/textbook.h"
#include "score/index_holder.h"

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
    free(scorer->searched.items);
    free(scorer->indexed.items);
    free(scorer->packed.items);
    free(scorer->nodes.items);
    free(scorer->spellings.items);
    free(scorer->terms.items);
    free(scorer->reasons.items);
    free(scorer->words.items);
    free(scorer->parts.items);
    bw_evidence_release(&scorer->evidence);
    bw_trial_release(&scorer->trial);
    free(scorer);
}

bagwise_status bw_scorer_read(bagwise_scorer *scorer, bagwise_text text, bagwise_error *error) {
    const bw_lexicon *lexicon = &scorer->analyzer.lexicon;
    const bw_strings *tokens = &scorer->model->tables.tokens;
    if (lexicon->count > bw_string_count(tokens) + SPARE_TOKENS ||
        lexicon->long_tokens.count > tokens->bytes.count + SPARE_BYTES) {
        BW_TRY(bw_analyzer_reset(&scorer->analyzer));
        scorer->searched.count = scorer->indexed.count = 0;
    }
    scorer->text = text;
    scorer->scored = scorer->has_evidence = false;
    BW_TRY(bw_analyzer_read(&scorer->analyzer, text, error));
    /* These arrive while the bag is filled. */
    const bw_ids text_tokens = scorer->analyzer.tokens;
    for (size_t i = 0; scorer->indexed.count && i < text_tokens.count; i++)
        __builtin_prefetch(
            &scorer->indexed.items[bw_min(text_tokens.items[i], scorer->indexed.count)]);
    return bw_bag_fill(&scorer->bag, &scorer->analyzer);
}

void bw_query_values(const bagwise_scorer *scorer, const uint32_t *counts, size_t count,
                     double *restrict values) {
    const bagwise_model *model = scorer->model;
    if (model->settings.method == BW_AUTO) {
        for (size_t i = 0; i < count; i++)
            values[i] = bw_damped(counts[i]);
    } else if (model->settings.weight == BW_WEIGHT_TFIDF) {
        double length = (double)bw_max(scorer->analyzer.length, 1);
        for (size_t i = 0; i < count; i++)
            values[i] = counts[i] * (model->unit * BW_TF_UNITS) / length;
    } else {
        int32_t most = model->settings.weight == BW_WEIGHT_BINARY ? 1 : INT32_MAX;
        for (size_t i = 0; i < count; i++)
            values[i] = (int32_t)counts[i] < most ? (int32_t)counts[i] : most;
    }
}

/* What the terms add up to, beside the sums of their rows. */
typedef struct tally {
    double squares, unseen;
    size_t known;
    bool related; /* auto: some token has a family; only kept up while nothing is known */
} tally;

static bagwise_status add_run(bagwise_scorer *scorer, const bw_index *index, unsigned level,
                              bw_range run, tally *totals) {
    const bagwise_model *model = scorer->model;
    const uint32_t *counts = scorer->bag.counts.items + run.first;
    size_t count = run.end - run.first;
    const bw_row *rows[BW_ROW_RUN];
    double values[BW_ROW_RUN];
    BW_TRY(bw_scorer_find_rows(scorer, index, level, run, rows));
    bw_query_values(scorer, counts, count, values);
    bw_add_rows(model, rows, values, count, &scorer->sums);
    tally found = *totals;
    for (size_t i = 0; i < count; i++)
        found.known += (rows[i]->cells != 0) & (counts[i] != 0);
    for (size_t i = 0; model->settings.smooths_unseen && i < count; i++)
        found.unseen += rows[i]->cells ? 0 : values[i];
    if (model->blend && level == 0) {
        for (size_t i = 0; i < count; i++)
            found.squares += values[i] * values[i] * rows[i]->norm;
        BW_TRY(bw_scorer_find_rows(scorer, index, scorer->bag.levels, run, rows));
        bw_add_rows(model, rows, values, count, &scorer->sums);
        for (size_t i = 0; !found.known && i < count; i++)
            found.related |= rows[i]->cells && counts[i];
    }
    *totals = found;
    return BAGWISE_OK;
}

static bagwise_status add_terms(bagwise_scorer *scorer, tally *totals) {
    const bw_bag *bag = &scorer->bag;
    const bw_index *index = bw_model_index(scorer->model);
    scorer->sums = (bw_row_sums){.dense = scorer->sums.dense, .sparse = scorer->sums.sparse};
    memset(scorer->sums.dense, 0, 2 * scorer->model->classes * sizeof(double));
    BW_TRY(bw_scorer_look_up(scorer, index));
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t first = bag->level_start[level], end = bag->level_start[level + 1]; first < end;
             first += BW_ROW_RUN)
            BW_TRY(add_run(scorer, index, level, (bw_range){first, bw_min(first + BW_ROW_RUN, end)},
                           totals));
    return BAGWISE_OK;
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
    const double *bases = scorer->bases =
        totals.known || totals.related ? model->bases : model->bare_bases;
    double scale = 1 / scorer->divisor, shift = sums->shift;
    for (size_t class_id = 0; class_id < classes; class_id++)
        scorer->scores[class_id] =
            bases[class_id] + (sums->dense[class_id] + sums->sparse[class_id] + shift) * scale;
}

bagwise_status bagwise_score(bagwise_scorer *scorer, bagwise_text text, bagwise_answer *answer,
                             bagwise_error *error) {
    tally totals = {0};
    BW_TRY(bw_report(error, bw_scorer_read(scorer, text, error)));
    BW_TRY(bw_report(error, add_terms(scorer, &totals)));
    scorer->known = totals.known;
    total_scores(scorer, totals);
    BW_TRY(bw_scorer_conclude(scorer, answer, error));
    scorer->scored = true;
    return BAGWISE_OK;
}

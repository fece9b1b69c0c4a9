#include "methods/auto/trial.h"

#include "base/error.h"
#include "base/sort.h"
#include "methods/auto/blend.h"
#include "score/scorer.h"

/* What the terms add up to, beside the opinions. */
typedef struct tally {
    double rest_factors[BW_EXPERTS][BAGWISE_MAX_NGRAMS + 1];
    double squares;
} tally;

bagwise_status bw_trial_begin(bagwise_scorer *scorer) {
    bw_trial *trial = &scorer->trial;
    size_t classes = scorer->model->classes, views = scorer->model->views;
    if (!trial->votes) {
        BW_NEED(trial->votes =
                    bw_allocate((1 + BW_PARAMETERS + 2 * views) * classes, sizeof(double)));
        trial->opinions = trial->votes + classes;
        trial->balances = trial->opinions + BW_PARAMETERS * classes;
        trial->rests = trial->balances + views * classes;
    }
    memset(trial->votes, 0, (1 + BW_PARAMETERS) * classes * sizeof(double));
    trial->copies = 0;
    return BAGWISE_OK;
}

void bw_trial_release(bw_trial *trial) {
    free(trial->votes);
    free(trial->values.items);
    free(trial->relatives.items);
}

/* Also zeroes the values of unscored terms, which are in no total. */
static void describe_views(bagwise_scorer *scorer) {
    const bagwise_model *model = scorer->model;
    const bw_bag *bag = &scorer->bag;
    bw_trial *trial = &scorer->trial;
    uint64_t own[BAGWISE_MAX_NGRAMS + 1] = {0};
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++) {
            uint32_t node = scorer->nodes.items[i];
            bw_range cells = bw_scored_cells_if_known(model, level, node);
            if (cells.first == cells.end)
                trial->values.items[i] = 0;
            own[bw_view_of(model, level, node)] += trial->values.items[i];
        }
    for (size_t view = 0; view < model->views; view++) {
        double *balance = trial->balances + view * model->classes;
        for (size_t class_id = 0; class_id < model->classes; class_id++)
            balance[class_id] = bw_view_total(model, view, class_id) -
                                model->unit * (double)own[view] * trial->votes[class_id];
        bw_describe_view(model, view, balance, trial->rests + view * model->classes);
    }
}

/* Reads a term less `own` units for each copy. Returns whether it would still be scored. */
static bool read_without(bagwise_scorer *scorer, unsigned level, uint32_t node, double own) {
    const bagwise_model *model = scorer->model;
    bw_term *term = &scorer->term;
    if (!bw_term_read(term, model, level, node))
        return false;
    if (level < model->tables.levels) {
        term->documents = bw_at_least(term->documents - scorer->trial.copies, 0);
        if (!bw_within_bounds(model->bounds, level, node, (uint64_t)term->documents))
            return false;
    }
    double left = 0;
    for (size_t i = 0; i < term->count; i++)
        left += term->sums[i] = bw_at_least(
            term->sums[i] - model->unit * (own * scorer->trial.votes[term->classes[i]]), 0);
    return left > 0;
}

static void hear_experts(bagwise_scorer *scorer, double value, tally *totals) {
    const bagwise_model *model = scorer->model;
    bw_trial *trial = &scorer->trial;
    bw_term *term = &scorer->term;
    bw_kind kind = bw_kind_of(model, term);
    double emphases[BW_EMPHASES];
    trial->bare &= value == 0;
    bw_consult_experts(term, trial->balances + term->view * model->classes, model->classes,
                       model->documents - trial->copies, emphases);
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        if (bw_experts[i].kind != kind)
            continue;
        double factor = value * emphases[bw_experts[i].emphasis];
        double *opinion = trial->opinions + i * model->classes;
        const double *ratios = term->scratch + bw_experts[i].ratio * term->count;
        for (size_t cell = 0; cell < term->count; cell++)
            opinion[term->classes[cell]] += factor * ratios[cell];
        if (bw_experts[i].ratio == BW_COMPLEMENTARY)
            totals->rest_factors[i][term->view] += factor;
    }
    if (kind == BW_TOKENS)
        totals->squares += value * value * emphases[BW_GINI];
}

/* Tokens of one family come out of it together. */
static bagwise_status hear_families(bagwise_scorer *scorer, tally *totals) {
    bw_trial *trial = &scorer->trial;
    size_t count = scorer->bag.level_start[1];
    BW_NEED(BW_RESERVE(trial->relatives, 2 * count));
    uint64_t *relatives = trial->relatives.items;
    for (size_t i = 0; i < count; i++)
        relatives[i] = (uint64_t)bw_nodes_of_token(scorer, i).family << 32 | i;
    bw_sort_with(relatives, relatives + count, count, sizeof *relatives);
    for (size_t i = 0; i < count;) {
        uint32_t family = (uint32_t)(relatives[i] >> 32);
        double own = 0, value = 0;
        for (; i < count && relatives[i] >> 32 == family; i++) {
            own += trial->values.items[(uint32_t)relatives[i]];
            value += bw_damped(scorer->bag.counts.items[(uint32_t)relatives[i]]);
        }
        if (read_without(scorer, scorer->bag.levels, family, own))
            hear_experts(scorer, value, totals);
    }
    return BAGWISE_OK;
}

static void finish_opinions(bagwise_scorer *scorer, const tally *totals) {
    const bagwise_model *model = scorer->model;
    bw_trial *trial = &scorer->trial;
    size_t classes = model->classes;
    double scale = 1 / bw_blend_divisor(totals->squares), labelled = 0;
    for (size_t i = 0; i < BW_EXPERTS; i++)
        for (size_t view = 0; view < model->views; view++)
            if (totals->rest_factors[i][view] != 0)
                bw_add_scaled(trial->opinions + i * classes, trial->rests + view * classes,
                              totals->rest_factors[i][view], classes);
    for (size_t i = 0; i < BW_EXPERTS * classes; i++)
        trial->opinions[i] *= scale;
    double *prior = trial->opinions + BW_PRIOR * classes;
    for (size_t class_id = 0; class_id < classes; class_id++)
        labelled += prior[class_id] =
            bw_at_least(model->class_documents[class_id] - trial->votes[class_id], 0.5);
    for (size_t class_id = 0; class_id < classes; class_id++)
        prior[class_id] /= labelled;
    bw_log_all(prior, classes);
}

bagwise_status bw_trial_run(bagwise_scorer *scorer) {
    const bw_bag *bag = &scorer->bag;
    bw_ids *values = &scorer->trial.values;
    BW_NEED(BW_RESERVE(*values, bag->size));
    bw_document_values(&scorer->model->settings, bag, 0, values->items);
    BW_TRY(bw_scorer_find_nodes(scorer));
    describe_views(scorer);
    tally totals = {0};
    scorer->known = 0;
    scorer->trial.bare = true;
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++)
            if (values->items[i] &&
                read_without(scorer, level, scorer->nodes.items[i], values->items[i])) {
                hear_experts(scorer, bw_damped(bag->counts.items[i]), &totals);
                scorer->known++;
            }
    BW_TRY(hear_families(scorer, &totals));
    finish_opinions(scorer, &totals);
    return BAGWISE_OK;
}

void bw_weigh_opinions(const double *opinions, const double *parameters, const double *biases,
                       size_t classes, double *scores) {
    memmove(scores, biases, classes * sizeof *scores);
    for (size_t i = 0; i < BW_PARAMETERS; i++)
        bw_add_scaled(scores, opinions + i * classes, parameters[i], classes);
}

void bw_score_bare(const bagwise_model *model, const double *opinions, double *scores) {
    const double *shares = opinions + BW_PRIOR * model->classes;
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        scores[class_id] =
            model->settings.uniform_prior ? bw_log_prior(model, class_id) : shares[class_id];
}

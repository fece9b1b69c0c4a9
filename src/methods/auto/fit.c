#include "methods/auto/fit.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"

/* Where new texts cannot be classified, they alone would bring all the weights to 0, and the model
 * would fail even on texts that it holds. So repeats have a small say in the first stage. */
#define REPEATS_SAY 0.25

/* Repeats are nearly all right, and their scale must be free to grow until they say so. */
#define REPEAT_PENALTY 0.02

/* The share of new texts that may pass for repeats, as a part of the share of documents that are
 * repeats; and what it costs that one of them is wrong, beside missing a repeat. */
#define MOST_MISTAKEN 0.15
#define WRONG_COST 10

#define LATE_PENALTY 2.0

#define LEAST_TRUSTED_CASES 100
#define WIDER_DOUBT 0.99
#define ABOVE_ALL_CERTAINTY 2.0

bagwise_status bw_fit_experts(bw_fit *fit, bw_stage stage) {
    const bw_panel_members *panel = fit->blend.head->panel;
    double weights[BW_MAX_FEATURES], *homes[BW_MAX_FEATURES];
    size_t count = 0;
    for (size_t expert = 0; expert < BW_EXPERTS; expert++)
        if (bw_is_early(fit, expert))
            homes[count++] = &fit->blend.experts[expert][BW_OPINION];
    for (size_t opinion = 0; opinion < panel->opinions; opinion++)
        homes[count++] = &fit->blend.panel[opinion];
    for (size_t i = 0; i < count; i++)
        weights[i] = *homes[i];
    stage.weights = weights;
    stage.features = count;
    stage.repeats_say = REPEATS_SAY;
    stage.bounded = fit->early_experts + panel->prior + 1;
    BW_TRY(bw_fit_stage(fit, &stage));
    for (size_t i = 0; i < count; i++)
        *homes[i] = weights[i];
    return BAGWISE_OK;
}

/* Stages a case for a revision, in which some expert, or BW_EXPERTS for none, has a say. */
static void stage_case(const bw_fit *fit, bw_case *item, size_t expert) {
    item->is_staged = true;
    for (size_t i = 0; i < item->count; i++) {
        const bw_candidate *each = &item->candidates[i];
        bw_set_features(
            fit, item, i,
            (float[BW_LANES]){[BW_OPINION] = expert < BW_EXPERTS ? each->opinions[expert] : 0,
                              [BW_SCALE] = (float)each->score,
                              [BW_SHIFT] = 1});
    }
}

static double certainty_of(const bw_fit *fit, const bw_case *item) {
    double probabilities[BW_MAX_CANDIDATES];
    for (size_t i = 0; i < item->count; i++)
        probabilities[i] = item->candidates[i].probability;
    return fit->blend.head->certainty(probabilities, item->count);
}

static double recognition_of(const bw_fit *fit, const bw_case *item) {
    return bw_recognition(item->known_share, certainty_of(fit, item));
}

/* Finds the recognition that best parts the two kinds of case, and drops the repeats that fall
 * short of it. Copies, even with other numbers, cannot vouch for near-copies, which must be
 * common themselves. */
static bagwise_status tell_kinds_apart(bw_fit *fit) {
    size_t count = fit->cases.count;
    struct {
        uint64_t novelty, index;
    } *order = bw_arena_allocate(fit->arena, count, sizeof *order);
    BW_NEED(order);
    double totals[BW_TEXT_KINDS] = {0}, passed[BW_TEXT_KINDS] = {0}, best = 0, cost = 0, copies = 0;
    for (size_t i = 0; i < count; i++) {
        order[i].novelty = ~bw_bits_of(recognition_of(fit, &fit->cases.items[i]));
        order[i].index = i;
        totals[fit->cases.items[i].kind] += fit->cases.items[i].weight;
    }
    BW_TRY(bw_sort(order, count, sizeof *order, 1));
    for (size_t i = 0; i < count; i++) {
        const bw_case *item = &fit->cases.items[order[i].index];
        double own = bw_from_bits(~order[i].novelty),
               next = i + 1 < count ? bw_from_bits(~order[i + 1].novelty) : 0;
        passed[item->kind] += item->weight;
        if (item->kind == BW_NEW_TEXT)
            cost += item->weight * (1 + WRONG_COST * (1 - certainty_of(fit, item))) /
                    bw_at_least(totals[BW_NEW_TEXT], 1);
        double merit = passed[BW_REPEAT] / bw_at_least(totals[BW_REPEAT], 1) - cost;
        bool is_copy = own >= BW_RENUMBERED;
        if (next == own ||
            passed[BW_NEW_TEXT] >
                MOST_MISTAKEN * totals[BW_NEW_TEXT] * passed[BW_REPEAT] / fit->documents ||
            merit <= best || !bw_are_common(fit, passed[BW_REPEAT] - (is_copy ? 0 : copies)))
            continue;
        best = merit;
        copies = is_copy ? passed[BW_REPEAT] : copies;
        fit->blend.repeats_from = !is_copy               ? (own + next) / 2
                                  : next < BW_RENUMBERED ? BW_RENUMBERED
                                                         : 1;
        fit->repeat_share = passed[BW_REPEAT] / fit->documents;
    }
    for (bw_case *item = fit->cases.items; item < fit->cases.items + count; item++)
        item->weight *=
            item->kind == BW_NEW_TEXT || recognition_of(fit, item) >= fit->blend.repeats_from;
    return BAGWISE_OK;
}

static bagwise_status fit_repeats(bw_fit *fit) {
    BW_TRY(tell_kinds_apart(fit));
    if (fit->repeat_share == 0)
        return BAGWISE_OK;
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        item->is_staged = false;
        if (item->kind == BW_REPEAT)
            stage_case(fit, item, BW_EXPERTS);
    }
    fit->blend.repeats[BW_SCALE] = 1;
    bw_stage stage = {fit->blend.repeats, BW_REVISION_WEIGHTS, BW_SHIFT, .kind = BW_REPEAT,
                      .penalty = REPEAT_PENALTY};
    BW_TRY(bw_fit_stage(fit, &stage));
    double stored[] = {fit->blend.repeats_from, stage.weights[BW_SCALE], stage.weights[BW_SHIFT]};
    return bw_store_reals(&fit->draft->tables.derived.repeats, stored, 3, &fit->draft->arena);
}

/* With only a handful of labels the others' confidence means little, so a late expert is always
 * asked. Where most texts are in doubt, asking about nearly all costs little more, and lets far
 * more of them reach a high precision. */
static double choose_doubt(const bw_fit *fit, double usual) {
    size_t doubtful = 0;
    for (size_t i = 0; i < fit->cases.count; i++)
        doubtful += certainty_of(fit, &fit->cases.items[i]) < usual;
    if (fit->cases.count < bw_max(LEAST_TRUSTED_CASES, fit->draft->classes))
        return ABOVE_ALL_CERTAINTY;
    return 2 * doubtful > fit->cases.count ? WIDER_DOUBT : usual;
}

static bagwise_status fit_late_expert(bw_fit *fit, size_t expert) {
    double texts = 1, *weights = fit->blend.experts[expert];
    weights[BW_DOUBT] = choose_doubt(fit, bw_experts[expert]->doubt);
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        item->is_staged = false;
        if (certainty_of(fit, item) < weights[BW_DOUBT])
            stage_case(fit, item, expert);
        texts += bw_case_weight(item, BW_NEW_TEXT);
    }
    /* The expert and the others share the say. With no labels to check them, both are too sure. */
    double caution = fit->cases.count ? 1 : 0.4;
    weights[BW_SCALE] = 0.5 * caution;
    weights[BW_OPINION] *= caution;
    bw_stage stage = {weights, BW_REVISION_WEIGHTS, BW_SHIFT, .is_optional = true,
                      .penalty = LATE_PENALTY + 3000 / (texts * texts)};
    BW_TRY(bw_fit_stage(fit, &stage));
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        item->is_staged &= weights[BW_OPINION] > 0;
        item->has_evidence |= item->is_staged && item->opinions[expert].has_evidence;
        item->closeness += item->is_staged ? item->opinions[expert].closeness : 1;
    }
    return BAGWISE_OK;
}

static bagwise_status derive_experts(bw_fit *fit) {
    bagwise_model *draft = fit->draft;
    const bw_panel_members *panel = fit->blend.head->panel;
    draft->tables.tags = (bw_tag_table){0};
    memset(draft->tables.experts, 0, sizeof draft->tables.experts);
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        const bw_expert *expert = bw_experts[i];
        BW_TRY(expert->derive ? expert->derive(draft, fit->threads, &fit->states[i], fit->error)
                              : expert->prepare(draft, fit->arena, &fit->states[i]));
        fit->early_experts += bw_is_early(fit, i);
        if (fit->states[i] && !fit->is_frozen)
            fit->blend.experts[i][BW_OPINION] = expert->starts[draft->settings.tags];
    }
    for (size_t i = 0; !fit->is_frozen && i < panel->opinions; i++)
        fit->blend.panel[i] = panel->experts[i].start;
    fit->stride = bw_stretch_count(fit->early_experts + panel->opinions, BW_LANES) * BW_LANES;
    return BAGWISE_OK;
}

static bagwise_status run(bw_fit *fit) {
    const bw_blend *blend = &fit->blend;
    bw_tables *tables = &fit->draft->tables;
    bw_arena *arena = &fit->draft->arena;
    BW_TRY(derive_experts(fit));
    BW_TRY(bw_gather_cases(fit));
    BW_TRY(blend->head->fit(fit));
    if (fit->cases.count && fit->cases.items[fit->cases.count - 1].kind == BW_REPEAT)
        BW_TRY(fit_repeats(fit));
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        if (fit->states[i] && !bw_is_early(fit, i))
            BW_TRY(fit_late_expert(fit, i));
        size_t weights = !fit->states[i] ? 0 : bw_is_early(fit, i) ? 1 : BW_EXPERT_WEIGHTS;
        BW_TRY(bw_store_reals(&tables->experts[bw_experts[i]->id].weights, blend->experts[i],
                              weights, arena));
    }
    BW_TRY(bw_store_reals(&tables->derived.parameters, blend->panel, blend->head->panel->opinions,
                          arena));
    BW_TRY(bw_store_reals(&tables->derived.head, blend->head_weights, blend->head->weights, arena));
    return bw_record_outcomes(fit);
}

bagwise_status bw_auto_fit(bagwise_model *draft, double *biases, unsigned threads,
                           bagwise_error *error) {
    SCOPED(bw_arena_release) bw_arena scratch = {0};
    bw_fit fit = {draft, threads, error, &scratch,
                  .blend = {draft, bw_head_of(draft), .repeats_from = INFINITY}};
    fit.blend.biases = biases;
    return run(&fit);
}

bagwise_status bw_find_outcomes(bagwise_model *copy, bagwise_error *error) {
    bw_fit fit = {copy, 1, error, &copy->arena, .is_frozen = true};
    BW_TRY(bw_blend_load(&fit.blend, copy, fit.arena, error));
    return run(&fit);
}

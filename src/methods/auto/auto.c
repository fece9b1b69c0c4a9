/* The `auto` method: from what a text's terms add up to, through the blend's stages, to scores. */
#include "base/error.h"
#include "methods/auto/fit.h"
#include "methods/values.h"

/* 1 + ln(count), scaled so that the tokens and pairs together have unit length. */
static uint64_t document_values(const bw_settings *settings, const bw_bag *bag, size_t length,
                                uint32_t *values) {
    (void)settings, (void)length;
    const uint32_t *counts = bag->counts.items;
    double squares = 0;
    for (size_t i = 0; i < bag->level_start[bw_min(bag->levels, 2)]; i++) {
        double value = bw_damped(counts[i]);
        squares += value * value;
    }
    double norm = sqrt(squares), scale = BW_AUTO_UNITS / bw_at_least(norm, 1);
    uint32_t common[BW_SMALL_COUNTS];
    for (uint32_t count = 0; count < BW_SMALL_COUNTS; count++)
        common[count] = bw_round_units(bw_damped(count) * scale);
    for (size_t i = 0, size = bag->size; i < size; i++)
        values[i] = counts[i] < BW_SMALL_COUNTS ? common[counts[i]]
                                                : bw_round_units(bw_damped(counts[i]) * scale);
    return (uint64_t)(norm * BW_AUTO_UNITS);
}

static void query_values(const bagwise_model *model, size_t length, const uint32_t *counts,
                         size_t count, double *restrict values) {
    (void)model, (void)length;
    for (size_t i = 0; i < count; i++)
        values[i] = bw_damped(counts[i]);
}

/* ---- The weights ---- */

/* Reads `count` reals from `first` on. Those that the column lacks are left as they are. */
static void read_reals(const bw_column *column, size_t first, size_t count, double *reals) {
    for (size_t i = 0; i < count && first + i < column->count; i++)
        reals[i] = bw_real_at(column, first + i);
}

bagwise_status bw_blend_load(bw_blend *blend, const bagwise_model *model, bw_arena *arena,
                             bagwise_error *error) {
    const bw_derived_table *derived = &model->tables.derived;
    const bw_tag_table *tags = &model->tables.tags;
    const bw_head *head = bw_head_of(model);
    for (size_t id = BW_EXPERT_IDS; id < derived->parameters.count; id++)
        if (bw_real_at(&derived->parameters, id) != 0)
            return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                           "the model uses an expert that this release lacks; upgrade bagwise");
    if (model->settings.tags && !tags->first_link.count)
        return BW_FAIL_DAMAGED(error, "its totals are impossible");
    *blend = (bw_blend){.model = model, .head = head, .repeats_from = INFINITY};
    BW_NEED(blend->biases = bw_arena_zeroed(arena, 2 * model->classes, sizeof(double)));
    blend->prior_shifts = blend->biases + model->classes;
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        blend->prior_shifts[class_id] = bw_prior_shift(model, class_id);
    read_reals(&derived->biases, 0, model->classes, blend->biases);
    read_reals(&derived->parameters, 0, BW_EXPERT_IDS, blend->experts);
    read_reals(&derived->head, 0, head->weights, blend->head_weights);
    read_reals(&derived->repeats, 0, 1, &blend->repeats_from);
    read_reals(&derived->repeats, 1, 2, blend->repeats + BW_SCALE);
    /* In format 2, a tagger had its panel's weights and its head's in one column. */
    read_reals(&tags->weights, 0, head->panel->opinions, blend->experts + head->panel->id);
    read_reals(&tags->weights, head->panel->opinions, head->weights, blend->head_weights);
    return BAGWISE_OK;
}

typedef struct prepared {
    bw_blend blend;
    bw_panel *panel;
    const void *states[BW_EXPERTS];
} prepared;

static const double *panel_weights(const bw_blend *blend) {
    return blend->experts + blend->head->panel->id;
}

static bagwise_status prepare(bw_weights *weights, bw_arena *arena, bagwise_error *error) {
    const bagwise_model *model = weights->model;
    prepared *self = weights->state = bw_arena_zeroed(arena, 1, sizeof *self);
    BW_NEED(self);
    BW_TRY(bw_blend_load(&self->blend, model, arena, error));
    BW_TRY(self->blend.head->panel->prepare(model, arena, &self->panel, error));
    self->blend.head->panel->count(self->panel, NULL);
    weights->backgrounds = self->panel->backgrounds;
    weights->tells_repeats = self->blend.repeats_from < 1;
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        const bw_expert *expert = bw_experts[i];
        if (!(self->blend.experts[expert->id] > 0))
            continue;
        weights->reads_bag |= expert->doubt == 0;
        if (expert->prepare)
            BW_TRY(expert->prepare(model, arena, &self->states[i], error));
    }
    return BAGWISE_OK;
}

static void weigh(const bw_weights *weights, bw_terms *terms) {
    const prepared *self = weights->state;
    self->blend.head->panel->weigh(self->panel, panel_weights(&self->blend), terms);
}

/* ---- A text's scores ---- */

/* What auto keeps in a scorer. */
typedef struct scratch {
    bw_panel *panel; /* for texts that are left out; made on first use */
    double bases[];  /* by class; the experts' opinions follow */
} scratch;

static bagwise_status make_scratch(bw_scores *scores, size_t classes) {
    if (scores->scratch)
        return BAGWISE_OK;
    scratch *own = scores->scratch = bw_arena_zeroed(
        scores->arena, 1, sizeof *own + (1 + BW_EXPERTS) * classes * sizeof(double));
    BW_NEED(own);
    for (size_t i = 0; i < BW_EXPERTS; i++)
        scores->opinions[i].of_class = own->bases + (1 + i) * classes;
    return BAGWISE_OK;
}

/* Only the fit can hold a text out of an expert that has learnt from it. */
static bool is_heard(const prepared *self, const bw_panel *panel, size_t expert) {
    return self->blend.experts[bw_experts[expert]->id] > 0 &&
           !(panel->text && bw_experts[expert]->opine_left_out);
}

/* An opinion has its own scale, so it is added as if it were already divided. */
static bagwise_status hear(const prepared *self, size_t expert, bw_query *query, bw_scores *scores,
                           bagwise_error *error) {
    bw_opinion *opinion = &scores->opinions[expert];
    bw_clear_opinion(opinion, query->model->classes);
    BW_TRY(bw_experts[expert]->opine(self->states[expert], query, opinion, error));
    opinion->weight = self->blend.experts[bw_experts[expert]->id] * scores->divisor;
    bw_add_scaled(scores->sums, opinion->of_class, opinion->weight, query->model->classes);
    scores->known = bw_max(scores->known, opinion->known); /* which need be in no labelled text */
    scores->has_evidence |= opinion->has_evidence;
    scores->closeness += opinion->closeness;
    return BAGWISE_OK;
}

static void rescale(const double *revision, size_t classes, double *bases, bw_scores *scores) {
    double scale = bw_at_least(revision[BW_SCALE], 1e-9);
    for (size_t class_id = 0; class_id < classes; class_id++)
        bases[class_id] = bases[class_id] * scale + revision[BW_SHIFT];
    scores->divisor /= scale;
}

/* The bases offset what terms typically add, so without any evidence they would only mislead. */
static bagwise_status run_stages(const prepared *self, const bw_panel *panel, bw_query *query,
                                 bw_scores *scores, bagwise_error *error) {
    const bw_blend *blend = &self->blend;
    const bagwise_model *model = blend->model;
    double *bases = ((scratch *)scores->scratch)->bases;
    double known_share = bw_known_share(scores->known, scores->unknown, scores->renumbered);
    scores->bases = bases;
    scores->divisor = bw_evidence_length(scores->squares);
    scores->spread = scores->closeness = 0;
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        scores->opinions[i].weight = 0;
        if (bw_experts[i]->doubt == 0 && is_heard(self, panel, i))
            BW_TRY(hear(self, i, query, scores, error));
    }
    if (scores->has_evidence) {
        blend->head->panel->find_bases(panel, panel_weights(blend), scores->divisor, bases);
        blend->head->calibrate(blend, query, bases, scores);
    } else {
        for (size_t class_id = 0; class_id < model->classes; class_id++)
            bases[class_id] = bw_prior_score(panel, class_id);
    }
    bw_settle(model, scores);
    scores->kind = BW_NEW_TEXT;
    if (known_share >= blend->repeats_from &&
        bw_recognition(known_share, bw_certainty(model, scores->probabilities, model->classes)) >=
            blend->repeats_from) {
        scores->kind = BW_REPEAT;
        rescale(blend->repeats, model->classes, bases, scores);
        bw_settle(model, scores);
    }
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        if (bw_experts[i]->doubt == 0 || !is_heard(self, panel, i) ||
            bw_certainty(model, scores->probabilities, model->classes) >=
                blend->experts[bw_experts[i]->id + BW_DOUBT])
            continue;
        rescale(blend->experts + bw_experts[i]->id, model->classes, bases, scores);
        BW_TRY(hear(self, i, query, scores, error));
        bw_settle(model, scores);
    }
    return BAGWISE_OK;
}

static bagwise_status conclude(const bw_weights *weights, bw_query *query, bw_scores *scores,
                               bagwise_error *error) {
    const prepared *self = weights->state;
    BW_TRY(make_scratch(scores, weights->model->classes));
    return run_stages(self, self->panel, query, scores, error);
}

/* ---- A text that is left out ---- */

typedef struct adding {
    const bw_blend *blend;
    const bw_panel *panel;
    bw_scores *scores;
    double shift;
} adding;

static void add_terms(void *context, bw_terms *terms, const double *values) {
    adding *job = context;
    size_t classes = job->blend->model->classes;
    double *sums = job->scores->sums;
    job->blend->head->panel->weigh(job->panel, panel_weights(job->blend), terms);
    for (size_t cell = 0; cell < terms->cells; cell++)
        sums[terms->classes[cell]] += values[terms->owners[cell]] * terms->weights[cell];
    bw_add_scaled(sums, job->panel->backgrounds + terms->view * classes,
                  bw_dot(values, terms->factors, terms->count), classes);
    job->shift += bw_dot(values, terms->shifts, terms->count);
    for (size_t term = 0; term < terms->count; term++)
        job->scores->squares += values[term] * values[term] * terms->norms[term];
}

static bagwise_status score_left_out(const bw_weights *weights, bw_left_out *text,
                                     bw_scores *scores, bagwise_error *error) {
    const prepared *self = weights->state;
    const bw_panel_functions *functions = self->blend.head->panel;
    size_t classes = weights->model->classes;
    BW_TRY(make_scratch(scores, classes));
    scratch *own = scores->scratch;
    if (!own->panel)
        BW_TRY(functions->prepare(weights->model, scores->arena, &own->panel, error));
    functions->count(own->panel, text);
    memset(scores->sums, 0, classes * sizeof(double));
    scores->squares = 0;
    adding job = {&self->blend, own->panel, scores, 0};
    BW_TRY(bw_left_out_visit(text, false, add_terms, &job));
    for (size_t class_id = 0; class_id < classes; class_id++)
        scores->sums[class_id] += job.shift;
    scores->known = text->known;
    scores->unknown = text->unknown;
    scores->renumbered = false;
    scores->has_evidence = text->has_evidence;
    return run_stages(self, own->panel, text->query, scores, error);
}

const bw_method_functions bw_auto = {.has_families = true,
                                     .document_values = document_values,
                                     .query_values = query_values,
                                     .fit = bw_auto_fit,
                                     .prepare = prepare,
                                     .weigh = weigh,
                                     .conclude = conclude,
                                     .score_left_out = score_left_out};

/* The `auto` method: from what a text's terms add up to, through the blend's stages, to scores. */
#include "base/error.h"
#include "methods/auto/fit.h"

/* ---- The weights ---- */

/* Reads `count` reals from `first` on. Those that the column lacks are left as they are. */
static void read_reals(const bw_column *column, size_t first, size_t count, double *reals) {
    for (size_t i = 0; i < count && first + i < column->count; i++)
        reals[i] = bw_real_at(column, first + i);
}

bagwise_status bw_blend_load(bw_blend *blend, const bagwise_model *model, bw_arena *arena,
                             bagwise_error *error) {
    const bw_derived_table *derived = &model->tables.derived;
    const bw_head *head = bw_head_of(model);
    *blend = (bw_blend){.model = model, .head = head, .repeats_from = INFINITY};
    BW_NEED(blend->biases = bw_arena_zeroed(arena, 2 * model->classes, sizeof(double)));
    blend->prior_shifts = blend->biases + model->classes;
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        blend->prior_shifts[class_id] = bw_prior_shift(model, class_id);
    read_reals(&derived->biases, 0, model->classes, blend->biases);
    read_reals(&derived->parameters, 0, head->panel->opinions, blend->panel);
    read_reals(&derived->head, 0, head->weights, blend->head_weights);
    read_reals(&derived->repeats, 0, 1, &blend->repeats_from);
    read_reals(&derived->repeats, 1, 2, blend->repeats + BW_SCALE);
    size_t unknown = bw_expert_count(&model->tables);
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        const bw_column *weights = &model->tables.experts[bw_experts[i]->id].weights;
        read_reals(weights, 0, BW_EXPERT_WEIGHTS, blend->experts[i]);
        unknown -= weights->count != 0;
    }
    if (unknown || derived->parameters.count > head->panel->opinions)
        return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                       "the model uses an expert that this release lacks; upgrade bagwise");
    return BAGWISE_OK;
}

typedef struct prepared {
    bw_blend blend;
    bw_panel panel;
    const void *states[BW_EXPERTS]; /* of those that have a weight */
} prepared;

static bagwise_status prepare(bw_weights *weights, bw_arena *arena, bagwise_error *error) {
    const bagwise_model *model = weights->model;
    prepared *self = weights->state = bw_arena_zeroed(arena, 1, sizeof *self);
    BW_NEED(self);
    BW_TRY(bw_blend_load(&self->blend, model, arena, error));
    BW_TRY(bw_panel_init(&self->panel, self->blend.head->panel, model, arena, error));
    bw_count_classes(&self->panel.classes, NULL);
    weights->backgrounds = self->panel.classes.backgrounds;
    weights->tells_repeats = self->blend.repeats_from < 1;
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        if (!(self->blend.experts[i][BW_OPINION] > 0))
            continue;
        weights->reads_bag |= bw_experts[i]->doubt == 0;
        BW_TRY(bw_experts[i]->prepare(model, arena, &self->states[i]));
        if (!self->states[i])
            return BW_FAIL_DAMAGED(error, "an expert's table is impossible");
    }
    return BAGWISE_OK;
}

static void weigh(const bw_weights *weights, bw_terms *terms) {
    const prepared *self = weights->state;
    bw_panel_weigh(&self->panel, self->blend.panel, terms);
}

/* ---- A text's scores ---- */

/* What auto keeps in a scorer. */
typedef struct scratch {
    bw_panel panel; /* for texts that are left out; made on first use */
    double bases[]; /* by class; the experts' opinions follow */
} scratch;

static bagwise_status make_scratch(const prepared *self, bw_scores *scores) {
    size_t classes = self->blend.model->classes;
    if (scores->scratch)
        return BAGWISE_OK;
    scratch *own = scores->scratch = bw_arena_zeroed(
        scores->arena, 1, sizeof *own + (1 + BW_EXPERTS) * classes * sizeof(double));
    BW_NEED(own);
    for (size_t i = 0; i < BW_EXPERTS; i++)
        scores->opinions[i] =
            (bw_opinion){self->states[i], .of_class = own->bases + (1 + i) * classes};
    return BAGWISE_OK;
}

/* Only the fit can hold a text out of an expert that has learnt from it. */
static bool is_heard(const prepared *self, const bw_panel *panel, size_t expert) {
    return self->states[expert] && (panel == &self->panel || !bw_experts[expert]->opine_left_out);
}

/* An opinion has its own scale, so it is added as if it were already divided. */
static bagwise_status hear(const prepared *self, size_t expert, bw_query *query, bw_scores *scores,
                           bagwise_error *error) {
    bw_opinion *opinion = &scores->opinions[expert];
    bw_clear_opinion(opinion, query->model->classes);
    BW_TRY(bw_experts[expert]->opine(query, opinion, error));
    opinion->weight = self->blend.experts[expert][BW_OPINION] * scores->divisor;
    bw_add_scaled(scores->sums, opinion->of_class, opinion->weight, query->model->classes);
    scores->known = bw_max(scores->known, opinion->known); /* which need be in no labelled text */
    scores->has_evidence |= opinion->has_evidence;
    scores->closeness += opinion->closeness - 1;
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
        scores->closeness += blend->experts[i][BW_DOUBT] > 0;
        if (bw_experts[i]->doubt == 0 && is_heard(self, panel, i))
            BW_TRY(hear(self, i, query, scores, error));
    }
    if (scores->has_evidence) {
        bw_panel_bases(panel, blend->panel, scores->divisor, bases);
        blend->head->calibrate(blend, query, bases, scores);
    } else {
        for (size_t class_id = 0; class_id < model->classes; class_id++)
            bases[class_id] = bw_prior_score(panel, class_id);
    }
    bw_settle(model, scores);
    scores->kind = BW_NEW_TEXT;
    if (known_share >= blend->repeats_from &&
        bw_recognition(known_share,
                       blend->head->certainty(scores->probabilities, model->classes)) >=
            blend->repeats_from) {
        scores->kind = BW_REPEAT;
        rescale(blend->repeats, model->classes, bases, scores);
        bw_settle(model, scores);
    }
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        if (bw_experts[i]->doubt == 0 || !is_heard(self, panel, i) ||
            blend->head->certainty(scores->probabilities, model->classes) >=
                blend->experts[i][BW_DOUBT])
            continue;
        rescale(blend->experts[i], model->classes, bases, scores);
        BW_TRY(hear(self, i, query, scores, error));
        bw_settle(model, scores);
    }
    return BAGWISE_OK;
}

static bagwise_status conclude(const bw_weights *weights, bw_query *query, bw_scores *scores,
                               bagwise_error *error) {
    const prepared *self = weights->state;
    BW_TRY(make_scratch(self, scores));
    return run_stages(self, &self->panel, query, scores, error);
}

static bagwise_status score_left_out(const bw_weights *weights, bw_left_out *text,
                                     bw_scores *scores, bagwise_error *error) {
    const prepared *self = weights->state;
    BW_TRY(make_scratch(self, scores));
    bw_panel *panel = &((scratch *)scores->scratch)->panel;
    if (!panel->members)
        BW_TRY(bw_panel_init(panel, self->panel.members, weights->model, scores->arena, error));
    BW_TRY(bw_panel_ask(panel, text, self->blend.panel, scores->sums));
    scores->squares = panel->squares;
    scores->known = text->known;
    scores->unknown = text->unknown;
    scores->renumbered = false;
    scores->has_evidence = text->has_evidence;
    return run_stages(self, panel, text->query, scores, error);
}

const bw_method_functions bw_auto = {.has_families = true,
                                     .fit = bw_auto_fit,
                                     .prepare = prepare,
                                     .weigh = weigh,
                                     .conclude = conclude,
                                     .score_left_out = score_left_out};

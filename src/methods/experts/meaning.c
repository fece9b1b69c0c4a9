/* The expert on what a text means: each class's Gaussian, over the encoder's vector for the text.
 * Encoding takes a thousand times as long as all the rest, so it is asked late. Its one column has
 * the Gaussians' functions, as the bits of floats. */
#include "base/error.h"
#include "methods/experts/expert.h"
#include "methods/experts/folds.h"
#include "methods/experts/gaussians.h"
#include "text/encoder.h"

enum { ID = 2, FOLDS = BW_GAUSSIAN_FOLDS, MOST_CLASSES = 5000, ENOUGH_TEXTS = 500 };

/* The vectors are not really Gaussian, so their likelihood ratios are far too strong. This brings
 * them to the scale of the other experts' opinions, which the fit's penalty suits. */
#define USUAL_TRUST 0.15

typedef struct meaning {
    const bagwise_model *model;
    size_t dimensions, size;
    double *functions; /* see gaussians.h */
    uint8_t *folds;    /* in a fit */
} meaning;

static meaning *new_meaning(const bagwise_model *model, size_t sets, bw_arena *arena) {
    size_t dimensions = bagwise_encoder_spec_of(bagwise_model_encoder(model))->dimensions;
    size_t size = bw_gaussians_size(model->classes, dimensions);
    meaning *self = bw_arena_allocate(arena, 1, sizeof *self);
    if (self)
        *self = (meaning){model, dimensions, size,
                          .functions = bw_arena_zeroed(arena, sets * size, sizeof(double))};
    return self && self->functions ? self : NULL;
}

static void weigh_vector(size_t fold, const int8_t *vector, bw_opinion *opinion) {
    const meaning *self = opinion->state;
    double unit[BAGWISE_MAX_DIMENSIONS + 1];
    size_t width = self->dimensions + 1;
    const double *next = self->functions + fold * self->size;
    bw_unit_vector(vector, self->dimensions, unit);
    opinion->closeness = 0;
    for (size_t class_id = 0; class_id < self->model->classes; class_id++, next += 2 * width) {
        opinion->of_class[class_id] = USUAL_TRUST * bw_dot(next, unit, width);
        opinion->closeness = bw_at_least(bw_dot(next + width, unit, width), opinion->closeness);
    }
    bw_centre(self->model, opinion->of_class);
    opinion->has_evidence = true;
}

static void weigh_held_out(size_t text, bw_opinion *opinion) {
    const meaning *self = opinion->state;
    const bw_tables *tables = &self->model->tables;
    const int8_t *vector =
        bw_find_vector(&tables->vectors[BW_LABELLED], bw_at(&tables->sample.hash, text));
    if (vector)
        weigh_vector(self->folds[text], vector, opinion);
}

/* Encoders differ in how close they put any two texts. So the cosines are shifted and scaled, to
 * give the held-out texts' closeness a mean of 1 and a deviation of 0.2. */
static bagwise_status standardise_closeness(const meaning *self, bw_arena *arena) {
    size_t count = bw_min(self->model->tables.sample.hash.count, ENOUGH_TEXTS);
    bw_opinion opinion = {self, .of_class =
                                    bw_arena_allocate(arena, self->model->classes, sizeof(double))};
    BW_NEED(opinion.of_class);
    double mean = 0, squares = 0;
    for (size_t text = 0; text < count; text++) {
        weigh_held_out(text, &opinion);
        mean += opinion.closeness / (double)count;
        squares += opinion.closeness * opinion.closeness / (double)count;
    }
    double scale = 0.2 / sqrt(bw_at_least(squares - mean * mean, 1e-6));
    for (size_t i = 0; i < (FOLDS + 1) * self->model->classes; i++) {
        double *cosine = self->functions + (2 * i + 1) * (self->dimensions + 1);
        for (size_t j = 0; j < self->dimensions; j++)
            cosine[j] *= scale;
        cosine[self->dimensions] = 1 - scale * mean;
    }
    return BAGWISE_OK;
}

static bagwise_status derive(bagwise_model *draft, unsigned threads, const void **state,
                             bagwise_error *error) {
    if (!bagwise_model_encoder(draft) || !bw_has_choice(draft))
        return BAGWISE_OK;
    if (draft->classes > MOST_CLASSES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "more than %d classes; train with no `encoder`",
                       MOST_CLASSES);
    meaning *self = new_meaning(draft, FOLDS + 1, &draft->arena);
    BW_NEED(self);
    BW_TRY(bw_deal_folds(draft, FOLDS, threads, &draft->arena, &self->folds, error));
    BW_TRY(bw_fit_gaussians(draft, self->folds, threads, self->functions, error));
    BW_TRY(standardise_closeness(self, &draft->arena));
    float *stored = bw_arena_allocate(&draft->arena, self->size, sizeof *stored);
    BW_NEED(stored);
    for (size_t i = 0; i < self->size; i++)
        stored[i] = (float)self->functions[FOLDS * self->size + i];
    *draft->tables.experts[ID].columns = BW_COLUMN(stored, self->size);
    *state = self;
    return BAGWISE_OK;
}

static bagwise_status prepare(const bagwise_model *model, bw_arena *arena, const void **state) {
    const bw_column *stored = model->tables.experts[ID].columns;
    size_t dimensions = bw_dimensions(&model->tables.encoder);
    if (!dimensions || stored->count != bw_gaussians_size(model->classes, dimensions))
        return BAGWISE_OK;
    meaning *self = new_meaning(model, 1, arena);
    BW_NEED(self);
    bool is_sound = true;
    for (size_t i = 0; i < self->size; i++)
        is_sound &= fabs(self->functions[i] = bw_float_at(stored, i)) < 1e20;
    *state = is_sound ? self : NULL;
    return BAGWISE_OK;
}

/* An encoder gives a vector even for a blank text, which means nothing. */
static bagwise_status opine(bw_query *query, bw_opinion *opinion, bagwise_error *error) {
    int8_t vector[BAGWISE_MAX_DIMENSIONS];
    if (!query->analyzer.length)
        return BAGWISE_OK;
    BW_TRY(bw_encode_texts(bagwise_model_encoder(query->model), &query->text, 1, 1, vector, error));
    weigh_vector(0, vector, opinion);
    return BAGWISE_OK;
}

static void opine_left_out(const bw_left_out *text, bw_opinion *opinion) {
    weigh_held_out(text->sampled, opinion);
}

/* Asking about texts that are surer than 0.9 gains no accuracy that can be measured. */
const bw_expert bw_meaning_expert = {.name = "<meaning>",
                                     .id = ID,
                                     .starts = {1, 1},
                                     .doubt = 0.9,
                                     .derive = derive,
                                     .prepare = prepare,
                                     .opine = opine,
                                     .opine_left_out = opine_left_out};

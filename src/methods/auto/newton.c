/* Fitting a stage: a small logistic regression, solved by Newton's method. An optimiser from a
 * library would round differently on each processor, and a model's bytes must not. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "methods/auto/fit.h"

enum { MAX_STEPS = 40, MAX_HALVINGS = 14, MAX_SWEEPS = 3000 };

/* The cases are cut into parts of a fixed size, so that no sum depends on the threads. */
enum { PART_CASES = 512 };

/* ---- One case ---- */

/* `weights` are padded with zeros to `width`, a multiple of BW_LANES. */
BW_VECTORISED static void score_case(const bw_fit *fit, const bw_stage *stage, const bw_case *item,
                                     const double *weights, size_t width, const double *biases,
                                     double *restrict scores) {
    for (size_t i = 0; i < (stage->scales ? 1 : item->count); i++) {
        const float *features = item->features + i * fit->stride;
        double sums[BW_LANES] = {0};
        for (size_t first = 0; first < width; first += BW_LANES)
            for (size_t lane = 0; lane < BW_LANES; lane++)
                sums[lane] += weights[first + lane] * features[first + lane];
        scores[i] = ((sums[0] + sums[4]) + (sums[2] + sums[6])) +
                    ((sums[1] + sums[5]) + (sums[3] + sums[7]));
        scores[i] += stage->biases ? biases[item->candidates[i].class_id] : 0;
    }
    double scale = stage->scales ? bw_scale_of(scores[0]) : 0;
    for (size_t i = 0; stage->scales && i < item->count; i++)
        scores[i] = item->candidates[i].score * scale;
}

static size_t width_of(const bw_stage *stage) {
    return bw_stretch_count(stage->features, BW_LANES) * BW_LANES;
}

static void apply_stage(const bw_fit *fit, const bw_stage *stage) {
    double weights[BW_MAX_FEATURES] = {0}, scores[BW_MAX_CANDIDATES];
    memcpy(weights, stage->weights, stage->features * sizeof *weights);
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        if (!item->is_staged)
            continue;
        score_case(fit, stage, item, weights, width_of(stage), stage->biases, scores);
        for (size_t i = 0; i < item->count; i++)
            item->candidates[i].score = scores[i];
        fit->blend.head->settle(item);
    }
}

/* ---- The loss near a point ---- */

/* The unknowns are the biases, and then the padded weights. An expansion is the Hessian's lower
 * triangle, in `size` rows, then the gradient, and then the loss. */
typedef struct solver {
    const bw_fit *fit;
    const bw_stage *stage;
    size_t biases, width, size;
    size_t parts, expansion_size;
    double *point, *start, *tried, *step, *expansions;
} solver;

/* Under a softmax, the biases' part of the Hessian. */
static void add_bias_curvature(const solver *self, const bw_case *item, double weight,
                               const uint8_t *likely, size_t count, const double *curves,
                               double mass, double *hessian) {
    for (size_t i = 0; i < count; i++) {
        size_t one = item->candidates[likely[i]].class_id;
        hessian[one * self->size + one] += weight * curves[likely[i]];
        for (size_t j = 0; j <= i; j++) {
            size_t other = item->candidates[likely[j]].class_id;
            hessian[bw_max(one, other) * self->size + bw_min(one, other)] -=
                weight * curves[likely[i]] * curves[likely[j]] / mass;
        }
    }
}

/* The gradient adds up the weights' effects on the scores by their slopes, and the Hessian their
 * products by their curves; under a softmax, about their mean. Unlikely classes add little
 * to the Hessian, so a few stand for them all, which changes only the path to the minimum. */
BW_VECTORISED static void add_derivatives(const solver *self, const bw_case *item, double weight,
                                          const double *scores, const double *slopes,
                                          double *curves, double *restrict hessian) {
    const size_t size = self->size, biases = self->biases, width = self->width;
    const bool scales = self->stage->scales, centres = bw_centring(self->fit->draft) > 0;
    const size_t stride = scales ? 0 : self->fit->stride;
    double *gradient = hessian + size * size, mean[BW_MAX_FEATURES] = {0}, mass = 0;
    uint8_t likely[BW_MAX_CANDIDATES];
    size_t count = 0;
    double least = 8e-6 * (double)self->fit->cases.count; /* more cases can bear more noise */
    double passed = least * (double)(item->text % 16) / 16;
    for (size_t i = 0; i < item->count; i++) {
        const float *features = item->features + i * stride;
        double effect = scales ? scores[i] : 1, slope = weight * slopes[i];
        for (size_t first = 0; first < width; first += BW_LANES)
            for (size_t lane = 0; lane < BW_LANES; lane++)
                gradient[biases + first + lane] += slope * effect * features[first + lane];
        if (biases)
            gradient[item->candidates[i].class_id] += slope;
        if (curves[i] < least && fabs(slopes[i]) < 0.5) {
            if ((passed += curves[i]) < least)
                continue;
            passed -= curves[i] = least;
        }
        likely[count++] = (uint8_t)i;
        mass += curves[i];
        for (size_t feature = 0; centres && feature < width; feature++)
            mean[feature] += curves[i] * effect * features[feature];
    }
    for (size_t place = 0; count > centres && place < count; place++) {
        size_t i = likely[place];
        double effect = scales ? scores[i] : 1, share = centres ? 1 / mass : 0,
               centred[BW_MAX_FEATURES] = {0};
        for (size_t first = 0; first < width; first += BW_LANES)
            for (size_t lane = 0; lane < BW_LANES; lane++)
                centred[first + lane] =
                    effect * item->features[i * stride + first + lane] - share * mean[first + lane];
        for (size_t feature = 0; feature < self->stage->features; feature++) {
            double *row = hessian + (biases + feature) * size;
            double scaled = weight * curves[i] * centred[feature];
            for (size_t first = 0; first <= feature; first += BW_LANES)
                for (size_t lane = 0; lane < BW_LANES; lane++)
                    row[biases + first + lane] += scaled * centred[first + lane];
            if (biases)
                row[item->candidates[i].class_id] += scaled;
        }
    }
    if (biases && count > 1)
        add_bias_curvature(self, item, weight, likely, count, curves, mass, hessian);
}

static bagwise_status expand_part(void *context, bw_task task) {
    const solver *self = context;
    const bw_fit *fit = self->fit;
    double *expansion = self->expansions + task.number * self->expansion_size, loss = 0;
    memset(expansion, 0, self->expansion_size * sizeof *expansion);
    for (bw_range own = task.items; own.first < own.end; own.first++) {
        const bw_case *item = &fit->cases.items[own.first];
        double scores[BW_MAX_CANDIDATES], slopes[BW_MAX_CANDIDATES], curves[BW_MAX_CANDIDATES];
        double weight = bw_case_weight(item, self->stage->kind) +
                        self->stage->repeats_say * fmin(bw_case_weight(item, BW_REPEAT), 1);
        if (weight == 0)
            continue;
        score_case(fit, self->stage, item, self->tried + self->biases, self->width, self->tried,
                   scores);
        loss += weight * fit->blend.head->loss(item, scores, slopes, curves);
        add_derivatives(self, item, weight, scores, slopes, curves, expansion);
    }
    expansion[self->expansion_size - 1] = loss;
    return BAGWISE_OK;
}

/* Makes the first expansion that of the whole loss at the point tried, and returns the loss. */
static double expand(solver *self) {
    double *hessian = self->expansions, *gradient = hessian + self->size * self->size;
    double *loss = gradient + self->size;
    (void)bw_parallel(self->fit->threads, self->fit->cases.count, PART_CASES, expand_part, self,
                      NULL);
    for (size_t part = 1; part < self->parts; part++)
        bw_add_scaled(hessian, hessian + part * self->expansion_size, 1, self->expansion_size);
    for (size_t i = 0; i < self->size; i++) {
        double penalty = i < self->biases ? self->stage->bias_penalty : self->stage->penalty;
        double distance = self->tried[i] - self->start[i];
        *loss += penalty * distance * distance;
        gradient[i] += 2 * penalty * distance;
        hessian[i * self->size + i] += 2 * penalty;
    }
    return *loss;
}

/* ---- Descending ---- */

/* Coordinate descent on what is left when the biases are eliminated; it suits the bounds. */
static void step_weights(const solver *self, const double *hessian, const double *gradient) {
    size_t size = self->size, end = self->biases + self->stage->features;
    double *step = self->step, moved = 1;
    for (int sweep = 0; sweep < MAX_SWEEPS && moved > 1e-6; sweep++) {
        moved = 0;
        for (size_t i = self->biases; i < end; i++) {
            double slope = gradient[i];
            for (size_t j = self->biases; j < end; j++)
                slope += hessian[bw_max(i, j) * size + bw_min(i, j)] * step[j];
            double next = step[i] - slope / hessian[i * size + i];
            if (i < self->biases + self->stage->bounded)
                next = bw_at_least(next, -self->point[i]);
            moved += fabs(next - step[i]);
            step[i] = next;
        }
    }
}

/* Minimises the expansion, and spoils it. Returns the fall in loss that its slope promises. */
static double find_step(const solver *self) {
    size_t size = self->size;
    double *hessian = self->expansions, *column = self->step;
    double *gradient = memcpy(self->tried, hessian + size * size, size * sizeof(double));
    for (size_t pivot = 0; pivot < self->biases; pivot++)
        for (size_t i = pivot + 1; i < size; i++) {
            column[i] = hessian[i * size + pivot];
            double factor = -column[i] / hessian[pivot * size + pivot];
            bw_add_scaled(hessian + i * size + pivot + 1, column + pivot + 1, factor, i - pivot);
            gradient[i] += factor * gradient[pivot];
        }
    memset(self->step, 0, size * sizeof(double));
    step_weights(self, hessian, gradient);
    for (size_t pivot = self->biases; pivot--;) {
        double slope = gradient[pivot];
        for (size_t i = pivot + 1; i < size; i++)
            slope += hessian[i * size + pivot] * self->step[i];
        self->step[pivot] = -slope / hessian[pivot * size + pivot];
    }
    return -bw_dot(hessian + size * size, self->step, size);
}

/* Takes the longest of the step, its half, its quarter... that lowers the loss. */
static bool take_step(solver *self, double *loss) {
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        for (size_t i = 0; i < self->size; i++)
            self->tried[i] = self->point[i] + self->step[i] / (1 << halvings);
        double lower = expand(self);
        if (lower < *loss) {
            *loss = lower;
            memcpy(self->point, self->tried, self->size * sizeof(double));
            return true;
        }
    }
    return false;
}

static bagwise_status minimise(const bw_fit *fit, const bw_stage *stage) {
    size_t biases = stage->biases ? fit->draft->classes : 0, size = biases + width_of(stage);
    solver self = {fit,
                   stage,
                   biases,
                   width_of(stage),
                   size,
                   .parts = bw_stretch_count(fit->cases.count, PART_CASES),
                   .expansion_size = size * size + size + 1};
    SCOPED_BLOCK double *block =
        bw_allocate_zeroed(4 * size + self.parts * self.expansion_size, sizeof(double));
    BW_NEED(self.point = block);
    memcpy(self.point + biases, stage->weights, stage->features * sizeof(double));
    self.start = memcpy(self.point + size, self.point, size * sizeof(double));
    self.tried = memcpy(self.start + size, self.point, size * sizeof(double));
    self.step = self.tried + size;
    self.expansions = self.step + size;
    double loss = expand(&self);
    for (int steps = 0; steps < MAX_STEPS; steps++)
        if (!(find_step(&self) > 2e-4 * loss) || !take_step(&self, &loss))
            break;
    if (biases)
        memcpy(stage->biases, self.point, biases * sizeof(double));
    memcpy(stage->weights, self.point + biases, stage->features * sizeof(double));
    return BAGWISE_OK;
}

bagwise_status bw_fit_stage(const bw_fit *fit, const bw_stage *stage) {
    if (!fit->is_frozen && fit->cases.count)
        BW_TRY(minimise(fit, stage));
    if (!stage->is_optional || stage->weights[0] > 0)
        apply_stage(fit, stage);
    return BAGWISE_OK;
}

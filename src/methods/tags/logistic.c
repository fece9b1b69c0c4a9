#include "methods/tags/logistic.h"

#include "base/error.h"
#include "base/maths.h"
#include "base/parallel.h"

enum { FEATURES = BW_LOGISTIC_FEATURES, MAX_STEPS = 40, MAX_HALVINGS = 14, MAX_SWEEPS = 2000 };

/* The rows are cut into parts of a fixed size, so that no sum depends on the threads. */
enum { BLOCK = 128, PART = 128 * BLOCK };

/* The loss near some weights. Only the Hessian's lower triangle is kept. */
typedef struct expansion {
    double loss, gradient[FEATURES], hessian[FEATURES][FEATURES];
} expansion;

typedef struct solver {
    const bw_logistic *problem;
    double start[FEATURES], tried[FEATURES];
    expansion *parts;
    unsigned threads;
} solver;

BW_VECTORISED void bw_sigmoid_all(const double *restrict scores, double *restrict probabilities,
                                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        double odds = bw_exp(-fabs(scores[i]));
        probabilities[i] = (scores[i] < 0 ? odds : 1) / (1 + odds);
    }
}

BW_VECTORISED static void score_rows(const bw_logistic *problem, const double *weights,
                                     size_t first, size_t count, double *restrict scores) {
    memset(scores, 0, count * sizeof *scores);
    for (size_t feature = 0; feature < problem->features; feature++) {
        const float *values = problem->values + feature * problem->rows + first;
        for (size_t i = 0; i < count; i++)
            scores[i] += weights[feature] * values[i];
    }
}

void bw_logistic_scores(const bw_logistic *problem, const double *weights, double *scores) {
    score_rows(problem, weights, 0, problem->rows, scores);
}

/* loss = ln(1 + e^z) - yz, where ln(1 + e^z) = max(z, 0) - ln max(p, 1 - p). */
BW_VECTORISED static void add_block(const solver *self, size_t first, size_t count,
                                    expansion *total) {
    const bw_logistic *problem = self->problem;
    const double *targets = problem->targets + first, *importance = problem->importance + first;
    double scores[BLOCK], chances[BLOCK], losses[BLOCK], slopes[BLOCK], curves[BLOCK];
    score_rows(problem, self->tried, first, count, scores);
    bw_sigmoid_all(scores, chances, count);
    for (size_t i = 0; i < count; i++) {
        losses[i] = bw_at_least(scores[i], 0) - targets[i] * scores[i] -
                    bw_log(bw_at_least(chances[i], 1 - chances[i]));
        slopes[i] = importance[i] * (chances[i] - targets[i]);
        curves[i] = importance[i] * chances[i] * (1 - chances[i]);
    }
    total->loss += bw_dot(losses, importance, count);
    double values[FEATURES][BLOCK], curved[BLOCK];
    for (size_t feature = 0; feature < problem->features; feature++) {
        const float *narrow = problem->values + feature * problem->rows + first;
        for (size_t i = 0; i < count; i++) {
            values[feature][i] = narrow[i];
            curved[i] = curves[i] * narrow[i];
        }
        total->gradient[feature] += bw_dot(values[feature], slopes, count);
        for (size_t other = 0; other <= feature; other++)
            total->hessian[feature][other] += bw_dot(curved, values[other], count);
    }
}

static bagwise_status expand_part(void *context, size_t task, unsigned worker,
                                  bagwise_error *error) {
    (void)worker, (void)error;
    const solver *self = context;
    self->parts[task] = (expansion){0};
    for (bw_range rows = bw_stretch_at(self->problem->rows, PART, task); rows.first < rows.end;
         rows.first += BLOCK)
        add_block(self, rows.first, bw_min(BLOCK, rows.end - rows.first), &self->parts[task]);
    return BAGWISE_OK;
}

static bagwise_status expand(solver *self, expansion *total, bagwise_error *error) {
    const bw_logistic *problem = self->problem;
    size_t parts = bw_stretch_count(problem->rows, PART);
    BW_TRY(bw_parallel(self->threads, parts, expand_part, self, error));
    *total = (expansion){0};
    for (size_t i = 0; i < problem->features; i++) {
        double distance = self->tried[i] - self->start[i];
        total->loss += problem->penalty * distance * distance;
        total->gradient[i] = 2 * problem->penalty * distance;
        total->hessian[i][i] = 2 * problem->penalty;
    }
    for (const expansion *part = self->parts; part < self->parts + parts; part++) {
        total->loss += part->loss;
        bw_add_scaled(total->gradient, part->gradient, 1, FEATURES);
        for (size_t i = 0; i < problem->features; i++)
            bw_add_scaled(total->hessian[i], part->hessian[i], 1, i + 1);
    }
    return BAGWISE_OK;
}

/* Minimises the expansion by coordinate descent, which suits the bounds. Returns the fall in loss
 * that its slope promises. */
static double find_step(const bw_logistic *problem, const expansion *near, const double *weights,
                        double *step) {
    size_t features = problem->features;
    memset(step, 0, features * sizeof *step);
    double moved = 1;
    for (int sweep = 0; sweep < MAX_SWEEPS && moved > 1e-5; sweep++) {
        moved = 0;
        for (size_t i = 0; i < features; i++) {
            double slope = near->gradient[i];
            for (size_t j = 0; j < features; j++)
                slope += near->hessian[bw_max(i, j)][bw_min(i, j)] * step[j];
            double next = step[i] - slope / near->hessian[i][i];
            next = i < problem->bounded ? bw_at_least(next, -weights[i]) : next;
            moved += fabs(next - step[i]);
            step[i] = next;
        }
    }
    return -bw_dot(near->gradient, step, features);
}

static bagwise_status descend(solver *self, double *weights, bagwise_error *error) {
    const bw_logistic *problem = self->problem;
    expansion near, next;
    BW_TRY(expand(self, &near, error));
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        double step[FEATURES];
        if (!(find_step(problem, &near, weights, step) > 2e-4 * near.loss))
            break;
        /* Takes the longest of the step, its half, its quarter... that lowers the loss. */
        next.loss = INFINITY;
        for (int halvings = 0; !(next.loss < near.loss); halvings++) {
            if (halvings == MAX_HALVINGS)
                return BAGWISE_OK;
            for (size_t i = 0; i < problem->features; i++)
                self->tried[i] = weights[i] + step[i] / (1 << halvings);
            BW_TRY(expand(self, &next, error));
        }
        near = next;
        memcpy(weights, self->tried, problem->features * sizeof *weights);
    }
    return BAGWISE_OK;
}

bagwise_status bw_logistic_fit(const bw_logistic *problem, double *weights, unsigned threads,
                               bagwise_error *error) {
    solver self = {.problem = problem, .threads = threads};
    memcpy(self.start, weights, problem->features * sizeof *weights);
    memcpy(self.tried, weights, problem->features * sizeof *weights);
    BW_NEED(self.parts = bw_allocate(bw_stretch_count(problem->rows, PART), sizeof *self.parts));
    bagwise_status status = descend(&self, weights, error);
    free(self.parts);
    return status;
}

#include "methods/auto/newton.h"

#include "base/error.h"

/* Beyond this many classes the sample has too few texts in each to fit a bias for it. */
enum { MAX_BIASES = 256, MAX_STEPS = 30, MAX_HALVINGS = 12, MAX_SWEEPS = 5000 };

/* The unknowns are the biases that are fitted, and then the experts' weights. */
typedef struct solver {
    const bw_case *cases;
    size_t count, biases, size;
    double *point, *start, *penalty, *candidate, *step;
    double *gradient, *hessian; /* at the last point evaluated; the lower triangle */
    double *class_biases;
} solver;

/* The gradient adds up the unknowns' effects by their slopes, and the Hessian is their covariance
 * under the probabilities. Unlikely classes add almost nothing to that, and
 * leaving them out changes only the path to the minimum. */
BW_VECTORISED static void add_derivatives(const solver *self, const bw_case *item,
                                          const double *probabilities, const double *slopes) {
    const size_t count = item->count, size = self->size, biases = self->biases;
    double effects[BW_MAX_RIVALS][BW_EXPERTS], shares[BW_MAX_RIVALS];
    double gradient[BW_EXPERTS] = {0}, mean[BW_EXPERTS] = {0}, mass = 0;
    size_t classes[BW_MAX_RIVALS], likely = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t id = 0; id < BW_EXPERTS; id++)
            effects[likely][id] = item->opinions[id * count + i];
        for (size_t id = 0; id < BW_EXPERTS; id++)
            gradient[id] += slopes[i] * effects[likely][id];
        if (biases)
            self->gradient[item->classes[i]] += slopes[i];
        if (probabilities[i] > 1e-3) {
            classes[likely] = item->classes[i];
            mass += shares[likely++] = probabilities[i];
        }
    }
    for (size_t id = 0; id < BW_EXPERTS; id++)
        self->gradient[biases + id] += gradient[id];
    for (size_t i = 0; i < likely; i++) {
        shares[i] /= mass;
        for (size_t id = 0; id < BW_EXPERTS; id++)
            mean[id] += shares[i] * effects[i][id];
    }
    for (size_t i = 0; likely > 1 && i < likely; i++) {
        double centred[BW_EXPERTS];
        for (size_t id = 0; id < BW_EXPERTS; id++)
            centred[id] = effects[i][id] - mean[id];
        for (size_t id = 0; id < BW_EXPERTS; id++) {
            double *row = self->hessian + (biases + id) * size, scaled = shares[i] * centred[id];
            for (size_t other = 0; other < BW_EXPERTS; other++)
                row[biases + other] += scaled * centred[other];
            if (biases)
                row[classes[i]] += scaled;
        }
        if (!biases)
            continue;
        self->hessian[classes[i] * size + classes[i]] += shares[i];
        for (size_t j = 0; j <= i; j++)
            self->hessian[bw_max(classes[i], classes[j]) * size + bw_min(classes[i], classes[j])] -=
                shares[i] * shares[j];
    }
}

static double evaluate(const solver *self, const double *point) {
    size_t size = self->size;
    double loss = 0;
    memset(self->hessian, 0, size * size * sizeof(double));
    for (size_t i = 0; i < size; i++) {
        double distance = point[i] - self->start[i];
        loss += self->penalty[i] * distance * distance;
        self->gradient[i] = 2 * self->penalty[i] * distance;
        self->hessian[i * size + i] = 2 * self->penalty[i];
    }
    memcpy(self->class_biases, point, self->biases * sizeof(double));
    for (const bw_case *item = self->cases; item < self->cases + self->count; item++) {
        double scores[BW_MAX_RIVALS], probabilities[BW_MAX_RIVALS], slopes[BW_MAX_RIVALS];
        bw_score_case(item, point + self->biases, self->class_biases, scores);
        loss += bw_case_loss(item, scores, probabilities, slopes);
        add_derivatives(self, item, probabilities, slopes);
    }
    return loss;
}

/* Coordinate descent on what is left when the biases are eliminated; it suits the bounds. */
static void step_weights(const solver *self) {
    size_t size = self->size;
    double *step = self->step;
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        double moved = 0;
        for (size_t i = self->biases; i < size; i++) {
            double slope = self->gradient[i];
            for (size_t j = self->biases; j < size; j++)
                slope += self->hessian[bw_max(i, j) * size + bw_min(i, j)] * step[j];
            double next =
                bw_at_least(step[i] - slope / self->hessian[i * size + i], -self->point[i]);
            moved += fabs(next - step[i]);
            step[i] = next;
        }
        if (moved < 1e-6)
            break;
    }
}

/* Minimises the quadratic model. Returns the fall in loss that its slope promises. */
static double find_step(const solver *self) {
    size_t size = self->size;
    double *hessian = self->hessian, *column = self->candidate, promised = 0;
    double gradient[MAX_BIASES + BW_EXPERTS];
    memcpy(gradient, self->gradient, size * sizeof *gradient);
    memset(self->step, 0, size * sizeof(double));
    for (size_t pivot = 0; pivot < self->biases; pivot++)
        for (size_t i = pivot + 1; i < size; i++) {
            column[i] = hessian[i * size + pivot];
            double factor = -column[i] / hessian[pivot * size + pivot];
            bw_add_scaled(hessian + i * size + pivot + 1, column + pivot + 1, factor, i - pivot);
            self->gradient[i] += factor * self->gradient[pivot];
        }
    step_weights(self);
    for (size_t pivot = self->biases; pivot--;) {
        double slope = self->gradient[pivot];
        for (size_t i = pivot + 1; i < size; i++)
            slope += hessian[i * size + pivot] * self->step[i];
        self->step[pivot] = -slope / hessian[pivot * size + pivot];
    }
    for (size_t i = 0; i < size; i++)
        promised -= gradient[i] * self->step[i];
    return promised;
}

/* Takes the longest of the step, its half, its quarter... that lowers the loss. */
static bool take_step(const solver *self, double *loss) {
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        for (size_t i = 0; i < self->size; i++)
            self->candidate[i] = self->point[i] + self->step[i] / (1 << halvings);
        double lower = evaluate(self, self->candidate);
        if (lower < *loss) {
            *loss = lower;
            memcpy(self->point, self->candidate, self->size * sizeof(double));
            return true;
        }
    }
    return false;
}

bagwise_status bw_minimise(bw_cases cases, size_t classes, double *weights, double *biases) {
    size_t count = cases.count;
    size_t fitted = classes <= MAX_BIASES ? classes : 0, size = fitted + BW_EXPERTS;
    double *block = bw_allocate_zeroed((6 + size) * size + classes, sizeof *block);
    BW_NEED(block);
    solver self = {.cases = cases.items, .count = count, .biases = fitted, .size = size};
    double **vectors[] = {&self.point, &self.start,    &self.penalty, &self.candidate,
                          &self.step,  &self.gradient, &self.hessian};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = block + i * size;
    self.class_biases = self.hessian + size * size;

    /* On a handful of texts the fit is noise, so the penalties grow as the cases dwindle. */
    double scarcity = 1 / ((double)count * (double)count);
    for (size_t i = 0; i < size; i++) {
        self.point[i] = self.start[i] = i < fitted ? 0 : weights[i - fitted];
        self.penalty[i] = i < fitted ? 0.5 + 100 * scarcity : 3 + 3000 * scarcity;
    }
    double loss = evaluate(&self, self.point), enough = 1e-5 * (double)count;
    for (int steps = 0; steps < MAX_STEPS; steps++)
        if (!(find_step(&self) > enough) || !take_step(&self, &loss))
            break;
    memcpy(biases, self.point, fitted * sizeof *biases);
    memcpy(weights, self.point + fitted, BW_EXPERTS * sizeof *weights);
    free(block);
    return BAGWISE_OK;
}

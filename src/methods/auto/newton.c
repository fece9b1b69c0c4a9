#include "methods/auto/newton.h"

#include "base/error.h"
#include "methods/auto/trial.h"

/* Beyond this many classes the sample has too few texts in each to fit a bias for it. */
enum { MAX_BIASES = 256, MAX_STEPS = 30, MAX_HALVINGS = 12, MAX_SWEEPS = 5000 };

/* The unknowns are the biases that are fitted, and then the parameters. */
typedef struct solver {
    const bw_cases *cases;
    size_t biases, size;
    double *point, *start, *penalty, *candidate, *step;
    double *gradient, *hessian; /* at the last point evaluated; the lower triangle */
    double *class_biases, *opinions, *scores, *probabilities, *residuals;
    uint32_t *likely;
} solver;

void bw_score_case(const bw_cases *cases, size_t index, const double *parameters,
                   const double *biases, double *opinions, double *scores) {
    const float *narrow = cases->items[index].opinions;
    for (size_t i = 0; i < BW_PARAMETERS * cases->classes; i++)
        opinions[i] = narrow[i];
    bw_weigh_opinions(opinions, parameters, biases, cases->classes, scores);
}

/* Returns the loss, and leaves residuals = probabilities - targets. Where every copy has the same
 * several labels, any of them is right. Where copies disagree, each label has its share. */
static double case_loss(const solver *self, const bw_case *item, double log_total) {
    const bw_sample_table *sample = self->cases->sample;
    double votes = 0, likelihood = 0, loss = 0;
    for (size_t i = item->votes.first; i < item->votes.end; i++) {
        votes += (double)bw_at(&sample->vote_documents, i);
        likelihood += self->probabilities[bw_at(&sample->vote_class, i)];
    }
    bool any_is_right = votes == item->copies * (double)(item->votes.end - item->votes.first) &&
                        likelihood > 1e-100;
    memcpy(self->residuals, self->probabilities, self->cases->classes * sizeof(double));
    for (size_t i = item->votes.first; i < item->votes.end; i++) {
        size_t class_id = bw_at(&sample->vote_class, i);
        double target = any_is_right
                            ? self->probabilities[class_id] / likelihood
                            : (double)bw_at(&sample->vote_documents, i) / bw_at_least(votes, 1);
        self->residuals[class_id] -= target;
        loss += target * (log_total - self->scores[class_id]);
    }
    return any_is_right ? -bw_log(likelihood) : loss;
}

/* The covariance of the unknowns' effects under the probabilities. Unlikely classes add almost
 * nothing to it, and leaving them out changes only the path to the minimum. */
static void add_curvature(const solver *self) {
    size_t classes = self->cases->classes, size = self->size, biases = self->biases, count = 0;
    double least = 0.05 / (double)bw_max(classes, 50), mass = 0, mean[BW_PARAMETERS] = {0};
    for (size_t class_id = 0; class_id < classes; class_id++) {
        self->likely[count] = (uint32_t)class_id;
        count += self->probabilities[class_id] > least;
    }
    for (size_t i = 0; i < count; i++)
        mass += self->probabilities[self->likely[i]];
    for (size_t i = 0; i < count; i++) {
        double share = self->probabilities[self->likely[i]] /= mass;
        for (size_t j = 0; j < BW_PARAMETERS; j++)
            mean[j] += share * self->opinions[j * classes + self->likely[i]];
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        size_t class_id = self->likely[i];
        double share = self->probabilities[class_id], centred[BW_PARAMETERS];
        for (size_t j = 0; j < BW_PARAMETERS; j++)
            centred[j] = self->opinions[j * classes + class_id] - mean[j];
        for (size_t j = 0; j < BW_PARAMETERS; j++) {
            double *row = self->hessian + (biases + j) * size;
            for (size_t k = 0; k < BW_PARAMETERS; k++)
                row[biases + k] += share * centred[j] * centred[k];
            if (biases)
                row[class_id] += share * centred[j];
        }
        if (!biases)
            continue;
        self->hessian[class_id * size + class_id] += share;
        for (size_t j = 0; j <= i; j++)
            self->hessian[class_id * size + self->likely[j]] -=
                share * self->probabilities[self->likely[j]];
    }
}

static double evaluate(const solver *self, const double *point) {
    size_t classes = self->cases->classes, size = self->size;
    double loss = 0;
    memset(self->hessian, 0, size * size * sizeof(double));
    for (size_t i = 0; i < size; i++) {
        double distance = point[i] - self->start[i];
        loss += self->penalty[i] * distance * distance;
        self->gradient[i] = 2 * self->penalty[i] * distance;
        self->hessian[i * size + i] = 2 * self->penalty[i];
    }
    memcpy(self->class_biases, point, self->biases * sizeof(double));
    for (size_t i = 0; i < self->cases->count; i++) {
        bw_score_case(self->cases, i, point + self->biases, self->class_biases, self->opinions,
                      self->scores);
        double log_total = bw_softmax(self->scores, self->probabilities, classes);
        loss += case_loss(self, &self->cases->items[i], log_total);
        bw_add_scaled(self->gradient, self->residuals, 1, self->biases);
        for (size_t j = 0; j < BW_PARAMETERS; j++)
            self->gradient[self->biases + j] +=
                bw_dot(self->opinions + j * classes, self->residuals, classes);
        add_curvature(self);
    }
    return loss;
}

/* Coordinate descent on what is left when the biases are eliminated; it suits the bounds. */
static void step_parameters(const solver *self) {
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
    double gradient[MAX_BIASES + BW_PARAMETERS];
    memcpy(gradient, self->gradient, size * sizeof *gradient);
    memset(self->step, 0, size * sizeof(double));
    for (size_t pivot = 0; pivot < self->biases; pivot++)
        for (size_t i = pivot + 1; i < size; i++) {
            column[i] = hessian[i * size + pivot];
            double factor = -column[i] / hessian[pivot * size + pivot];
            bw_add_scaled(hessian + i * size + pivot + 1, column + pivot + 1, factor, i - pivot);
            self->gradient[i] += factor * self->gradient[pivot];
        }
    step_parameters(self);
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

static double *carve(double **block, size_t count) {
    *block += count;
    return *block - count;
}

bagwise_status bw_minimise(const bw_cases *cases, double *parameters, double *biases) {
    size_t classes = cases->classes, fitted = classes <= MAX_BIASES ? classes : 0;
    size_t size = fitted + BW_PARAMETERS;
    double *block =
        bw_allocate_zeroed((size + 6) * size + (BW_PARAMETERS + 5) * classes, sizeof *block);
    BW_NEED(block);
    double *next = block;
    solver self = {.cases = cases, .biases = fitted, .size = size};
    double **vectors[] = {&self.point,     &self.start, &self.penalty,
                          &self.candidate, &self.step,  &self.gradient};
    double **by_class[] = {&self.class_biases, &self.scores, &self.probabilities, &self.residuals};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = carve(&next, size);
    for (size_t i = 0; i < sizeof by_class / sizeof *by_class; i++)
        *by_class[i] = carve(&next, classes);
    self.hessian = carve(&next, size * size);
    self.opinions = carve(&next, BW_PARAMETERS * classes);
    self.likely = (uint32_t *)next;

    /* On a handful of texts the fit is noise, so the penalties grow as the cases dwindle. */
    double scarcity = 1 / ((double)cases->count * (double)cases->count);
    for (size_t i = 0; i < size; i++) {
        self.point[i] = self.start[i] = i < fitted ? 0 : parameters[i - fitted];
        self.penalty[i] = i < fitted ? 0.5 + 100 * scarcity : 3 + 3000 * scarcity;
    }
    double loss = evaluate(&self, self.point), enough = 1e-5 * (double)cases->count;
    for (int steps = 0; steps < MAX_STEPS; steps++)
        if (!(find_step(&self) > enough) || !take_step(&self, &loss))
            break;
    memcpy(biases, self.point, fitted * sizeof *biases);
    memcpy(parameters, self.point + fitted, BW_PARAMETERS * sizeof *parameters);
    free(block);
    return BAGWISE_OK;
}

/* Each round makes profiles from the classes' sums, labels the pool softly with them, and adds it
 * to the seeds to give the next sums. Three things keep that from drifting: a text is scored
 * without its own sums, the scores are standardised, and the classes are held near their expected
 * sizes. */
#include "methods/experts/em.h"

#include "base/error.h"
#include "base/maths.h"
#include "base/scope.h"

enum { ROUNDS = 5, BALANCING_STEPS = 3, TEXTS_FOR_SCALE = 500, RUN = 256 };

#define SHARPNESS 2.0      /* the scale of the standardised scores */
#define KEYWORD_WEIGHT 3.0 /* beside those */
#define LEAST_SHARE 0.03   /* a text adds nothing to a class that is less likely */
#define OWN_SHARE 0.2      /* a smaller one sways its own score too little to be worth taking out */
#define GINI_DOUBT 3.0

typedef struct solver {
    bw_em_problem problem;
    float *sums, *profiles;       /* [feature x width + class] */
    float *shares;                /* [text x width + class]: what it added; then its scores */
    float *trust, *emphases;      /* by feature: 1 / its smoothing, and g */
    double *targets, *balances;   /* by class: its expected texts, and 1 / its total */
    double *row, *factors, *mass; /* scratch, by class */
} solver;

BW_VECTORISED static void add_rows(const bw_entry *entries, size_t count, const float *profiles,
                                   size_t width, float *restrict scores) {
    for (size_t first = 0; first < width; first += BW_EM_LANES) {
        float sums[BW_EM_LANES] = {0};
        for (size_t i = 0; i < count; i++) {
            const float *row = profiles + entries[i].column * width + first;
            for (size_t lane = 0; lane < BW_EM_LANES; lane++)
                sums[lane] += entries[i].value * row[lane];
        }
        memcpy(scores + first, sums, sizeof sums);
    }
}

void bw_em_score(const bw_em_problem *problem, const float *profiles, size_t row, float *scores) {
    bw_range own = bw_row_of(problem->values, row);
    add_rows(problem->values->entries.items + own.first, own.end - own.first, profiles,
             problem->width, scores);
}

/* A feature is smoothed in proportion to the root of its sum in the pool. */
static void find_trust(const solver *self) {
    const bw_matrix *values = self->problem.values;
    for (size_t i = 0; i < values->starts.items[self->problem.texts]; i++)
        self->trust[values->entries.items[i].column] += values->entries.items[i].value;
    double all = 0;
    for (size_t i = 0; i < self->problem.features; i++)
        all += self->trust[i] = sqrtf(self->trust[i] + 1e-3F);
    for (size_t i = 0; i < self->problem.features; i++)
        self->trust[i] = (float)all / self->trust[i];
}

/* With u a feature's share of a class's total:  profile = g x ln(1 + u x trust),  less its mean.
 * The emphasis g is the fourth root of the Gini emphasis in ratios.c. */
static void make_profiles(const solver *self) {
    size_t classes = self->problem.classes, width = self->problem.width;
    double mean_total = 0, *row = self->row;
    memset(self->balances, 0, classes * sizeof(double));
    for (size_t i = 0; i < self->problem.features; i++)
        for (size_t c = 0; c < classes; c++)
            self->balances[c] += self->sums[i * width + c];
    for (size_t c = 0; c < classes; c++) {
        mean_total += (self->balances[c] + 1e-3) / (double)classes;
        self->balances[c] = 1 / (self->balances[c] + 1e-3);
    }
    for (size_t i = 0; i < self->problem.features; i++) {
        double all = 0, squares = 0, mean = 0;
        for (size_t c = 0; c < classes; c++) {
            double share = self->sums[i * width + c] * self->balances[c];
            all += share;
            squares += share * share;
            row[c] = 1 + share * self->trust[i];
        }
        for (size_t c = classes; c < width; c++)
            row[c] = 1;
        bw_log_all(row, width);
        for (size_t c = 0; c < classes; c++)
            mean += row[c];
        mean /= (double)classes;
        double doubted = all + GINI_DOUBT / mean_total;
        double spread = bw_at_least((double)classes * squares - all * all, 0);
        double emphasis = sqrt(sqrt(spread / (double)(classes - 1)) / doubted);
        self->emphases[i] = (float)emphasis;
        for (size_t c = 0; c < classes; c++)
            self->profiles[i * width + c] = (float)((row[c] - mean) * emphasis);
    }
}

/* How much of a text's score in a class comes from the `share` of it that is in that class's sums.
 */
static double own_part(const solver *self, bw_range own, size_t class_id, double share) {
    const bw_entry *entries = self->problem.values->entries.items;
    double part = 0, ratios[RUN], values[RUN];
    for (; own.first < own.end; own.first += RUN) {
        size_t count = bw_min(RUN, own.end - own.first);
        for (size_t i = 0; i < count; i++) {
            bw_entry entry = entries[own.first + i];
            double sum = self->sums[entry.column * self->problem.width + class_id];
            double scale = self->balances[class_id] * self->trust[entry.column];
            ratios[i] = (1 + sum * scale) / (1 + bw_at_least(sum - share * entry.value, 0) * scale);
            values[i] = entry.value * self->emphases[entry.column];
        }
        bw_log_all(ratios, count);
        part += bw_dot(ratios, values, count);
    }
    return part;
}

/* Replaces the first texts' shares with scores, and returns their standard deviation. */
static double score_pool(const solver *self, size_t texts, float *scores) {
    size_t classes = self->problem.classes;
    double squares = 0;
    for (size_t text = 0; text < texts; text++) {
        float *shares = self->shares + text * self->problem.width;
        bw_em_score(&self->problem, self->profiles, text, scores);
        for (size_t c = 0; c < classes; c++) {
            if (shares[c] > OWN_SHARE)
                scores[c] -=
                    (float)own_part(self, bw_row_of(self->problem.values, text), c, shares[c]);
            shares[c] = scores[c];
            squares += (double)scores[c] * scores[c];
        }
    }
    return bw_at_least(sqrt(squares / (double)(texts * classes)), 1e-3);
}

static void scores_to_shares(const solver *self, double deviation) {
    const bw_matrix *keywords = self->problem.keywords;
    size_t classes = self->problem.classes;
    for (size_t text = 0; text < self->problem.texts; text++) {
        float *shares = self->shares + text * self->problem.width;
        for (size_t c = 0; c < classes; c++)
            self->row[c] = shares[c] * (SHARPNESS / deviation);
        for (bw_range own = bw_row_of(keywords, text); own.first < own.end; own.first++)
            self->row[keywords->entries.items[own.first].column] +=
                KEYWORD_WEIGHT * keywords->entries.items[own.first].value;
        bw_softmax(self->row, self->mass, classes);
        for (size_t c = 0; c < classes; c++)
            shares[c] = (float)bw_at_least(self->mass[c], 1e-12);
    }
}

/* Sinkhorn's scaling: of the classes toward their targets, then of each text's shares to 1. */
static void balance(const solver *self) {
    size_t classes = self->problem.classes;
    for (size_t c = 0; c < classes; c++)
        self->factors[c] = 1;
    for (int step = 0; step <= BALANCING_STEPS; step++) {
        memset(self->mass, 0, classes * sizeof(double));
        for (size_t text = 0; text < self->problem.texts; text++) {
            float *shares = self->shares + text * self->problem.width;
            double all = 0;
            for (size_t c = 0; c < classes; c++)
                all += self->row[c] = shares[c] * self->factors[c];
            bw_add_scaled(self->mass, self->row, 1 / all, classes);
            for (size_t c = 0; step == BALANCING_STEPS && c < classes; c++)
                shares[c] = self->row[c] >= LEAST_SHARE * all ? (float)(self->row[c] / all) : 0;
        }
        for (size_t c = 0; c < classes; c++)
            self->factors[c] *= self->targets[c] / (self->mass[c] + 1e-6);
    }
}

static void add_pool(const solver *self) {
    const bw_entry *entries = self->problem.values->entries.items;
    size_t width = self->problem.width;
    for (size_t text = 0; text < self->problem.texts; text++) {
        bw_range own = bw_row_of(self->problem.values, text);
        for (size_t c = 0; c < self->problem.classes; c++) {
            float share = self->shares[text * width + c];
            for (size_t i = own.first; share > 0 && i < own.end; i++)
                self->sums[entries[i].column * width + c] += share * entries[i].value;
        }
    }
}

/* A few labels say little about the classes' sizes, so the targets go only halfway from even. */
static void set_targets(const solver *self, const double *sizes) {
    double all = 0;
    for (size_t c = 0; c < self->problem.classes; c++)
        all += self->targets[c] = sqrt(sizes[c] + 1);
    for (size_t c = 0; c < self->problem.classes; c++)
        self->targets[c] *= (double)self->problem.texts / all;
}

bagwise_status bw_em_solve(const bw_em_problem *problem, const float *seeds, const double *sizes,
                           float *profiles) {
    size_t width = problem->width, cells = problem->features * width;
    SCOPED_BLOCK float *floats = bw_allocate_zeroed(
        cells + (problem->texts + 1) * width + 2 * problem->features, sizeof(float));
    SCOPED_BLOCK double *doubles = bw_allocate_zeroed(5 * width, sizeof(double));
    BW_NEED(floats && doubles);
    float *scores = floats + cells + problem->texts * width;
    solver self = {*problem,
                   .sums = floats,
                   .profiles = memset(profiles, 0, cells * sizeof *profiles),
                   .shares = floats + cells,
                   .trust = scores + width,
                   .emphases = scores + width + problem->features,
                   .targets = doubles,
                   .balances = doubles + width,
                   .row = doubles + 2 * width,
                   .factors = doubles + 3 * width,
                   .mass = doubles + 4 * width};
    find_trust(&self);
    set_targets(&self, sizes);
    for (size_t text = 0; problem->start && text < problem->texts; text++)
        self.shares[text * width + problem->start[text]] = 1;
    double deviation = 1;
    for (int round = 0; round <= ROUNDS; round++) {
        memcpy(self.sums, seeds, cells * sizeof *seeds);
        if (round) {
            scores_to_shares(&self, deviation);
            balance(&self);
        }
        add_pool(&self);
        make_profiles(&self);
        size_t wanted = round < ROUNDS ? problem->texts : TEXTS_FOR_SCALE;
        deviation = score_pool(&self, bw_min(wanted, problem->texts), scores);
    }
    for (size_t i = 0; i < cells; i++)
        profiles[i] /= (float)deviation;
    return BAGWISE_OK;
}

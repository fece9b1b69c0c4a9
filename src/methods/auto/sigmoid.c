/* A tagger's head. It takes a label's log odds through two more logistic regressions:
 *
 *   context  how long the text is, and how sure its other labels are;
 *   links    a bias for the label, and a pull from each of the text's other likely labels. */
#include "base/error.h"
#include "base/sort.h"
#include "methods/auto/fit.h"

/* The context's first four features never lower the odds as the score rises. */
enum { CONTEXT_FEATURES = 8, RISING_FEATURES = 4 };
enum { SCORE, BIAS, LINKS, CONSTANT, LINK_FEATURES };

static const double starts[CONTEXT_FEATURES + LINK_FEATURES] = {
    0.82, 0.93, 0.88, 0.12, 0.78, 0.92, -0.58, -0.92, 1, 0.4, 0.8, 0};

/* A label links to others only where the context gives it this probability. */
#define LINKING 0.05

/* A weaker link is not kept. */
#define LEAST_LINK 0.03

/* A bias or link is one Newton step from 0, slope / (curvature + DOUBT). Each case's feature is
 * that step without the case, so the last stage learns how far such steps hold for new texts. */
#define DOUBT 4.0

typedef struct context {
    double evidence, length;
    double expected; /* the sum of all the labels' probabilities */
} context;

static context context_of(double divisor, double tokens) {
    return (context){bw_log(2 * divisor), bw_log(2 * tokens + 1) / 2, 0};
}

/* The score in three straight pieces, and the rest. */
static inline void find_features(context text, double score, double probability, float *features) {
    double above = bw_at_least(score, -3), high = bw_at_least(score, 0);
    features[0] = (float)(score - above);
    features[1] = (float)(above - high);
    features[2] = (float)high;
    features[3] = (float)(score * text.evidence);
    features[4] = 1;
    features[5] = (float)text.evidence;
    features[6] = (float)text.length;
    features[7] = (float)bw_log(1 + fabs(text.expected - probability));
}

BW_VECTORISED static void add_context(context text, const double *restrict weights,
                                      const double *restrict probabilities, double *restrict scores,
                                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        float features[CONTEXT_FEATURES];
        find_features(text, scores[i], probabilities[i], features);
        double score = 0;
        for (size_t feature = 0; feature < CONTEXT_FEATURES; feature++)
            score += weights[feature] * features[feature];
        scores[i] = score;
    }
}

static void calibrate(const bw_blend *blend, const bw_query *query, double *bases,
                      bw_scores *result) {
    const bw_link_table *table = &query->model->tables.tags.links;
    const double *last = blend->head_weights + CONTEXT_FEATURES;
    size_t classes = query->model->classes;
    double *scores = result->scores, *probabilities = result->probabilities;
    context text = context_of(result->divisor, (double)bw_analyzer_kept(&query->analyzer));
    bw_settle(query->model, result);
    for (size_t class_id = 0; class_id < classes; class_id++)
        text.expected += probabilities[class_id];
    add_context(text, blend->head_weights, probabilities, scores, classes);
    bw_sigmoid_all(scores, probabilities, classes);
    for (size_t class_id = 0; class_id < classes; class_id++)
        bases[class_id] =
            last[SCORE] * scores[class_id] + last[CONSTANT] + last[BIAS] * blend->biases[class_id];
    for (size_t class_id = 0; class_id < classes; class_id++) {
        if (probabilities[class_id] < LINKING)
            continue;
        double strength = last[LINKS] * probabilities[class_id] / BW_LINK_UNITS;
        for (bw_range links = bw_range_at(&table->first, class_id); links.first < links.end;
             links.first++)
            bases[bw_at(&table->class_id, links.first)] +=
                strength * ((double)bw_at(&table->weight, links.first) - BW_LINK_ZERO);
    }
    bw_add_scaled(bases, result->sums, -1 / result->divisor, classes);
}

/* A text's tags are as sure as the least sure yes or no. */
static double least_certainty(const double *probabilities, size_t count) {
    double least = 1;
    for (size_t i = 0; i < count; i++)
        least = fmin(least, 0.5 + fabs(probabilities[i] - 0.5));
    return least;
}

/* ---- Biases and links ---- */

/* Some case, and how strongly it has the cause of a step: 1 for a bias, and for a link the
 * probability of the label that it comes from. Biases come from the class after the last. */
typedef struct cause {
    uint64_t class_id, index;
    double strength;
} cause;

typedef struct newton_step {
    double slope, curvature;
} newton_step;

typedef struct linking {
    bw_fit *fit;
    cause *causes;
    size_t count, most_links;
    newton_step *totals; /* by class */
} linking;

/* Lists the causes, and starts each case's features. */
static bagwise_status list_causes(linking *job) {
    bw_fit *fit = job->fit;
    size_t most = 0;
    for (size_t index = 0; index < fit->cases.count; index++)
        most += 1 + fit->cases.items[index].count;
    BW_NEED(job->causes = bw_arena_allocate(fit->arena, most, sizeof(cause)));
    for (size_t index = 0; index < fit->cases.count; index++) {
        const bw_case *item = &fit->cases.items[index];
        if (!item->is_staged)
            continue;
        job->causes[job->count++] = (cause){fit->draft->classes, index, 1};
        for (size_t i = 0; i < item->count; i++) {
            const bw_candidate *each = &item->candidates[i];
            bw_set_features(fit, item, i,
                            (float[BW_LANES]){[SCORE] = (float)each->score, [CONSTANT] = 1});
            if (each->probability >= LINKING && each->importance > 0) {
                job->causes[job->count++] = (cause){each->class_id, index, each->probability};
                job->most_links += item->count;
            }
        }
    }
    return bw_sort(job->causes, job->count, sizeof(cause), 1);
}

/* The first pass finds each class's totals, and the second each case's feature. The causes' own
 * class is passed over. */
static void find_steps(const linking *job, bw_range causes, size_t feature) {
    for (int pass = 0; pass < 2; pass++)
        for (size_t place = causes.first; place < causes.end; place++) {
            cause from = job->causes[place];
            const bw_case *item = &job->fit->cases.items[from.index];
            for (size_t i = 0; i < item->count; i++) {
                const bw_candidate *to = &item->candidates[i];
                if (to->class_id == from.class_id)
                    continue;
                newton_step *total = &job->totals[to->class_id];
                double weight = from.strength * to->importance * bw_case_weight(item, BW_NEW_TEXT);
                double slope = weight * (to->truth - to->probability);
                double curvature = weight * from.strength * to->probability * (1 - to->probability);
                if (pass == 0)
                    *total = (newton_step){total->slope + slope, total->curvature + curvature};
                else
                    item->features[i * job->fit->stride + feature] +=
                        (float)(from.strength * (total->slope - slope) /
                                (total->curvature - curvature + DOUBT));
            }
        }
}

/* Also clears the class's totals. */
static double take_step(const linking *job, size_t class_id) {
    newton_step total = job->totals[class_id];
    job->totals[class_id] = (newton_step){0};
    return total.slope / (total.curvature + DOUBT);
}

static void keep_links(const linking *job, bw_range causes, bw_link_table *links) {
    for (; causes.first < causes.end; causes.first++) {
        const bw_case *item = &job->fit->cases.items[job->causes[causes.first].index];
        for (size_t i = 0; i < item->count; i++) {
            double weight = take_step(job, item->candidates[i].class_id);
            if (fabs(weight) < LEAST_LINK)
                continue;
            double units = bw_at_least(weight * BW_LINK_UNITS + BW_LINK_ZERO + 0.5, 0);
            bw_push(&links->class_id, item->candidates[i].class_id);
            bw_push(&links->weight, (uint16_t)fmin(units, UINT16_MAX));
        }
    }
    bw_push(&links->first, links->weight.count);
}

/* A link says how a label's odds change when another seems likely: up for labels that go together,
 * and down for those that are mistaken for each other. */
static bagwise_status find_links(bw_fit *fit) {
    size_t classes = fit->draft->classes;
    linking *job =
        &(linking){fit, .totals = bw_arena_zeroed(fit->arena, classes, sizeof(newton_step))};
    BW_TRY(list_causes(job));
    bw_link_table *links = &fit->draft->tables.tags.links;
    size_t most = bw_min(job->most_links, classes * classes);
    BW_NEED(job->totals && BW_START(*links, classes + 1 + most, &fit->draft->arena));
    bw_push(&links->first, 0);
    bw_range own = {0, 0};
    for (size_t class_id = 0; class_id < classes; class_id++, own.first = own.end) {
        while (own.end < job->count && job->causes[own.end].class_id == class_id)
            own.end++;
        find_steps(job, own, LINKS);
        keep_links(job, own, links);
    }
    find_steps(job, (bw_range){own.end, job->count}, BIAS);
    for (size_t class_id = 0; class_id < classes; class_id++)
        fit->blend.biases[class_id] = take_step(job, class_id);
    return BAGWISE_OK;
}

/* ---- The fit ---- */

/* loss = ln(1 + e^z) - yz, where ln(1 + e^z) = max(z, 0) - ln max(p, 1 - p). */
static double sigmoid_loss(const bw_case *item, const double *scores, double *slopes,
                           double *curves) {
    double logs[BW_MAX_CANDIDATES], loss = 0;
    bw_sigmoid_all(scores, curves, item->count);
    for (size_t i = 0; i < item->count; i++)
        logs[i] = bw_at_least(curves[i], 1 - curves[i]);
    bw_log_all(logs, item->count);
    for (size_t i = 0; i < item->count; i++) {
        double importance = item->candidates[i].importance, truth = item->candidates[i].truth;
        loss += importance * (bw_at_least(scores[i], 0) - truth * scores[i] - logs[i]);
        slopes[i] = importance * (curves[i] - truth);
        curves[i] *= importance * (1 - curves[i]);
    }
    return loss;
}

static void settle(const bw_case *item) {
    for (bw_candidate *each = item->candidates; each < item->candidates + item->count; each++)
        bw_sigmoid_all(&each->score, &each->probability, 1);
}

/* A candidate that was drawn stands for several labels, and is no rival of its own. */
static void describe_cases(const bw_fit *fit) {
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        const bw_candidate *each = item->candidates;
        context text = context_of(item->divisor, item->tokens);
        for (size_t i = 0; i < item->count; i++)
            text.expected += each[i].probability * each[i].importance;
        for (size_t i = 0; i < item->count; i++)
            find_features(text, each[i].score, each[i].probability * each[i].importance,
                          item->features + i * fit->stride);
    }
}

/* On a handful of tags the fit is noise, so the penalties grow as they dwindle. */
static bagwise_status fit_head(bw_fit *fit) {
    double tags = 1, *weights = fit->blend.head_weights;
    for (const bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++)
        for (const bw_candidate *own = item->candidates; own < item->candidates + item->own; own++)
            tags += bw_case_weight(item, BW_NEW_TEXT) * own->truth * own->importance;
    double scarcity = 300 / (tags * tags);
    if (!fit->is_frozen)
        memcpy(weights, starts, sizeof starts);
    BW_TRY(bw_fit_experts(fit, (bw_stage){.penalty = 0.2 + scarcity}));

    describe_cases(fit);
    bw_stage in_context = {weights, CONTEXT_FEATURES, RISING_FEATURES, .penalty = 1 + scarcity};
    BW_TRY(bw_fit_stage(fit, &in_context));

    BW_TRY(find_links(fit));
    bw_stage linked = {weights + CONTEXT_FEATURES, LINK_FEATURES, CONSTANT,
                       .penalty = 1 + scarcity};
    return bw_fit_stage(fit, &linked);
}

const bw_head bw_sigmoid_head = {.panel = &bw_tag_experts,
                                 .weights = CONTEXT_FEATURES + LINK_FEATURES,
                                 .least_guess = 0.01,
                                 .certainty = least_certainty,
                                 .fit = fit_head,
                                 .loss = sigmoid_loss,
                                 .settle = settle,
                                 .calibrate = calibrate};

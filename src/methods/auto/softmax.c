/* A classifier's head: a bias for each class, and a sharpness for each text.
 *
 * Strong evidence repeats itself, so a blend that is right on average is too sure of it and too shy
 * of weak evidence. Multiplying all of a text's scores by its sharpness mends that, and changes no
 * ranking:  ln sharpness = the fitted weights x its features. */
#include "base/error.h"
#include "methods/auto/fit.h"

enum { SHARPNESS_WEIGHTS = 3 };

/* Beyond this many classes the sample has too few texts in each to fit a bias for it. */
enum { MAX_BIASES = 256 };

static void find_features(double spread, double known, double *features) {
    features[0] = 1;
    features[1] = bw_log(1 + spread);
    features[2] = 1 / sqrt(1 + known);
}

static void calibrate(const bw_blend *blend, const bw_query *query, double *bases,
                      bw_scores *scores) {
    size_t classes = query->model->classes;
    double *plain = scores->scores, features[SHARPNESS_WEIGHTS];
    bw_add_scaled(bases, blend->biases, 1, classes);
    bw_add_scaled(memcpy(plain, bases, classes * sizeof *bases), scores->sums, 1 / scores->divisor,
                  classes);
    scores->spread =
        bw_at_least(bw_largest(plain, classes) - bw_total(plain, classes) / (double)classes, 0);
    find_features(scores->spread, (double)scores->known, features);
    double sharpness = bw_scale_of(bw_dot(blend->head_weights, features, SHARPNESS_WEIGHTS));
    for (size_t class_id = 0; class_id < classes; class_id++)
        bases[class_id] = bases[class_id] * sharpness + blend->prior_shifts[class_id];
    scores->divisor /= sharpness;
}

/* ---- The fit ---- */

/* A softmax in which each candidate counts by its importance. Returns the log of the total. */
static double softmax_case(const bw_case *item, const double *scores, double *probabilities) {
    double log_total = bw_softmax(scores, probabilities, item->count), total = 0;
    for (size_t i = 0; i < item->count; i++)
        total += probabilities[i] * item->candidates[i].importance;
    for (size_t i = 0; i < item->count; i++)
        probabilities[i] /= total;
    return log_total + bw_log(total);
}

/* Where every copy has the same several labels, any of them is right. Where copies disagree, each
 * label has its share. */
static double softmax_loss(const bw_case *item, const double *scores, double *slopes,
                           double *curves) {
    double log_total = softmax_case(item, scores, curves), labels = 0, likelihood = 0, loss = 0;
    for (size_t i = 0; i < item->count; i++)
        slopes[i] = curves[i] *= item->candidates[i].importance;
    for (size_t i = 0; i < item->own; i++) {
        labels += item->candidates[i].truth;
        likelihood += curves[i];
    }
    bool any_is_right = labels == (double)item->own && likelihood > 1e-100;
    for (size_t i = 0; i < bw_min(item->own, item->count); i++) {
        double target = any_is_right ? curves[i] / likelihood
                                     : item->candidates[i].truth / bw_at_least(labels, 1e-9);
        slopes[i] -= target;
        loss += target * (log_total - scores[i]);
    }
    return any_is_right ? -bw_log(likelihood) : loss;
}

static void settle(const bw_case *item) {
    double scores[BW_MAX_CANDIDATES] = {0}, probabilities[BW_MAX_CANDIDATES];
    for (size_t i = 0; i < item->count; i++)
        scores[i] = item->candidates[i].score;
    softmax_case(item, scores, probabilities);
    for (size_t i = 0; i < item->count; i++)
        item->candidates[i].probability = probabilities[i];
}

/* A case's opinions are less their means, so its mean score is the mean bias. */
static void describe_cases(const bw_fit *fit) {
    double mean_bias = 0, features[SHARPNESS_WEIGHTS];
    for (size_t class_id = 0; class_id < fit->draft->classes; class_id++)
        mean_bias += fit->blend.biases[class_id] / (double)fit->draft->classes;
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        for (size_t i = 0; item->is_staged && i < item->count; i++)
            item->spread = bw_at_least(item->candidates[i].score - mean_bias, item->spread);
        find_features(item->spread, item->known, features);
        bw_set_features(
            fit, item, 0,
            (float[BW_LANES]){(float)features[0], (float)features[1], (float)features[2]});
    }
}

/* On a handful of texts the fit is noise, so the penalties grow as the cases dwindle. */
static bagwise_status fit_head(bw_fit *fit) {
    double texts = 0;
    for (size_t i = 0; i < fit->cases.count; i++)
        texts += bw_case_weight(&fit->cases.items[i], BW_NEW_TEXT);
    double scarcity = 1 / bw_at_least(texts * texts, 1);
    double *biases = fit->draft->classes <= MAX_BIASES ? fit->blend.biases : NULL;
    BW_TRY(bw_fit_experts(fit, (bw_stage){.biases = biases,
                                          .penalty = 3 + 3000 * scarcity,
                                          .bias_penalty = 0.5 + 100 * scarcity}));
    describe_cases(fit);
    bw_stage sharpening = {fit->blend.head_weights, SHARPNESS_WEIGHTS, .scales = true,
                           .penalty = 2 + 3000 * scarcity};
    BW_TRY(bw_fit_stage(fit, &sharpening));
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        if (!item->is_staged || !fit->draft->settings.uniform_prior)
            continue;
        for (size_t i = 0; i < item->count; i++)
            item->candidates[i].score += bw_prior_shift(fit->draft, item->candidates[i].class_id);
        settle(item);
    }
    return BAGWISE_OK;
}

const bw_head bw_softmax_head = {.panel = &bw_class_experts,
                                 .weights = SHARPNESS_WEIGHTS,
                                 .least_texts = 2000,
                                 .least_guess = 0.005,
                                 .certainty = bw_largest,
                                 .fit = fit_head,
                                 .loss = softmax_loss,
                                 .settle = settle,
                                 .calibrate = calibrate};

#include "decide/traffic.h"

#include "base/buffer.h"
#include "base/error.h"
#include "score/scorer.h"

/* Past this, a weight rests on so few outcomes that it is mostly noise. */
#define MOST_WEIGHT 30

/* No class is ruled out: each keeps this part of its share of the outcomes. */
#define LEAST_WEIGHT 0.02

/* Tukey's approximation of the normal quantile. */
static double normal_score(double share) {
    return 4.91 * (bw_exp(0.14 * bw_log(share)) - bw_exp(0.14 * bw_log(1 - share)));
}

bagwise_status bw_traffic_init(bw_traffic *self, const bagwise_model *model, bw_arena *arena,
                               bagwise_error *error) {
    *self = (bw_traffic){.model = model};
    BW_TRY(bw_model_outcomes(model, true, &self->outcomes, error));
    BW_TRY(bw_confusion_init(&self->confusion, model, BW_NEW_TEXT, arena, error));
    BW_TRY(bw_estimate_init(&self->mix, model->classes, arena));
    BW_NEED(self->classes = bw_arena_zeroed(arena, model->classes, sizeof *self->classes));
    double accuracy = bw_at_least(bagwise_model_summary(model).expected_accuracy, 0.5);
    self->usual_distance = 0.3 + normal_score(fmin(accuracy, 0.92));
    for (size_t band = 0; band < BW_BANDS; band++)
        self->band_scores[band] = normal_score(((double)band + 0.5) / BW_BANDS);
    BW_NEED(self->outcome_bands = bw_arena_zeroed(arena, self->outcomes->count, 1));
    for (size_t i = 0; i < self->outcomes->count; i++) {
        const bw_outcome *each = &self->outcomes->items[i];
        bool counted = each->kind == BW_NEW_TEXT && each->likeness >= 0;
        self->outcome_bands[i] =
            (uint8_t)bw_band_of(counted ? bw_familiarity_of(self->outcomes, each->likeness) : NAN);
    }
    bw_traffic_fit(self, &(bw_traffic_sums){0});
    return BAGWISE_OK;
}

/* ---- The mix of classes ---- */

/* How far the input's mean votes are from the outcomes': a chi-square test of two samples. */
typedef struct gaps {
    double scale;          /* a class's variance is this x v (1 - v), for a mean vote of v */
    double mean, greatest; /* of the classes' squared gaps, in standard errors */
} gaps;

static double squared_gap(const bw_traffic *self, const bw_traffic_sums *sums, double scale,
                          size_t class_id) {
    double outcomes = self->confusion.texts, usual = self->confusion.all[class_id].mean;
    double gap = sums->votes[class_id] / sums->texts - usual;
    double pooled = (sums->votes[class_id] + usual * outcomes) / (sums->texts + outcomes);
    /* One vote for a class that is seldom seen proves nothing. */
    return gap * gap / (scale * (pooled * (1 - pooled) + 0.5 / sums->texts));
}

static gaps measure_gaps(const bw_traffic *self, const bw_traffic_sums *sums) {
    const bw_confusion *confusion = &self->confusion;
    gaps found = {0};
    if (!(sums->texts > 0 && confusion->texts > 0))
        return found;
    double variance = 1e-6, most = 1e-6;
    for (const bw_moments *all = confusion->all; all < confusion->all + confusion->classes; all++) {
        variance += all->variance;
        most += all->mean * (1 - all->mean);
    }
    found.scale = variance / most * (1 / sums->texts + 1 / confusion->texts);
    for (size_t class_id = 0; class_id < confusion->classes; class_id++) {
        double gap = squared_gap(self, sums, found.scale, class_id);
        found.mean += gap / (double)confusion->classes;
        found.greatest = bw_at_least(found.greatest, gap);
    }
    return found;
}

/* Chance alone passes these bounds about one time in twenty-five. */
static bool is_clear(const bw_traffic *self, gaps found) {
    double freedom = bw_at_least((double)self->model->classes - !self->confusion.tagger, 1);
    return found.mean > 1 + 2.5 * sqrt(2 / freedom) || found.greatest > 8 + 2.5 * bw_log(freedom);
}

/* Each vote is first shrunk toward the outcomes', by the part of its gap that is noise. */
static void estimate_mix(bw_traffic *self, const bw_traffic_sums *sums, gaps found) {
    const bw_confusion *confusion = &self->confusion;
    for (size_t class_id = 0; class_id < confusion->classes; class_id++) {
        double gap = bw_at_least(squared_gap(self, sums, found.scale, class_id) / 4, found.mean);
        double usual = confusion->all[class_id].mean, kept = 1 - 1 / bw_at_least(gap, 1);
        self->mix.votes[class_id] = usual + kept * (sums->votes[class_id] / sums->texts - usual);
    }
    bw_estimate_shares(confusion, sums->texts, &self->mix);
    for (size_t class_id = 0; class_id < confusion->classes; class_id++)
        self->distance += fabs(self->mix.shares[class_id] - confusion->shares[class_id]) / 2;
}

static double weight_of(double share, double usual) {
    return fmin(LEAST_WEIGHT + (1 - LEAST_WEIGHT) * share / usual, MOST_WEIGHT);
}

/* A class that has clearly grown may have grown more than it seems, the more so the worse the model
 * knows it. A promise's margin covers a small error, and independent errors add as squares. */
static double feared_share(double share, bw_interval likely) {
    static const double covered = 0.15;
    double error = likely.high - share;
    return share + sqrt(error * error + covered * covered) - covered;
}

static bw_class_weights weights_of(const bw_traffic *self, const bw_traffic_sums *sums, gaps found,
                                   size_t class_id) {
    const bw_confusion *confusion = &self->confusion;
    bool grown = self->mix.votes[class_id] > confusion->all[class_id].mean &&
                 squared_gap(self, sums, found.scale, class_id) > 4;
    double share = self->mix.shares[class_id], usual = confusion->shares[class_id];
    double feared = grown ? feared_share(share, self->mix.intervals[class_id]) : share;
    bool known = usual * (confusion->texts + 1) >= 1; /* some outcome has the class */
    bw_class_weights own = {1, 1, 1, 1};
    if (known)
        own = (bw_class_weights){weight_of(feared, usual), weight_of(1 - share, 1 - usual),
                                 weight_of(share, usual), 1};
    if (confusion->tagger)
        own.ratio /= own.absent;
    /* A uniform prior has taken the outcomes' shares out of the probabilities already. */
    if (self->model->settings.uniform_prior)
        own.ratio *= usual * (double)confusion->classes;
    return own;
}

static void weigh_classes(bw_traffic *self, const bw_traffic_sums *sums) {
    size_t classes = self->model->classes;
    gaps found = measure_gaps(self, sums);
    self->differs = is_clear(self, found);
    self->distance = self->mean_weight = self->mean_square = self->mean_ratio = 0;
    if (found.mean > 1 || self->differs)
        estimate_mix(self, sums, found);
    for (size_t class_id = 0; class_id < classes; class_id++) {
        bw_class_weights own = self->differs ? weights_of(self, sums, found, class_id)
                                             : (bw_class_weights){1, 1, 1, 1};
        self->classes[class_id] = own;
        self->mean_weight += own.present / (double)classes;
        self->mean_square += own.present * own.present / (double)classes;
        self->mean_ratio += own.ratio / (double)classes;
    }
}

double bw_true_weight(const bw_traffic *self, const bw_outcome *text, size_t except) {
    double weight = 0, labels = 0;
    for (const bw_guess *each = text->guesses; each < text->guesses + text->count; each++)
        if (each->truth > 0 && each->class_id != except) {
            weight += each->truth * self->classes[each->class_id].present;
            labels += each->truth;
        }
    return labels > 0 ? weight / labels : 1;
}

/* ---- Texts of no class ----
 *
 * Ordinary texts fill the bands as the outcomes do. Strangers crowd into the lowest, as if both
 * were normal, with their means some distance apart. */

static void spread_outcomes(bw_traffic *self) {
    double total = BW_BANDS, squares = BW_BANDS;
    for (size_t band = 0; band < BW_BANDS; band++)
        self->ordinary[band] = 1;
    for (size_t i = 0; self->outcomes->by_class && i < self->outcomes->count; i++) {
        const bw_outcome *each = &self->outcomes->items[i];
        if (self->outcome_bands[i] == BW_BANDS)
            continue;
        double weight = bw_true_weight(self, each, BAGWISE_NONE);
        self->ordinary[self->outcome_bands[i]] += each->weight * weight;
        total += each->weight * weight;
        squares += each->weight * weight * weight;
    }
    self->ordinary_texts = total * total / squares;
    for (size_t band = 0; band < BW_BANDS; band++)
        self->ordinary[band] /= total;
}

/* Whether the mean normal score is lower than chance makes it one time in a hundred. To a tagger, a
 * stranger is only a text with no tags. */
static bool is_less_familiar(const bw_traffic *self, const bw_traffic_sums *sums) {
    double texts = bw_total(sums->bands, BW_BANDS), gap = 0;
    if (self->confusion.tagger || !(texts > 0 && self->confusion.texts > 0))
        return false;
    for (size_t band = 0; band < BW_BANDS; band++)
        gap += self->band_scores[band] * (self->ordinary[band] - sums->bands[band] / texts);
    return gap > 2.33 * sqrt(1 / texts + 1 / self->ordinary_texts);
}

/* How much likelier a band is once the mean has moved down by `distance`. */
static double tilt(const bw_traffic *self, size_t band, double distance) {
    double score = self->band_scores[band], gap = score + distance;
    return bw_exp(-gap * gap / 2) / bw_exp(-score * score / 2);
}

/* One account of the input's bands. */
typedef struct account {
    double drift;                  /* of ordinary texts, as when other people write them */
    double distance, share;        /* of strangers */
    const double *usual, *strange; /* how each of the two kinds then fills the bands */
} account;

/* A drift looks much like many near strangers, so an account is also weighed by how surprising it
 * is. Drifts are small, strangers few, and the more accurate a model is, the further off it sees
 * them. The scales suit a new kind of text in the same field, which is the nearest that shows. */
static double surprise_at(const bw_traffic *self, account each) {
    double too_near = bw_at_least(self->usual_distance - each.distance, 0);
    return 8 * (each.drift * each.drift + too_near * too_near) + 2 * each.share;
}

static void spread_strangers(const bw_traffic *self, double distance, double *bands) {
    bands[0] = 1;
    for (size_t band = 1; band < BW_BANDS; band++)
        bands[0] -= bands[band] = tilt(self, band, distance) / BW_BANDS;
}

static void spread_drifted(const bw_traffic *self, double drift, double *bands) {
    double total = 0;
    for (size_t band = 0; band < BW_BANDS; band++)
        total += bands[band] = self->ordinary[band] * tilt(self, band, drift);
    for (size_t band = 0; band < BW_BANDS; band++)
        bands[band] /= total;
}

static double share_in(account each, size_t band) {
    return each.share * each.strange[band] + (1 - each.share) * each.usual[band];
}

static double log_likelihood(const bw_traffic_sums *sums, account each) {
    double logs[BW_BANDS];
    for (size_t band = 0; band < BW_BANDS; band++)
        logs[band] = share_in(each, band);
    bw_log_all(logs, BW_BANDS);
    return bw_dot(sums->bands, logs, BW_BANDS);
}

/* Very different accounts can be almost equally good, so they are averaged by their probabilities.
 * The outcomes' own noise limits how much the input's bands can show. */
static void find_strangers(bw_traffic *self, const bw_traffic_sums *sums) {
    static const double drifts[] = {-0.3, -0.15, 0, 0.15, 0.3, 0.45};
    static const double distances[] = {0.9, 1.2, 1.6, 2, 2.4, 2.8, 3.3};
    static const double shares[] = {0,    0.02, 0.05, 0.08, 0.12, 0.16, 0.2,
                                    0.25, 0.3,  0.4,  0.5,  0.65, 0.8,  0.95};
    enum { DRIFTS = BW_LENGTH(drifts), DISTANCES = BW_LENGTH(distances) };
    enum { ACCOUNTS = BW_LENGTH(shares) * DISTANCES * DRIFTS };
    double trust = self->ordinary_texts / (self->ordinary_texts + bw_total(sums->bands, BW_BANDS));
    double usual[DRIFTS][BW_BANDS], strange[DISTANCES][BW_BANDS];
    for (size_t i = 0; i < DRIFTS; i++)
        spread_drifted(self, drifts[i], usual[i]);
    for (size_t i = 0; i < DISTANCES; i++)
        spread_strangers(self, distances[i], strange[i]);
    double merits[ACCOUNTS], weights[ACCOUNTS], mean[BW_BANDS] = {0};
    account all[ACCOUNTS];
    for (size_t i = 0; i < ACCOUNTS; i++) {
        size_t drift = i % DRIFTS, distance = i / DRIFTS % DISTANCES;
        all[i] = (account){drifts[drift], distances[distance], shares[i / DRIFTS / DISTANCES],
                           usual[drift], strange[distance]};
        merits[i] = trust * log_likelihood(sums, all[i]) - surprise_at(self, all[i]);
    }
    bw_softmax(merits, weights, ACCOUNTS);
    for (size_t i = 0; i < ACCOUNTS; i++) {
        for (size_t band = 0; band < BW_BANDS; band++)
            mean[band] += weights[i] * all[i].share * all[i].strange[band] / share_in(all[i], band);
        self->strangers += weights[i] * all[i].share;
    }
    for (size_t band = 0; band < BW_BANDS; band++)
        self->odds[band] = mean[band] / (1 - mean[band]);
}

/* A new kind of text is mostly taken for one or two classes, which then have more of their votes in
 * the low bands. Their odds ratio is squared, since the strangers that get past those bands are the
 * more concentrated. Some made-up texts steady it, and no class is taken to be safe. */
static void locate_strangers(bw_traffic *self, const bw_traffic_sums *sums) {
    static const double made_up = 20, least_pull = 0.5;
    size_t classes = self->model->classes;
    const double *all = sums->votes, *low = all + classes;
    double usual = (bw_total(low, classes) + 1) / (sums->texts + 2), mean = 0;
    for (size_t class_id = 0; class_id < classes; class_id++) {
        double own = (low[class_id] + made_up * usual) / (all[class_id] + made_up);
        double ratio = own / (1 - own) * (1 - usual) / usual;
        self->classes[class_id].pull = bw_at_least(ratio * ratio, least_pull);
        mean += self->classes[class_id].pull * all[class_id] / sums->texts;
    }
    for (size_t class_id = 0; class_id < classes; class_id++)
        self->classes[class_id].pull /= mean;
}

void bw_traffic_fit(bw_traffic *self, const bw_traffic_sums *sums) {
    weigh_classes(self, sums);
    spread_outcomes(self);
    self->strangers = 0;
    memset(self->odds, 0, sizeof self->odds);
    if (is_less_familiar(self, sums)) {
        find_strangers(self, sums);
        locate_strangers(self, sums);
    }
}

bool bw_traffic_has_turned(const bw_traffic *self, const bw_traffic_sums *sums) {
    return is_clear(self, measure_gaps(self, sums)) != self->differs ||
           is_less_familiar(self, sums) != (self->strangers > 0);
}

/* ---- Adapting ---- */

static double adapted_tag(double probability, double ratio) {
    return probability * ratio / (probability * ratio + 1 - probability);
}

/* An outcome lists its true class however unlikely, which must not show. */
double bw_adapted(const bw_traffic *self, const bw_outcome *text, size_t class_id,
                  double probability) {
    if (self->confusion.tagger)
        return adapted_tag(probability, self->classes[class_id].ratio);
    double rivals = 0, unlisted = 1 - probability,
           own = probability * self->classes[class_id].ratio;
    for (const bw_guess *each = text->guesses; each < text->guesses + text->count; each++)
        if (each->class_id != class_id && each->probability >= BW_LEAST_LISTED) {
            rivals += each->probability * self->classes[each->class_id].ratio;
            unlisted -= each->probability;
        }
    return own / (own + rivals + bw_at_least(unlisted, 0) * self->mean_ratio);
}

void bw_adapt_scores(const bw_traffic *self, bagwise_scorer *scorer, bagwise_answer *answer) {
    bw_scores *result = &scorer->result;
    size_t classes = self->model->classes;
    scorer->best = 0;
    for (size_t class_id = 0; class_id < classes; class_id++) {
        double ratio = self->classes[class_id].ratio;
        result->scores[class_id] += bw_log(ratio);
        if (self->confusion.tagger)
            result->probabilities[class_id] = adapted_tag(result->probabilities[class_id], ratio);
        if (result->scores[class_id] > result->scores[scorer->best])
            scorer->best = class_id;
    }
    if (!self->confusion.tagger)
        result->log_total = bw_softmax(result->scores, result->probabilities, classes);
    answer->class_index = scorer->best;
    answer->confidence = result->probabilities[scorer->best];
}

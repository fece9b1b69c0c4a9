/* The texts that have been seen, and the rules that follow from them. */
#include "base/buffer.h"
#include "base/error.h"
#include "decide/observe.h"
#include "decide/promise.h"
#include "score/batch.h"

/* A stream's sums are looked at after every STEP texts, and fade so that they stay at WINDOW. Where
 * nothing turns, the fit to unusual texts is renewed this many times in a window. */
enum { STEP = 5, WINDOW = 500, RENEWALS = 3 };

/* In normal scores of familiarity: each text may lie this far below the usual, and all may add up
 * to so much more. A quarter of strangers pass that within about 40 texts. */
#define ALLOWED_FALL 0.2
#define CLEAR_FALL 10

/* A rule takes a pass over the outcomes to make, and a server's callers may each want their own. */
enum { RULES_KEPT = 16 };

typedef struct kept_rule {
    bagwise_policy policy; /* its pointers may dangle */
    bagwise_rule rule;
} kept_rule;

struct bagwise_mix {
    const bagwise_model *model;
    bw_arena arena;
    bw_mutex lock; /* guards all below */
    bw_traffic_sums sums;
    bw_traffic_sums since; /* the point at which a stream may have changed */
    double fall;           /* of familiarity, since then */
    uint64_t seen, fitted; /* texts, and how many of them had come at the last fit */
    bool prepared;
    bw_traffic traffic;
    bw_class_weights *spare_weights; /* for a fit that is only looked at */
    kept_rule rules[RULES_KEPT];
    size_t rules_made; /* since the last fit */
};

static bool have_same_classes(const bagwise_model *a, const bagwise_model *b) {
    bool same = a->classes == b->classes;
    for (size_t i = 0; same && i < a->classes; i++)
        same = strcmp(bagwise_model_class(a, i).label, bagwise_model_class(b, i).label) == 0;
    return same;
}

/* to = factor x from, which may be the same. No vote sinks to a subnormal number. */
static void scale_sums(bw_traffic_sums *to, const bw_traffic_sums *from, double factor,
                       size_t classes) {
    to->texts = factor * from->texts;
    to->repeats = factor * from->repeats;
    to->unfamiliar = factor * from->unfamiliar;
    for (size_t i = 0; i < 2 * classes; i++)
        to->votes[i] = factor * (from->votes[i] + 1e-100);
    for (size_t band = 0; band < BW_BANDS; band++)
        to->bands[band] = factor * from->bands[band];
}

/* Reading the outcomes takes time, which a job of one or two texts is spared. */
static bagwise_status prepare(bagwise_mix *self, bagwise_error *error) {
    if (!self->prepared)
        BW_TRY(bw_traffic_init(&self->traffic, self->model, &self->arena, error));
    self->prepared = true;
    return BAGWISE_OK;
}

static bagwise_status refit(bagwise_mix *self, bagwise_error *error) {
    if (self->fitted == self->seen || self->seen < STEP)
        return BAGWISE_OK;
    self->rules_made = 0;
    BW_TRY(prepare(self, error));
    bw_traffic_fit(&self->traffic, &self->sums);
    self->fitted = self->seen;
    return BAGWISE_OK;
}

static bagwise_status init(bagwise_mix *self, bagwise_mix *earlier, bagwise_error *error) {
    size_t classes = self->model->classes;
    BW_NEED(self->sums.votes = bw_arena_zeroed(&self->arena, 2 * classes, sizeof(double)));
    BW_NEED(self->since.votes = bw_arena_zeroed(&self->arena, 2 * classes, sizeof(double)));
    BW_NEED(self->spare_weights = bw_arena_zeroed(&self->arena, classes, sizeof(bw_class_weights)));
    /* If a class has come or gone, the same texts would vote otherwise now, so it starts afresh. */
    if (earlier && have_same_classes(self->model, earlier->model)) {
        bw_mutex_lock(&earlier->lock);
        scale_sums(&self->sums, &earlier->sums, 1, classes);
        self->seen = earlier->seen;
        bw_mutex_unlock(&earlier->lock);
    }
    return refit(self, error);
}

bagwise_status bagwise_mix_new(const bagwise_model *model, bagwise_mix *earlier, bagwise_mix **mix,
                               bagwise_error *error) {
    bagwise_mix *self = *mix = bw_allocate_zeroed(1, sizeof *self);
    if (!self)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    self->model = model;
    self->lock = BW_MUTEX_INIT;
    bagwise_status status = init(self, earlier, error);
    if (status != BAGWISE_OK) {
        bagwise_mix_free(self);
        *mix = NULL;
    }
    return bw_report(error, status);
}

void bagwise_mix_free(bagwise_mix *mix) {
    if (mix)
        bw_arena_release(&mix->arena);
    free(mix);
}

static void count_text(bw_traffic_sums *sums, const bagwise_model *model,
                       const bw_observation *seen) {
    if (seen->text.kind == BW_REPEAT) {
        sums->repeats++;
        return;
    }
    double votes[BW_MOST_LISTED];
    size_t count = bw_votes_of(&seen->text, model->settings.tags, votes);
    for (size_t i = 0; i < count; i++) {
        double *sum = &sums->votes[seen->guesses[i].class_id];
        *sum += votes[i];
        sum[model->classes] += seen->band < BW_LOW_BANDS ? votes[i] : 0;
    }
    sums->texts++;
    sums->unfamiliar += bw_band_of(seen->familiarity) == 0;
    if (seen->band < BW_BANDS)
        sums->bands[seen->band]++;
}

/* ---- A whole input ---- */

/* The sums are exact, so the order does not matter. An empty text says nothing of the others. */
static bagwise_status add_text(void *context, size_t index, bagwise_text text,
                               bagwise_scorer *scorer, bagwise_error *error) {
    (void)index;
    bagwise_mix *self = context;
    bw_observation seen;
    if (!text.size)
        return BAGWISE_OK;
    BW_TRY(bagwise_score(scorer, text, &(bagwise_answer){0}, error));
    BW_TRY(bw_observe(scorer, true, &seen, error));
    bw_mutex_lock(&self->lock);
    self->seen++;
    count_text(&self->sums, self->model, &seen);
    bw_mutex_unlock(&self->lock);
    return BAGWISE_OK;
}

bagwise_status bagwise_mix_add(bagwise_mix *mix, const bagwise_text *texts, size_t count,
                               unsigned threads, bagwise_error *error) {
    return bw_score_each(mix->model, BW_TEXTS_IN(texts, count), threads, add_text, mix, error);
}

static double all_texts(const bagwise_mix *self) {
    return self->sums.texts + self->sums.repeats;
}

static bagwise_status make_rule(const bagwise_mix *self, const bagwise_policy *policy,
                                bagwise_rule *rule, bagwise_error *error) {
    const bw_traffic *traffic = bw_traffic_is_unusual(&self->traffic) ? &self->traffic : NULL;
    double repeats = self->seen ? self->sums.repeats / all_texts(self) : NAN;
    return bw_make_rule(self->model, policy, traffic, repeats, rule, error);
}

bagwise_status bagwise_model_rule(const bagwise_model *model, const bagwise_policy *policy,
                                  bagwise_rule *rule, bagwise_error *error) {
    bagwise_policy wanted = policy ? *policy : (bagwise_policy){0};
    bagwise_mix *mix = wanted.mix;
    if (mix ? mix->model != model : wanted.adapt)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "this needs a mix that was made with this very model");
    if (!mix)
        return bw_report(error, bw_make_rule(model, &wanted, NULL, NAN, rule, error));
    bw_mutex_lock(&mix->lock);
    bagwise_status status = refit(mix, error);
    if (status == BAGWISE_OK)
        status = make_rule(mix, &wanted, rule, error);
    bw_mutex_unlock(&mix->lock);
    return bw_report(error, status);
}

/* ---- A stream ---- */

/* Page's test of whether the texts since some point are less familiar than those before. A window
 * alone would take hundreds of texts to show all of a new kind. */
static bool has_fallen(bagwise_mix *self, const bw_observation *seen) {
    const double *scores = self->traffic.band_scores, *bands = self->sums.bands;
    if (seen->band == BW_BANDS || !self->prepared || self->model->settings.tags)
        return false;
    if (self->fall <= 0 || self->fall > CLEAR_FALL) {
        self->fall = 0;
        scale_sums(&self->since, &self->since, 0, self->model->classes);
    }
    count_text(&self->since, self->model, seen);
    double usual = bw_dot(scores, bands, BW_BANDS) / bw_total(bands, BW_BANDS);
    self->fall += usual - scores[seen->band] - ALLOWED_FALL;
    return self->fall > CLEAR_FALL;
}

static bagwise_status follow(bagwise_mix *self, const bw_observation *seen, bagwise_error *error) {
    size_t classes = self->model->classes;
    self->seen++;
    count_text(&self->sums, self->model, seen);
    if (has_fallen(self, seen)) {
        self->since.repeats = self->since.texts * self->sums.repeats / self->sums.texts;
        scale_sums(&self->sums, &self->since, 1, classes);
        return refit(self, error);
    }
    if (self->seen % STEP)
        return BAGWISE_OK;
    scale_sums(&self->sums, &self->sums, WINDOW / bw_at_least(all_texts(self), WINDOW), classes);
    BW_TRY(prepare(self, error));
    bool stale = bw_traffic_is_unusual(&self->traffic) &&
                 (double)(self->seen - self->fitted) >= all_texts(self) / RENEWALS;
    return stale || bw_traffic_has_turned(&self->traffic, &self->sums) ? refit(self, error)
                                                                       : BAGWISE_OK;
}

static bool asks_the_same(const bagwise_policy *a, const bagwise_policy *b) {
    return a->has_precision == b->has_precision && a->precision == b->precision &&
           a->has_recall == b->has_recall && a->recall == b->recall &&
           a->has_min_confidence == b->has_min_confidence &&
           a->min_confidence == b->min_confidence && a->guess == b->guess && a->adapt == b->adapt;
}

static bagwise_status find_rule(bagwise_mix *self, const bagwise_policy *policy, bagwise_rule *rule,
                                bagwise_error *error) {
    size_t found = BAGWISE_NONE;
    if (policy->find)
        BW_TRY(bagwise_model_find_class(self->model, bw_text_of(policy->find), &found, error));
    for (const kept_rule *kept = self->rules;
         kept < self->rules + bw_min(self->rules_made, RULES_KEPT); kept++)
        if (asks_the_same(&kept->policy, policy) &&
            (kept->rule.finds ? kept->rule.found == found : !policy->find)) {
            *rule = kept->rule;
            return BAGWISE_OK;
        }
    BW_TRY(make_rule(self, policy, rule, error));
    self->rules[self->rules_made++ % RULES_KEPT] = (kept_rule){*policy, *rule};
    return BAGWISE_OK;
}

bagwise_status bagwise_mix_decide(bagwise_mix *mix, bagwise_scorer *scorer, bagwise_text text,
                                  const bagwise_policy *policy, bagwise_decision *decision,
                                  bagwise_rule *rule, bagwise_error *error) {
    bw_observation seen;
    bagwise_rule used;
    *decision = (bagwise_decision){0};
    BW_TRY(bagwise_score(scorer, text, &decision->best, error));
    BW_TRY(bw_observe(scorer, true, &seen, error));
    bw_mutex_lock(&mix->lock);
    bagwise_status status = text.size ? follow(mix, &seen, error) : BAGWISE_OK;
    if (status == BAGWISE_OK)
        status = find_rule(mix, policy ? policy : &(bagwise_policy){0}, &used, error);
    if (status == BAGWISE_OK)
        status = bw_apply_rule(scorer, &used, seen.familiarity, decision, error);
    bw_mutex_unlock(&mix->lock);
    if (rule && status == BAGWISE_OK)
        *rule = used;
    return bw_report(error, status);
}

/* It fits a copy, since rules may be in use and a stream's must not depend on who looks. */
static bagwise_shift measure(const bagwise_mix *self) {
    bw_traffic now = self->traffic;
    now.classes = self->spare_weights;
    bw_traffic_fit(&now, self->seen < STEP ? &(bw_traffic_sums){0} : &self->sums);
    double texts = bw_at_least(all_texts(self), 1), fresh = self->sums.texts / texts;
    return (bagwise_shift){.texts = all_texts(self),
                           .distance =
                               now.confusion.texts > 0 ? fresh * fmin(now.distance, 1) : NAN,
                           .unfamiliar = now.outcomes->ranked ? self->sums.unfamiliar / texts : NAN,
                           .strangers = fresh * now.strangers,
                           .differs = now.differs};
}

bagwise_status bagwise_mix_shift(bagwise_mix *mix, bagwise_shift *shift, bagwise_error *error) {
    bw_mutex_lock(&mix->lock);
    bagwise_status status = prepare(mix, error);
    if (status == BAGWISE_OK)
        *shift = measure(mix);
    bw_mutex_unlock(&mix->lock);
    return bw_report(error, status);
}

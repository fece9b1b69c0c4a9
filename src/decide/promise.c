#include "decide/promise.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"

/* A promise gives up this share of ordinary texts, to turn away those that belong to no class. */
#define LEAST_FAMILIARITY 0.05

/* New text may bring this share more mistakes than the sample did. */
#define DRIFT 0.25

/* Taggers are asked for lower precisions, where that share would cost nearly half of their tags. */
#define MOST_TAG_DRIFT 0.02

/* The true error rate is below its bound nine times in ten. */
#define STANDARD_ERRORS 1.28

/* No answer may be more than this many times as likely to be wrong as the promise allows. */
#define WORST_ANSWER 4

/* Up to about this many answers, a run of right ones may well be luck. */
#define LUCKY_ANSWERS 100

/* Of the misses that a recall allows, where it can only be estimated. */
#define MISSED_PART 0.4

/* Above 1, which no probability reaches. */
#define NEVER 2.0

/* A label that an outcome could be given. Added up, those from some threshold on. */
typedef struct candidate {
    double probability;
    double texts; /* its outcome's weight, if it is the first label that this would get */
    double right, wrong;
    double doubt, doubt_squares; /* the weights of its possible mistakes, by their probability */
} candidate;

/* Which labels are candidates, and how the outcomes are weighed. */
typedef struct trial {
    const bagwise_rule *rule;
    const bw_outcomes *outcomes;
    bool tagger;
    bw_text_kind kind;
    const bw_traffic *traffic; /* NULL to weigh them as they are */
    double least;              /* the probability that a candidate needs before any weighing */

    BW_ARRAY(candidate) totals; /* from each distinct probability up, the highest first */
    double texts, truths;       /* of all outcomes, and of the labels that there are to find */
} trial;

/* ---- Listing the candidates ---- */

/* Multiplies a candidate's parts by the weights of the classes that they stand for. */
static void weigh(const trial *self, const bw_outcome *text, size_t class_id, candidate *own) {
    const bw_traffic *traffic = self->traffic;
    double unlisted = 1 - own->probability, weight = 0, squares = 0;
    own->right *= traffic->classes[class_id].present;
    if (self->tagger) {
        weight = traffic->classes[class_id].absent;
        own->wrong *= weight;
        own->doubt *= weight;
        own->doubt_squares *= weight * weight;
        return;
    }
    own->wrong *= bw_true_weight(traffic, text, class_id);
    for (const bw_guess *rival = text->guesses; rival < text->guesses + text->count; rival++)
        if (rival->class_id != class_id) {
            double its = traffic->classes[rival->class_id].present;
            weight += rival->probability * its;
            squares += rival->probability * its * its;
            unlisted -= rival->probability;
        }
    unlisted = bw_at_least(unlisted, 1e-9);
    own->doubt = text->weight * (weight + unlisted * traffic->mean_weight);
    own->doubt_squares = text->weight * (squares + unlisted * traffic->mean_square);
}

static bagwise_status add_candidate(trial *self, const bw_outcome *text, const bw_guess *guess,
                                    double texts, double odds) {
    double weight = text->weight * guess->weight;
    double doubt = weight * bw_at_least(1 - guess->probability, 1e-9);
    candidate own = {guess->probability,          texts, weight * guess->truth,
                     weight * (1 - guess->truth), doubt, doubt};
    if (self->traffic) {
        weigh(self, text, guess->class_id, &own);
        own.probability =
            bw_adapted(self->traffic, text, guess->class_id, guess->probability) / (1 + odds);
        /* The strangers that look like this text would get the label too. */
        own.wrong += odds * (own.right + own.wrong);
    }
    BW_NEED(BW_PUSH(self->totals, own));
    return BAGWISE_OK;
}

static const bw_guess *best_guess(const trial *self, const bw_outcome *text) {
    const bw_guess *best = text->guesses;
    double highest = 0;
    for (size_t i = 0;
         self->traffic && self->rule->adapts && text->kind == BW_NEW_TEXT && i < text->count; i++) {
        const bw_guess *each = &text->guesses[i];
        double adapted = bw_adapted(self->traffic, text, each->class_id, each->probability);
        if (adapted > highest) {
            highest = adapted;
            best = each;
        }
    }
    return best;
}

static bool is_turned_away(const trial *self, const bw_outcome *text) {
    const bagwise_rule *rule = self->rule;
    if (text->likeness < 0)
        return rule->needs_evidence;
    return self->kind == BW_NEW_TEXT && rule->min_familiarity > 0 &&
           bw_familiarity_of(self->outcomes, text->likeness) < rule->min_familiarity;
}

static bagwise_status add_outcome(trial *self, size_t index) {
    const bw_outcome *text = &self->outcomes->items[index];
    const bw_traffic *traffic = self->traffic;
    const bagwise_rule *rule = self->rule;
    double odds = traffic ? bw_stranger_odds(traffic, text, traffic->outcome_bands[index]) : 0;
    double texts = text->weight * (1 + odds);
    if (traffic && !self->tagger)
        texts *= bw_true_weight(traffic, text, BAGWISE_NONE);
    self->texts += texts;
    bool turned_away = is_turned_away(self, text);
    const bw_guess *best = best_guess(self, text);
    for (const bw_guess *each = text->guesses; each < text->guesses + text->count; each++) {
        if (rule->finds && each->class_id != rule->found)
            continue;
        self->truths += text->weight * each->weight * each->truth *
                        (traffic ? traffic->classes[each->class_id].present : 1);
        if (turned_away || each->probability < self->least ||
            !(rule->finds || self->tagger || each == best))
            continue;
        BW_TRY(add_candidate(self, text, each, rule->finds || each == best ? texts : 0, odds));
    }
    return BAGWISE_OK;
}

/* Turns the candidates into totals. A stable sort adds ties up alike on every system. */
static bagwise_status add_up(trial *self) {
    size_t count = self->totals.count;
    SCOPED_BLOCK candidate *all = bw_allocate(count, sizeof *all);
    SCOPED_BLOCK struct { uint64_t key, index; } *order = bw_allocate(count, sizeof *order);
    BW_NEED(all && order);
    for (size_t i = 0; i < count; i++) {
        all[i] = self->totals.items[i];
        order[i].key = ~bw_bits_of(all[i].probability);
        order[i].index = i;
    }
    BW_TRY(bw_sort(order, count, sizeof *order, 1));
    candidate sum = {0};
    self->totals.count = 0;
    for (size_t i = 0; i < count; i++) {
        const candidate *own = &all[order[i].index];
        sum = (candidate){own->probability,       sum.texts + own->texts,
                          sum.right + own->right, sum.wrong + own->wrong,
                          sum.doubt + own->doubt, sum.doubt_squares + own->doubt_squares};
        if (i + 1 == count || order[i + 1].key != order[i].key)
            self->totals.items[self->totals.count++] = sum;
    }
    return BAGWISE_OK;
}

static bagwise_status run_trial(trial *self, bw_text_kind kind, const bw_traffic *traffic,
                                double least) {
    self->kind = kind;
    self->traffic = traffic;
    self->least = least;
    self->totals.count = 0;
    self->texts = self->truths = 0;
    BW_NEED(BW_RESERVE(self->totals, 0)); /* so that it is an array even with no candidates */
    for (size_t i = 0; i < self->outcomes->count; i++)
        if (self->outcomes->items[i].kind == kind)
            BW_TRY(add_outcome(self, i));
    return add_up(self);
}

/* ---- Choosing a threshold ---- */

/* What a threshold gives. Every figure but the first is per text. */
typedef struct yield {
    double threshold, answered, right, wrong, truths;
} yield;

/* Outcomes keep only a float, which may have been rounded up. */
static yield yield_of(const trial *self, const candidate *sum) {
    double texts = bw_at_least(self->texts, 1e-100);
    if (!sum)
        return (yield){NEVER, 0, 0, 0, self->truths / texts};
    return (yield){sum->probability * (1 - 1e-7), sum->texts / texts, sum->right / texts,
                   sum->wrong / texts, self->truths / texts};
}

/* The error rate, plus a margin for the estimate's own error, from Wilson's upper bound, and for
 * drift. The two are independent, so their squares add. */
static double error_bound(const trial *self, double wrong, double answers) {
    double rate = wrong / answers, drift = fmin(DRIFT * rate, self->tagger ? MOST_TAG_DRIFT : 1);
    double chance = bw_wilson(wrong, answers, STANDARD_ERRORS).high - rate;
    return rate + sqrt(chance * chance + drift * drift);
}

/* A low precision is asked of a label that stands alone so that long shots are given too. The odds
 * of a stranger are too rough to rule out as much. */
static double least_probability(const trial *self, double precision) {
    bool alone = self->tagger || self->rule->finds;
    double least = alone ? precision / WORST_ANSWER : fmin(precision, 0.5);
    double worst = self->traffic && self->traffic->strangers > 0 ? 2 * WORST_ANSWER : WORST_ANSWER;
    return bw_at_least(1 - worst * (1 - precision), least);
}

/* The lowest threshold that keeps the precision, or would with `growth` times as many outcomes.
 * Where one mistake would weigh as much as several answers, the outcomes are worth that much less.
 * Repeats go by their record alone. */
static const candidate *lowest_precise(const trial *self, double precision, double growth) {
    const candidate *found = NULL, *end = self->totals.items + self->totals.count;
    double least = self->kind == BW_REPEAT ? 0 : least_probability(self, precision);
    for (const candidate *sum = self->totals.items; sum < end && sum->probability >= least; sum++) {
        double worth = growth * sum->doubt / sum->doubt_squares, answers = sum->right + sum->wrong;
        /* Of so many thresholds, some had luck: fewer mistakes than the probabilities foretold. */
        double luck = self->kind == BW_REPEAT ? 0 : fmin(sum->doubt, answers) - sum->wrong;
        double wrong = sum->wrong + bw_at_least(luck, 0) / (1 + worth * answers / LUCKY_ANSWERS);
        if (answers > 0 && error_bound(self, worth * wrong, worth * answers) <= 1 - precision)
            found = sum;
    }
    return found;
}

/* With no mistake among them, this many outcomes bound the error rate at 1 - share. */
static double fewest_outcomes(double share) {
    return STANDARD_ERRORS * STANDARD_ERRORS * share / (1 - share);
}

/* It is only a guide, so it is rounded up to tens. 0 if not even a full sample would do. */
static uint64_t labels_needed(const trial *self, double precision, double outcomes) {
    double needed = fewest_outcomes(precision) / (1 - LEAST_FAMILIARITY);
    while (needed <= BW_SAMPLE_TEXTS) {
        if (needed > outcomes && (outcomes < fewest_outcomes(precision) / 2 ||
                                  lowest_precise(self, precision, needed / outcomes)))
            return 10 * (uint64_t)ceil((needed - outcomes) / 10);
        needed = 1.2 * bw_at_least(needed, 1);
    }
    return 0;
}

/* The highest threshold that keeps the recall, by the lower end of Wilson's interval. */
static const candidate *highest_complete(const trial *self, double recall) {
    const candidate *end = self->totals.items + self->totals.count;
    for (const candidate *sum = self->totals.items; self->truths > 0 && sum < end; sum++)
        if (bw_wilson(fmin(sum->right, self->truths), self->truths, STANDARD_ERRORS).low >= recall)
            return sum;
    return NULL;
}

static double flattened(double probability, double power) {
    return bw_exp(power * bw_log(bw_at_least(probability, 1e-12)));
}

/* Too few texts of the label cannot show a recall. But every outcome's probability says how much of
 * the label to expect there, so all of them together can estimate it. The fewer the label's texts,
 * the flatter the probabilities are taken to be; and it aims to miss only part of what it may. */
static const candidate *likely_complete(const trial *self, double recall) {
    const candidate *first = self->totals.items, *last = first + self->totals.count - 1;
    double power = 1 / (1 + 1 / sqrt(1 + self->truths)), caught = 0;
    double all = (self->texts - last->texts) * flattened(last->probability / 10, power);
    for (const candidate *sum = first; sum <= last; sum++)
        all +=
            (sum->texts - (sum > first ? sum[-1].texts : 0)) * flattened(sum->probability, power);
    for (const candidate *sum = first; sum <= last; sum++) {
        caught +=
            (sum->texts - (sum > first ? sum[-1].texts : 0)) * flattened(sum->probability, power);
        if (all - caught < MISSED_PART * (1 - recall) * all && sum->right >= recall * self->truths)
            return sum;
    }
    return NULL;
}

/* ---- Promises ---- */

/* Unusual input is also held to a threshold on the probabilities that Bayes' rule gives in its mix.
 * That withholds the labels that it makes doubtful, and leaves the others. */
static bagwise_status keep_precision(trial *self, double precision, const bw_traffic *traffic,
                                     bagwise_rule *rule, yield *got) {
    BW_TRY(run_trial(self, BW_NEW_TEXT, NULL, 0));
    double outcomes = self->texts;
    *got = yield_of(self, lowest_precise(self, precision, 1));
    rule->min_confidence = rule->adapts ? 0 : got->threshold;
    if (traffic && rule->min_confidence <= 1) {
        BW_TRY(run_trial(self, BW_NEW_TEXT, traffic, rule->min_confidence));
        *got = yield_of(self, lowest_precise(self, precision, 1));
        rule->min_adapted[BW_NEW_TEXT] = got->threshold;
        rule->stricter = true;
    }
    if (got->threshold > 1) {
        rule->min_confidence = NEVER;
        rule->labels_needed = labels_needed(self, precision, outcomes);
    }
    return BAGWISE_OK;
}

/* Recall is a share of one class's texts, so no mix changes its threshold, only what it costs.
 * Where it cannot even be estimated, every text gets the label. */
static bagwise_status keep_recall(trial *self, double recall, const bw_traffic *traffic,
                                  bagwise_rule *rule, yield *got) {
    BW_TRY(run_trial(self, BW_NEW_TEXT, NULL, 0));
    const candidate *sum = highest_complete(self, recall);
    if (!sum && recall < 1) {
        rule->labels_needed =
            (uint64_t)bw_at_least(ceil(fewest_outcomes(recall) - self->truths), 1);
        sum = self->totals.count ? likely_complete(self, recall) : NULL;
    }
    rule->min_confidence = sum ? yield_of(self, sum).threshold : 0;
    BW_TRY(run_trial(self, BW_NEW_TEXT, traffic, rule->min_confidence));
    *got = yield_of(self, self->totals.count ? &self->totals.items[self->totals.count - 1] : NULL);
    if (rule->min_confidence == 0) /* even where the label was too unlikely to be listed */
        *got = (yield){0, 1, got->truths, 1 - got->truths, got->truths};
    else if (rule->labels_needed) /* the few that it has were all caught, which shows little */
        got->truths = got->right / recall;
    return BAGWISE_OK;
}

/* Repeats are judged by how repeats fared, unless there are too few to do better than the rule for
 * new texts, or to show that they need a stricter one. */
static bagwise_status judge_repeats(trial *self, const bagwise_policy *policy,
                                    const bw_traffic *traffic, bagwise_rule *rule, yield *got) {
    BW_TRY(run_trial(self, BW_REPEAT, NULL, 0));
    bool enough = policy->has_precision && self->texts * (1 - policy->precision) >= 10;
    yield own = yield_of(self, policy->has_precision ? lowest_precise(self, policy->precision, 1)
                                                     : highest_complete(self, policy->recall));
    /* If no repeat had to be refused, the least sure of them marks no limit. They may all have come
     * many times, while a text that was learnt just twice is less sure. */
    if (policy->has_precision && own.threshold <= 1 &&
        own.threshold <= self->totals.items[self->totals.count - 1].probability)
        own.threshold = fmin(own.threshold, least_probability(self, policy->precision));
    rule->min_repeat_confidence = own.threshold;
    bool better =
        own.threshold <= 1 && (policy->has_recall || own.threshold <= rule->min_confidence);
    if (traffic && policy->has_precision && own.threshold <= 1) {
        BW_TRY(run_trial(self, BW_REPEAT, traffic, own.threshold));
        own = yield_of(self, lowest_precise(self, policy->precision, 1));
        rule->min_adapted[BW_REPEAT] = own.threshold;
        better &= own.threshold <= 1;
    }
    rule->judges_repeats = enough || better;
    if (rule->judges_repeats)
        *got = own;
    return BAGWISE_OK;
}

static bagwise_status promise(trial *self, const bagwise_policy *policy, const bw_traffic *traffic,
                              double repeats, bagwise_rule *rule) {
    yield fresh, again;
    if (policy->has_precision) {
        rule->min_familiarity = self->outcomes->ranked && !self->tagger ? LEAST_FAMILIARITY : 0;
        BW_TRY(keep_precision(self, policy->precision, traffic, rule, &fresh));
    } else {
        BW_TRY(keep_recall(self, policy->recall, traffic, rule, &fresh));
    }
    /* The mix is that of the new texts. It speaks for the repeats only where those are fewer. */
    bool shifted = traffic && traffic->differs && repeats < 0.5;
    again = fresh;
    BW_TRY(judge_repeats(self, policy, shifted ? traffic : NULL, rule, &again));
    if (rule->adapts) /* the confidences shown are then the adapted ones */
        rule->min_confidence = fresh.threshold;
    if (rule->min_confidence > 1)
        rule->min_familiarity = 0;
    double rest = 1 - repeats, right = rest * fresh.right + repeats * again.right;
    rule->answered = rest * fresh.answered + repeats * again.answered;
    rule->precision = right / (right + rest * fresh.wrong + repeats * again.wrong);
    rule->recall = right / (rest * fresh.truths + repeats * again.truths);
    return BAGWISE_OK;
}

bagwise_status bw_promise(const bagwise_model *model, const bagwise_policy *policy,
                          const bw_traffic *traffic, double repeats, bagwise_rule *rule,
                          bagwise_error *error) {
    trial self = {.rule = rule, .tagger = model->settings.tags};
    BW_TRY(bw_model_outcomes(model, rule->finds || traffic, &self.outcomes, error));
    if (rule->finds && !self.outcomes->by_class)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this export does not say how each class fared; export the model again, "
                       "or set a least confidence");
    if (isnan(repeats))
        repeats = bagwise_model_summary(model).repeat_share;
    bagwise_status status = promise(&self, policy, traffic, repeats, rule);
    free(self.totals.items);
    return status;
}

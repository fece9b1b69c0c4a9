#include "decide/confusion.h"

#include "base/error.h"
#include "base/sort.h"
#include "decide/observe.h"

/* Smaller probabilities say little, and would make the confusion dense. */
#define LEAST_VOTE 0.03

/* Each class gets this many made-up texts that vote rightly, so that one with few outcomes is
 * hardly corrected. A model seldom mistakes a text that it holds. */
static const double made_up_texts[BW_TEXT_KINDS] = {[BW_NEW_TEXT] = 0.5, [BW_REPEAT] = 20};

/* And it is as uncertain as if this many had gone wholly astray. */
#define UNSEEN_MISTAKES 0.5

/* A repeat votes only for its answer, since its probabilities are calibrated for new texts. */
size_t bw_votes_of(const bw_outcome *text, bool tagger, double *votes) {
    bool repeat = text->kind == BW_REPEAT;
    double least = !repeat ? LEAST_VOTE : tagger ? 0.5 : 2, total = 1e-100;
    size_t count = 0;
    for (; count < bw_min(text->count, BW_MOST_LISTED); count++) {
        if (text->guesses[count].probability < least && (count > 0 || tagger))
            break;
        total += votes[count] = repeat ? 1 : text->guesses[count].probability;
    }
    for (size_t i = 0; i < count; i++)
        votes[i] = floor(votes[i] / (tagger ? 1 : total) * 0x1p20 + 0.5) * 0x1p-20;
    return count;
}

/* ---- Counting. Until finished, a mean holds a sum, and a variance a sum of squares. ---- */

typedef struct ballot {
    uint64_t classes; /* truth << 32 | vote */
    double weight, vote;
} ballot;

typedef BW_ARRAY(ballot) ballots;

static void add_vote(bw_moments *sums, double weight, double vote) {
    sums->mean += weight * vote;
    sums->variance += weight * vote * vote;
}

static bw_moments finished(bw_moments sums, double unseen_mistakes) {
    double mean = sums.mean / sums.texts;
    double squares = bw_at_least(sums.variance - mean * sums.mean, 0) + unseen_mistakes;
    return (bw_moments){sums.texts, mean, fmin(squares / sums.texts, 0.25)};
}

/* A classifier's text with several labels is shared among them. */
static bagwise_status count_outcome(bw_confusion *self, const bw_outcome *text, ballots *cast) {
    double labels = 0, votes[BW_MOST_LISTED];
    size_t voted = bw_votes_of(text, self->tagger, votes);
    for (size_t i = 0; i < text->count; i++)
        labels += text->guesses[i].truth;
    self->texts += text->weight;
    self->untagged += labels > 0 ? 0 : text->weight;
    for (size_t i = 0; i < text->count; i++) {
        uint64_t class_id = text->guesses[i].class_id;
        double weight = text->weight * text->guesses[i].weight, vote = i < voted ? votes[i] : 0;
        double held = weight * text->guesses[i].truth / (self->tagger ? 1 : bw_at_least(labels, 1));
        add_vote(&self->all[class_id], weight, vote);
        add_vote(&self->own[class_id], held, vote);
        add_vote(&self->others[class_id], weight - held, vote);
        self->own[class_id].texts += held;
        for (size_t j = 0; !self->tagger && held > 0 && j < voted; j++)
            if (j != i && votes[j] > 0)
                BW_NEED(BW_PUSH(
                    *cast, (ballot){class_id << 32 | text->guesses[j].class_id, held, votes[j]}));
    }
    return BAGWISE_OK;
}

/* A class's separation is its own vote, less what it gets from the classes that it is taken for. */
static bagwise_status fill_cells(bw_confusion *self, ballots cast, bw_arena *arena) {
    BW_NEED(self->cells = bw_arena_zeroed(arena, cast.count, sizeof *self->cells));
    uint64_t *keys = bw_arena_zeroed(arena, cast.count + 1, sizeof *keys);
    BW_NEED(keys);
    if (cast.count)
        BW_TRY(bw_sort(cast.items, cast.count, sizeof *cast.items, 1));
    for (size_t i = 0; i < cast.count;) {
        uint64_t key = keys[self->cell_count] = cast.items[i].classes;
        bw_moments votes = {.texts = self->own[key >> 32].texts};
        for (; i < cast.count && cast.items[i].classes == key; i++)
            add_vote(&votes, cast.items[i].weight, cast.items[i].vote);
        votes = finished(votes, 0);
        self->cells[self->cell_count++] =
            (bw_confusion_cell){key >> 32, (uint32_t)key, votes.mean, votes.variance};
    }
    for (const bw_confusion_cell *cell = self->cells; cell < self->cells + self->cell_count;
         cell++) {
        uint64_t opposite = (uint64_t)cell->vote << 32 | cell->truth;
        size_t at = bw_lower_bound(keys, self->cell_count, opposite);
        if (keys[at] == opposite)
            self->separations[cell->truth] -=
                self->cells[at].mean * cell->mean / (1 - self->own[cell->truth].mean);
    }
    return BAGWISE_OK;
}

static bagwise_status count_outcomes(bw_confusion *self, const bw_outcomes *outcomes,
                                     bw_text_kind kind, ballots *cast) {
    for (size_t i = 0; outcomes->by_class && i < outcomes->count; i++)
        if (outcomes->items[i].kind == kind)
            BW_TRY(count_outcome(self, &outcomes->items[i], cast));
    double made_up = made_up_texts[kind];
    double spread = self->tagger ? 2 : (double)self->classes;
    for (size_t class_id = 0; class_id < self->classes; class_id++) {
        bw_moments *own = &self->own[class_id], *others = &self->others[class_id];
        self->shares[class_id] = (own->texts + 1 / spread) / (self->texts + 1);
        self->all[class_id].texts = bw_at_least(self->texts, 1);
        others->texts = bw_at_least(self->texts - own->texts, 0) + made_up;
        own->texts += made_up;
        add_vote(own, made_up, 1);
        self->all[class_id] = finished(self->all[class_id], 0);
        *own = finished(*own, UNSEEN_MISTAKES);
        *others = finished(*others, UNSEEN_MISTAKES);
        self->separations[class_id] = own->mean - (self->tagger ? others->mean : 0);
    }
    return BAGWISE_OK;
}

bagwise_status bw_confusion_init(bw_confusion *self, const bagwise_model *model, bw_text_kind kind,
                                 bw_arena *arena, bagwise_error *error) {
    size_t classes = model->classes;
    const bw_outcomes *outcomes;
    BW_TRY(bw_model_outcomes(model, true, &outcomes, error));
    bw_moments *moments = bw_arena_zeroed(arena, 3 * classes, sizeof *moments);
    double *reals = bw_arena_zeroed(arena, 2 * classes, sizeof *reals);
    BW_NEED(moments && reals);
    *self = (bw_confusion){.classes = classes,
                           .tagger = model->settings.tags,
                           .shares = reals,
                           .separations = reals + classes,
                           .all = moments,
                           .own = moments + classes,
                           .others = moments + 2 * classes};
    ballots cast = {0};
    bagwise_status status = count_outcomes(self, outcomes, kind, &cast);
    if (status == BAGWISE_OK)
        status = fill_cells(self, cast, arena);
    free(cast.items);
    return status;
}

/* ---- Solving ---- */

/* One step of expectation-maximisation: each class's votes are dealt back to the classes that are
 * expected to have cast them. It returns the largest change. */
static double improve(const bw_confusion *self, bw_estimate *estimate) {
    const bw_confusion_cell *end = self->cells + self->cell_count;
    const double *votes = estimate->votes;
    double *shares = estimate->shares, *ratios = estimate->ratios, *factors = estimate->factors;
    double change = 0;
    for (size_t class_id = 0; class_id < self->classes; class_id++)
        ratios[class_id] = shares[class_id] * self->own[class_id].mean;
    for (const bw_confusion_cell *cell = self->cells; cell < end; cell++)
        ratios[cell->vote] += shares[cell->truth] * cell->mean;
    for (size_t class_id = 0; class_id < self->classes; class_id++) {
        ratios[class_id] = votes[class_id] / bw_at_least(ratios[class_id], 1e-100);
        factors[class_id] = ratios[class_id] * self->own[class_id].mean;
    }
    for (const bw_confusion_cell *cell = self->cells; cell < end; cell++)
        factors[cell->truth] += ratios[cell->vote] * cell->mean;
    for (size_t class_id = 0; class_id < self->classes; class_id++) {
        double share = bw_at_least(shares[class_id] * factors[class_id], 1e-100);
        change = bw_at_least(change, fabs(share - shares[class_id]));
        shares[class_id] = share;
    }
    return change;
}

static void solve_classes(const bw_confusion *self, bw_estimate *estimate) {
    enum { MOST_STEPS = 2000 };
    memcpy(estimate->shares, self->shares, self->classes * sizeof *self->shares);
    for (int step = 0; step < MOST_STEPS; step++)
        if (improve(self, estimate) < 1e-6)
            break;
}

/* Each tag stands alone. Where its votes say nothing, it keeps its share of the outcomes. */
static double solve_tag(const bw_confusion *self, size_t tag, double vote) {
    if (!(self->separations[tag] > 0))
        return self->shares[tag];
    return fmin(bw_at_least((vote - self->others[tag].mean) / self->separations[tag], 0), 1);
}

/* ---- Intervals ---- */

/* The variance of a class's mean vote, if its share were s:
 *   own_outcomes s^2 + own_texts s + other_outcomes (1 - s)^2 + other_texts (1 - s).
 * The first of each pair is from the confusion's own error, and the second from the texts'. */
typedef struct bw_noise {
    double own_outcomes, own_texts, other_outcomes, other_texts;
} noise;

/* Fieller's way: a share is plausible if the votes that it would give are near those that came. */
static bool is_plausible(noise own, double separation, double estimate, double share) {
    double gap = bw_at_least(separation, 0) * (share - estimate), rest = 1 - share;
    double variance = share * (share * own.own_outcomes + own.own_texts) +
                      rest * (rest * own.other_outcomes + own.other_texts);
    return gap * gap <= BW_Z_95 * BW_Z_95 * variance;
}

static double furthest_plausible(noise own, double separation, double estimate, double far) {
    if (is_plausible(own, separation, estimate, far))
        return far;
    double near = estimate;
    for (int halvings = 0; halvings < 24; halvings++) {
        double middle = (near + far) / 2;
        *(is_plausible(own, separation, estimate, middle) ? &near : &far) = middle;
    }
    return far;
}

/* How the other classes make up the rest matters even where the rest is nothing. */
static double share_or_trace(const bw_confusion *self, const double *shares, size_t class_id) {
    return 0.999 * shares[class_id] + 0.001 * self->shares[class_id];
}

static void add_other_classes(const bw_confusion *self, const double *shares, double texts,
                              noise *noises) {
    double unseen = 0; /* mistakes that no outcome happened to make, spread evenly */
    for (size_t class_id = 0; class_id < self->classes; class_id++) {
        double ratio = share_or_trace(self, shares, class_id) / self->own[class_id].texts;
        double own = UNSEEN_MISTAKES * ratio * ratio / (double)(self->classes - 1);
        noises[class_id] = (noise){.other_outcomes = -own};
        unseen += own;
    }
    for (const bw_confusion_cell *cell = self->cells; cell < self->cells + self->cell_count;
         cell++) {
        double share = share_or_trace(self, shares, cell->truth);
        noises[cell->vote].other_outcomes +=
            share * share * cell->variance / self->own[cell->truth].texts;
        noises[cell->vote].other_texts += share * cell->variance / texts;
    }
    for (size_t class_id = 0; class_id < self->classes; class_id++) {
        double rest = 1 - share_or_trace(self, shares, class_id);
        noises[class_id].other_outcomes =
            (noises[class_id].other_outcomes + unseen) / (rest * rest);
        noises[class_id].other_texts /= rest;
    }
}

bagwise_status bw_estimate_init(bw_estimate *self, size_t classes, bw_arena *arena) {
    double *reals = bw_arena_zeroed(arena, 4 * classes, sizeof *reals);
    BW_NEED(reals);
    *self = (bw_estimate){.votes = reals,
                          .shares = reals + classes,
                          .ratios = reals + 2 * classes,
                          .factors = reals + 3 * classes,
                          .intervals = bw_arena_zeroed(arena, classes, sizeof(bw_interval)),
                          .noises = bw_arena_zeroed(arena, classes, sizeof(noise))};
    BW_NEED(self->intervals && self->noises);
    return BAGWISE_OK;
}

void bw_estimate_shares(const bw_confusion *confusion, double texts, bw_estimate *estimate) {
    if (!confusion->tagger) {
        solve_classes(confusion, estimate);
        add_other_classes(confusion, estimate->shares, texts, estimate->noises);
    }
    for (size_t class_id = 0; class_id < confusion->classes; class_id++) {
        bw_moments own = confusion->own[class_id], others = confusion->others[class_id];
        noise sum = estimate->noises[class_id];
        if (confusion->tagger) {
            estimate->shares[class_id] = solve_tag(confusion, class_id, estimate->votes[class_id]);
            sum = (noise){0, 0, others.variance / others.texts, others.variance / texts};
        }
        sum.own_outcomes = own.variance / own.texts;
        sum.own_texts = own.variance / texts;
        double separation = confusion->separations[class_id], share = estimate->shares[class_id];
        estimate->intervals[class_id] =
            (bw_interval){furthest_plausible(sum, separation, share, 0),
                          furthest_plausible(sum, separation, share, 1)};
    }
}

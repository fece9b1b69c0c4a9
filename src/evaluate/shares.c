/* Each label's share of some input, for the whole and for each group. */
#include "base/error.h"
#include "base/scope.h"
#include "decide/confusion.h"
#include "decide/observe.h"
#include "evaluate/evaluation.h"
#include "score/batch.h"

enum { ROUND = 2048 }; /* rows that are scored on all threads, and then added in order */

/* Weighted sums for one class in one group. */
typedef struct class_sums {
    double votes[BW_TEXT_KINDS];
    double checked_votes, checked_squares, truths, true_votes; /* over the checked rows */
} class_sums;

typedef struct row_sums {
    uint64_t rows;
    double weight, squares;
} row_sums;

typedef struct group {
    char *name; /* NULL for the whole input */
    row_sums of_kind[BW_TEXT_KINDS], all, checked;
    uint64_t checked_repeats, unknown_labels,
        checked_known; /* the last have a label of the model's */
    double untagged;   /* the rows that the votes expect to have no label */
    class_sums *classes;
} group;

struct bagwise_shares {
    const bagwise_model *model;
    bw_arena arena;
    bw_confusion confusions[BW_TEXT_KINDS];
    bw_lexicon names;       /* a group's place is its name's number, plus 1 */
    BW_ARRAY(group) groups; /* the whole input comes first */
    bw_estimate estimate;
    bagwise_share *list;

    uint64_t *marks, mark; /* a class is marked while a row that has it is counted */
};

static bagwise_status add_group(bagwise_shares *self) {
    group added = {.classes =
                       bw_arena_zeroed(&self->arena, self->model->classes, sizeof(class_sums))};
    if (self->groups.count > 0) {
        bagwise_text name = bw_lexicon_text(&self->names, (uint32_t)self->groups.count - 1);
        BW_NEED(added.name = bw_arena_keep(&self->arena, bw_copy_text(name.data, name.size)));
    }
    BW_NEED(added.classes && BW_PUSH(self->groups, added));
    return BAGWISE_OK;
}

static bagwise_status init(bagwise_shares *self, bagwise_error *error) {
    size_t classes = self->model->classes;
    BW_TRY(bw_lexicon_reset(&self->names));
    BW_TRY(bw_estimate_init(&self->estimate, classes, &self->arena));
    BW_NEED(self->marks = bw_arena_zeroed(&self->arena, classes, sizeof *self->marks));
    for (bw_text_kind kind = 0; kind < BW_TEXT_KINDS; kind++)
        BW_TRY(bw_confusion_init(&self->confusions[kind], self->model, kind, &self->arena, error));
    return add_group(self);
}

bagwise_status bagwise_shares_new(const bagwise_model *model, bagwise_shares **shares,
                                  bagwise_error *error) {
    bagwise_shares *self = *shares = bw_allocate_zeroed(1, sizeof *self);
    if (!self)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    self->model = model;
    bagwise_status status = init(self, error);
    if (status != BAGWISE_OK) {
        bagwise_shares_free(self);
        *shares = NULL;
    }
    return bw_report(error, status);
}

void bagwise_shares_free(bagwise_shares *shares) {
    if (!shares)
        return;
    bw_arena_release(&shares->arena);
    bw_lexicon_release(&shares->names);
    free(shares->groups.items);
    free(shares->list);
    free(shares);
}

/* ---- Adding rows ---- */

static bagwise_status find_group(bagwise_shares *self, bagwise_text name, group **found,
                                 bagwise_error *error) {
    uint32_t id;
    if (name.size > BAGWISE_MAX_LABEL_BYTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "a group's name is longer than %d bytes; check `by`",
                       BAGWISE_MAX_LABEL_BYTES);
    BW_TRY(bw_lexicon_add(&self->names, name, &id));
    if (id > BAGWISE_MAX_GROUPS || id * self->model->classes > BAGWISE_MAX_SHARES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "there are over %u groups; give `by` a column with fewer values, such as a "
                       "month in place of a date",
                       id - 1);
    while (self->groups.count <= id + 1)
        BW_TRY(add_group(self));
    *found = &self->groups.items[id + 1];
    return BAGWISE_OK;
}

static void count_row(row_sums *sums, double weight) {
    sums->rows++;
    sums->weight += weight;
    sums->squares += weight * weight;
}

/* A label that the model lacks counts for no class. */
static bagwise_status count_labels(bagwise_shares *self, group *into, const bagwise_row *row,
                                   bagwise_error *error) {
    bool known = false;
    self->mark++;
    for (size_t i = 0; i < row->document.label_count; i++) {
        size_t class_id;
        BW_TRY(bw_find_class_loosely(self->model, row->document.labels[i], &class_id, error));
        into->unknown_labels += class_id == BAGWISE_NONE;
        if (class_id == BAGWISE_NONE || self->marks[class_id] == self->mark)
            continue;
        self->marks[class_id] = self->mark;
        into->classes[class_id].truths += row->weight;
        known = true;
    }
    into->checked_known += known;
    return BAGWISE_OK;
}

static bagwise_status add_to_group(bagwise_shares *self, group *into, const bagwise_row *row,
                                   const bw_observation *seen, bagwise_error *error) {
    double votes[BW_MOST_LISTED], untagged = 1;
    bw_text_kind kind = seen->text.kind;
    size_t voted = bw_votes_of(&seen->text, self->model->settings.tags, votes);
    count_row(&into->all, row->weight);
    count_row(&into->of_kind[kind], row->weight);
    for (size_t i = 0; i < voted; i++) {
        into->classes[seen->guesses[i].class_id].votes[kind] += row->weight * votes[i];
        untagged *= 1 - votes[i];
    }
    into->untagged += untagged;
    if (!row->checked)
        return BAGWISE_OK;
    count_row(&into->checked, row->weight);
    into->checked_repeats += kind == BW_REPEAT;
    BW_TRY(count_labels(self, into, row, error));
    for (size_t i = 0; i < voted; i++) {
        size_t class_id = seen->guesses[i].class_id;
        class_sums *sums = &into->classes[class_id];
        sums->checked_votes += row->weight * votes[i];
        sums->checked_squares += row->weight * votes[i] * votes[i];
        sums->true_votes += self->marks[class_id] == self->mark ? row->weight * votes[i] : 0;
    }
    return BAGWISE_OK;
}

static bagwise_status add_row(bagwise_shares *self, const bagwise_row *row,
                              const bw_observation *seen, bagwise_error *error) {
    if (!(row->weight >= 0 && row->weight <= 1e100))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a weight must be a number, 0 or more");
    if (row->weight == 0)
        return BAGWISE_OK;
    if (row->group.data) {
        group *own;
        BW_TRY(find_group(self, row->group, &own, error));
        BW_TRY(add_to_group(self, own, row, seen, error));
    }
    return add_to_group(self, self->groups.items, row, seen, error);
}

static bagwise_status observe_row(void *context, size_t index, bagwise_text text,
                                  bagwise_scorer *scorer, bagwise_error *error) {
    bw_observation *seen = (bw_observation *)context + index;
    BW_TRY(bagwise_score(scorer, text, &(bagwise_answer){0}, error));
    BW_TRY(bw_observe(scorer, false, seen, error));
    return bw_recall_labels(scorer, seen, error);
}

bagwise_status bagwise_shares_add_held_out(bagwise_shares *shares, const bagwise_model *held_out,
                                           const bagwise_row *rows, size_t count, unsigned threads,
                                           bagwise_error *error) {
    SCOPED_BLOCK bw_observation *seen = bw_allocate(bw_min(count, ROUND), sizeof *seen);
    SCOPED_BLOCK size_t *places = bw_allocate(held_out->classes, sizeof *places);
    if (!seen || !places)
        return bw_report(error, BAGWISE_ERROR_MEMORY);
    BW_TRY(bw_match_classes(held_out, shares->model, places, error));
    for (size_t first = 0; first < count; first += ROUND) {
        bw_batch round = BW_TEXTS_IN(rows + first, bw_min(count - first, ROUND));
        bagwise_status status = bw_score_each(held_out, round, threads, observe_row, seen, error);
        if (status != BAGWISE_OK)
            return bw_blame(error, status,
                            error && error->document < ROUND ? first + error->document
                                                             : BAGWISE_NONE);
        for (size_t i = 0; i < round.count; i++) {
            for (bw_guess *each = seen[i].guesses; each < seen[i].guesses + seen[i].text.count;
                 each++)
                each->class_id = (uint32_t)places[each->class_id];
            status = bw_report(error, add_row(shares, &rows[first + i], &seen[i], error));
            BW_TRY(bw_blame(error, status, first + i));
        }
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_shares_add(bagwise_shares *shares, const bagwise_row *rows, size_t count,
                                  unsigned threads, bagwise_error *error) {
    return bagwise_shares_add_held_out(shares, shares->model, rows, count, threads, error);
}

/* ---- From the model's own outcomes ---- */

/* Rows of unequal weight are worth this many of equal weight. */
static double effective_rows(row_sums sums) {
    return sums.weight > 0 ? sums.weight * sums.weight / sums.squares : 0;
}

/* New texts and repeats are corrected apart. Their errors are independent, so the squares add. */
static void correct(bagwise_shares *self, const group *own, bagwise_share *out) {
    bw_estimate *found = &self->estimate;
    size_t classes = self->model->classes;
    for (bw_text_kind kind = 0; kind < BW_TEXT_KINDS; kind++) {
        row_sums rows = own->of_kind[kind];
        if (!rows.rows)
            continue;
        for (size_t class_id = 0; class_id < classes; class_id++)
            found->votes[class_id] = own->classes[class_id].votes[kind] / rows.weight;
        const bw_confusion *confusion = &self->confusions[kind];
        bw_estimate_shares(confusion, effective_rows(rows), found);
        double part = rows.weight / own->all.weight;
        bool untested = kind == BW_NEW_TEXT && confusion->texts == 0;
        for (size_t i = 0; i < classes; i++) {
            bw_interval likely = untested ? (bw_interval){0, 1} : found->intervals[i];
            double below = part * (found->shares[i] - likely.low);
            double above = part * (likely.high - found->shares[i]);
            out[i].share += part * found->shares[i];
            out[i].low += below * below;
            out[i].high += above * above;
        }
    }
    for (size_t i = 0; i < classes; i++) {
        out[i].low = out[i].share - sqrt(out[i].low);
        out[i].high = out[i].share + sqrt(out[i].high);
    }
}

/* ---- From a spot check ----
 *
 * Prediction-powered inference (Angelopoulos et al. 2023):
 *   share = slope x the mean vote of all rows + the mean residual of the checked rows,
 * where residual = truth - slope x vote. That is unbiased for any slope and any model. */

/* Squared residuals that the check is taken to have missed, so that a clean one is not certain. */
#define UNSEEN_RESIDUALS 2

/* A group's mean residual leans on the whole input's, as if on this many more checked rows. */
#define BORROWED_ROWS 5

/* The least-squares slope. One serves all classes, so that the shares add up. With hardly any rows
 * it is 1. */
static double fit_slope(const group *whole, size_t classes) {
    double weight = whole->checked.weight, covariance = 1 / effective_rows(whole->checked);
    double variance = covariance;
    for (const class_sums *sums = whole->classes; sums < whole->classes + classes; sums++) {
        double mean_vote = sums->checked_votes / weight;
        covariance += (sums->true_votes - sums->truths * mean_vote) / weight;
        variance += (sums->checked_squares - sums->checked_votes * mean_vote) / weight;
    }
    return bw_at_least(covariance / variance, 0);
}

static double mean_residual(const group *own, size_t class_id, double slope) {
    const class_sums *sums = &own->classes[class_id];
    return own->checked.rows ? (sums->truths - slope * sums->checked_votes) / own->checked.weight
                             : 0;
}

/* Wilson's, for as many rows as would give that variance, so that it is lopsided near 0 and 1. */
static bw_interval checked_interval(const group *own, size_t class_id, double slope, double share) {
    const class_sums *sums = &own->classes[class_id];
    double rows = effective_rows(own->checked), mean = mean_residual(own, class_id, slope);
    double unchecked = 1 - own->checked.weight / own->all.weight;
    if (!own->checked.rows || own->checked.rows == own->all.rows)
        return own->checked.rows ? (bw_interval){share, share} : (bw_interval){0, 1};
    double squares = sums->truths - slope * (2 * sums->true_votes - slope * sums->checked_squares);
    double scatter = bw_at_least(squares / own->checked.weight - mean * mean, 0);
    double variance = unchecked * (scatter + UNSEEN_RESIDUALS / rows) / bw_at_least(rows - 1, 1);
    double smoothed = (share * rows + 2) / (rows + 4);
    double worth = smoothed * (1 - smoothed) / bw_at_least(variance, 1e-100);
    bw_interval likely = bw_wilson(share * worth, worth, BW_Z_95);
    /* Only the model's word shows that the label occurs at all, or that any row lacks it. */
    return (bw_interval){sums->truths > 0 ? likely.low : 0,
                         sums->truths < own->checked.weight ? likely.high : 1};
}

static double within_0_and_1(double share) {
    return fmin(bw_at_least(share, 0), 1);
}

static void regress(const bagwise_shares *self, const group *own, double slope,
                    bagwise_share *out) {
    double borrowed = BORROWED_ROWS * (1 - (double)own->checked.rows / (double)own->all.rows);
    double leaning = borrowed / (borrowed + effective_rows(own->checked));
    for (size_t i = 0; i < self->model->classes; i++) {
        const double *votes = own->classes[i].votes;
        double predicted = slope * (votes[BW_NEW_TEXT] + votes[BW_REPEAT]) / own->all.weight;
        double residual = mean_residual(own, i, slope);
        bw_interval likely = checked_interval(own, i, slope, within_0_and_1(predicted + residual));
        residual += leaning * (mean_residual(self->groups.items, i, slope) - residual);
        out[i].share = predicted + residual;
        out[i].low = fmin(likely.low, out[i].share);
        out[i].high = bw_at_least(likely.high, out[i].share);
    }
}

/* ---- Results ---- */

/* Week 9 comes before week 10. */
static int by_name(const void *left, const void *right) {
    const char *a = ((const group *)left)->name, *b = ((const group *)right)->name;
    for (; *a && *b; a++, b++) {
        size_t digits = strspn(a, "0123456789"), others = strspn(b, "0123456789");
        if (digits && others && digits != others)
            return BW_ORDER(digits, others);
        if (*a != *b)
            break;
    }
    return strcmp(a, b);
}

static void estimate_group(bagwise_shares *self, const group *own, double slope,
                           bagwise_share *out) {
    size_t classes = self->model->classes;
    for (size_t i = 0; i < classes; i++)
        out[i] = (bagwise_share){.group = own->name,
                                 .label = bagwise_model_class(self->model, i).label,
                                 .documents = own->all.rows,
                                 .checked = own->checked.rows,
                                 .unknown_labels = own->unknown_labels};
    if (self->groups.items->checked.rows)
        regress(self, own, slope, out);
    else
        correct(self, own, out);
    for (bagwise_share *each = out; each < out + classes; each++) {
        each->share = within_0_and_1(each->share < 1e-9 ? 0 : each->share);
        each->low = fmin(within_0_and_1(each->low), each->share);
        each->high = within_0_and_1(each->high);
    }
}

static bagwise_status list_shares(bagwise_shares *self, size_t *count) {
    size_t classes = self->model->classes, groups = self->groups.count;
    free(self->list);
    BW_NEED(self->list = bw_allocate(groups * classes, sizeof *self->list));
    SCOPED_BLOCK group *sorted = bw_allocate(groups, sizeof *sorted);
    BW_NEED(sorted);
    memcpy(sorted, self->groups.items, groups * sizeof *sorted);
    qsort(sorted + 1, groups - 1, sizeof *sorted, by_name);
    double slope = sorted->checked.rows ? fit_slope(sorted, classes) : 0;
    for (const group *own = sorted; own < sorted + groups; own++)
        if (own->all.rows) {
            estimate_group(self, own, slope, self->list + *count);
            *count += classes;
        }
    return BAGWISE_OK;
}

/* A model is right about what it has learnt, so such a check would show no mistakes. */
static bool has_learnt_the_check(const group *whole) {
    uint64_t repeats = whole->of_kind[BW_REPEAT].rows - whole->checked_repeats;
    double among_others = bw_share(repeats, whole->all.rows - whole->checked.rows);
    return whole->checked.rows >= 20 && whole->checked.rows < whole->all.rows &&
           bw_share(whole->checked_repeats, whole->checked.rows) > among_others + 0.4;
}

/* A row with no tag looks like one that was not checked. If every checked row has a tag, where the
 * training texts and the votes both lead one to expect several with none, those have been lost. */
static bool has_lost_untagged_rows(const bagwise_shares *self) {
    const group *whole = self->groups.items;
    const bw_confusion *training = &self->confusions[BW_NEW_TEXT];
    double share = fmin(training->untagged / bw_at_least(training->texts, 1),
                        whole->untagged / (double)whole->all.rows);
    return training->tagger && whole->checked_known == whole->checked.rows &&
           whole->checked.rows < whole->all.rows && share * (double)whole->checked.rows >= 5;
}

bagwise_status bagwise_shares_estimate(bagwise_shares *shares, const bagwise_share **list,
                                       size_t *count, bagwise_error *error) {
    *count = 0;
    *list = NULL;
    if (!shares->groups.items->all.rows)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "there are no documents with a weight above 0");
    if (has_learnt_the_check(shares->groups.items))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "the model has learnt the checked rows, so they cannot show its mistakes; "
                       "drop `checked`, or label other rows");
    if (has_lost_untagged_rows(shares))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "every checked row has a tag, though many rows have none; a blank counts as "
                       "not checked, so write \"none\" in each checked row that has no tag");
    BW_TRY(bw_report(error, list_shares(shares, count)));
    *list = shares->list;
    return BAGWISE_OK;
}

/* margin^2 = scatter x (1 / checked - 1 / documents). Until some rows have been checked, the
 * scatter is that of a count with no help from the model. */
uint64_t bagwise_share_checks_needed(const bagwise_share *share, double margin) {
    double now = (share->high - share->low) / 2, documents = (double)share->documents;
    if (now <= margin || share->checked >= share->documents)
        return 0;
    double scatter = BW_Z_95 * BW_Z_95 * bw_at_least(share->share * (1 - share->share), 0.05);
    if (share->checked >= 10)
        scatter = now * now / (1 / (double)share->checked - 1 / documents);
    double needed = ceil(1 / (margin * margin / scatter + 1 / documents));
    return (uint64_t)bw_at_least(fmin(needed, documents) - (double)share->checked, 1);
}

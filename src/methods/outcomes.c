#include "methods/outcomes.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "methods/auto/fit.h"

/* Room is made for all, and they are then added in order. */
typedef struct reading {
    bw_outcomes *made;
    bw_outcome *items;
    bw_guess *next_guess;
} reading;

static bagwise_status make_room(reading *job, size_t outcomes, size_t guesses, bw_arena *arena) {
    job->made->items = job->items = bw_arena_allocate(arena, outcomes, sizeof *job->items);
    job->made->likenesses = bw_arena_allocate(arena, outcomes, sizeof(uint64_t));
    job->next_guess = bw_arena_allocate(arena, guesses, sizeof(bw_guess));
    BW_NEED(job->items && job->made->likenesses && job->next_guess);
    return BAGWISE_OK;
}

/* `likeness` is NaN where none was stored. */
static void add_outcome(reading *job, bw_text_kind kind, double weight, double likeness) {
    bw_outcomes *made = job->made;
    if (kind == BW_NEW_TEXT && likeness >= 0)
        made->likenesses[made->ranked++] = bw_bits_of(likeness);
    job->items[made->count++] =
        (bw_outcome){kind, weight, isnan(likeness) ? 0 : likeness, job->next_guess, 0};
}

static void add_guess(reading *job, uint64_t class_id, double probability, double truth,
                      double weight) {
    *job->next_guess++ = (bw_guess){probability, (uint32_t)class_id, (float)truth, (float)weight};
    job->items[job->made->count - 1].count++;
}

static bagwise_status read_table(reading *job, const bw_outcome_table *table, bw_arena *arena) {
    BW_TRY(make_room(job, table->kind.count, table->guess_class.count, arena));
    job->made->by_class = true;
    for (size_t i = 0; i < table->kind.count; i++) {
        add_outcome(job, (bw_text_kind)bw_at(&table->kind, i), bw_real_at(&table->weight, i),
                    bw_real_at(&table->likeness, i));
        for (bw_range own = bw_range_at(&table->first_guess, i); own.first < own.end; own.first++)
            add_guess(job, bw_at(&table->guess_class, own.first),
                      (double)bw_at(&table->probability, own.first) / BW_PROBABILITY_UNITS,
                      (double)bw_at(&table->truth, own.first) / BW_TRUTH_UNITS,
                      (double)bw_at(&table->guess_weight, own.first) / BW_GUESS_UNITS);
    }
    return BAGWISE_OK;
}

/* ---- Formats 1 and 2 ---- */

static bagwise_status read_credits(reading *job, const bw_derived_table *derived, bw_arena *arena) {
    BW_TRY(make_room(job, derived->credit.count, derived->credit.count, arena));
    for (size_t i = 0; i < derived->credit.count; i++) {
        add_outcome(job, BW_NEW_TEXT, 1,
                    derived->likeness.count ? bw_real_at(&derived->likeness, i) : NAN);
        add_guess(job, BW_NO_ID, bw_real_at(&derived->confidence, i),
                  bw_real_at(&derived->credit, i), 1);
    }
    return BAGWISE_OK;
}

static double rise_at(const bw_column *totals, size_t i) {
    return bw_real_at(totals, i) - (i ? bw_real_at(totals, i - 1) : 0);
}

/* The texts that get their first tag at one cutoff make an outcome, and those with none the last.
 */
static bagwise_status read_cutoffs(reading *job, const bw_tag_table *tags, bw_arena *arena) {
    BW_TRY(make_room(job, tags->cutoff.count + 1, tags->cutoff.count + 1, arena));
    double texts = bw_real_at(&tags->figures, BW_TAG_TEXTS), untagged = texts, weight = 0;
    for (size_t i = 0; i < tags->cutoff.count; i++) {
        double tagged = texts * rise_at(&tags->cutoff_tagged, i),
               given = rise_at(&tags->cutoff_given, i);
        if (tagged > 0) {
            untagged -= weight = tagged;
            add_outcome(job, BW_NEW_TEXT, weight, NAN);
        }
        if (weight > 0 && given > 0)
            add_guess(job, BW_NO_ID, bw_real_at(&tags->cutoff, i),
                      rise_at(&tags->cutoff_right, i) / given, given / weight);
    }
    if (untagged > 0.5) {
        add_outcome(job, BW_NEW_TEXT, untagged, NAN);
        add_guess(job, BW_NO_ID, 0, 0, 1);
    }
    return BAGWISE_OK;
}

static void release_copy(bagwise_model *copy) {
    bw_arena_release(&copy->arena);
}

static bagwise_status prepare(const bagwise_model *model, bool afresh, bagwise_error *error) {
    bw_arena *arena = &model->shared->arena;
    BW_HOLD(&model->shared->lock);
    if (model->shared->outcomes[afresh])
        return BAGWISE_OK;
    SCOPED(release_copy) bagwise_model copy = *model;
    copy.arena = (bw_arena){0};
    if (afresh)
        BW_TRY(bw_find_outcomes(&copy, error));
    const bw_tables *tables = &copy.tables;
    reading job = {.made = bw_arena_zeroed(arena, 1, sizeof *job.made)};
    BW_NEED(job.made);
    BW_TRY(tables->outcomes.figures.count ? read_table(&job, &tables->outcomes, arena)
           : tables->tags.weights.count   ? read_cutoffs(&job, &tables->tags, arena)
                                          : read_credits(&job, &tables->derived, arena));
    if (tables->derived.spread_weight.count)
        job.made->spread_weight = bw_real_at(&tables->derived.spread_weight, 0);
    BW_TRY(bw_sort(job.made->likenesses, job.made->ranked, sizeof(uint64_t), 1));
    model->shared->outcomes[afresh] = job.made;
    return BAGWISE_OK;
}

/* Format 1 kept no likenesses, and let near-copies flatter its outcomes, so they never serve. */
bagwise_status bw_model_outcomes(const bagwise_model *model, bool by_class,
                                 const bw_outcomes **outcomes, bagwise_error *error) {
    const bw_tables *tables = &model->tables;
    bw_model_shared *shared = model->shared;
    bool afresh = model->settings.method == BW_AUTO && !tables->outcomes.figures.count &&
                  tables->sample.hash.count && (by_class || tables->version == 1);
    bagwise_status status = shared->outcomes[afresh] ? BAGWISE_OK : prepare(model, afresh, error);
    *outcomes = shared->outcomes[afresh];
    return status;
}

double bw_familiarity_of(const bw_outcomes *outcomes, double likeness) {
    if (!outcomes->ranked)
        return NAN;
    if (!(likeness >= 0))
        return 0;
    /* Texts that are all but equally alike share a rank, whatever rounding did to them. */
    size_t below =
        bw_lower_bound(outcomes->likenesses, outcomes->ranked, bw_bits_of(likeness * (1 - 1e-6)));
    size_t through =
        bw_lower_bound(outcomes->likenesses, outcomes->ranked, bw_bits_of(likeness * (1 + 1e-6)));
    return (double)(below + through) / (double)(2 * outcomes->ranked);
}

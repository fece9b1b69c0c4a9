/* Recording how the cases fared: the table of outcomes, and the figures that follow from it. */
#include "base/error.h"
#include "base/sort.h"
#include "methods/auto/fit.h"
#include "methods/confidence.h"

/* The recall of a class with fewer documents is estimated from all its probabilities, so those are
 * recorded down to this part of its share. A table that cannot have many guesses keeps them all. */
#define FEW_GUESSES 2048
#define FEW_DOCUMENTS 32
#define LEAST_PART 0.01

/* Puts a case's guesses in order, and drops its other candidates. A tie goes to the first class. */
static void keep_guesses(const bw_fit *fit, bw_case *item) {
    double least = fit->blend.head->least_guess, best = 0;
    if (fit->cases.count * fit->draft->classes <= FEW_GUESSES)
        least = 0;
    bw_candidate *all = item->candidates;
    for (bw_candidate *each = all; each < all + item->count; each++) {
        if (each->importance == 0)
            *each =
                (bw_candidate){each->class_id, each->truth, 1, each->coverage, .probability = 0};
        best = bw_at_least(each->probability, best);
    }
    size_t kept = 0;
    for (size_t i = 0; i < item->count; i++) {
        bw_candidate each = all[i];
        double documents = fit->draft->class_documents[each.class_id];
        double rare =
            documents < FEW_DOCUMENTS ? LEAST_PART * documents / fit->draft->documents : 1;
        if (i >= item->own && each.probability < fmin(fmin(best, least), rare))
            continue;
        size_t place = kept++;
        for (; place && (each.probability > all[place - 1].probability ||
                         (each.probability == all[place - 1].probability &&
                          each.class_id < all[place - 1].class_id));
             place--)
            all[place] = all[place - 1];
        all[place] = each;
    }
    item->count = kept;
}

/* Of the two parts of likeness, each on the scale of its own scatter, the spread counts up to
 * twice. Among few classes it says less, since then it is little more than the confidence. */
static double find_spread_weight(const bw_fit *fit) {
    double count = 0, sums[2] = {0}, squares[2] = {0}, variances[2];
    for (const bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count;
         item++) {
        if (item->kind != BW_NEW_TEXT)
            continue;
        double parts[2] = {item->candidates[0].coverage, bw_likeness(0, item->spread, 1, 0)};
        for (size_t part = 0; part < 2; part++) {
            sums[part] += parts[part];
            squares[part] += parts[part] * parts[part];
        }
        count++;
    }
    if (sums[1] == 0) /* as in a tagger, which has no spread */
        return 0;
    for (size_t part = 0; part < 2; part++)
        variances[part] =
            bw_at_least((squares[part] - sums[part] * sums[part] / count) / count, 1e-4);
    return 2 * (1 - 1 / (double)fit->draft->classes) * sqrt(variances[0] / variances[1]);
}

static bagwise_status store_outcomes(const bw_fit *fit, size_t guesses) {
    bagwise_model *draft = fit->draft;
    bw_outcome_table *table = &draft->tables.outcomes;
    double spread_weight = find_spread_weight(fit);
    BW_NEED(BW_START(*table, guesses + 1, &draft->arena));
    bw_push(&table->first_guess, 0);
    for (const bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count;
         item++) {
        const bw_candidate *each = item->candidates;
        double likeness = bw_likeness(each->coverage, item->spread, spread_weight, item->closeness);
        bw_push(&table->kind, item->kind);
        bw_push(&table->weight, bw_bits_of(bw_at_least(item->weight, 1e-9))); /* none may vanish */
        bw_push(&table->likeness, bw_bits_of(item->has_evidence ? likeness : BW_NO_LIKENESS));
        for (; each < item->candidates + item->count; each++) {
            bw_push(&table->guess_class, each->class_id);
            bw_push(&table->probability,
                    (uint32_t)fmin(each->probability * BW_PROBABILITY_UNITS, UINT32_MAX));
            bw_push(&table->truth, (uint32_t)lround((double)each->truth * BW_TRUTH_UNITS));
            bw_push(&table->guess_weight,
                    (uint32_t)fmin(each->importance * BW_GUESS_UNITS + 0.5, UINT16_MAX));
        }
        bw_push(&table->first_guess, table->guess_class.count);
    }
    return bw_store_reals(&draft->tables.derived.spread_weight, &spread_weight, 1, &draft->arena);
}

/* For calibrated probabilities a tagger's best threshold is half the best F1, which is far steadier
 * than the cutoff that happened to reach it. Two right tags are added, so that with no cases it is
 * one half. */
static bagwise_status find_threshold(const bw_fit *fit, double *threshold) {
    struct tag {
        uint64_t doubt;
        double given, right;
    } *tags = bw_arena_allocate(fit->arena, fit->draft->tables.outcomes.truth.count, sizeof *tags);
    BW_NEED(tags);
    size_t count = 0;
    double true_tags = 0, given = 0, right = 0;
    for (const bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++)
        for (size_t i = 0; item->kind == BW_NEW_TEXT && i < item->count; i++) {
            const bw_candidate *each = &item->candidates[i];
            true_tags += item->weight * each->truth;
            if (item->has_evidence && each->probability >= fit->blend.head->least_guess)
                tags[count++] =
                    (struct tag){~bw_bits_of(each->probability), item->weight * each->importance,
                                 item->weight * each->truth};
        }
    BW_TRY(bw_sort(tags, count, sizeof *tags, 1));
    *threshold = 2 / (true_tags + 4);
    for (size_t i = 0; i < count; i++) {
        given += tags[i].given;
        right += tags[i].right;
        if (i + 1 == count || tags[i + 1].doubt != tags[i].doubt)
            *threshold = bw_at_least(*threshold, (right + 2) / (given + true_tags + 4));
    }
    return bw_store_reals(&fit->draft->tables.tags.figures, threshold, 1, &fit->draft->arena);
}

/* A classifier's accuracy, or a tagger's micro-F1, by kind; and each class's new texts. */
static bagwise_status store_figures(const bw_fit *fit) {
    bagwise_model *draft = fit->draft;
    bool tags = draft->settings.tags;
    double threshold = 0, figures[BW_OUTCOME_FIGURES] = {[BW_REPEAT_SHARE] = fit->repeat_share};
    double right[BW_TEXT_KINDS] = {0}, all[BW_TEXT_KINDS] = {0}, reachable[BW_TEXT_KINDS] = {0};
    uint64_t *counts = bw_arena_zeroed(&draft->arena, 2 * draft->classes, sizeof *counts);
    BW_NEED(counts);
    if (tags)
        BW_TRY(find_threshold(fit, &threshold));
    for (const bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count;
         item++) {
        figures[BW_TEXTS + item->kind] += fmin(item->weight, 1);
        all[item->kind] += tags ? 0 : item->weight;
        for (size_t i = 0; i < item->count; i++) {
            const bw_candidate *each = &item->candidates[i];
            bool gives = tags ? item->has_evidence && each->probability >= threshold : i == 0;
            right[item->kind] += item->weight * gives * each->truth;
            all[item->kind] +=
                tags ? item->weight * ((gives ? each->importance : 0) + each->truth) / 2 : 0;
            reachable[item->kind] +=
                !tags || (item->has_evidence && each->probability * each->truth > 0);
            if (item->kind != BW_NEW_TEXT || each->truth == 0)
                continue;
            counts[each->class_id]++;
            counts[draft->classes + each->class_id] +=
                gives || (!tags && item->candidates[0].truth == 1);
        }
    }
    for (bw_text_kind kind = 0; kind < BW_TEXT_KINDS; kind++) {
        figures[BW_TEXTS + kind] = reachable[kind] > 0 ? ceil(figures[BW_TEXTS + kind] - 1e-6) : 0;
        figures[BW_ACCURACY + kind] = all[kind] > 0 ? right[kind] / all[kind] : 0;
    }
    draft->tables.derived.class_texts = BW_COLUMN(counts, draft->classes);
    draft->tables.derived.class_right = BW_COLUMN(counts + draft->classes, draft->classes);
    return bw_store_reals(&draft->tables.outcomes.figures, figures, BW_OUTCOME_FIGURES,
                          &draft->arena);
}

/* The next new text will be like the rarest ones (Good and Turing), so those that came more often
 * than their class's harmonic mean weigh less. Even an oversampled class keeps its share. */
static bagwise_status favour_rare_texts(bw_fit *fit) {
    struct totals {
        double before, rarity, after;
    } all = {0}, *classes = bw_arena_zeroed(fit->arena, fit->draft->classes + 1, sizeof *classes);
    BW_NEED(classes);
    enum { MEASURE, DISCOUNT, REBALANCE };
    for (int pass = MEASURE; fit->repeat_share > 0 && pass <= REBALANCE; pass++)
        for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
            if (item->kind != BW_NEW_TEXT || item->weight == 0)
                continue;
            struct totals *own = &classes[item->own ? item->candidates[0].class_id + 1 : 0];
            if (pass == MEASURE) {
                own->before += item->weight;
                all.before += item->weight;
                own->rarity += item->weight / item->documents;
            } else if (pass == DISCOUNT) {
                item->weight *= pow(fmin(own->before / own->rarity / item->documents, 1), 2);
                own->after += item->weight;
                all.after += item->weight;
            } else {
                item->weight *= (own->before / all.before) / (own->after / all.after);
            }
        }
    return BAGWISE_OK;
}

bagwise_status bw_record_outcomes(bw_fit *fit) {
    BW_TRY(favour_rare_texts(fit));
    size_t kept = 0, guesses = 0;
    for (bw_case *item = fit->cases.items; item < fit->cases.items + fit->cases.count; item++) {
        if (item->weight == 0)
            continue;
        keep_guesses(fit, item);
        guesses += item->count;
        fit->cases.items[kept++] = *item;
    }
    fit->cases.count = kept;
    BW_TRY(store_outcomes(fit, guesses));
    return store_figures(fit);
}

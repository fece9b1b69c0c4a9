#include "train/fingerprints.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "train/classes.h"
#include "train/run.h"

/* A fingerprint of format 1 is in this set, and its `text` is chain(text, the hash of its set). */
#define COMBINED BW_EDGE

static uint64_t hash_of_set(const bw_fingerprints *all, uint32_t label_set) {
    return bw_load64(bw_lexicon_text(&all->sets, label_set).data);
}

/* A class is spelt in every set as it was when it first came. */
static bagwise_status number_set(bw_fingerprints *all, const bw_member *members, size_t count,
                                 uint32_t *label_set) {
    if (!all->sets.count) {
        BW_TRY(bw_lexicon_reset(&all->sets));
        BW_NEED(BW_PUSH(all->by_set, (struct bw_label_set){0}));
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash += members[i].class_hash;
    BW_NEED(bw_lexicon_add(&all->sets, (bagwise_text){(const char *)&hash, sizeof hash},
                           label_set) == BAGWISE_OK);
    if (*label_set < all->by_set.count)
        return BAGWISE_OK;
    bagwise_text label = count == 1 ? members->label : (bagwise_text){"", 0};
    struct bw_label_set set = {{all->members.count, all->members.count + count},
                               {all->labels.count, all->labels.count + label.size}};
    BW_NEED(BW_RESERVE(all->members, set.members.end) &&
            bw_append(&all->labels, label.data, label.size) && BW_PUSH(all->by_set, set));
    all->members.count = set.members.end;
    for (size_t i = 0; i < count; i++) {
        uint32_t alone;
        BW_TRY(number_set(all, &members[i], 1, &alone));
        all->members.items[set.members.first + i] = alone;
    }
    return BAGWISE_OK;
}

bagwise_status bw_number_label_set(bw_fingerprints *all, const bw_member *members, size_t count,
                                   uint32_t *label_set) {
    BW_HOLD(&all->lock);
    return number_set(all, members, count, label_set);
}

bagwise_status bw_list_label_set(const bw_fingerprints *all, uint32_t label_set,
                                 bw_label_list *labels) {
    labels->count = 0;
    for (bw_range members = all->by_set.items[label_set].members; members.first < members.end;) {
        bw_range label = all->by_set.items[all->members.items[members.first++]].label;
        BW_NEED(BW_PUSH(*labels,
                        (bagwise_text){all->labels.items + label.first, label.end - label.first}));
    }
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_take(bw_fingerprints *all, bw_fingerprint_list *more) {
    if (!more->count)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(all->list, all->list.count + more->count));
    memcpy(all->list.items + all->list.count, more->items, more->count * sizeof *more->items);
    all->list.count += more->count;
    BW_RELEASE(*more);
    return BAGWISE_OK;
}

static bw_member member_of(const bw_tables *tables, size_t class_id) {
    return (bw_member){bw_at(&tables->class_hash, class_id), bw_class_name(tables, class_id)};
}

/* A class that has been retired has no documents, and leaves every set. */
static size_t list_members(const bw_tables *tables, size_t set, bw_member *members) {
    const bw_fingerprint_table *from = &tables->fingerprints;
    size_t count = 0;
    for (bw_range at = bw_range_at(&from->first_member, set); at.first < at.end; at.first++) {
        size_t class_id = bw_at(&from->member_class, at.first);
        if (bw_at(&tables->spelling_documents, bw_at(&tables->first_spelling, class_id)))
            members[count++] = member_of(tables, class_id);
    }
    return count;
}

bagwise_status bw_fingerprints_load(bw_fingerprints *all, const bw_tables *tables, bool tags) {
    const bw_fingerprint_table *from = &tables->fingerprints;
    size_t sets = from->first_member.count - (from->first_member.count != 0);
    SCOPED_BLOCK uint32_t *numbers = bw_allocate(sets + 1, sizeof *numbers);
    SCOPED_BLOCK bw_member *members = bw_allocate(tables->class_hash.count, sizeof *members);
    BW_NEED(numbers && members);
    for (size_t set = 0; set < sets; set++)
        BW_TRY(number_set(all, members, list_members(tables, set, members), &numbers[set]));
    all->has_combined |= from->combined.count != 0;
    for (size_t class_id = 0; class_id < tables->class_hash.count; class_id++) {
        *members = member_of(tables, class_id);
        BW_TRY(number_set(all, members, 1, &numbers[sets]));
    }
    BW_NEED(BW_RESERVE(all->list, all->list.count + from->text.count + from->combined.count));
    bw_fingerprint *rows = all->list.items + all->list.count;
    for (size_t i = 0; i < from->text.count; i++) {
        uint32_t set = numbers[bw_at(&from->label_set, i)];
        bool stays = tags || hash_of_set(all, set); /* which is 0 if it is empty */
        all->list.items[all->list.count++] = (bw_fingerprint){bw_at(&from->text, i), set, stays};
    }
    for (size_t i = 0; i < from->chosen.count; i++)
        rows[bw_at(&from->chosen, i)].chosen = true;
    for (size_t i = 0; i < from->combined.count; i++)
        all->list.items[all->list.count++] =
            (bw_fingerprint){bw_at(&from->combined, i), COMBINED, 1, false};
    return BAGWISE_OK;
}

static uint64_t hash_of_text(const bw_fingerprints *all, uint64_t text) {
    return bw_hash_words(all->seed, text, 0);
}

static uint64_t index_hash(const void *context, uint32_t entry) {
    const bw_fingerprints *all = context;
    return hash_of_text(all, all->list.items[entry].text);
}

/* The entry that differs from `wanted` only in its copies, or NULL with the probe at an empty slot.
 */
static bw_fingerprint *look_up(const bw_fingerprints *all, bw_fingerprint wanted, bw_probe *probe) {
    *probe = bw_probe_start(&all->index, hash_of_text(all, wanted.text));
    for (uint32_t entry; (entry = bw_probe_next(&all->index, probe)) != BW_NO_ID;) {
        bw_fingerprint *held = &all->list.items[entry];
        if (held->text == wanted.text && held->label_set == wanted.label_set &&
            held->chosen == wanted.chosen)
            return held;
    }
    return NULL;
}

/* Indexes the fingerprints that have come since, and adds up those that are equal. */
static bagwise_status update_index(bw_fingerprints *all) {
    if (!all->index.slots)
        all->seed = bw_random_seed();
    BW_NEED(bw_slots_reserve(&all->index, all->list.count, all->indexed, index_hash, all));
    for (size_t i = all->indexed; i < all->list.count; i++) {
        bw_fingerprint fresh = all->list.items[i];
        bw_probe probe;
        bw_fingerprint *held = look_up(all, fresh, &probe);
        if (held) {
            held->copies += fresh.copies;
        } else {
            bw_probe_fill(&all->index, probe, (uint32_t)all->indexed);
            all->list.items[all->indexed++] = fresh;
        }
    }
    all->list.count = all->indexed;
    return BAGWISE_OK;
}

static bw_fingerprint *look_up_combined(const bw_fingerprints *all, uint64_t text,
                                        uint32_t label_set) {
    bw_probe probe;
    bw_fingerprint wanted = {bw_hash_chain(text, hash_of_set(all, label_set)), COMBINED, 0, false};
    return look_up(all, wanted, &probe);
}

bagwise_status bw_fingerprints_find(bw_fingerprints *all, uint64_t text,
                                    bw_fingerprint_list *found) {
    BW_TRY(update_index(all));
    found->count = 0;
    bw_probe probe = bw_probe_start(&all->index, hash_of_text(all, text));
    for (uint32_t entry; (entry = bw_probe_next(&all->index, &probe)) != BW_NO_ID;) {
        bw_fingerprint held = all->list.items[entry];
        if (held.text == text && held.label_set != COMBINED && held.copies)
            BW_NEED(BW_PUSH(*found, held));
    }
    for (uint32_t set = COMBINED + 1; all->has_combined && set < all->sets.count; set++) {
        const bw_fingerprint *held = look_up_combined(all, text, set);
        if (held && held->copies)
            BW_NEED(BW_PUSH(*found, (bw_fingerprint){text, set, held->copies, false}));
    }
    return BAGWISE_OK;
}

bagwise_status bw_fingerprints_remove(bw_fingerprints *all, bw_fingerprint *gone, bool *held) {
    BW_TRY(update_index(all));
    bw_probe probe;
    bw_fingerprint other = {gone->text, gone->label_set, 0, !gone->chosen};
    bw_fingerprint *ways[3] = {look_up(all, *gone, &probe),
                               look_up_combined(all, gone->text, gone->label_set),
                               look_up(all, other, &probe)};
    *held = false;
    for (size_t i = 0; !*held && i < 3; i++)
        if (ways[i] && ways[i]->copies >= gone->copies) {
            ways[i]->copies -= gone->copies;
            gone->chosen = ways[i]->chosen;
            *held = true;
        }
    return BAGWISE_OK;
}

typedef struct ranked_set {
    uint64_t hash, label_set;
} ranked_set;

/* Stores the sets that are in use, in order of their hashes. `numbers` says which those are, and
 * gets their numbers in the file. */
static bagwise_status store_sets(const bw_fingerprints *all, uint32_t *numbers, bw_tables *tables,
                                 bw_arena *arena, bagwise_error *error) {
    SCOPED(bw_arena_release) bw_arena scratch = {0};
    ranked_set *sets = bw_arena_allocate(&scratch, all->sets.count, sizeof *sets);
    uint64_t *firsts = bw_arena_zeroed(arena, all->sets.count + 1, sizeof *firsts);
    uint64_t *classes = bw_arena_allocate(arena, all->members.count, sizeof *classes);
    bw_class_finder finder;
    BW_NEED(sets && firsts && classes);
    BW_TRY(bw_class_finder_init(&finder, tables, &scratch));
    size_t count = 0, written = 0;
    for (uint32_t set = COMBINED + 1; set < all->sets.count; set++)
        if (numbers[set])
            sets[count++] = (ranked_set){hash_of_set(all, set), set};
    BW_TRY(bw_sort(sets, count, sizeof *sets, 1));
    for (size_t i = 0; i < count; firsts[++i] = written) {
        numbers[sets[i].label_set] = (uint32_t)i;
        for (bw_range own = all->by_set.items[sets[i].label_set].members; own.first < own.end;
             written++) {
            classes[written] =
                bw_find_hashed_class(&finder, hash_of_set(all, all->members.items[own.first++]));
            if (classes[written] >= finder.count)
                return BW_FAIL_DAMAGED(error, "its fingerprints are impossible");
        }
        BW_TRY(bw_sort(classes + firsts[i], written - firsts[i], sizeof *classes, 1));
    }
    tables->fingerprints.first_member = BW_COLUMN(firsts, count ? count + 1 : 0);
    tables->fingerprints.member_class = BW_COLUMN(classes, written);
    return BAGWISE_OK;
}

static int by_label_set(const void *left, const void *right) {
    const bw_fingerprint *a = left, *b = right;
    return a->label_set != b->label_set ? BW_ORDER(a->label_set, b->label_set)
                                        : (int)a->chosen - (int)b->chosen;
}

bagwise_status bw_fingerprints_store(bw_fingerprints *all, unsigned threads, bw_tables *tables,
                                     bw_arena *arena, bagwise_error *error) {
    if (!all->list.count)
        return BAGWISE_OK;
    bw_fingerprint *list = all->list.items, *end = list + all->list.count;
    SCOPED_BLOCK uint32_t *numbers = bw_allocate_zeroed(all->sets.count, sizeof *numbers);
    BW_NEED(numbers);
    size_t rows[2] = {0}, written[2] = {0}, chosen = 0, chosen_written = 0;
    for (const bw_fingerprint *at = list; at < end; at++) {
        numbers[at->label_set] |= at->copies;
        rows[at->label_set == COMBINED] += at->copies;
        chosen += at->chosen ? at->copies : 0;
    }
    BW_TRY(store_sets(all, numbers, tables, arena, error));
    numbers[COMBINED] = BW_NO_ID;
    for (bw_fingerprint *at = list; at < end; at++)
        at->label_set = numbers[at->label_set];
    BW_TRY(bw_sort(list, all->list.count, sizeof *list, threads));
    bw_column columns[] = {bw_plan_column(rows[0], UINT64_MAX), bw_plan_column(rows[1], UINT64_MAX),
                           bw_plan_column(rows[0], all->sets.count),
                           bw_plan_column(chosen, rows[0])};
    BW_TRY(bw_allocate_columns(columns, 4, arena));
    for (bw_fingerprint *at = list, *equal_end = list; at < end; at++) {
        if (at == equal_end) {
            while (equal_end < end && equal_end->text == at->text)
                equal_end++;
            if (equal_end - at > 1)
                qsort(at, (size_t)(equal_end - at), sizeof *at, by_label_set);
        }
        bool combined = at->label_set == BW_NO_ID;
        for (uint32_t copy = 0; copy < at->copies; copy++) {
            if (at->chosen)
                bw_set(columns[3], chosen_written++, SIZE_MAX, written[0]);
            if (!combined)
                bw_set(columns[2], written[0], SIZE_MAX, at->label_set);
            bw_set(columns[combined], written[combined]++, SIZE_MAX, at->text);
        }
    }
    tables->fingerprints.text = columns[0];
    tables->fingerprints.combined = columns[1];
    tables->fingerprints.label_set = columns[2];
    tables->fingerprints.chosen = columns[3];
    return BAGWISE_OK;
}

void bw_fingerprints_release(bw_fingerprints *all) {
    BW_RELEASE(all->list);
    bw_free(all->index.slots);
    all->index = (bw_slots){0};
    bw_lexicon_release(&all->sets);
    BW_RELEASE(all->by_set);
    BW_RELEASE(all->members);
    BW_RELEASE(all->labels);
}

#include "train/counter.h"

#include "base/error.h"
#include "base/maths.h"

enum { STRETCH = 512 };

/* ---- Lists ---- */

/* Some terms of one level, on their way to the list. */
typedef struct batch {
    uint64_t terms[STRETCH];
    uint32_t values[STRETCH];
    size_t count;
} batch;

/* Ends an addition at the end of the list. */
static inline bool end_addition(bw_counter *counter, bw_term_list *list, bw_addition addition) {
    counter->bytes += 2 * sizeof addition + 2 * sizeof(uint32_t);
    list->sum_bound += addition.sum;
    return list->terms.count < BW_NO_ID && BW_PUSH(list->additions, addition) &&
           BW_PUSH(list->ends, (uint32_t)list->terms.count);
}

/* Terms come in order of first appearance, so the last most likely has the commonest value. */
static bagwise_status list_terms(bw_counter *counter, unsigned level, const batch *from,
                                 const bw_counted *document, size_t label) {
    bw_term_list *list = &counter->level[level];
    const uint64_t copies = document->copies;
    const uint32_t key = document->keys[label], documents = label ? 0 : document->copies;
    size_t count = from->count, first = list->terms.count, end = first, other_count = 0;
    while (count && !from->values[count - 1])
        count--;
    if (!count)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(list->terms, first + count));
    uint64_t *terms = list->terms.items;
    uint32_t value = from->values[count - 1];
    uint16_t others[STRETCH];
    for (size_t i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it loses track of the count
        terms[end] = from->terms[i];
        end += from->values[i] == value;
        others[other_count] = (uint16_t)i;
        other_count += (from->values[i] != value) & (from->values[i] != 0);
    }
    list->terms.count = end;
    for (size_t i = 0; i < other_count; i++) {
        if (from->values[others[i]] != value)
            BW_NEED(end_addition(counter, list, (bw_addition){value * copies, documents, key}));
        value = from->values[others[i]];
        terms[list->terms.count++] = from->terms[others[i]];
    }
    counter->bytes += (list->terms.count - first) * sizeof *terms;
    BW_NEED(end_addition(counter, list, (bw_addition){value * copies, documents, key}));
    return BAGWISE_OK;
}

static inline bagwise_status list_alike(bw_counter *counter, unsigned level, const uint64_t *terms,
                                        size_t count, bw_addition addition) {
    bw_term_list *list = &counter->level[level];
    if (!count)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(list->terms, list->terms.count + count));
    memcpy(list->terms.items + list->terms.count, terms, count * sizeof *terms);
    list->terms.count += count;
    counter->bytes += count * sizeof *terms;
    BW_NEED(end_addition(counter, list, addition));
    list->sum_bound += (count - 1) * addition.sum; /* they may all be the same */
    return BAGWISE_OK;
}

/* ---- Dense rows ---- */

/* The top bit of each part of a bound warns that it is filling up. No stretch adds that much,
 * unless it has so many copies that it is listed instead. */
enum { DENSE_SUM_BITS = 44, DENSE_COPIES = 1 << 11 };
#define FILLING_UP (UINT64_C(1) << 63 | UINT64_C(1) << (DENSE_SUM_BITS - 1))

typedef struct bw_pair_cell {
    uint64_t term, cell;
} pair_cell;

static bagwise_status list_cell(bw_counter *counter, unsigned level, uint64_t term, uint32_t key,
                                uint64_t *cell) {
    bw_addition addition = {*cell % (UINT64_C(1) << DENSE_SUM_BITS),
                            (uint32_t)(*cell >> DENSE_SUM_BITS), key};
    *cell = 0;
    return list_alike(counter, level, &term, 1, addition);
}

/* Moves a row's sums to the lists. */
static bagwise_status list_row(bw_counter *counter, uint32_t key) {
    bw_dense_row *row = &counter->dense.items[key];
    const bw_u64s cells = row->cells;
    row->bound = 0;
    for (size_t i = 0; row->pairs && i < (size_t)1 << row->pair_bits; i++)
        if (row->pairs[i].cell)
            BW_TRY(list_cell(counter, 1, row->pairs[i].term, key, &row->pairs[i].cell));
    for (size_t first = 0; first < cells.count; first += STRETCH) {
        uint32_t tokens[STRETCH];
        size_t count = 0;
        for (size_t token = first; token < bw_min(first + STRETCH, cells.count); token++) {
            tokens[count] = (uint32_t)token;
            count += cells.items[token] != 0;
        }
        for (size_t i = 0; i < count; i++)
            BW_TRY(list_cell(counter, 0, (uint64_t)tokens[i] << 32, key, &cells.items[tokens[i]]));
    }
    return BAGWISE_OK;
}

/* The cells to which a stretch of a document may add for one label, and what each gets for being in
 * the document. */
typedef struct dense_share {
    bw_dense_row *row;
    uint64_t *cells;
    uint32_t reach;
    uint64_t documents;
} dense_share;

/* Later classes get shorter rows, so that all together grow only with the logarithm of their count.
 */
static bagwise_status open_row(bw_counter *counter, const bw_counted *document, size_t label,
                               dense_share *share) {
    uint32_t key = document->keys[label];
    while (counter->dense.count <= key)
        BW_NEED(BW_PUSH(counter->dense, (bw_dense_row){0}));
    bw_dense_row *row = &counter->dense.items[key];
    bw_u64s *cells = &row->cells;
    size_t wanted =
        bw_min(document->analyzer->lexicon.count, document->reach / ((size_t)key + 4) + 1);
    if (wanted > cells->count) {
        BW_NEED(BW_RESERVE(*cells, wanted));
        memset(cells->items + cells->count, 0, (wanted + 1 - cells->count) * sizeof *cells->items);
        counter->bytes += (wanted - cells->count) * sizeof *cells->items;
        cells->count = wanted;
    }
    uint32_t reach = document->copies < DENSE_COPIES ? (uint32_t)cells->count : 0;
    *share = (dense_share){row, cells->items + cells->count - reach, reach,
                           label ? 0 : (uint64_t)document->copies << DENSE_SUM_BITS};
    return row->bound & FILLING_UP ? list_row(counter, key) : BAGWISE_OK;
}

/* Sets what each gram adds, and where, and returns a bound on that. Those beyond the row go to the
 * cell after its last. */
BW_VECTORISED static uint64_t aim_grams(dense_share share, const uint32_t *tokens,
                                        const uint32_t *values, size_t count, uint32_t copies,
                                        uint32_t *restrict places, uint64_t *restrict addends) {
    uint64_t bound = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = tokens[i] < share.reach ? tokens[i] : share.reach;
        bound |= addends[i] = (uint64_t)values[i] * copies + (values[i] ? share.documents : 0);
    }
    return bound;
}

static bagwise_status add_single_grams(bw_counter *counter, const bw_counted *document,
                                       size_t label, const uint32_t *tokens, const uint32_t *values,
                                       size_t count) {
    dense_share share;
    BW_TRY(open_row(counter, document, label, &share));
    uint32_t places[STRETCH], beyond[STRETCH];
    uint64_t addends[STRETCH];
    uint64_t bound = aim_grams(share, tokens, values, count, document->copies, places, addends);
    share.row->bound += share.reach ? bound : 0;
    size_t missed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(share.cells + places[i]);
        beyond[missed] = (uint32_t)i;
        missed += places[i] == share.reach;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        share.cells[places[i]] += addends[i];
    batch rare;
    for (rare.count = 0; rare.count < missed; rare.count++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): `missed` were written
        rare.terms[rare.count] = (uint64_t)tokens[beyond[rare.count]] << 32;
        rare.values[rare.count] = values[beyond[rare.count]];
    }
    return list_terms(counter, 0, &rare, document, label);
}

/* A token's scratch holds the number of the last document that had it. Each link of the hash waits
 * on the last, and all else is done meanwhile. */
static bagwise_status add_occurrences(bw_counter *counter, const bw_counted *document, size_t label,
                                      const uint32_t *text, size_t count, uint64_t *hash) {
    dense_share share;
    BW_TRY(open_row(counter, document, label, &share));
    bw_token *known = document->analyzer->lexicon.tokens.items;
    const uint32_t number = counter->documents;
    const uint64_t again = document->copies, first = again + share.documents;
    uint64_t chain = *hash, rare[2][STRETCH];
    size_t firsts = 0, repeats = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(share.cells + bw_min(text[i], share.reach));
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t id = text[i];
        chain = bw_hash_chain(chain, known[id].hash);
        bool is_first = known[id].scratch != number;
        known[id].scratch = number;
        if (__builtin_expect(id < share.reach, 1)) {
            share.cells[id] += is_first ? first : again;
        } else {
            rare[0][firsts] = rare[1][repeats] = id << 32;
            firsts += is_first;
            repeats += !is_first;
        }
    }
    *hash = chain;
    share.row->bound += share.reach ? count * again + share.documents : 0;
    bw_addition addition = {again, label ? 0 : document->copies, document->keys[label]};
    BW_TRY(list_alike(counter, 0, rare[0], firsts, addition));
    addition.documents = 0;
    return list_alike(counter, 0, rare[1], repeats, addition);
}

BW_VECTORISED static uint64_t aim_pairs(dense_share share, const batch *pairs, uint32_t copies,
                                        uint32_t *restrict places, uint64_t *restrict addends) {
    uint64_t bound = 0;
    for (size_t i = 0, count = pairs->count, shift = 64 - share.row->pair_bits; i < count; i++) {
        uint32_t value = pairs->values[i];
        places[i] = (uint32_t)(pairs->terms[i] * BW_GOLDEN_RATIO >> shift);
        bound |= addends[i] = (uint64_t)value * copies + (value ? share.documents : 0);
    }
    return bound;
}

/* The first pairs to come are the commonest, so a small table spares nearly half of the sorting. */
static bagwise_status add_pairs(bw_counter *counter, const bw_counted *document, size_t label,
                                const batch *pairs) {
    enum {
        LEAST_ROOM = 1 << 12, /* a smaller table would catch too few to repay its room */
        LEAST_PAIRS = 48      /* fewer would only wait for it, as their misses cannot overlap */
    };
    if (pairs->count < LEAST_PAIRS)
        return list_terms(counter, 1, pairs, document, label);
    dense_share share;
    BW_TRY(open_row(counter, document, label, &share));
    bw_dense_row *row = share.row;
    size_t room = document->reach / (document->keys[label] + 4) / 2;
    if (!row->pairs && room >= LEAST_ROOM && counter->level[1].terms.count > room) {
        row->pair_bits = bw_bits_in(room) - 1;
        BW_NEED(row->pairs = bw_allocate(1 << row->pair_bits, sizeof *row->pairs));
        memset(row->pairs, 0, sizeof *row->pairs << row->pair_bits);
        counter->bytes += sizeof *row->pairs << row->pair_bits;
    }
    if (!row->pairs || !share.reach)
        return list_terms(counter, 1, pairs, document, label);
    uint32_t places[STRETCH];
    uint64_t addends[STRETCH];
    pair_cell *restrict table = row->pairs;
    row->bound += aim_pairs(share, pairs, document->copies, places, addends);
#pragma GCC unroll 4
    for (size_t i = 0, count = pairs->count; i < count; i++)
        __builtin_prefetch(&table[places[i]]);
    batch rare;
    size_t missed = 0;
#pragma GCC unroll 2
    for (size_t i = 0, count = pairs->count; i < count; i++) {
        pair_cell *own = &table[places[i]];
        uint64_t term = rare.terms[missed] = pairs->terms[i];
        if (__builtin_expect(!own->term, 0))
            own->term = term;
        uint64_t misses = own->term != term;
        own->cell += addends[i] & (misses - 1);
        rare.values[missed] = pairs->values[i];
        missed += misses;
    }
    rare.count = missed;
    return list_terms(counter, 1, &rare, document, label);
}

/* ---- Documents ---- */

bagwise_status bw_counter_add_tokens(bw_counter *counter, const bw_counted *document,
                                     uint64_t *hash) {
    const uint32_t *text = document->analyzer->tokens.items + 1;
    size_t length = bw_analyzer_kept(document->analyzer);
    counter->documents++;
    for (size_t label = 0; label < document->key_count; label++) {
        *hash = 0;
        for (size_t first = 0; first < length; first += STRETCH)
            BW_TRY(add_occurrences(counter, document, label, text + first,
                                   bw_min(STRETCH, length - first), hash));
    }
    return BAGWISE_OK;
}

/* Gives the number by which a gram's children know it. */
static bagwise_status number_prefix(bw_counter *counter, const bw_bag *bag, unsigned level,
                                    uint32_t gram, uint32_t *number) {
    *number = level ? counter->prefixes.items[gram] : bag->tokens.items[gram];
    if (*number != BW_NO_ID)
        return BAGWISE_OK;
    uint32_t parent;
    BW_TRY(number_prefix(counter, bag, level - 1, bag->parents.items[gram], &parent));
    *number = counter->prefixes.items[gram] = (uint32_t)counter->level[level].additions.count;
    uint64_t term = (uint64_t)parent << 32 | bag->tokens.items[gram];
    return list_alike(counter, level, &term, 1, (bw_addition){.key = BW_PREFIX});
}

static bagwise_status add_phrases(bw_counter *counter, const bw_counted *document,
                                  const bw_bag *bag, const uint32_t *values, unsigned level,
                                  bw_range grams) {
    const uint32_t *tokens = bag->tokens.items, *parents = bag->parents.items;
    batch phrases;
    const size_t count = phrases.count = grams.end - grams.first;
    memcpy(phrases.values, values + grams.first, count * sizeof(uint32_t));
    for (size_t i = 0, gram = grams.first; level == 1 && i < count; i++, gram++)
        phrases.terms[i] = (uint64_t)tokens[parents[gram]] << 32 | tokens[gram];
    for (size_t i = 0, gram = grams.first; level > 1 && i < count; i++, gram++) {
        uint32_t parent = 0;
        if (phrases.values[i])
            BW_TRY(number_prefix(counter, bag, level - 1, parents[gram], &parent));
        phrases.terms[i] = (uint64_t)parent << 32 | tokens[gram];
    }
    for (size_t label = 0; label < document->key_count; label++)
        BW_TRY(level == 1 ? add_pairs(counter, document, label, &phrases)
                          : list_terms(counter, level, &phrases, document, label));
    return BAGWISE_OK;
}

bagwise_status bw_counter_add_bag(bw_counter *counter, const bw_counted *document,
                                  const bw_bag *bag, const uint32_t *values) {
    if (bag->levels > 2) {
        BW_NEED(BW_RESERVE(counter->prefixes, bag->level_start[bag->levels - 1]));
        memset(counter->prefixes.items, 0xFF, bag->level_start[bag->levels - 1] * sizeof(uint32_t));
    }
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t first = bag->level_start[level], end = bag->level_start[level + 1]; first < end;
             first += STRETCH) {
            bw_range grams = {first, bw_min(first + STRETCH, end)};
            for (size_t label = 0; !level && label < document->key_count; label++)
                BW_TRY(add_single_grams(counter, document, label, bag->tokens.items + first,
                                        values + first, grams.end - first));
            if (level)
                BW_TRY(add_phrases(counter, document, bag, values, level, grams));
        }
    return BAGWISE_OK;
}

static void release_row(bw_dense_row *row) {
    BW_RELEASE(row->cells);
    bw_free(row->pairs);
    row->pairs = NULL;
}

bagwise_status bw_counter_close(bw_counter *counter) {
    for (uint32_t key = 0; key < counter->dense.count; key++) {
        BW_TRY(list_row(counter, key));
        release_row(&counter->dense.items[key]);
    }
    BW_RELEASE(counter->prefixes);
    return BAGWISE_OK;
}

void bw_counter_release(bw_counter *counter) {
    for (size_t key = 0; key < counter->dense.count; key++)
        release_row(&counter->dense.items[key]);
    for (bw_term_list *list = counter->level; list < counter->level + BAGWISE_MAX_NGRAMS; list++) {
        bw_free(list->terms.items);
        bw_free(list->additions.items);
        bw_free(list->ends.items);
    }
    bw_free(counter->dense.items);
    bw_free(counter->prefixes.items);
    *counter = (bw_counter){0};
}

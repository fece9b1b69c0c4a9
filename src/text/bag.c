#include "text/bag.h"

#include "base/error.h"
#include "base/maths.h"

/* Runs are counted a stretch at a time, so that memory follows the distinct ones. */
enum { STRETCH = 1024, SPREAD = 8 };

typedef struct level_table {
    const uint32_t *parents, *tokens;
    bw_seed seed;
} level_table;

static bool make_room(bw_bag *bag, size_t more) {
    size_t wanted = bag->size + more;
    return wanted < BW_NO_ID / 2 && BW_RESERVE(bag->parents, wanted) &&
           BW_RESERVE(bag->tokens, wanted) && BW_RESERVE(bag->counts, wanted);
}

static void append(bw_bag *bag, uint32_t parent, uint32_t token) {
    bag->parents.items[bag->size] = parent;
    bag->tokens.items[bag->size] = token;
    bag->counts.items[bag->size++] = 0;
}

static bagwise_status count_tokens(bw_bag *bag, bw_analyzer *analyzer) {
    size_t kept = bw_analyzer_kept(analyzer), distinct = 0;
    BW_NEED(make_room(bag, bw_min(kept, analyzer->lexicon.count) + 1));
    uint32_t *restrict tokens = bag->tokens.items, *restrict counts = bag->counts.items;
    uint32_t *restrict seen = analyzer->lexicon.scratch.items;
    const uint64_t *hashes = analyzer->lexicon.hashes.items;
    const uint32_t *text = analyzer->tokens.items + 1;
    const bool keeps_hash = bag->keeps_hash;
    uint64_t hash = 0;
    for (size_t i = 0; i < kept; i++) {
        if (keeps_hash)
            hash = bw_hash_chain(hash, hashes[text[i]]);
        tokens[distinct] = text[i];
        distinct += seen[text[i]]++ == 0;
    }
    if (analyzer->rules.edges && kept)
        tokens[distinct++] = BW_EDGE;
    for (size_t i = 0; i < distinct; i++) {
        counts[i] = seen[tokens[i]];
        seen[tokens[i]] = 0;
    }
    bag->size = distinct;
    bag->content_hash = hash;
    return BAGWISE_OK;
}

/* Starts a run of one token at every position. */
static bagwise_status start_runs(bw_bag *bag, bw_analyzer *analyzer) {
    bool edges = analyzer->rules.edges && bw_analyzer_kept(analyzer);
    size_t first = !edges, count = bw_analyzer_kept(analyzer) + edges;
    BW_NEED(BW_RESERVE(bag->starts, count) && BW_RESERVE(bag->prefixes, count));
    uint32_t *places = analyzer->lexicon.scratch.items;
    for (size_t i = 0; i < bag->size; i++)
        places[bag->tokens.items[i]] = (uint32_t)i;
    for (size_t i = 0; i < count; i++) {
        bag->starts.items[i] = (uint32_t)(first + i);
        bag->prefixes.items[i] = places[analyzer->tokens.items[first + i]];
    }
    for (size_t i = 0; i < bag->size; i++)
        places[bag->tokens.items[i]] = 0;
    bag->starts.count = count;
    return BAGWISE_OK;
}

/* All triples would treble a model. These repay their room: those near the start, where a question
 * shows its kind, and those of unspaced characters, which approach whole words. */
static void select_runs(bw_bag *bag, const bw_analyzer *analyzer) {
    const bool *unspaced = analyzer->lexicon.unspaced.items;
    size_t kept = 0, candidates = bag->starts.count;
    if (!analyzer->lexicon.has_unspaced)
        candidates = bw_min(candidates, BW_LEAD_TOKENS);
    for (size_t i = 0; i < candidates; i++) {
        uint32_t start = bag->starts.items[i];
        const uint32_t *run = analyzer->tokens.items + start;
        bag->starts.items[kept] = start;
        bag->prefixes.items[kept] = bag->prefixes.items[i];
        kept +=
            start < BW_LEAD_TOKENS || (unspaced[run[0]] && unspaced[run[1]] && unspaced[run[2]]);
    }
    bag->starts.count = kept;
}

/* It keeps to 32 bits, which suits vector code. */
static inline uint32_t run_hash(bw_seed seed, uint32_t parent, uint32_t token) {
    uint32_t mixed = parent * ((uint32_t)seed.first | 1) + token * ((uint32_t)seed.second | 1);
    mixed = (mixed ^ mixed >> 16) * (uint32_t)(BW_GOLDEN_RATIO >> 32);
    return mixed ^ mixed >> 15;
}

BW_VECTORISED static void hash_runs(bw_seed seed, const uint32_t *parents, const uint32_t *tokens,
                                    size_t count, uint32_t *restrict hashes) {
    for (size_t i = 0; i < count; i++)
        hashes[i] = run_hash(seed, parents[i], tokens[i]);
}

static inline uint64_t gram_hash(const void *context, uint32_t entry) {
    const level_table *table = context;
    return run_hash(table->seed, table->parents[entry], table->tokens[entry]);
}

/* Extends runs [first, end) by the token `level` places after their start. */
static void extend_stretch(bw_bag *bag, const bw_analyzer *analyzer, unsigned level, size_t first,
                           size_t end) {
    const bw_slots index = bag->index;
    const uint32_t *text = analyzer->tokens.items + level, *starts = bag->starts.items + first;
    uint32_t *prefixes = bag->prefixes.items + first, base = (uint32_t)bag->level_start[level];
    uint32_t *parents = bag->parents.items + base, *tokens = bag->tokens.items + base;
    uint32_t *counts = bag->counts.items + base, distinct = (uint32_t)bag->size - base;
    uint32_t next_tokens[STRETCH], hashes[STRETCH];
    size_t count = end - first;
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        next_tokens[i] = text[starts[i]];
    hash_runs(analyzer->lexicon.seed, prefixes, next_tokens, count, hashes);
    for (size_t i = 0; i < count; i++) {
        uint32_t parent = prefixes[i], token = next_tokens[i], found;
        bw_probe probe = bw_probe_start(&index, hashes[i]);
        /* A run is put down as new and then looked for, so only a collision takes a branch. */
        parents[distinct] = parent;
        tokens[distinct] = token;
        counts[distinct] = 0;
        for (;; probe.place = (probe.place + 1) & index.place_mask) {
            found = bw_probe_entry_or(&index, probe, distinct);
            if (((parents[found] ^ parent) | (tokens[found] ^ token)) == 0)
                break;
        }
        bw_probe_fill(&index, probe, found);
        counts[found]++;
        distinct += found == distinct;
        prefixes[i] = base + found;
    }
    bag->size = base + distinct;
}

static bagwise_status extend_runs(bw_bag *bag, const bw_analyzer *analyzer, unsigned level) {
    size_t last = bw_analyzer_kept(analyzer) + analyzer->rules.edges, base = bag->size;
    while (bag->starts.count && bag->starts.items[bag->starts.count - 1] + level > last)
        bag->starts.count--;
    if (analyzer->rules.selective && level + 1 == bag->levels)
        select_runs(bag, analyzer);
    size_t runs = bag->starts.count, slots = SPREAD * bw_min(runs, STRETCH);
    BW_NEED(bw_slots_reset(&bag->index, slots, slots));
    for (size_t first = 0; first < runs; first += STRETCH) {
        size_t end = bw_min(runs, first + STRETCH), distinct = bag->size - base;
        BW_NEED(make_room(bag, end - first));
        level_table table = {bag->parents.items + base, bag->tokens.items + base,
                             analyzer->lexicon.seed};
        BW_NEED(bw_slots_reserve(&bag->index, distinct + end - first, distinct, gram_hash, &table));
        extend_stretch(bag, analyzer, level, first, end);
    }
    return BAGWISE_OK;
}

/* At level 1 this adds the pair of edges, and at level 2 each lead token as its child. */
static bagwise_status add_leads(bw_bag *bag, const bw_analyzer *analyzer, unsigned level) {
    uint32_t parent = (uint32_t)bag->level_start[level] - 1;
    BW_NEED(make_room(bag, BW_LEAD_TOKENS));
    if (level == 1) {
        append(bag, parent, BW_EDGE);
        return BAGWISE_OK;
    }
    size_t first = bag->size;
    for (size_t i = 1; i <= bw_min(bw_analyzer_kept(analyzer), BW_LEAD_TOKENS); i++) {
        size_t place = first;
        while (place < bag->size && bag->tokens.items[place] != analyzer->tokens.items[i])
            place++;
        if (place == bag->size)
            append(bag, parent, analyzer->tokens.items[i]);
        bag->counts.items[place]++;
    }
    bag->leads = bag->size - first;
    return BAGWISE_OK;
}

static bagwise_status keep_places(bw_bag *bag, size_t positions, unsigned level) {
    BW_NEED(BW_RESERVE(bag->places, (level + 1) * positions));
    uint32_t *places = memset(bag->places.items + level * positions, 0xFF, positions * 4);
    for (size_t i = 0; i < bag->starts.count; i++)
        places[bag->starts.items[i]] = bag->prefixes.items[i];
    return BAGWISE_OK;
}

static bagwise_status keep_listed_terms(bw_bag *bag, const bw_analyzer *analyzer, unsigned level) {
    BW_NEED(BW_RESERVE(bag->hashes, bag->size));
    for (size_t i = bag->level_start[level]; i < bag->size; i++) {
        bag->hashes.items[i] = bw_hash_chain(level ? bag->hashes.items[bag->parents.items[i]] : 0,
                                             analyzer->lexicon.hashes.items[bag->tokens.items[i]]);
        if (!bw_phrase_set_has(&analyzer->vocabulary, bag->hashes.items[i]))
            bag->counts.items[i] = 0;
    }
    return BAGWISE_OK;
}

/* Only the beginnings of listed phrases grow, or one long phrase would cost as much as all the
 * n-grams of its length. */
static void keep_listed_runs(bw_bag *bag, const bw_analyzer *analyzer) {
    size_t kept = 0;
    for (size_t i = 0; i < bag->starts.count; i++) {
        uint32_t gram = bag->prefixes.items[i];
        bag->starts.items[kept] = bag->starts.items[i];
        bag->prefixes.items[kept] = gram;
        kept += bw_phrase_set_opens(&analyzer->vocabulary, bag->hashes.items[gram]);
    }
    bag->starts.count = kept;
}

bagwise_status bw_bag_fill(bw_bag *bag, bw_analyzer *analyzer) {
    bag->levels = analyzer->rules.ngrams;
    bag->size = bag->leads = 0;
    BW_TRY(count_tokens(bag, analyzer));
    if (bag->levels > 1 || bag->keeps_places)
        BW_TRY(start_runs(bag, analyzer));
    for (unsigned level = 0; level < bag->levels; level++) {
        if (level)
            BW_TRY(extend_runs(bag, analyzer, level));
        if (level && analyzer->rules.selective && bw_analyzer_kept(analyzer))
            BW_TRY(add_leads(bag, analyzer, level));
        if (bag->keeps_places)
            BW_TRY(keep_places(bag, analyzer->tokens.count, level));
        bag->level_start[level + 1] = bag->size;
        if (!analyzer->rules.vocabulary.data)
            continue;
        BW_TRY(keep_listed_terms(bag, analyzer, level));
        if (level + 1 < bag->levels)
            keep_listed_runs(bag, analyzer);
    }
    return BAGWISE_OK;
}

void bw_bag_release(bw_bag *bag) {
    free(bag->parents.items);
    free(bag->tokens.items);
    free(bag->counts.items);
    free(bag->places.items);
    free(bag->starts.items);
    free(bag->prefixes.items);
    free(bag->hashes.items);
    free(bag->index.slots);
}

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

/* The grams that start at each position. Unless they are kept, each level writes over the last. */
static uint32_t *places_at(const bw_bag *bag, const bw_analyzer *analyzer, unsigned level) {
    return bag->places.items + (bag->keeps_places ? level * analyzer->tokens.count : 0);
}

/* The positions at which a run of `level` + 1 tokens can start. */
static bw_range starts_of(const bw_analyzer *analyzer, unsigned level) {
    size_t kept = bw_analyzer_kept(analyzer), edges = analyzer->rules.edges && kept;
    size_t end = kept + 1 + edges;
    return (bw_range){!edges, end - bw_min(bw_max(level, edges), end)};
}

/* A token's scratch holds its place in the bag, plus 1. */
static bagwise_status count_tokens(bw_bag *bag, bw_analyzer *analyzer) {
    size_t kept = bw_analyzer_kept(analyzer), most = bw_min(kept, analyzer->lexicon.count) + 1;
    size_t places = analyzer->tokens.count * (bag->keeps_places ? bag->levels : 1);
    BW_NEED(make_room(bag, most) && BW_RESERVE(bag->places, places));
    if (bag->keeps_places)
        memset(bag->places.items, 0xFF, places * sizeof(uint32_t));
    uint32_t *restrict tokens = bag->tokens.items, *restrict row = bag->places.items, distinct = 0;
    uint32_t *restrict counts = memset(bag->counts.items, 0, most * sizeof *counts);
    bw_token *restrict known = analyzer->lexicon.tokens.items;
    const uint32_t *text = analyzer->tokens.items;
    uint64_t hash = 0;
    /* Each link of the hash waits on the last, and the counting is done meanwhile. */
#pragma GCC unroll 4
    for (size_t i = 1; i <= kept; i++) {
        bw_token *token = &known[tokens[distinct] = text[i]];
        hash = bw_hash_chain(hash, token->hash);
        uint32_t place = token->scratch - 1 < distinct ? token->scratch - 1 : distinct;
        distinct += token->scratch == 0;
        token->scratch = place + 1;
        counts[row[i] = place]++;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < distinct; i++)
        known[tokens[i]].scratch = 0;
    if (analyzer->rules.edges && kept) {
        row[0] = row[kept + 1] = distinct;
        tokens[distinct++] = BW_EDGE;
    }
    bag->size = distinct;
    bag->content_hash = hash;
    return BAGWISE_OK;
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

/* Counts the grams that each of `prefixes` makes with its next token. `grams` may be `prefixes`. */
static void extend(bw_bag *bag, bw_seed seed, unsigned level, const uint32_t *prefixes,
                   const uint32_t *next_tokens, size_t count, uint32_t *grams) {
    const bw_slots index = bag->index;
    uint32_t base = (uint32_t)bag->level_start[level], distinct = (uint32_t)bag->size - base;
    uint32_t *parents = bag->parents.items + base, *tokens = bag->tokens.items + base;
    uint32_t *counts = bag->counts.items + base, hashes[STRETCH];
    hash_runs(seed, prefixes, next_tokens, count, hashes);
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
        grams[i] = base + found;
    }
    bag->size = base + distinct;
}

/* All triples would treble a model. These repay their room: those near the start, where a question
 * shows its kind, and those of unspaced characters, which approach whole words. */
static inline bool is_selected(const bw_analyzer *analyzer, size_t start) {
    const bw_token *known = analyzer->lexicon.tokens.items;
    const uint32_t *run = analyzer->tokens.items + start;
    return start < BW_LEAD_TOKENS ||
           (known[run[0]].unspaced && known[run[1]].unspaced && known[run[2]].unspaced);
}

/* Extends only the runs that may grow. With a vocabulary those are the beginnings of its phrases,
 * or one long phrase would cost as much as all the n-grams of its length. */
static void extend_some(bw_bag *bag, const bw_analyzer *analyzer, unsigned level, bw_range starts) {
    const uint32_t *above = places_at(bag, analyzer, level - 1);
    uint32_t *row = places_at(bag, analyzer, level);
    uint32_t chosen[STRETCH], grams[STRETCH], next_tokens[STRETCH];
    size_t count = 0;
    for (size_t start = starts.first; start < starts.end; start++) {
        uint32_t prefix = grams[count] = above[start];
        chosen[count] = (uint32_t)start;
        next_tokens[count] = analyzer->tokens.items[start + level];
        row[start] = BW_NO_ID;
        count += analyzer->rules.selective
                     ? is_selected(analyzer, start)
                     : prefix != BW_NO_ID &&
                           bw_phrase_set_opens(&analyzer->vocabulary, bag->hashes.items[prefix]);
    }
    if (count)
        extend(bag, analyzer->lexicon.seed, level, grams, next_tokens, count, grams);
    for (size_t i = 0; i < count; i++)
        row[chosen[i]] = grams[i];
}

static bagwise_status extend_runs(bw_bag *bag, const bw_analyzer *analyzer, unsigned level) {
    bw_range starts = starts_of(analyzer, level);
    bool selects = analyzer->rules.selective && level + 1 == bag->levels;
    if (selects && !analyzer->lexicon.has_unspaced)
        starts.end = bw_min(starts.end, BW_LEAD_TOKENS);
    size_t base = bag->size, slots = SPREAD * bw_min(starts.end, STRETCH);
    BW_NEED(bw_slots_reset(&bag->index, slots, slots));
    for (size_t first = starts.first; first < starts.end; first += STRETCH) {
        size_t count = bw_min(starts.end - first, STRETCH), distinct = bag->size - base;
        BW_NEED(make_room(bag, count));
        level_table table = {bag->parents.items + base, bag->tokens.items + base,
                             analyzer->lexicon.seed};
        BW_NEED(bw_slots_reserve(&bag->index, distinct + count, distinct, gram_hash, &table));
        if (selects || analyzer->rules.vocabulary.data)
            extend_some(bag, analyzer, level, (bw_range){first, first + count});
        else
            extend(bag, analyzer->lexicon.seed, level, places_at(bag, analyzer, level - 1) + first,
                   analyzer->tokens.items + first + level, count,
                   places_at(bag, analyzer, level) + first);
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

static bagwise_status keep_listed_terms(bw_bag *bag, const bw_analyzer *analyzer, unsigned level) {
    BW_NEED(BW_RESERVE(bag->hashes, bag->size));
    for (size_t i = bag->level_start[level]; i < bag->size; i++) {
        bag->hashes.items[i] =
            bw_hash_chain(level ? bag->hashes.items[bag->parents.items[i]] : 0,
                          bw_lexicon_token(&analyzer->lexicon, bag->tokens.items[i]).hash);
        if (!bw_phrase_set_has(&analyzer->vocabulary, bag->hashes.items[i]))
            bag->counts.items[i] = 0;
    }
    return BAGWISE_OK;
}

/* A vast text's working space is not kept for the next, since it is as large as the bag itself. */
static void release_if_vast(bw_bag *bag) {
    enum { VAST = 1 << 20 };
    if (bag->places.capacity < VAST)
        return;
    if (!bag->keeps_places)
        BW_RELEASE(bag->places);
    bw_free(bag->index.slots);
    bag->index = (bw_slots){0};
}

bagwise_status bw_bag_fill(bw_bag *bag, bw_analyzer *analyzer) {
    bag->levels = analyzer->rules.ngrams;
    bag->size = bag->leads = 0;
    BW_TRY(count_tokens(bag, analyzer));
    for (unsigned level = 0; level < bag->levels; level++) {
        if (level)
            BW_TRY(extend_runs(bag, analyzer, level));
        if (level && analyzer->rules.selective && bw_analyzer_kept(analyzer))
            BW_TRY(add_leads(bag, analyzer, level));
        bag->level_start[level + 1] = bag->size;
        if (analyzer->rules.vocabulary.data)
            BW_TRY(keep_listed_terms(bag, analyzer, level));
    }
    release_if_vast(bag);
    return BAGWISE_OK;
}

void bw_bag_release(bw_bag *bag) {
    free(bag->parents.items);
    free(bag->tokens.items);
    free(bag->counts.items);
    free(bag->places.items);
    free(bag->hashes.items);
    free(bag->index.slots);
}

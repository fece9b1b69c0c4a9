#include "score/direct.h"

#include "base/error.h"

void bw_direct_release(bw_direct *direct) {
    free(direct->seen.items);
    free(direct->strangers.items);
    free(direct->stranger_index.slots);
    free(direct->unspaced_strangers.items);
    free((void *)direct->rows.items);
    free(direct->token_counts.items);
    free(direct->phrases.items);
}

/* Strangers are counted as if they were all one, which only smoothing could notice. A word outside
 * a vocabulary is simply a stranger, unless it would be smoothed or bring in its family. */
bool bw_direct_serves(const bw_weights *weights) {
    const bw_settings *settings = &weights->model->settings;
    const bw_text_rules *rules = &settings->text;
    if (weights->reads_bag || rules->stem || rules->stop_words.data)
        return false;
    if (rules->vocabulary.data)
        return !settings->smooths_unseen && !weights->method->has_families && rules->ngrams == 1;
    return !settings->smooths_unseen || settings->weight == BW_WEIGHT_COUNT;
}

/* ---- Tokens ----
 *
 * Each step is a loop of its own, since a store whose address waits on a cache miss holds up the
 * loads after it. */

typedef struct reading {
    bw_direct *self;
    const bw_index *index;
    bw_analyzer *analyzer;
    bw_adder *adder;
    bw_ids *distinct;
    bool by_occurrence, has_unspaced;
} reading;

/* Each stranger brings in its family with a value of its own, so it gets a number past the nodes.
 * BW_NO_ID if memory runs out. */
static uint32_t number_stranger(bw_direct *self, uint64_t key) {
    bw_u64s *keys = &self->strangers;
    if ((!keys->count && !bw_slots_reset(&self->stranger_index, BW_RUN, BW_RUN)) ||
        !bw_slots_reserve(&self->stranger_index, keys->count + 1, keys->count, bw_listed_hash,
                          keys->items))
        return BW_NO_ID;
    bw_probe probe = bw_probe_start(&self->stranger_index, key);
    for (uint32_t held; (held = bw_probe_next(&self->stranger_index, &probe)) != BW_NO_ID;)
        if (keys->items[held] == key)
            return held;
    bw_probe_fill(&self->stranger_index, probe, (uint32_t)keys->count);
    return BW_PUSH(*keys, key) ? (uint32_t)keys->count - 1 : BW_NO_ID;
}

/* A run of a piece's tokens, on its way from keys to rows. */
typedef struct token_run {
    const bw_piece *piece;
    size_t first, count;
    size_t position; /* of the first, among the analyzer's tokens */
    uint64_t keys[BW_RUN];
    const bw_token_row *rows[BW_RUN];
    uint32_t numbers[BW_RUN];
} token_run;

BW_VECTORISED static void find_homes(bw_token_table table, token_run *run) {
    for (size_t i = 0, count = run->count; i < count; i++)
        run->rows[i] = bw_token_home(table, run->keys[i]);
#pragma GCC unroll 8
    for (size_t i = 0, count = run->count; i < count; i++)
        __builtin_prefetch(run->rows[i]);
}

/* The row on its first cache line that is the token's, if either is. */
static inline const bw_token_row *likely_row(const token_run *run, size_t i) {
    const bw_token_row *first = run->rows[i], *second = first + 1;
    __asm__("" : "+r"(second)); /* or GCC makes four instructions of a conditional move */
    return first[1].key == run->keys[i] ? second : first;
}

static bagwise_text token_at(const token_run *run, size_t i) {
    const bw_piece *piece = run->piece;
    size_t start = piece->starts[run->first + i];
    return (bagwise_text){piece->bytes + start, piece->ends[run->first + i] - start};
}

/* A token's number is its node, unless it is a stranger. */
__attribute__((noinline)) static bagwise_status number_tokens(const reading *job,
                                                              token_run *restrict run) {
    enum { SHORT_TEXT = 64 };
    const uint16_t *seen = job->self->seen.items;
    uint8_t missed[BW_RUN];
    size_t misses = 0;
#pragma GCC unroll 4
    for (size_t i = 0, count = run->count; i < count; i++) {
        const bw_token_row *row = run->rows[i] = likely_row(run, i);
        __builtin_prefetch(seen + (run->numbers[i] = row->node));
        if (__builtin_expect(row->key != run->keys[i], 0))
            bw_expect_token(job->index, run->keys[i], token_at(run, missed[misses++] = (uint8_t)i));
    }
    /* A short text has little else with which to fill the wait for its weights. */
    if (run->count < SHORT_TEXT && job->adder->weights->model->classes > 2)
        for (size_t i = 0; i < run->count; i++)
            bw_prefetch_row(job->adder->rows + run->rows[i]->handle);
    for (size_t miss = 0; miss < misses; miss++) {
        size_t i = missed[miss];
        run->rows[i] = bw_find_token(job->index, run->keys[i], token_at(run, i));
        run->numbers[i] = run->rows[i]->node;
        if (run->numbers[i] == job->index->unknown.node && job->index->families.rows) {
            uint32_t stranger = number_stranger(job->self, run->keys[i]);
            BW_NEED(stranger != BW_NO_ID);
            run->numbers[i] += stranger;
            if (job->index->unspaced && bw_is_unspaced(token_at(run, i)))
                BW_NEED(BW_PUSH(job->self->unspaced_strangers, (uint32_t)(run->position + i)));
        }
    }
    return BAGWISE_OK;
}

BW_VECTORISED static void keep_nodes(const token_run *run, uint32_t unknown,
                                     uint32_t *restrict nodes) {
    for (size_t i = 0, count = run->count; i < count; i++)
        nodes[i] = run->numbers[i] < unknown ? run->numbers[i] : unknown;
}

__attribute__((noinline)) static void count_tokens(const reading *job, const token_run *run) {
    uint16_t *restrict seen = job->self->seen.items;
    uint32_t *restrict numbers = job->distinct->items;
    const bw_token_row **restrict rows = job->self->rows.items;
    size_t distinct = job->distinct->count;
    uint16_t earlier[BW_RUN];
#pragma GCC unroll 4
    for (size_t i = 0, count = run->count; i < count; i++)
        earlier[i] = seen[run->numbers[i]]++;
#pragma GCC unroll 4
    for (size_t i = 0, count = run->count; i < count; i++) {
        rows[distinct] = run->rows[i];
        numbers[distinct] = run->numbers[i];
        distinct += earlier[i] == 0;
    }
    job->distinct->count = distinct;
}

/* With no need of counts, `seen` holds the number of the last text that had each token. */
__attribute__((noinline)) static void add_occurrences(const reading *job, const token_run *run,
                                                      uint32_t *restrict nodes) {
    uint16_t *restrict seen = job->self->seen.items, text = job->self->texts;
    bw_two sums = job->adder->of_class;
    size_t known = 0, unknown = 0;
#pragma GCC unroll 4
    for (size_t i = 0, count = run->count; i < count; i++) {
        const bw_token_row *row = likely_row(run, i);
        if (__builtin_expect(row->key != run->keys[i], 0))
            row = bw_find_token(job->index, run->keys[i], token_at(run, i));
        __builtin_prefetch(seen + (nodes[i] = row->node));
        sums += row->of_class;
        if (__builtin_expect(!row->scored, 0)) {
            unknown++;
            seen[row->node] = text;
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0, count = run->count; i < count; i++) {
        known += seen[nodes[i]] < text;
        seen[nodes[i]] = text;
    }
    job->adder->of_class = sums;
    job->adder->unseen += (double)unknown;
    job->adder->result->known += known;
    job->adder->result->unknown += unknown;
}

/* Room to count every node, and `strangers` more. Pages that are never touched cost nothing. */
static bool reserve_counts(bw_direct *self, size_t nodes, size_t strangers) {
    if (nodes + strangers < self->seen.capacity)
        return true;
    size_t capacity = nodes + 2 * strangers + BW_RUN;
    uint16_t *grown = calloc(capacity, sizeof *grown);
    if (!grown)
        return false;
    if (self->seen.items)
        memcpy(grown, self->seen.items, self->seen.capacity * sizeof *grown);
    free(self->seen.items);
    self->seen.items = grown;
    self->seen.capacity = capacity;
    return true;
}

static bagwise_status read_piece(reading *job, const bw_piece *piece) {
    bw_direct *self = job->self;
    bw_analyzer *analyzer = job->analyzer;
    size_t most = job->distinct->count + piece->count;
    BW_NEED(BW_RESERVE(self->rows, most) && BW_RESERVE(*job->distinct, most) &&
            BW_RESERVE(self->token_counts, most) &&
            BW_RESERVE(analyzer->tokens, analyzer->length + piece->count + 2) &&
            reserve_counts(self, job->index->unknown.node, most));
    for (size_t i = 0; job->index->unspaced && !piece->ascii && i < piece->count; i++)
        if ((job->has_unspaced |= (uint8_t)piece->bytes[piece->starts[i]] >= 0xE0))
            break;
    token_run run;
    run.piece = piece;
    for (run.first = 0; run.first < piece->count; run.first += BW_RUN) {
        run.position = 1 + analyzer->length;
        uint32_t *nodes = analyzer->tokens.items + run.position;
        analyzer->length += run.count = bw_min(BW_RUN, piece->count - run.first);
        analyzer->tokenizer.kernel.keys(job->index->seed, piece->bytes, piece->starts + run.first,
                                        piece->ends + run.first, run.count, run.keys);
        find_homes(job->index->tokens, &run);
        if (job->by_occurrence) {
            add_occurrences(job, &run, nodes);
            continue;
        }
        BW_TRY(number_tokens(job, &run));
        keep_nodes(&run, job->index->unknown.node, nodes);
        count_tokens(job, &run);
    }
    return BAGWISE_OK;
}

static bagwise_status read_tokens(reading *job, bagwise_text text) {
    bw_direct *self = job->self;
    bw_analyzer *analyzer = job->analyzer;
    if (job->by_occurrence && ++self->texts == 0) {
        self->texts = 1;
        BW_RELEASE(self->seen);
    }
    self->strangers.count = self->unspaced_strangers.count = 0;
    job->distinct->count = analyzer->length = 0;
    BW_NEED(BW_RESERVE(analyzer->tokens, 2));
    bw_piece piece;
    for (size_t at = 0; at < text.size; at += piece.size) {
        BW_TRY(bw_tokenize_piece(&analyzer->tokenizer, text, at, &piece));
        BW_TRY(read_piece(job, &piece));
    }
    analyzer->tokens.count = analyzer->length + 2;
    analyzer->tokens.items[0] = analyzer->tokens.items[analyzer->length + 1] = BW_EDGE;
    return BAGWISE_OK;
}

/* Moves the distinct tokens' counts out of `seen`, and returns their total. */
__attribute__((noinline)) static size_t take_counts(const reading *job) {
    uint16_t *restrict seen = job->self->seen.items;
    uint32_t *restrict counts = job->self->token_counts.items;
    const uint32_t *numbers = job->distinct->items;
    size_t total = 0;
#pragma GCC unroll 4
    for (size_t i = 0, count = job->distinct->count; i < count; i++) {
        total += counts[i] = seen[numbers[i]];
        seen[numbers[i]] = 0;
    }
    return total;
}

/* ---- Phrases ---- */

/* One level's, by position. */
typedef struct phrase_list {
    size_t count;
    unsigned shift; /* from 32 bits to a hash */
    uint32_t *places, *checks, *counts, *open;
    uint32_t *hashes, *listed, *firsts; /* to find repeats; the last is by hash */
} phrase_list;

BW_VECTORISED static void start_counts(const phrase_list *all, uint32_t multiplier) {
    uint32_t *restrict hashes = all->hashes, *restrict counts = all->counts;
    const uint32_t *homes = all->places, *checks = all->checks;
    const unsigned shift = all->shift;
    for (size_t i = 0, count = all->count; i < count; i++) {
        hashes[i] = (homes[i] * multiplier ^ checks[i]) * multiplier >> shift;
        counts[i] = 1;
    }
}

/* Each listed phrase finds the first with its hash. If that is the same phrase, it gives that its
 * count; if not, it stays listed. With no `list`, all are listed. */
__attribute__((always_inline)) static inline size_t
merge_repeats(const phrase_list all, const uint32_t *list, size_t count) {
    size_t later = 0, left = 0;
#pragma GCC unroll 4
    for (size_t at = count; at--;) {
        size_t i = list ? list[at] : at;
        all.firsts[all.hashes[i]] = (uint32_t)i;
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        size_t i = list ? list[at] : at;
        all.listed[later] = (uint32_t)i;
        later += all.firsts[all.hashes[i]] < (uint32_t)i;
    }
    for (size_t at = 0; at < later; at++) {
        uint32_t i = all.listed[left] = all.listed[at], first = all.firsts[all.hashes[i]];
        uint32_t same = (all.places[first] == all.places[i]) & (all.checks[first] == all.checks[i]);
        all.counts[first] += same;
        left += all.counts[i] = !same;
    }
    return left;
}

/* Sets the count of each phrase where it first occurs, and 0 elsewhere.
 * The table holds no keys and is never cleared. The few that collide in it go round again,
 * under another secret hash. */
__attribute__((noinline)) static void count_phrases(const phrase_list *all, bw_seed seed) {
    start_counts(all, (uint32_t)seed.first | 1);
    for (size_t left = merge_repeats(*all, NULL, all->count); left > 1;
         left = merge_repeats(*all, all->listed, left)) {
        seed.first += BW_GOLDEN_RATIO;
        for (const uint32_t *i = all->listed; i < all->listed + left; i++)
            all->hashes[*i] =
                (uint32_t)bw_hash_words(seed, all->places[*i], all->checks[*i]) >> all->shift;
    }
}

/* Keeps the parents of the triples that selective rules keep, adds the leads', and lists the last
 * tokens of both. A triple with a stranger is never scored, but counts as unknown. */
static size_t select_triples(const reading *job, uint32_t *parents, uint32_t *next) {
    const uint32_t *nodes = job->analyzer->tokens.items;
    const bool *unspaced = job->index->unspaced;
    const bw_ids strangers = job->self->unspaced_strangers;
    size_t length = job->analyzer->length, leads = bw_min(length, BW_LEAD_TOKENS), kept = leads;
    memcpy(next, nodes + 2, leads * sizeof *next);
    for (size_t at = 1, run = 0, passed = 0; job->has_unspaced && at <= length; at++) {
        bool is_stranger = passed < strangers.count && strangers.items[passed] == at;
        passed += is_stranger;
        run = (run + 1) * (unspaced[nodes[at]] | is_stranger);
        if (run >= 3 && at - 2 >= leads) {
            parents[kept] = parents[at - 2];
            next[kept++] = nodes[at];
        }
    }
    for (size_t i = 1; i <= leads; i++) {
        parents[kept] = job->index->lead_parent;
        next[kept++] = nodes[i];
    }
    return kept;
}

/* Sends for the homes of a level's phrases, of which there may be none. */
static void begin_level(const reading *job, unsigned level, phrase_list *all) {
    const bw_text_rules *rules = &job->analyzer->rules;
    const uint32_t *nodes = job->analyzer->tokens.items + !rules->edges;
    size_t length = job->analyzer->length, positions = length + (length && rules->edges ? 2 : 0);
    all->count = 0;
    if (level >= bw_min(rules->ngrams, positions))
        return;
    bool selects = rules->selective && level == 2;
    all->count = selects ? select_triples(job, all->places, all->listed) : positions - level;
    bw_phrases_hash(&job->index->block.phrases[level], level == 1 ? nodes : all->places,
                    selects ? all->listed : nodes + level, all->count, all->places, all->checks);
}

/* Each wait for memory is filled with other work: the next level is begun before this is added. */
static void add_level(const reading *job, unsigned level, phrase_list *all) {
    const bw_phrases table = job->index->block.phrases[level];
    size_t count = all->count;
    size_t open = bw_phrases_probe(&table, all->checks, count, all->places, all->open);
    count_phrases(all, job->index->seed);
    bw_phrases_settle(&table, all->checks, all->places, all->open, open);
    uint32_t *restrict handles = all->open;
    const uint32_t *places = all->places;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        handles[i] = bw_phrase_handle(&table, places[i]);
    begin_level(job, level + 1, all);
    for (size_t first = 0; first < count; first += BW_RUN)
        bw_add_phrases(job->adder, handles + first, all->counts + first,
                       bw_min(BW_RUN, count - first));
}

static bagwise_status begin_phrases(const reading *job, phrase_list *all) {
    enum { ROOMY = 1 << 12, ARRAYS = 6 }; /* hashes whose table the nearest cache can spare */
    size_t room = (job->analyzer->tokens.count + BW_LEAD_TOKENS) | 15;
    unsigned shift = (unsigned)__builtin_clz((unsigned)bw_max(ROOMY - 1, 2 * room));
    room++; /* to whole cache lines */
    BW_NEED(BW_RESERVE(job->self->phrases, ARRAYS * room + (UINT32_MAX >> shift)));
    uint32_t *at = job->self->phrases.items;
    *all = (phrase_list){0,
                         shift,
                         at,
                         at + room,
                         at + 2 * room,
                         at + 3 * room,
                         at + 4 * room,
                         at + 5 * room,
                         at + 6 * room};
    begin_level(job, 1, all);
    return BAGWISE_OK;
}

static bagwise_status add_text(reading *job, bagwise_text text) {
    bw_direct *self = job->self;
    phrase_list phrases = {0};
    bagwise_status status = read_tokens(job, text);
    if (status == BAGWISE_OK && job->analyzer->rules.ngrams > 1)
        status = begin_phrases(job, &phrases);
    size_t counted = take_counts(job), count = job->distinct->count;
    BW_TRY(status);
    if (!job->by_occurrence && counted != job->analyzer->length)
        return BAGWISE_ERROR_LIMIT;
    bw_adder_set_length(job->adder, job->analyzer->length);
    for (size_t first = 0; first < count; first += BW_RUN)
        bw_add_tokens(job->adder, self->rows.items + first, self->token_counts.items + first,
                      bw_min(BW_RUN, count - first));
    for (unsigned level = 1; phrases.count; level++)
        add_level(job, level, &phrases);
    return BAGWISE_OK;
}

bagwise_status bw_add_directly(bw_direct *direct, const bw_index *index, bw_analyzer *analyzer,
                               bagwise_text text, bw_adder *adder, bw_distinct_tokens *distinct) {
    reading job = {direct, index, analyzer, adder, &distinct->nodes};
    job.by_occurrence = bw_adds_occurrences(adder->weights->model);
    bw_adder_begin(adder, index->block.rows);
    bagwise_status status = add_text(&job, text);
    bw_adder_finish(adder);
    distinct->counts = direct->token_counts.items;
    return status;
}

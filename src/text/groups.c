/* A text's sketch holds the lowest hashes of its runs of three tokens. Taking the texts in order of
 * content hash, each is compared with those that last held its runs, and joins the groups of any
 * that are near-copies. */
#include "text/groups.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"

enum {
    SKETCH_RUNS = 128,
    STRETCH = 256,
    SHORT_TEXT = 32, /* tokens */
    /* Short requests are often worded alike, as new ones will be too. So whatever their shares,
     * near-copies have at least this many runs or tokens in common. */
    LEAST_SHARED = 8,
    /* More texts than this are a template that will come again, or share only a footer. */
    LARGEST_GROUP = 100
};

typedef struct sketch {
    const uint32_t *runs; /* sorted; a short text's distinct tokens follow, also sorted */
    uint32_t count, tokens;
    uint32_t limit; /* it has every run whose hash is at most this */
} sketch;

typedef struct sketcher {
    bw_analyzer analyzer;
    bw_u64s runs;
    bw_arena sketched; /* the runs of each sketch that it made */
} sketcher;

typedef struct grouping {
    const bw_text_rules *rules;
    const bagwise_document *documents;
    size_t count;
    unsigned threads;
    bw_member *members;
    bw_arena arena;
    sketcher *sketchers;       /* by worker */
    sketch *sketches;          /* by document */
    uint32_t *parents, *sizes; /* a union-find forest, by place in `members` */
    size_t largest;
} grouping;

/* Returns how many it keeps: 2 x SKETCH_RUNS at most. `hashes` has room for twice `count`. */
static uint32_t keep_distinct(uint64_t *hashes, size_t count, uint32_t *kept) {
    bw_sort_with(hashes, hashes + count, count, sizeof *hashes);
    uint32_t distinct = 0;
    for (size_t i = 0; i < count && distinct < 2 * SKETCH_RUNS; i++)
        if (!i || hashes[i] != hashes[i - 1])
            kept[distinct++] = (uint32_t)hashes[i];
    return distinct;
}

static bagwise_status sketch_text(sketcher *self, sketch *made) {
    const uint32_t *tokens = self->analyzer.tokens.items;
    const bw_token *known = self->analyzer.lexicon.tokens.items;
    size_t length = bw_analyzer_kept(&self->analyzer), count = 0;
    made->limit = length > SKETCH_RUNS ? (uint32_t)(UINT32_MAX / length * SKETCH_RUNS) : UINT32_MAX;
    BW_NEED(BW_RESERVE(self->runs, 2 * length));
    uint64_t *runs = self->runs.items;
    for (size_t i = 0; i < length; i++) {
        uint64_t hash = 0;
        for (size_t j = i; j < i + 3; j++)
            hash = bw_hash_chain(hash, known[tokens[j]].hash);
        runs[count] = hash * BW_GOLDEN_RATIO >> 32;
        count += runs[count] <= made->limit;
    }
    uint32_t *kept = bw_arena_allocate(
        &self->sketched,
        bw_min(count, (size_t)2 * SKETCH_RUNS) + (length <= SHORT_TEXT ? length : 0), sizeof *kept);
    BW_NEED(made->runs = kept);
    made->count = keep_distinct(runs, count, kept);
    for (count = 0; length <= SHORT_TEXT && count < length; count++)
        runs[count] = known[tokens[count + 1]].hash >> 32;
    made->tokens = keep_distinct(runs, count, kept + made->count);
    return BAGWISE_OK;
}

static bagwise_status sketch_stretch(void *context, bw_task task) {
    grouping *job = context;
    sketcher *self = &job->sketchers[task.worker];
    if (!self->analyzer.lexicon.count)
        BW_TRY(bw_analyzer_init(&self->analyzer, job->rules, task.error));
    for (size_t i = task.items.first; i < task.items.end; i++) {
        BW_TRY(bw_blame(task.error,
                        bw_analyzer_read(&self->analyzer, job->documents[i].text, task.error), i));
        uint64_t hash = bw_analyzer_hash(&self->analyzer);
        job->members[i] = (bw_member){hash, hash, i};
        BW_TRY(sketch_text(self, &job->sketches[i]));
    }
    return BAGWISE_OK;
}

static size_t runs_up_to(const sketch *self, uint32_t limit) {
    size_t count = self->count;
    while (count && self->runs[count - 1] > limit)
        count--;
    return count;
}

static size_t in_common(const uint32_t *a, size_t a_count, const uint32_t *b, size_t b_count) {
    size_t shared = 0;
    for (size_t i = 0, j = 0; i < a_count && j < b_count;) {
        uint32_t left = a[i], right = b[j];
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return shared;
}

/* They share a fifth of the shorter one's runs, as a reply does with what it quotes. In a short
 * text a few edits break most runs, so there four fifths of the tokens will do. */
static bool are_near_copies(const sketch *a, const sketch *b) {
    size_t a_count = runs_up_to(a, b->limit), b_count = runs_up_to(b, a->limit);
    size_t runs = in_common(a->runs, a_count, b->runs, b_count);
    size_t tokens = in_common(a->runs + a->count, a->tokens, b->runs + b->count, b->tokens);
    return (runs >= LEAST_SHARED && 5 * runs >= bw_min(a_count, b_count)) ||
           (tokens >= LEAST_SHARED && 5 * tokens >= 4 * bw_max(a->tokens, b->tokens));
}

static uint32_t root_of(const grouping *job, uint32_t place) {
    while (job->parents[place] != place)
        place = job->parents[place] = job->parents[job->parents[place]];
    return place;
}

static const sketch *sketch_at(const grouping *job, size_t place) {
    return &job->sketches[job->members[place].document];
}

static void join_if_near(const grouping *job, uint32_t one, uint32_t other) {
    size_t a = root_of(job, one), b = root_of(job, other);
    if (a == b || job->sizes[a] + job->sizes[b] > job->largest ||
        !are_near_copies(sketch_at(job, one), sketch_at(job, other)))
        return;
    job->parents[bw_max(a, b)] = (uint32_t)bw_min(a, b);
    job->sizes[bw_min(a, b)] += job->sizes[bw_max(a, b)];
}

static bagwise_status link_texts(grouping *job) {
    size_t count = job->count, runs = 0, distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool copy = i && job->members[i].hash == job->members[i - 1].hash;
        job->parents[i] = copy ? job->parents[i - 1] : i;
        job->sizes[i] = 1;
        distinct += !copy;
        runs += copy ? 0 : sketch_at(job, i)->count;
    }
    job->largest = bw_min(LARGEST_GROUP, distinct / 4);
    /* Places plus 1. Runs that collide here only cost a candidate, as do common phrases. */
    unsigned shift = (unsigned)__builtin_clzll(runs | 0xFFFF) - 1;
    uint32_t *last_holder =
        bw_arena_zeroed(&job->arena, (UINT64_MAX >> shift) + 1, sizeof(uint32_t));
    uint8_t *hits = bw_arena_zeroed(&job->arena, count + 1, 1);
    BW_NEED(last_holder && hits);
    for (uint32_t i = 0; i < count; i++) {
        const sketch *own = sketch_at(job, i);
        uint32_t holders[2 * SKETCH_RUNS];
        size_t held = job->parents[i] == i ? own->count : 0;
        for (size_t j = 0; j < held; j++) {
            uint32_t *slot = &last_holder[own->runs[j] * BW_GOLDEN_RATIO >> shift];
            holders[j] = *slot;
            *slot = i + 1;
        }
        for (size_t j = 0; j < held; j++)
            if (holders[j] && ++hits[holders[j]] == 2)
                join_if_near(job, i, holders[j] - 1);
        for (size_t j = 0; j < held; j++)
            hits[holders[j]] = 0;
    }
    return BAGWISE_OK;
}

static void release(grouping *job) {
    for (size_t i = 0; job->sketchers && i < job->threads; i++) {
        bw_analyzer_release(&job->sketchers[i].analyzer);
        bw_arena_release(&job->sketchers[i].sketched);
        free(job->sketchers[i].runs.items);
    }
    bw_arena_release(&job->arena);
}

bagwise_status bw_group_copies(const bw_text_rules *rules, const bagwise_document *documents,
                               size_t count, unsigned threads, bw_member *members,
                               bagwise_error *error) {
    SCOPED(release) grouping job = {rules, documents, count, bw_thread_count(threads), members};
    job.sketchers = bw_arena_zeroed(&job.arena, job.threads, sizeof(sketcher));
    job.sketches = bw_arena_zeroed(&job.arena, count, sizeof(sketch));
    job.parents = bw_arena_zeroed(&job.arena, count, sizeof(uint32_t));
    job.sizes = bw_arena_zeroed(&job.arena, count, sizeof(uint32_t));
    BW_NEED(job.sketchers && job.sketches && job.parents && job.sizes);
    BW_TRY(bw_parallel(job.threads, count, STRETCH, sketch_stretch, &job, error));
    BW_TRY(bw_sort(members, count, sizeof *members, threads));
    BW_TRY(link_texts(&job));
    for (uint32_t i = 0; i < count; i++)
        members[i].group = members[root_of(&job, i)].hash;
    return bw_sort(members, count, sizeof *members, threads);
}

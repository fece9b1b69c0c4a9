/* Merging the sources' sorted tokens, in stretches of the alphabet that threads share out. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"
#include "model/search.h"
#include "text/analyzer.h"
#include "train/merge.h"

enum { STRETCH = 1 << 14 };

typedef struct origin {
    uint32_t source, token;
} origin;

typedef struct stretch {
    origin *distinct;
    size_t tokens, bytes; /* its own at first, and then those of all before it */
} stretch;

typedef struct merging {
    const bw_source *sources;
    size_t count;
    unsigned threads;
    size_t *firsts; /* [stretch x count + source] */
    stretch *stretches;
    bw_lists *lists; /* by worker */
    bw_strings merged;
    bw_arena scratch;
} merging;

static inline bagwise_text token_of(const bw_source *sources, size_t source, size_t token) {
    return bw_string_at(&sources[source].run->tables.tokens, token);
}

static inline bool precedes(const bw_source *sources, const bw_keyed *one, const bw_keyed *other) {
    if (one->key == other->key && (one->key & 0xFF) > BW_KEY_BYTES)
        return bw_compare_texts(token_of(sources, one->source, one->place),
                                token_of(sources, other->source, other->place)) < 0;
    return one->key < other->key;
}

static bw_range range_of(const merging *job, size_t task, size_t source) {
    const size_t *first = job->firsts + task * job->count + source;
    return (bw_range){*first, first[job->count]};
}

/* Numbers the stretch's tokens from 0. */
static bagwise_status rank_stretch(void *context, bw_task task) {
    const merging *job = context;
    bw_lists *lists = &job->lists[task.worker];
    size_t total = 0;
    for (uint32_t source = 0; source < job->count; source++) {
        bw_range range = range_of(job, task.number, source);
        BW_NEED(BW_RESERVE(lists->items, total + range.end - range.first));
        for (size_t i = range.first; i < range.end; i++)
            lists->items.items[total++] =
                (bw_keyed){bw_text_key(token_of(job->sources, source, i)), source, (uint32_t)i};
        lists->ends[source] = total;
    }
    BW_NEED(BW_RESERVE(lists->spare, total));
    const bw_keyed *sorted = bw_merge_lists(lists, job->count, precedes, job->sources);
    stretch own = job->stretches[task.number];
    for (const bw_keyed *at = sorted; at < sorted + total; at++) {
        if (at == sorted || precedes(job->sources, at - 1, at)) {
            own.distinct[own.tokens++] = (origin){at->source, at->place};
            own.bytes += token_of(job->sources, at->source, at->place).size;
        }
        job->sources[at->source].tokens[at->place] = (uint32_t)own.tokens - 1;
    }
    job->stretches[task.number] = own;
    return BAGWISE_OK;
}

static bagwise_status write_stretch(void *context, bw_task task) {
    const merging *job = context;
    const stretch own = job->stretches[task.number], next = job->stretches[task.number + 1];
    for (size_t source = 0; source < job->count; source++)
        for (bw_range range = range_of(job, task.number, source); range.first < range.end;
             range.first++)
            job->sources[source].tokens[range.first] += (uint32_t)own.tokens;
    for (size_t token = own.tokens, at = own.bytes; token < next.tokens; token++) {
        origin from = own.distinct[token - own.tokens];
        bagwise_text text = token_of(job->sources, from.source, from.token);
        bw_set(job->merged.starts, token, next.tokens, at);
        memcpy((char *)job->merged.bytes.data + at, text.data, text.size);
        at += text.size;
    }
    return BAGWISE_OK;
}

/* Each stretch ends where some source has had its share of tokens, so none is much over the size.
 */
static bagwise_status cut_stretches(merging *job, size_t *tasks) {
    size_t share = bw_max((size_t)4 * STRETCH / job->count, 256), total = 0, most = 1;
    for (size_t source = 0; source < job->count; source++)
        total += bw_string_count(&job->sources[source].run->tables.tokens);
    most += total / share;
    job->firsts = bw_arena_zeroed(&job->scratch, (most + 1) * job->count, sizeof *job->firsts);
    job->stretches = bw_arena_zeroed(&job->scratch, most + 1, sizeof *job->stretches);
    origin *distinct = bw_arena_allocate(&job->scratch, total, sizeof *distinct);
    BW_NEED(job->firsts && job->stretches && distinct);
    for (bagwise_text end = {"", 0}; end.data; ++*tasks) {
        size_t *firsts = job->firsts + *tasks * job->count, *ends = firsts + job->count;
        end.data = NULL;
        for (size_t source = 0; source < job->count; source++) {
            const bw_strings *tokens = &job->sources[source].run->tables.tokens;
            if (firsts[source] + share >= bw_string_count(tokens))
                continue;
            bagwise_text token = bw_string_at(tokens, firsts[source] + share);
            end = !end.data || bw_compare_texts(token, end) < 0 ? token : end;
        }
        job->stretches[*tasks].distinct = distinct;
        for (size_t source = 0; source < job->count; source++) {
            const bw_strings *tokens = &job->sources[source].run->tables.tokens;
            ends[source] = end.data ? bw_strings_lower_bound(tokens, end) : bw_string_count(tokens);
            distinct += ends[source] - firsts[source];
        }
    }
    return BAGWISE_OK;
}

static void release(merging *job) {
    for (unsigned worker = 0; job->lists && worker < job->threads; worker++) {
        BW_RELEASE(job->lists[worker].items);
        BW_RELEASE(job->lists[worker].spare);
    }
    bw_arena_release(&job->scratch);
}

bagwise_status bw_merge_tokens(const bw_source *sources, size_t count, unsigned threads,
                               bw_run *merged, bagwise_error *error) {
    SCOPED(release) merging job = {sources, count, threads};
    BW_NEED(job.lists = bw_arena_zeroed(&job.scratch, threads, sizeof *job.lists));
    size_t tasks = 0, tokens = 0, bytes = 0;
    BW_TRY(cut_stretches(&job, &tasks));
    for (unsigned worker = 0; worker < bw_min(threads, tasks); worker++)
        BW_NEED(job.lists[worker].ends =
                    bw_arena_allocate(&job.scratch, job.count, sizeof(size_t)));
    BW_TRY(bw_parallel(threads, tasks, 1, rank_stretch, &job, error));
    for (stretch *at = job.stretches; at <= job.stretches + tasks; at++) {
        stretch own = *at;
        *at = (stretch){own.distinct, tokens, bytes};
        tokens += own.tokens;
        bytes += own.bytes;
    }
    if (tokens > BAGWISE_MAX_TERMS)
        return BW_FAIL_TOO_MANY_TERMS(error);
    bw_column columns[] = {bw_plan_column(tokens + 1, bytes), bw_plan_column(bytes, 0)};
    BW_TRY(bw_allocate_columns(columns, 2, &merged->arena));
    merged->tables.tokens = job.merged = (bw_strings){columns[0], columns[1]};
    bw_set(job.merged.starts, tokens, 0, bytes);
    return bw_parallel(threads, tasks, 1, write_stretch, &job, error);
}

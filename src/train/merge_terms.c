/* Merging the sources' trees of terms. A stretch is the terms that start with some consecutive
 * tokens, and is small enough to merge within the cache. Threads merge stretches in any order, and
 * each is packed into the merged columns once the sizes of all before it are known. */
#include "base/error.h"
#include "base/parallel.h"
#include "os/threads.h"
#include "text/analyzer.h"
#include "train/merge.h"

/* A stretch has about this many of the sources' cells. */
enum { STRETCH = 1 << 14 };

typedef struct merged_stretch {
    bw_level_part level[BAGWISE_MAX_NGRAMS];
    uint64_t sum_bits[BAGWISE_MAX_NGRAMS];
    size_t bare_nodes;
    struct merged_stretch *next_spare;
} merged_stretch;

/* One source's share of the level in hand. */
typedef struct share {
    bw_level from;
    bw_range nodes;
    size_t first_number; /* where the numbers of its nodes start */
    const uint32_t *classes;
    uint64_t sign;
    bool in_order; /* its cells can be copied as they stand */
} share;

typedef struct merger {
    bw_pool pool;
    share *shares;
    bw_lists lists;
    bw_ids numbers; /* each source node's number within the merged stretch */
    bw_class_sums sums;
} merger;

typedef struct merging {
    const bw_source *sources;
    size_t count;
    bw_run *merged;
    uint64_t most_documents;
    bw_pool scratch;
    bw_ids first_tokens; /* of each stretch, and then the count of tokens */
    bool *in_order;      /* by source */
    merger *mergers;     /* by worker */

    bw_mutex lock;             /* guards what follows */
    merged_stretch **finished; /* by stretch, until it is packed */
    merged_stretch *spares;
    size_t placed; /* stretches */
    bw_level_size sizes[BAGWISE_MAX_NGRAMS];
} merging;

static inline bool precedes(const bw_source *sources, const bw_keyed *one, const bw_keyed *other) {
    (void)sources;
    return one->key < other->key;
}

static size_t tokens_below(const bw_source *source, uint32_t merged_token) {
    size_t low = 0;
    for (size_t high = bw_string_count(&source->run->tables.tokens); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (source->tokens[middle] < merged_token)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves a share down to the children of its nodes, and lists them by merged parent and token. */
static void list_children(const bw_source *source, uint32_t number, const uint32_t *parents,
                          unsigned level, bw_range above, bw_keyed *listed) {
    const bw_column first_child = source->run->tables.level[level - 1].first_child;
    const bw_column last_token = source->run->tables.level[level].last_token;
    const uint32_t *tokens = source->tokens;
    size_t node = bw_at(&first_child, above.first);
    for (size_t parent = above.first; parent < above.end; parent++)
        for (size_t end = bw_at(&first_child, parent + 1); node < end; node++)
            *listed++ = (bw_keyed){(uint64_t)parents[parent - above.first] << 32 |
                                       tokens[bw_at(&last_token, node)],
                                   number, (uint32_t)node};
}

/* Gives the count of the stretch's nodes and cells in all the sources. */
static bagwise_status list_nodes(const merging *job, merger *self, size_t task, unsigned level,
                                 bw_level_size *size) {
    *size = (bw_level_size){0};
    for (uint32_t number = 0; number < job->count; number++) {
        const bw_source *source = &job->sources[number];
        share *own = &self->shares[number];
        bw_range nodes = level
                             ? (bw_range){bw_at(&own->from.first_child, own->nodes.first),
                                          bw_at(&own->from.first_child, own->nodes.end)}
                             : (bw_range){tokens_below(source, job->first_tokens.items[task]),
                                          tokens_below(source, job->first_tokens.items[task + 1])};
        BW_NEED(BW_RESERVE(self->lists.items, size->nodes + nodes.end - nodes.first));
        bw_keyed *listed = self->lists.items.items + size->nodes;
        if (level && nodes.first < nodes.end)
            list_children(source, number, self->numbers.items + own->first_number, level,
                          own->nodes, listed);
        for (size_t node = nodes.first; !level && node < nodes.end; node++)
            *listed++ = (bw_keyed){source->tokens[node], number, (uint32_t)node};
        *own = (share){source->run->tables.level[level],
                       nodes,
                       size->nodes,
                       source->classes,
                       source->negative ? UINT64_MAX : 1,
                       job->in_order[number]};
        size->cells +=
            bw_at(&own->from.first_cell, nodes.end) - bw_at(&own->from.first_cell, nodes.first);
        self->lists.ends[number] = size->nodes += nodes.end - nodes.first;
    }
    BW_NEED(BW_RESERVE(self->lists.spare, size->nodes) && BW_RESERVE(self->numbers, size->nodes));
    return BAGWISE_OK;
}

/* Adds up the sources' nodes for each term. `parents` gets the count of each one's children. */
static void add_up(merger *self, const bw_keyed *at, const bw_keyed *end, bw_node *parents,
                   bw_level_part *part) {
    bw_node *nodes = part->nodes.items;
    bw_cell *cells = part->cells.items;
    uint32_t *numbers = self->numbers.items, node_count = 0, cell_count = 0;
    bw_class_sums sums = self->sums;
    for (; at < end; node_count++) {
        uint64_t key = at->key;
        bw_node node = {.token = (uint32_t)key, .first_cell = cell_count};
        bool alone = (at + 1 == end || at[1].key != key) && self->shares[at->source].in_order;
        do {
            const share *own = &self->shares[at->source];
            numbers[own->first_number + at->place - own->nodes.first] = node_count;
            node.documents += (uint32_t)(own->sign * bw_at(&own->from.documents, at->place));
            for (bw_range own_cells = bw_range_at(&own->from.first_cell, at->place);
                 own_cells.first < own_cells.end; own_cells.first++) {
                uint32_t class_id = own->classes[bw_at(&own->from.cell_class, own_cells.first)];
                uint64_t sum = bw_at(&own->from.cell_sum, own_cells.first);
                if (alone)
                    cells[cell_count++] = (bw_cell){sum, class_id, 0};
                else
                    bw_class_sums_add(&sums, class_id, own->sign * sum);
            }
        } while (++at < end && at->key == key);
        if (!alone)
            cell_count += (uint32_t)bw_class_sums_take(&sums, cells + cell_count);
        nodes[node_count] = node;
        if (parents)
            parents[key >> 32].first_child++;
    }
    part->nodes.count = node_count;
    part->cells.count = cell_count;
}

/* Whether nothing fell below zero or overflowed, as it can only in a forged model. */
static bool inspect(const merging *job, merged_stretch *stretch, unsigned level) {
    const bw_level_part *part = &stretch->level[level];
    uint64_t sum_bits = 0;
    uint32_t most_documents = 0, highest_class = 0;
    size_t bare_nodes = 0;
    for (size_t i = 0; i < part->cells.count; i++) {
        sum_bits |= part->cells.items[i].sum;
        highest_class = (uint32_t)bw_max(highest_class, part->cells.items[i].class_id);
    }
    for (size_t i = part->nodes.count, end = part->cells.count; i--;) {
        most_documents = (uint32_t)bw_max(most_documents, part->nodes.items[i].documents);
        bare_nodes += part->nodes.items[i].first_cell == end;
        end = part->nodes.items[i].first_cell;
    }
    stretch->sum_bits[level] = sum_bits;
    stretch->bare_nodes += bare_nodes;
    return sum_bits <= (INT64_MAX & job->merged->tables.level[level].cell_sum.mask) &&
           most_documents <= job->most_documents &&
           highest_class <= job->merged->tables.class_hash.count;
}

static bagwise_status merge_level(const merging *job, merger *self, size_t task, unsigned level,
                                  merged_stretch *stretch, bagwise_error *error) {
    bw_level_size most;
    BW_TRY(list_nodes(job, self, task, level, &most));
    if (bw_max(most.nodes, most.cells) >= BW_NO_ID)
        return BW_FAIL_TOO_MANY_TERMS(error);
    bw_level_part *part = &stretch->level[level], *above = level ? part - 1 : NULL;
    BW_NEED(BW_RESERVE(part->nodes, most.nodes) && BW_RESERVE(part->cells, most.cells));
    const bw_keyed *sorted = bw_merge_lists(&self->lists, job->count, precedes, NULL);
    add_up(self, sorted, sorted + most.nodes, above ? above->nodes.items : NULL, part);
    for (uint32_t parent = 0, first = 0; above && parent < above->nodes.count; parent++) {
        uint32_t children = above->nodes.items[parent].first_child;
        above->nodes.items[parent].first_child = first;
        first += children;
    }
    return inspect(job, stretch, level)
               ? BAGWISE_OK
               : BW_FAIL_DAMAGED(error, "its sums overflow or fall below zero");
}

/* Packs every finished stretch whose turn has come. The lock is held, but not while packing. */
static void pack_finished(merging *job) {
    bw_run *merged = job->merged;
    unsigned levels = merged->tables.levels;
    for (merged_stretch *stretch; (stretch = job->finished[job->placed]) != NULL;) {
        bw_level_size before[BAGWISE_MAX_NGRAMS];
        job->finished[job->placed++] = NULL;
        for (unsigned level = 0; level < levels; level++) {
            before[level] = job->sizes[level];
            job->sizes[level].nodes += stretch->level[level].nodes.count;
            job->sizes[level].cells += stretch->level[level].cells.count;
            job->sizes[level].children +=
                level + 1 < levels ? stretch->level[level + 1].nodes.count : 0;
            merged->sum_bounds[level] |= stretch->sum_bits[level];
        }
        merged->bare_nodes += stretch->bare_nodes;
        bw_mutex_unlock(&job->lock);
        for (unsigned level = 0; level < levels; level++)
            bw_level_write(&merged->tables.level[level], before[level], &stretch->level[level]);
        bw_mutex_lock(&job->lock);
        stretch->next_spare = job->spares;
        job->spares = stretch;
    }
}

static void free_stretch(merged_stretch *stretch) {
    for (unsigned level = 0; stretch && level < BAGWISE_MAX_NGRAMS; level++) {
        BW_RELEASE(stretch->level[level].nodes);
        BW_RELEASE(stretch->level[level].cells);
    }
    free(stretch);
}

static bagwise_status merge_stretch(void *context, size_t task, unsigned worker,
                                    bagwise_error *error) {
    merging *job = context;
    merger *self = &job->mergers[worker];
    if (!self->sums.sums) {
        BW_NEED(self->shares = bw_pool_allocate(&self->pool, job->count, sizeof *self->shares));
        BW_NEED(self->lists.ends = bw_pool_allocate(&self->pool, job->count, sizeof(size_t)));
        BW_TRY(
            bw_class_sums_init(&self->sums, job->merged->tables.class_hash.count + 2, &self->pool));
    }
    bw_mutex_lock(&job->lock);
    merged_stretch *stretch = job->spares;
    job->spares = stretch ? stretch->next_spare : NULL;
    bw_mutex_unlock(&job->lock);
    BW_NEED(stretch || (stretch = bw_allocate_zeroed(1, sizeof *stretch)));
    stretch->bare_nodes = 0;
    bagwise_status status = BAGWISE_OK;
    for (unsigned level = 0; status == BAGWISE_OK && level < job->merged->tables.levels; level++)
        status = merge_level(job, self, task, level, stretch, error);
    if (status != BAGWISE_OK) {
        free_stretch(stretch);
        return status;
    }
    bw_mutex_lock(&job->lock);
    job->finished[task] = stretch;
    pack_finished(job);
    bw_mutex_unlock(&job->lock);
    return BAGWISE_OK;
}

/* The nodes and cells of all the terms that start with a source's first `tokens` tokens. */
static size_t work_before(const bw_tables *tables, size_t tokens) {
    size_t work = 0, nodes = tokens;
    for (unsigned level = 0; level < tables->levels; level++) {
        work += bw_max(nodes, bw_at(&tables->level[level].first_cell, nodes));
        nodes = level + 1 < tables->levels ? bw_at(&tables->level[level].first_child, nodes) : 0;
    }
    return work;
}

/* Each stretch ends at the first token that gives it its share of the work. */
static bagwise_status cut_stretches(merging *job) {
    size_t tokens = bw_string_count(&job->merged->tables.tokens);
    size_t share_of_work = bw_max(STRETCH, 256 * job->count);
    uint32_t *work = bw_pool_zeroed(&job->scratch, tokens, sizeof *work);
    BW_NEED(work && BW_PUSH(job->first_tokens, 0));
    enum { STEP = 4 }; /* tokens that are weighed together, to save time */
    for (const bw_source *source = job->sources; source < job->sources + job->count; source++) {
        size_t count = bw_string_count(&source->run->tables.tokens), before = 0;
        for (size_t first = 0; first < count; first += STEP) {
            size_t after = work_before(&source->run->tables, bw_min(first + STEP, count));
            uint32_t *own = &work[source->tokens[first]];
            *own = (uint32_t)bw_min(*own + after - before, share_of_work);
            before = after;
        }
    }
    for (size_t token = 0, gathered = 0; token < tokens; token++) {
        gathered += work[token];
        if (gathered < share_of_work && token + 1 < tokens)
            continue;
        BW_NEED(BW_PUSH(job->first_tokens, (uint32_t)token + 1));
        gathered = 0;
    }
    bw_pool_drop(&job->scratch, work);
    return BAGWISE_OK;
}

/* There is room for the sources to have no term in common. What is left unused is never touched. */
static bagwise_status allocate_level(const merging *job, unsigned level) {
    bw_tables *merged = &job->merged->tables;
    size_t tokens = bw_string_count(&merged->tokens);
    bw_level_size most = {0};
    bw_level_bounds bounds = {level ? tokens : 0, job->most_documents, merged->class_hash.count, 0,
                              level + 1 < merged->levels};
    for (const bw_source *source = job->sources; source < job->sources + job->count; source++) {
        const bw_level *own = &source->run->tables.level[level];
        most.nodes += own->documents.count;
        most.cells += own->cell_sum.count;
        most.children += bounds.has_children ? own[1].documents.count : 0;
        if (__builtin_add_overflow(bounds.sum, source->run->sum_bounds[level], &bounds.sum))
            bounds.sum = UINT64_MAX;
    }
    most.nodes = level ? most.nodes : tokens;
    return bw_level_allocate(&merged->level[level], most, bounds, &job->merged->pool);
}

static bagwise_status merge(merging *job, unsigned threads, bagwise_error *error) {
    bw_tables *merged = &job->merged->tables;
    BW_NEED(job->in_order = bw_pool_allocate(&job->scratch, job->count, sizeof(bool)));
    for (size_t i = 0; i < job->count; i++) {
        const bw_source *source = &job->sources[i];
        job->most_documents +=
            bw_at(&source->run->tables.counts, BW_COUNT_DOCUMENTS) * !source->negative;
        job->in_order[i] = !source->negative;
        uint32_t last = 0;
        for (size_t class_id = 0; class_id < source->run->tables.class_hash.count; class_id++) {
            if (source->classes[class_id] > merged->class_hash.count)
                continue;
            job->in_order[i] &= source->classes[class_id] >= last;
            last = source->classes[class_id];
        }
    }
    BW_TRY(cut_stretches(job));
    BW_NEED(job->finished = bw_pool_zeroed(&job->scratch, job->first_tokens.count, sizeof(void *)));
    for (unsigned level = 0; level < merged->levels; level++)
        BW_TRY(allocate_level(job, level));
    BW_TRY(bw_parallel(threads, job->first_tokens.count - 1, merge_stretch, job, error));
    for (unsigned level = 0; level < merged->levels; level++) {
        if (bw_max(job->sizes[level].nodes, job->sizes[level].cells) > BAGWISE_MAX_TERMS)
            return BW_FAIL_TOO_MANY_TERMS(error);
        bw_level_close(&merged->level[level], job->sizes[level]);
    }
    return BAGWISE_OK;
}

bagwise_status bw_merge_terms(const bw_source *sources, size_t count, unsigned threads,
                              bw_run *merged, bagwise_error *error) {
    merging job = {.sources = sources, .count = count, .merged = merged, .lock = BW_MUTEX_INIT};
    BW_NEED(job.mergers = bw_pool_zeroed(&job.scratch, threads, sizeof *job.mergers));
    bagwise_status status = merge(&job, threads, error);
    for (merger *each = job.mergers; each < job.mergers + threads; each++) {
        BW_RELEASE(each->lists.items);
        BW_RELEASE(each->lists.spare);
        BW_RELEASE(each->numbers);
        bw_pool_release(&each->pool);
    }
    for (size_t task = 0; job.finished && task < job.first_tokens.count; task++)
        free_stretch(job.finished[task]);
    for (merged_stretch *next; job.spares; job.spares = next) {
        next = job.spares->next_spare;
        free_stretch(job.spares);
    }
    BW_RELEASE(job.first_tokens);
    bw_pool_release(&job.scratch);
    return status;
}

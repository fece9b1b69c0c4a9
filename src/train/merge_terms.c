/* Merging the sources' trees of terms. A stretch is the terms that start with some consecutive
 * tokens, at every level. */
#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "model/search.h"
#include "text/analyzer.h"
#include "train/merge.h"
#include "train/packer.h"

/* A stretch has about this many of the sources' cells. */
enum { STRETCH = 1 << 14 };

/* One source's share of the level in hand. */
typedef struct share {
    bw_range nodes;
    size_t first_number; /* where the numbers of its nodes start */
} share;

/* A source's cell, unpacked. A node with no cells has one all the same, with a sum of 0. */
typedef struct addend {
    uint64_t sum;
    uint32_t documents; /* a node's are with its first cell */
    uint32_t node;      /* its place in `numbers` */
} addend;

typedef struct merger {
    share *shares;
    bw_lists lists; /* keyed by merged parent, token and class; a place is an addend's */
    BW_ARRAY(addend) addends;
    bw_ids numbers[2]; /* each source node's in the merged stretch, for a level and the one above */
    bw_u64s keys;      /* of one source's nodes */
} merger;

typedef struct merging {
    const bw_source *sources;
    size_t count;
    unsigned threads;
    bw_run *merged;
    bw_key_layout layout;
    bw_arena scratch;
    bw_ids first_tokens; /* of each stretch, and then the count of tokens */
    bool *in_order;      /* by source: its classes keep their order */
    bool withdraws;      /* some source is negative */
    merger *mergers;     /* by worker */
} merging;

static inline bool precedes(const bw_source *sources, const bw_keyed *one, const bw_keyed *other) {
    (void)sources;
    return one->key < other->key;
}

static size_t tokens_below(const bw_source *source, uint32_t merged_token) {
    bw_column tokens = BW_COLUMN(source->tokens, bw_string_count(&source->run->tables.tokens));
    return bw_column_lower_bound(&tokens, merged_token);
}

/* Children are few and uneven, so each parent marks its first, and the others take the last mark.
 */
static void mark_parents(const bw_column *first_child, bw_range above, const uint32_t *numbers,
                         uint64_t *restrict keys) {
    const bw_column starts = *first_child;
    size_t first = bw_at(&starts, above.first);
    for (size_t parent = above.first; parent < above.end; parent++)
        keys[bw_at(&starts, parent) - first] = numbers[parent - above.first];
}

static void make_keys(const bw_source *source, unsigned level, bw_range nodes, bw_key_layout layout,
                      uint64_t *restrict keys) {
    const bw_column last_token = source->run->tables.level[level].last_token;
    const uint32_t *tokens = source->tokens;
    uint64_t parent = 0;
    for (size_t node = nodes.first; node < nodes.end; node++, keys++) {
        parent = bw_max(parent, *keys);
        *keys = parent << layout.parent_shift |
                (uint64_t)tokens[level ? bw_at(&last_token, node) : node] << layout.token_shift;
    }
}

/* Appends a share's cells to the list, at `place`, and returns the new end. */
static size_t list_cells(const bw_source *source, unsigned level, share own, merger *self,
                         size_t place) {
    const bw_level from = source->run->tables.level[level];
    const uint32_t *classes = source->classes;
    const uint64_t *keys = self->keys.items, sign = source->negative ? UINT64_MAX : 1;
    bw_keyed *restrict list = self->lists.items.items;
    addend *restrict addends = self->addends.items;
    size_t cell = bw_at(&from.first_cell, own.nodes.first);
    for (size_t i = 0, node = own.nodes.first; node < own.nodes.end; i++, node++) {
        addend next = {0, (uint32_t)(sign * bw_at(&from.documents, node)),
                       (uint32_t)(own.first_number + i)};
        size_t end = bw_at(&from.first_cell, node + 1);
        if (cell == end) {
            addends[place] = next;
            list[place] = (bw_keyed){keys[i], 0, (uint32_t)place};
            place++;
        }
        for (; cell < end; cell++, place++, next.documents = 0) {
            next.sum = sign * bw_at(&from.cell_sum, cell);
            addends[place] = next;
            list[place] =
                (bw_keyed){keys[i] | classes[bw_at(&from.cell_class, cell)], 0, (uint32_t)place};
        }
    }
    return place;
}

/* Moves the shares down to this level, and lists their cells. */
static bagwise_status list_level(const merging *job, merger *self, size_t task, unsigned level,
                                 bw_level_size *size, bagwise_error *error) {
    *size = (bw_level_size){0};
    for (size_t i = 0; i < job->count; i++) {
        const bw_source *source = &job->sources[i];
        const bw_level *from = &source->run->tables.level[level];
        share above = self->shares[i], own = {.first_number = size->nodes};
        own.nodes = level ? (bw_range){bw_at(&from[-1].first_child, above.nodes.first),
                                       bw_at(&from[-1].first_child, above.nodes.end)}
                          : (bw_range){tokens_below(source, job->first_tokens.items[task]),
                                       tokens_below(source, job->first_tokens.items[task + 1])};
        size_t nodes = own.nodes.end - own.nodes.first, first = size->cells;
        size_t most = first + nodes + bw_at(&from->first_cell, own.nodes.end) -
                      bw_at(&from->first_cell, own.nodes.first);
        if (most >= BW_NO_ID)
            return BW_FAIL_TOO_MANY_TERMS(error);
        BW_NEED(BW_RESERVE(self->lists.items, most) && BW_RESERVE(self->lists.spare, most) &&
                BW_RESERVE(self->addends, most) && BW_RESERVE(self->keys, nodes));
        memset(self->keys.items, 0, nodes * sizeof(uint64_t));
        if (level && nodes)
            mark_parents(&from[-1].first_child, above.nodes,
                         self->numbers[(level + 1) % 2].items + above.first_number,
                         self->keys.items);
        make_keys(source, level, own.nodes, job->layout, self->keys.items);
        self->shares[i] = own;
        self->lists.ends[i] = size->cells = list_cells(source, level, own, self, first);
        size->nodes += nodes;
        if (!job->in_order[i])
            bw_sort_with(self->lists.items.items + first, self->lists.spare.items,
                         size->cells - first, sizeof(bw_keyed));
    }
    BW_NEED(BW_RESERVE(self->numbers[level % 2], size->nodes));
    return BAGWISE_OK;
}

/* Retiring a class leaves estimates of its terms' documents. Forgetting may show them to be wrong.
 */
static void bound_documents(bw_level_part *part, int64_t most) {
    for (size_t i = part->nodes.count, end = part->cells.count; i--;) {
        bw_node *node = &part->nodes.items[i];
        int64_t documents = (int32_t)node->documents < 1 ? 1 : node->documents;
        node->documents =
            node->first_cell == end ? 0 : (uint32_t)(documents < most ? documents : most);
        end = node->first_cell;
    }
}

static bagwise_status merge_level(const merging *job, merger *self, size_t stretch, unsigned level,
                                  bw_level_part *part, bagwise_error *error) {
    bw_level_size most;
    if (level && part[-1].nodes.count >> (63 - job->layout.parent_shift))
        return BW_FAIL_TOO_MANY_TERMS(error);
    BW_TRY(list_level(job, self, stretch, level, &most, error));
    BW_NEED(BW_RESERVE(part->nodes, most.nodes) && BW_RESERVE(part->cells, most.cells));
    const bw_keyed *sorted = bw_merge_lists(&self->lists, job->count, precedes, NULL);
    const addend *addends = self->addends.items;
    uint32_t *numbers = self->numbers[level % 2].items;
    bw_part_writer adder = bw_part_writer_of(part, job->layout);
    for (size_t i = 0; i < most.cells; i++) {
        addend more = addends[sorted[i].place];
        bw_part_writer_add(&adder, sorted[i].key, more.sum, more.documents);
        numbers[more.node] = adder.node_count - 1;
    }
    bw_part_writer_finish(&adder, part);
    if (job->withdraws)
        bound_documents(part, (int64_t)bw_at(&job->merged->tables.counts, BW_COUNT_DOCUMENTS));
    if (level)
        bw_find_first_children(part,
                               (uint32_t *)part[-1].nodes.items +
                                   offsetof(bw_node, first_child) / sizeof(uint32_t),
                               part[-1].nodes.count, sizeof(bw_node) / sizeof(uint32_t));
    return BAGWISE_OK;
}

static bagwise_status merge_stretch(void *context, bw_task stretch, bw_level_part *parts) {
    const merging *job = context;
    merger *self = &job->mergers[stretch.worker];
    for (unsigned level = 0; level < job->merged->tables.levels; level++)
        BW_TRY(merge_level(job, self, stretch.number, level, &parts[level], stretch.error));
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
    uint32_t *work = bw_arena_zeroed(&job->scratch, tokens, sizeof *work);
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
    bw_arena_drop(&job->scratch, work);
    return BAGWISE_OK;
}

/* There is room for the sources to have no term in common. What is left unused is never touched. */
static bagwise_status allocate_level(const merging *job, unsigned level) {
    bw_tables *merged = &job->merged->tables;
    size_t tokens = bw_string_count(&merged->tokens);
    bw_level_size most = {0};
    bw_level_bounds bounds = {level ? tokens : 0, 0, merged->class_hash.count, 0,
                              level + 1 < merged->levels};
    for (const bw_source *source = job->sources; source < job->sources + job->count; source++) {
        const bw_level *own = &source->run->tables.level[level];
        bounds.documents += bw_at(&source->run->tables.counts, BW_COUNT_DOCUMENTS);
        most.nodes += own->documents.count;
        most.cells += own->cell_sum.count;
        most.children += bounds.has_children ? own[1].documents.count : 0;
        if (__builtin_add_overflow(bounds.sum, source->run->sum_bounds[level], &bounds.sum))
            bounds.sum = UINT64_MAX;
    }
    most.nodes = level ? most.nodes : tokens;
    return bw_level_allocate(&merged->level[level], most, bounds, &job->merged->arena);
}

static void release(merging *job) {
    for (unsigned worker = 0; job->mergers && worker < job->threads; worker++) {
        merger *each = &job->mergers[worker];
        BW_RELEASE(each->lists.items);
        BW_RELEASE(each->lists.spare);
        BW_RELEASE(each->addends);
        BW_RELEASE(each->numbers[0]);
        BW_RELEASE(each->numbers[1]);
        BW_RELEASE(each->keys);
    }
    BW_RELEASE(job->first_tokens);
    bw_arena_release(&job->scratch);
}

bagwise_status bw_merge_terms(const bw_source *sources, size_t count, unsigned threads,
                              bw_run *merged, bagwise_error *error) {
    const bw_tables *tables = &merged->tables;
    SCOPED(release) merging job = {sources, count, threads, merged};
    job.layout.token_shift = bw_bits_in(tables->class_hash.count + 1);
    job.layout.parent_shift = job.layout.token_shift + bw_bits_in(bw_string_count(&tables->tokens));
    BW_NEED(job.mergers = bw_arena_zeroed(&job.scratch, threads, sizeof *job.mergers));
    for (merger *each = job.mergers; each < job.mergers + threads; each++) {
        BW_NEED(each->shares = bw_arena_zeroed(&job.scratch, count, sizeof *each->shares));
        BW_NEED(each->lists.ends = bw_arena_allocate(&job.scratch, count, sizeof(size_t)));
    }
    BW_NEED(job.in_order = bw_arena_allocate(&job.scratch, count, sizeof(bool)));
    for (size_t i = 0; i < count; i++) {
        job.withdraws |= sources[i].negative;
        job.in_order[i] = true;
        for (size_t class_id = 0; class_id < sources[i].run->tables.class_hash.count; class_id++)
            job.in_order[i] &= sources[i].classes[class_id] <= sources[i].classes[class_id + 1];
    }
    BW_TRY(cut_stretches(&job));
    for (unsigned level = 0; level < tables->levels; level++)
        BW_TRY(allocate_level(&job, level));
    size_t stretches = job.first_tokens.count - 1;
    bw_packing packing = {merged, 0, tables->levels, stretches, merge_stretch, &job};
    return bw_pack_levels(&packing, threads, error);
}

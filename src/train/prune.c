#include "train/prune.h"

#include "base/error.h"
#include "model/string_list.h"
#include "train/level_builder.h"

typedef struct pruning {
    bw_tables old, *new;
    const uint64_t *bounds;
    bw_pool *pool, scratch;
    /* [node + 1] is first whether a node stays. Summed, [node] is its new number. */
    uint32_t *numbers[BAGWISE_MAX_NGRAMS];
    size_t cells[BAGWISE_MAX_NGRAMS];
} pruning;

static bw_range kept_cells(const pruning *job, unsigned level, size_t node) {
    const bw_level *from = &job->old.level[level];
    if (job->bounds && !bw_within_bounds(job->bounds, level, node, bw_at(&from->documents, node)))
        return (bw_range){0, 0};
    return bw_range_at(&from->first_cell, node);
}

static bool stays(const uint32_t *numbers, size_t node) {
    return numbers[node + 1] != numbers[node];
}

/* The level below must be numbered already. */
static void number_level(pruning *job, unsigned level) {
    const bw_level *from = &job->old.level[level];
    uint32_t *numbers = job->numbers[level];
    for (size_t node = 0; node < from->documents.count; node++) {
        bw_range cells = kept_cells(job, level, node);
        job->cells[level] += cells.end - cells.first;
        bool needed = numbers[node + 1] || cells.first < cells.end;
        if (level + 1 < job->old.levels) {
            bw_range children = bw_range_at(&from->first_child, node);
            needed |=
                job->numbers[level + 1][children.first] < job->numbers[level + 1][children.end];
        }
        if (needed && level)
            job->numbers[0][bw_at(&from->last_token, node) + 1] = true;
        numbers[node + 1] = numbers[node] + needed;
    }
}

static bagwise_status copy_level(pruning *job, unsigned level) {
    const bw_level *from = &job->old.level[level];
    const uint32_t *numbers = job->numbers[level];
    size_t nodes = from->documents.count;
    bw_level_arrays out;
    BW_TRY(bw_level_allocate(job->new, level, numbers[nodes], job->cells[level], &out, job->pool));
    uint32_t written = 0;
    for (size_t node = 0; node < nodes; node++) {
        if (!stays(numbers, node))
            continue;
        bw_range cells = kept_cells(job, level, node);
        uint32_t number = numbers[node];
        out.documents[number] =
            cells.first < cells.end ? (uint32_t)bw_at(&from->documents, node) : 0;
        out.last_token[number] = level ? job->numbers[0][bw_at(&from->last_token, node)] : 0;
        out.first_cell[number] = written;
        for (size_t cell = cells.first; cell < cells.end; cell++, written++) {
            out.cell_class[written] = (uint32_t)bw_at(&from->cell_class, cell);
            out.cell_sum[written] = bw_at(&from->cell_sum, cell);
        }
    }
    /* A parent that goes has no children left, so it may share an entry with the next. */
    const bw_column *first_child = level ? &job->old.level[level - 1].first_child : NULL;
    for (size_t parent = 0; first_child && parent < first_child->count; parent++)
        out.first_child[job->numbers[level - 1][parent]] = numbers[bw_at(first_child, parent)];
    return BAGWISE_OK;
}

static bagwise_status copy_tokens(pruning *job) {
    const bw_column *sampled = &job->old.sample.tokens;
    uint32_t *renumbered = bw_pool_zeroed(job->pool, sampled->count, sizeof *renumbered);
    BW_NEED(renumbered);
    for (size_t i = 0; i < sampled->count; i++)
        renumbered[i] = job->numbers[0][bw_at(sampled, i)];
    job->new->sample.tokens = BW_COLUMN(renumbered, sampled->count);
    bw_string_list tokens = {0};
    for (size_t token = 0; token < bw_string_count(&job->old.tokens); token++)
        if (stays(job->numbers[0], token))
            bw_string_list_add(&tokens, bw_string_at(&job->old.tokens, token), false);
    return bw_string_list_finish(&tokens, job->pool, &job->new->tokens);
}

static bagwise_status prune(pruning *job) {
    unsigned levels = job->old.levels, level = 0;
    do
        BW_NEED(job->numbers[level] = bw_pool_zeroed(
                    &job->scratch, job->old.level[level].documents.count + 1, sizeof(uint32_t)));
    while (++level < levels);
    job->numbers[0][1] = true; /* the edge token */
    for (size_t i = 0; i < job->old.sample.tokens.count; i++)
        job->numbers[0][bw_at(&job->old.sample.tokens, i) + 1] = true;
    while (level)
        number_level(job, --level);
    for (; level < levels; level++)
        BW_TRY(copy_level(job, level));
    return copy_tokens(job);
}

bagwise_status bw_prune(bw_tables *tables, const uint64_t *bounds, bw_pool *pool) {
    pruning job = {.old = *tables, .new = tables, .bounds = bounds, .pool = pool};
    bagwise_status status = prune(&job);
    bw_pool_release(&job.scratch);
    return status;
}

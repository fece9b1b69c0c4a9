#include "train/prune.h"

#include "base/error.h"
#include "base/scope.h"
#include "model/search.h"
#include "model/string_list.h"
#include "train/sample.h"

typedef struct pruning {
    bw_tables old, *new;
    const uint64_t *bounds;
    bw_arena *arena;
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
    const bw_level from = job->old.level[level];
    const uint32_t *numbers = job->numbers[level], *tokens = job->numbers[0];
    bool has_children = level + 1 < job->old.levels;
    const uint32_t *below = has_children ? job->numbers[level + 1] : NULL;
    size_t nodes = from.documents.count, written = 0;
    bw_level_size size = {numbers[nodes], job->cells[level],
                          below ? below[job->old.level[level + 1].documents.count] : 0};
    bw_level_bounds bounds = {level ? from.last_token.mask : 0, from.documents.mask,
                              from.cell_class.mask, from.cell_sum.mask, has_children};
    bw_level to;
    BW_TRY(bw_level_allocate(&to, size, bounds, job->arena));
    for (size_t node = 0; node < nodes; node++) {
        if (!stays(numbers, node))
            continue;
        bw_range cells = kept_cells(job, level, node);
        size_t number = numbers[node];
        bw_set(to.documents, number, SIZE_MAX,
               cells.first < cells.end ? bw_at(&from.documents, node) : 0);
        bw_set(to.first_cell, number, SIZE_MAX, written);
        if (level)
            bw_set(to.last_token, number, SIZE_MAX, tokens[bw_at(&from.last_token, node)]);
        if (below)
            bw_set(to.first_child, number, SIZE_MAX, below[bw_at(&from.first_child, node)]);
        for (size_t cell = cells.first; cell < cells.end; cell++, written++) {
            bw_set(to.cell_class, written, SIZE_MAX, bw_at(&from.cell_class, cell));
            bw_set(to.cell_sum, written, SIZE_MAX, bw_at(&from.cell_sum, cell));
        }
    }
    bw_level_close(&to, size);
    job->new->level[level] = to;
    const bw_column replaced[] = {from.documents,  from.last_token, from.first_child,
                                  from.first_cell, from.cell_class, from.cell_sum};
    for (size_t i = 0; i < sizeof replaced / sizeof *replaced; i++)
        bw_arena_drop(job->arena, replaced[i].data);
    return BAGWISE_OK;
}

static bagwise_status copy_tokens(pruning *job) {
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++) {
        bw_column *tokens = &bw_sample_of(job->new, kind)->tokens, from = *tokens;
        if (!from.count)
            continue;
        BW_TRY(bw_allocate_columns(tokens, 1, job->arena));
        for (size_t i = 0; i < from.count; i++)
            bw_set(*tokens, i, SIZE_MAX, job->numbers[0][bw_at(&from, i)]);
    }
    bw_string_list tokens = {0};
    for (size_t token = 0; token < bw_string_count(&job->old.tokens); token++)
        if (stays(job->numbers[0], token))
            bw_string_list_add(&tokens, bw_string_at(&job->old.tokens, token), false);
    return bw_string_list_finish(&tokens, job->arena, &job->new->tokens);
}

bagwise_status bw_prune(bw_tables *tables, const uint64_t *bounds, bw_arena *arena) {
    SCOPED(bw_arena_release) bw_arena scratch = {0};
    pruning *job = &(pruning){*tables, tables, bounds, arena};
    unsigned levels = job->old.levels, level = 0;
    do
        BW_NEED(job->numbers[level] = bw_arena_zeroed(
                    &scratch, job->old.level[level].documents.count + 1, sizeof(uint32_t)));
    while (++level < levels);
    job->numbers[0][1] = true; /* the edge token */
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++) {
        const bw_column *tokens = &bw_sample_of(&job->old, kind)->tokens;
        for (size_t i = 0; i < tokens->count; i++)
            job->numbers[0][bw_at(tokens, i) + 1] = true;
    }
    bool changes = job->bounds != NULL;
    while (level) {
        number_level(job, --level);
        size_t nodes = job->old.level[level].documents.count;
        changes |= job->numbers[level][nodes] < nodes;
    }
    for (; changes && level < levels; level++)
        BW_TRY(copy_level(job, level));
    return changes ? copy_tokens(job) : BAGWISE_OK;
}

/* The edge token and the parent of the leads never have cells. */
bagwise_status bw_prune_run(bw_run *run) {
    return !run->keeps_bare_nodes && run->bare_nodes > 1U + (bw_lead_count(&run->tables) != 0)
               ? bw_prune(&run->tables, NULL, &run->arena)
               : BAGWISE_OK;
}

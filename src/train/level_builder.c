#include "train/level_builder.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "text/analyzer.h"

enum { STRETCH = 1 << 15, INSERTION_LIMIT = 48 };

/* A stretch of the sorted cells, which splits no term. */
typedef struct stretch {
    size_t first;
    size_t nodes, cells; /* its own at first, and then those of all before it */
    size_t bare_nodes;
} stretch;

typedef struct builder {
    bw_level_source *source;
    size_t classes;
    stretch *stretches;
    bw_level_arrays out;
} builder;

bagwise_status bw_level_allocate(bw_tables *tables, unsigned level, size_t nodes, size_t cells,
                                 bw_level_arrays *arrays, bw_pool *pool) {
    bool has_parents = !bw_level_names(tables, level);
    size_t parents = has_parents ? tables->level[level - 1].documents.count : 0;
    uint64_t *sums =
        bw_pool_keep(pool, bw_allocate(3 * nodes + 3 * cells + parents + 2, sizeof(uint32_t)));
    BW_NEED(sums);
    arrays->cell_sum = sums;
    arrays->cell_class = (uint32_t *)(sums + cells);
    arrays->documents = arrays->cell_class + cells;
    arrays->last_token = arrays->documents + nodes;
    arrays->first_cell = arrays->last_token + nodes;
    arrays->first_child = arrays->first_cell + nodes + 1;
    arrays->first_cell[nodes] = (uint32_t)cells;
    tables->level[level] =
        (bw_level){.documents = BW_COLUMN(arrays->documents, nodes),
                   .last_token = BW_COLUMN(arrays->last_token, has_parents ? nodes : 0),
                   .first_cell = BW_COLUMN(arrays->first_cell, nodes + 1),
                   .cell_class = BW_COLUMN(arrays->cell_class, cells),
                   .cell_sum = BW_COLUMN(arrays->cell_sum, cells)};
    if (has_parents)
        tables->level[level - 1].first_child = BW_COLUMN(arrays->first_child, parents + 1);
    return BAGWISE_OK;
}

static size_t term_end(const bw_cell *cells, size_t at, size_t limit) {
    uint64_t term = cells[at].term;
    while (++at < limit && cells[at].term == term)
        continue;
    return at;
}

static int by_label(const void *left, const void *right) {
    uint32_t a = ((const bw_cell *)left)->label, b = ((const bw_cell *)right)->label;
    return (a > b) - (a < b);
}

static void sort_by_label(bw_cell *cells, size_t count) {
    if (count > INSERTION_LIMIT) {
        qsort(cells, count, sizeof *cells, by_label);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        bw_cell held = cells[i];
        size_t place = i;
        for (; place && cells[place - 1].label > held.label; place--)
            cells[place] = cells[place - 1];
        cells[place] = held;
    }
}

/* Adds up each class's cells in the last of them, and counts the sums that are not 0. */
static bagwise_status tally_stretch(void *context, size_t task, unsigned worker,
                                    bagwise_error *error) {
    (void)worker;
    builder *job = context;
    bw_cell *cells = job->source->cells;
    stretch found = {.first = job->stretches[task].first};
    bool impossible = false;
    for (size_t at = found.first, end; at < job->stretches[task + 1].first; at = end) {
        end = term_end(cells, at, job->stretches[task + 1].first);
        sort_by_label(cells + at, end - at);
        size_t before = found.cells;
        for (size_t i = at; i < end && cells[i].label != BW_PREFIX_LABEL; i++) {
            if (i + 1 < end && cells[i + 1].label == cells[i].label) {
                cells[i + 1].sum += cells[i].sum;
                cells[i].sum = 0;
            }
            found.cells += cells[i].sum != 0;
            impossible |=
                cells[i].sum > INT64_MAX || (cells[i].sum && cells[i].label >= job->classes);
        }
        found.nodes++;
        found.bare_nodes += found.cells == before;
    }
    job->stretches[task].nodes = found.nodes;
    job->stretches[task].cells = found.cells;
    job->stretches[task].bare_nodes = found.bare_nodes;
    return impossible ? BW_FAIL_DAMAGED(error, "its sums overflow or fall below zero") : BAGWISE_OK;
}

/* The first parent whose children have not begun before cell `at`. */
static size_t next_parent(const bw_level_source *source, size_t at) {
    return at ? (source->cells[at - 1].term >> source->token_bits) + 1 : 0;
}

static bagwise_status write_stretch(void *context, size_t task, unsigned worker,
                                    bagwise_error *error) {
    (void)worker, (void)error;
    const builder *job = context;
    const bw_level_source *source = job->source;
    const bw_level_arrays out = job->out;
    const bw_cell *cell = source->cells + job->stretches[task].first,
                  *end = source->cells + job->stretches[task + 1].first;
    size_t parent = next_parent(source, job->stretches[task].first);
    uint32_t node = (uint32_t)job->stretches[task].nodes;
    for (uint32_t written = (uint32_t)job->stretches[task].cells; cell < end; node++) {
        uint64_t term = cell->term;
        while (parent <= term >> source->token_bits)
            out.first_child[parent++] = node;
        out.last_token[node] = (uint32_t)(term & ((UINT64_C(1) << source->token_bits) - 1));
        out.first_cell[node] = written;
        uint32_t documents = 0;
        for (; cell < end && cell->term == term; cell++) {
            documents += cell->documents;
            if (cell->label != BW_PREFIX_LABEL && cell->sum) {
                out.cell_class[written] = cell->label;
                out.cell_sum[written++] = cell->sum;
            } else if (cell->label == BW_PREFIX_LABEL && source->prefix_nodes) {
                source->prefix_nodes[cell->sum] = node;
            }
        }
        out.documents[node] = documents;
    }
    return BAGWISE_OK;
}

static bagwise_status build(builder *job, size_t tasks, unsigned threads, bw_tables *tables,
                            bw_pool *pool, bagwise_error *error) {
    bw_level_source *source = job->source;
    BW_TRY(bw_sort(source->cells, source->count, sizeof *source->cells, threads));
    for (size_t task = 0; task < tasks; task++) {
        size_t end = bw_stretch_at(source->count, STRETCH, task).end;
        job->stretches[task + 1].first =
            term_end(source->cells, bw_max(end, job->stretches[task].first) - 1, source->count);
    }
    BW_TRY(bw_parallel(threads, tasks, tally_stretch, job, error));
    size_t nodes = 0, cells = 0;
    for (stretch *at = job->stretches; at < job->stretches + tasks; at++) {
        stretch own = *at;
        at->nodes = nodes;
        at->cells = cells;
        nodes += own.nodes;
        cells += own.cells;
        source->bare_nodes += own.bare_nodes;
    }
    if (bw_max(nodes, cells) > BAGWISE_MAX_TERMS)
        return BW_FAIL_TOO_MANY_TERMS(error);
    BW_TRY(bw_level_allocate(tables, source->level, nodes, cells, &job->out, pool));
    size_t parents = bw_level_names(tables, source->level)
                         ? 0
                         : tables->level[source->level - 1].documents.count;
    for (size_t parent = next_parent(source, source->count); parent <= parents; parent++)
        job->out.first_child[parent] = (uint32_t)nodes;
    return bw_parallel(threads, tasks, write_stretch, job, error);
}

bagwise_status bw_build_level(bw_level_source *source, unsigned threads, bw_tables *tables,
                              bw_pool *pool, bagwise_error *error) {
    size_t tasks = bw_stretch_count(source->count, STRETCH);
    builder job = {.source = source, .classes = tables->class_hash.count};
    BW_NEED(job.stretches = bw_allocate_zeroed(tasks + 1, sizeof *job.stretches));
    bagwise_status status = build(&job, tasks, threads, tables, pool, error);
    free(job.stretches);
    return status;
}

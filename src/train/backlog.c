#include "train/backlog.h"

#include "base/error.h"
#include "model/model.h"
#include "train/merge.h"

/* The tests make this small, so that a few documents make many runs and merges. */
#ifndef BW_BUDGET_BYTES
#define BW_BUDGET_BYTES ((size_t)160 << 20)
#endif

const size_t bw_training_budget = BW_BUDGET_BYTES;

/* More would be slow to merge, however small. */
enum { MOST_RUNS = 256 };

void bw_run_release(bw_run *run) {
    bw_arena_release(&run->arena);
    bagwise_model_free((bagwise_model *)run->model);
}

static void release_runs(bw_backlog *backlog, size_t first) {
    while (backlog->count > first)
        bw_run_release(&backlog->items[--backlog->count]);
}

void bw_backlog_release(bw_backlog *backlog) {
    release_runs(backlog, 0);
    BW_RELEASE(*backlog);
}

bagwise_status bw_backlog_add(bw_backlog *backlog, bw_run run) {
    if (BW_PUSH(*backlog, run))
        return BAGWISE_OK;
    bw_run_release(&run);
    return BAGWISE_ERROR_MEMORY;
}

bagwise_status bw_backlog_add_model(bw_backlog *backlog, const bagwise_model *model) {
    bw_run run = {.tables = model->tables,
                  .model = bw_model_retain(model),
                  .encoded = model->settings.options.encoder};
    for (unsigned level = 0; level < run.tables.levels; level++)
        run.sum_bounds[level] = run.tables.level[level].cell_sum.mask;
    return bw_backlog_add(backlog, run);
}

static size_t run_bytes(const bw_run *run) {
    const bw_tables *tables = &run->tables;
    size_t bytes =
        tables->tokens.bytes.count + 3 * (tables->sample.tokens.count + tables->pool.tokens.count);
    for (const bw_level *own = tables->level; own < tables->level + tables->levels; own++)
        bytes += 10 * own->documents.count + 5 * own->cell_sum.count;
    return bytes;
}

/* Withdrawn runs are merged only with each other, as what they take out may still be in a shard. */
bagwise_status bw_backlog_trim(bw_backlog *backlog, bool withdrawn, unsigned threads,
                               bagwise_error *error) {
    bw_run *runs = backlog->items;
    size_t others = 0, bytes = 0, largest = 0;
    for (size_t i = 0; i < backlog->count; i++) {
        bw_run run = runs[i];
        if (run.withdrawn == withdrawn) {
            bytes += run_bytes(&run);
            largest = bw_max(largest, run_bytes(&run));
        } else {
            runs[i] = runs[others];
            runs[others++] = run;
        }
    }
    size_t count = backlog->count - others;
    if (bytes - largest < bw_max(largest, bw_training_budget / 2) && count < MOST_RUNS)
        return BAGWISE_OK;
    bw_run merged = {.tables.levels = runs->tables.levels, .withdrawn = withdrawn};
    bagwise_status status = bw_merge(runs + others, count, false, threads, &merged, error);
    release_runs(backlog, others);
    runs[backlog->count++] = merged;
    return status;
}

bagwise_status bw_backlog_finish(bw_backlog *backlog, unsigned threads, bw_run *merged,
                                 bagwise_error *error) {
    bagwise_status status = BAGWISE_OK;
    if (backlog->count == 1 && !backlog->items->model) {
        *merged = backlog->items[--backlog->count];
    } else if (backlog->count) {
        merged->tables.levels = backlog->items->tables.levels;
        status = bw_merge(backlog->items, backlog->count, true, threads, merged, error);
    }
    bw_backlog_release(backlog);
    return status;
}

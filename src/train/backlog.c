#include "train/backlog.h"

#include "base/error.h"
#include "model/model.h"
#include "train/merge.h"

/* The tests make these small, so that a few documents make many runs and merges. */
#ifndef BW_BUDGET_BYTES
#define BW_BUDGET_BYTES ((size_t)64 << 20)
#endif

/* Smaller runs would repeat so many terms that merging them cost more than it saved. */
#define LEAST_SHARD_BYTES (BW_BUDGET_BYTES / 32)

/* Runs may wait up to this many times a shard's budget, whatever the size of the largest. More than
 * MOST_RUNS would be slow to merge, however small. */
enum { SPARE_BUDGETS = 3, MOST_RUNS = 512 };

void bw_backlog_init(bw_backlog *backlog, unsigned levels) {
    *backlog = (bw_backlog){.levels = levels, .lock = BW_MUTEX_INIT};
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        backlog->sample_limit[kind] = UINT64_MAX;
}

static void release_runs(bw_backlog *backlog, size_t first) {
    bool many = backlog->runs.count > first + 8;
    while (backlog->runs.count > first) {
        bw_run *run = &backlog->runs.items[--backlog->runs.count];
        bw_pool_release(&run->pool);
        bagwise_model_free((bagwise_model *)run->model);
    }
    if (many)
        bw_return_freed_pages();
}

void bw_backlog_release(bw_backlog *backlog) {
    release_runs(backlog, 0);
    BW_RELEASE(backlog->runs);
}

size_t bw_shard_budget(const bw_backlog *backlog) {
    return bw_max(BW_BUDGET_BYTES / bw_max(backlog->shards, 2), LEAST_SHARD_BYTES);
}

static size_t bytes_in(const bw_column *columns, size_t size) {
    size_t bytes = 0;
    for (size_t i = 0; i < size / sizeof *columns; i++)
        bytes += columns[i].count * columns[i].width;
    return bytes;
}

static size_t run_bytes(const bw_run *run) {
    const bw_tables *tables = &run->tables;
    return bytes_in(&tables->level[0].documents, tables->levels * sizeof(bw_level)) +
           bytes_in(&tables->tokens.starts, sizeof(bw_strings)) + tables->sample.tokens.count * 3 +
           tables->pool.tokens.count * 3 + tables->class_hash.count * 64;
}

/* Withdrawn runs are merged only with each other, as what they take out may still be in a shard. */
static bagwise_status merge_early(bw_backlog *backlog, bool withdrawn, bagwise_error *error) {
    bw_run *runs = backlog->runs.items;
    size_t others = 0, bytes = 0, largest = 0;
    for (size_t i = 0; i < backlog->runs.count; i++) {
        bw_run run = runs[i];
        if (run.withdrawn == withdrawn) {
            bytes += run_bytes(&run);
            largest = bw_max(largest, run_bytes(&run));
        } else {
            runs[i] = runs[others];
            runs[others++] = run;
        }
    }
    size_t count = backlog->runs.count - others;
    if (bytes - largest < bw_max(largest, SPARE_BUDGETS * bw_shard_budget(backlog)) &&
        count < MOST_RUNS)
        return BAGWISE_OK;
    bw_run merged = {.tables.levels = backlog->levels, .withdrawn = withdrawn};
    /* The other shards' threads soon wait for the lock, so their cores are free. */
    unsigned threads = (unsigned)bw_min(bw_max(backlog->shards, 1), bagwise_usable_cores());
    backlog->merging = true;
    bagwise_status status = bw_merge(runs + others, count, false, threads, &merged, error);
    release_runs(backlog, others);
    backlog->merging = false;
    runs[backlog->runs.count++] = merged;
    return status;
}

static bagwise_status lower_limits(bw_backlog *backlog) {
    bw_source *sources = bw_allocate(backlog->runs.count, sizeof *sources);
    BW_NEED(sources);
    for (size_t i = 0; i < backlog->runs.count; i++)
        sources[i] = (bw_source){.run = &backlog->runs.items[i]};
    bagwise_status status = BAGWISE_OK;
    for (bw_sample_kind kind = 0; status == BAGWISE_OK && kind < BW_KEYWORDS; kind++) {
        uint64_t limit;
        status = bw_sample_limit(sources, backlog->runs.count, kind, &limit);
        backlog->sample_limit[kind] = limit;
    }
    free(sources);
    return status;
}

static bagwise_status add(bw_backlog *backlog, bw_run run, bagwise_error *error) {
    if (!BW_PUSH(backlog->runs, run)) {
        bw_pool_release(&run.pool);
        bagwise_model_free((bagwise_model *)run.model);
        return BAGWISE_ERROR_MEMORY;
    }
    if (backlog->closing)
        return BAGWISE_OK;
    bagwise_status status = merge_early(backlog, run.withdrawn, error);
    if (status == BAGWISE_OK)
        return lower_limits(backlog);
    /* Other threads may yet add runs, and must not meet one that is half made. */
    release_runs(backlog, 0);
    return status;
}

bagwise_status bw_backlog_add(bw_backlog *backlog, bw_run run, bagwise_error *error) {
    bw_mutex_lock(&backlog->lock);
    bagwise_status status = add(backlog, run, error);
    bw_mutex_unlock(&backlog->lock);
    return status;
}

bagwise_status bw_backlog_add_model(bw_backlog *backlog, const bagwise_model *model,
                                    bagwise_error *error) {
    bw_run run = {.tables = model->tables, .model = model};
    for (unsigned level = 0; level < backlog->levels; level++)
        run.sum_bounds[level] = model->tables.level[level].cell_sum.mask;
    bw_model_retain(model);
    return bw_backlog_add(backlog, run, error);
}

bagwise_status bw_backlog_finish(bw_backlog *backlog, unsigned threads, bw_run *merged,
                                 bagwise_error *error) {
    merged->tables.levels = backlog->levels;
    bagwise_status status =
        bw_merge(backlog->runs.items, backlog->runs.count, true, threads, merged, error);
    bw_backlog_release(backlog);
    return status;
}

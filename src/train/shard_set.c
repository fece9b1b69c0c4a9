#include "train/shard_set.h"

#include "base/error.h"
#include "train/prune.h"

void bw_shard_set_release(bw_shard_set *set) {
    for (size_t i = 0; i < set->shards.count; i++)
        bw_shard_free(set->shards.items[i]);
    BW_RELEASE(set->shards);
}

bagwise_status bw_shard_set_flush(bw_shard_set *set, unsigned threads, bagwise_error *error) {
    bool has_news = false;
    for (size_t i = 0; i < set->shards.count; i++)
        has_news |= set->shards.items[i]->has_news;
    set->bytes = 0;
    if (has_news) {
        const bw_settings *settings = set->commons->settings;
        BW_TRY(bw_backlog_add(set->backlog, (bw_run){.tables.levels = settings->text.ngrams,
                                                     .withdrawn = set->withdraws,
                                                     .encoded = settings->options.encoder}));
        bw_run *run = &set->backlog->items[set->backlog->count - 1];
        BW_TRY(bw_flush(set->shards.items, set->shards.count, threads, run, error));
        BW_TRY(bw_prune_run(run));
    }
    for (size_t i = 0; i < set->shards.count; i++)
        BW_TRY(bw_shard_empty(set->shards.items[i]));
    return BAGWISE_OK;
}

/* The shards' threads are all waiting, so their cores are free. */
static bagwise_status make_room(bw_shard_set *set, bagwise_error *error) {
    unsigned threads = (unsigned)bw_min(set->shards.count, bagwise_usable_cores());
    BW_TRY(bw_shard_set_flush(set, threads, error));
    return bw_backlog_trim(set->backlog, set->withdraws, threads, error);
}

static bagwise_status add_shard(bw_shard_set *set, bagwise_error *error) {
    BW_NEED(BW_RESERVE(set->shards, set->shards.count));
    bw_shard *shard = bw_allocate_zeroed(1, sizeof *shard);
    BW_NEED(shard);
    set->shards.items[set->shards.count++] = shard;
    shard->commons = set->commons;
    shard->withdraws = set->withdraws;
    set->commons->shards++;
    return bw_analyzer_init(&shard->analyzer, &set->commons->settings->text, error);
}

/* A thread gets the shard that it used last if it can, since that one is in its core's cache. */
bagwise_status bw_borrow_shard(bw_shard_set *set, bw_shard **lent, bagwise_error *error) {
    BW_HOLD(&set->lock);
    while (set->bytes >= bw_training_budget && !set->failure.status) {
        if (set->lent)
            bw_condition_wait(&set->all_back, &set->lock);
        else
            set->failure.status = make_room(set, &set->failure);
    }
    if (set->lent == set->shards.count && !set->failure.status)
        set->failure.status = add_shard(set, &set->failure);
    if (set->failure.status)
        return (*error = set->failure).status;
    bw_shard *shard = set->shards.items[0];
    for (size_t i = 0; i < set->shards.count; i++) {
        bw_shard *each = set->shards.items[i];
        shard = !each->lent && (shard->lent || each->last_user == bw_thread_id()) ? each : shard;
    }
    shard->lent = true;
    shard->last_user = bw_thread_id();
    set->lent++;
    *lent = shard;
    return BAGWISE_OK;
}

/* A bad document leaves a shard as it was, but running out of memory may not. */
bagwise_status bw_return_shard(bw_shard_set *set, bw_shard *shard, bagwise_status status) {
    BW_HOLD(&set->lock);
    if (status == BAGWISE_ERROR_MEMORY)
        (void)bw_report(&set->failure, status);
    shard->lent = false;
    if (--set->lent == 0)
        bw_condition_wake_all(&set->all_back);
    return status;
}

/* Growth is reported in steps, so that threads seldom write to the same place. */
bool bw_shard_is_wanted_back(bw_shard_set *set, bw_shard *shard) {
    size_t bytes = bw_shard_bytes(shard);
    if (bytes > shard->bytes_reported + bw_training_budget / 4096) {
        set->bytes += bytes - shard->bytes_reported;
        shard->bytes_reported = bytes;
    }
    return set->bytes >= bw_training_budget;
}

/* From shards' tables, in order of arrival, to one run, in sorted order. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "train/classes.h"
#include "train/merge.h"
#include "train/prune.h"
#include "train/shard.h"

typedef struct flushing {
    bw_shard *const *shards;
    size_t count;
    bw_run *run;
    bw_arena scratch;
    bw_spellings spellings;

    /* By shard. */
    bw_run *own; /* its sorted tokens, and a view of its samples */
    bw_source
        *sources; /* the run's numbers for those tokens, and then for the shard's own numbers */
    uint32_t **orders; /* the shard's numbers for its sorted tokens */
} flushing;

static bagwise_status add_counts(const flushing *job) {
    uint64_t *counts = bw_arena_zeroed(&job->run->arena, BW_COUNTS, sizeof *counts);
    BW_NEED(counts);
    for (size_t i = 0; i < job->count; i++)
        for (bw_count count = 0; count < BW_COUNTS; count++)
            counts[count] += job->shards[i]->counts[count];
    job->run->tables.counts = BW_COLUMN(counts, BW_COUNTS);
    return BAGWISE_OK;
}

static bagwise_status add_classes(flushing *job, bagwise_error *error) {
    for (size_t i = 0; i < job->count; i++) {
        const bw_labels *labels = &job->shards[i]->labels;
        for (uint32_t id = 0; id < job->shards[i]->uses.count; id++) {
            bw_label_use use = job->shards[i]->uses.items[id];
            uint64_t hash = bw_key_hash(labels, labels->names.items[id].key);
            if (use.unspelt)
                BW_NEED(BW_PUSH(job->spellings, (bw_spelling){hash, {"", 0}, use.unspelt}));
            if (use.documents || use.keywords)
                BW_NEED(BW_PUSH(job->spellings,
                                (bw_spelling){hash, bw_lexicon_text(&labels->lexicon, id),
                                              use.documents, use.keywords}));
        }
    }
    BW_TRY(bw_classes_store(&job->spellings, &job->run->tables, &job->run->arena, error));
    bw_class_finder finder;
    BW_TRY(bw_class_finder_init(&finder, &job->run->tables, &job->scratch));
    for (size_t i = 0; i < job->count; i++) {
        const bw_labels *labels = &job->shards[i]->labels;
        uint32_t *classes =
            bw_arena_zeroed(&job->scratch, labels->names.count + 1, sizeof *classes);
        BW_NEED(job->sources[i].classes = classes);
        classes[BW_ALL_DOCUMENTS] = (uint32_t)finder.count;
        for (uint32_t id = 0; id < labels->names.count; id++)
            if (labels->names.items[id].is_key)
                classes[id] = bw_find_hashed_class(&finder, bw_key_hash(labels, id));
    }
    return BAGWISE_OK;
}

static bagwise_status sort_tokens(void *context, bw_task task) {
    const flushing *job = context;
    bw_lexicon *lexicon = &job->shards[task.number]->analyzer.lexicon;
    bw_run *own = &job->own[task.number];
    size_t count = lexicon->count, bytes = 0;
    bw_lexicon_keep_texts(lexicon);
    BW_TRY(bw_counter_close(&job->shards[task.number]->counter));
    uint32_t *order = job->orders[task.number] =
        bw_arena_allocate(&own->arena, count, sizeof *order);
    bagwise_text *texts = bw_arena_allocate(&own->arena, count, sizeof *texts);
    BW_NEED(order && texts);
    for (uint32_t id = 0; id < count; id++)
        bytes += (texts[id] = bw_lexicon_text(lexicon, id)).size;
    BW_TRY(bw_order_texts(texts, count, order));
    bw_column columns[] = {bw_plan_column(count + 1, bytes), bw_plan_column(bytes, 0)};
    BW_TRY(bw_allocate_columns(columns, 2, &own->arena));
    for (size_t rank = 0, at = 0; rank < count; rank++) {
        bagwise_text text = texts[order[rank]];
        bw_set(columns[0], rank, SIZE_MAX, at);
        bw_copy_short((char *)columns[1].data + at, text.data, text.size);
        at += text.size;
    }
    bw_set(columns[0], count, SIZE_MAX, bytes);
    own->tables.tokens = (bw_strings){columns[0], columns[1]};
    bw_arena_drop(&own->arena, texts);
    bw_lexicon_release(lexicon);
    job->sources[task.number].run = own;
    BW_NEED(job->sources[task.number].tokens =
                bw_arena_allocate(&own->arena, count, sizeof(uint32_t)));
    return BAGWISE_OK;
}

static bagwise_status add_tokens(flushing *job, unsigned threads, bagwise_error *error) {
    BW_TRY(bw_parallel(threads, job->count, 1, sort_tokens, job, error));
    BW_TRY(bw_merge_tokens(job->sources, job->count, threads, job->run, error));
    for (size_t i = 0; i < job->count; i++) {
        size_t count = bw_string_count(&job->own[i].tables.tokens);
        uint32_t *numbers = bw_arena_allocate(&job->scratch, count, sizeof *numbers);
        BW_NEED(numbers);
        for (size_t rank = 0; rank < count; rank++)
            numbers[job->orders[i][rank]] = job->sources[i].tokens[rank];
        job->sources[i].tokens = numbers;
        bw_arena_release(&job->own[i].arena);
    }
    return BAGWISE_OK;
}

static bagwise_status add_samples(const flushing *job, bagwise_error *error) {
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++) {
        for (size_t i = 0; i < job->count; i++)
            *bw_sample_of(&job->own[i].tables, kind) =
                bw_sample_view(&job->shards[i]->samples[kind]);
        BW_TRY(bw_merge_samples(job->sources, job->count, kind, job->run, error));
        for (size_t i = 0; i < job->count; i++)
            bw_sample_release(&job->shards[i]->samples[kind]);
    }
    return BAGWISE_OK;
}

static bagwise_status flush(flushing *job, unsigned threads, bagwise_error *error) {
    bw_numbered_counter *counters = bw_arena_zeroed(&job->scratch, job->count, sizeof *counters);
    job->sources = bw_arena_zeroed(&job->scratch, job->count, sizeof *job->sources);
    job->orders = bw_arena_zeroed(&job->scratch, job->count, sizeof *job->orders);
    job->own = bw_arena_zeroed(&job->scratch, job->count, sizeof *job->own);
    BW_NEED(counters && job->sources && job->orders && job->own);
    BW_TRY(add_counts(job));
    BW_TRY(add_classes(job, error));
    BW_TRY(add_tokens(job, threads, error));
    BW_TRY(add_samples(job, error));
    for (size_t i = 0; i < job->count; i++)
        counters[i] = (bw_numbered_counter){&job->shards[i]->counter, job->sources[i].tokens,
                                            job->sources[i].classes};
    if (job->count > 2)
        bw_return_freed_pages();
    return bw_sort_terms(counters, job->count, threads, job->run, error);
}

bagwise_status bw_flush(bw_shard *const *shards, size_t count, unsigned threads, bw_run *run,
                        bagwise_error *error) {
    run->encoded = shards[0]->commons->settings->options.encoder;
    flushing job = {.shards = shards, .count = count, .run = run};
    bagwise_status status = flush(&job, threads, error);
    for (size_t i = 0; job.own && i < count; i++)
        bw_arena_release(&job.own[i].arena);
    BW_RELEASE(job.spellings);
    bw_arena_release(&job.scratch);
    for (size_t i = 0; status == BAGWISE_OK && i < count; i++)
        status = bw_shard_empty(shards[i]);
    return status == BAGWISE_OK ? bw_prune_run(run) : status;
}

/* From shards' tables, in order of arrival, to one run, in sorted order. Each shard poses as a run
 * that has no levels, so that all but its terms are merged as any run's are. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"
#include "train/merge.h"
#include "train/shard.h"

typedef struct posed_shard {
    bw_run run;      /* its classes are the shard's labels, and its tokens are sorted */
    uint32_t *order; /* the shard's numbers for those tokens */
} posed_shard;

typedef struct flushing {
    bw_shard *const *shards;
    size_t count;
    posed_shard *posed;
    bw_arena scratch;
    bw_spellings spellings;
} flushing;

static bagwise_status sort_tokens(void *context, bw_task task) {
    const flushing *job = context;
    bw_lexicon *lexicon = &job->shards[task.number]->analyzer.lexicon;
    posed_shard *own = &job->posed[task.number];
    bw_arena *arena = &own->run.arena;
    size_t count = lexicon->count, bytes = lexicon->bytes.count;
    bw_lexicon_keep_texts(lexicon);
    BW_TRY(bw_counter_close(&job->shards[task.number]->counter));
    uint32_t *order = own->order = bw_arena_allocate(arena, count, sizeof *order);
    bagwise_text *texts = bw_arena_allocate(arena, count, sizeof *texts);
    BW_NEED(order && texts);
    for (uint32_t id = 0; id < count; id++)
        texts[id] = bw_lexicon_text(lexicon, id);
    BW_TRY(bw_order_texts(texts, count, order));
    bw_column columns[] = {bw_plan_column(count + 1, bytes), bw_plan_column(bytes, 0)};
    BW_TRY(bw_allocate_columns(columns, 2, arena));
    for (size_t rank = 0, at = 0; rank < count; rank++) {
        bagwise_text text = texts[order[rank]];
        bw_set(columns[0], rank, SIZE_MAX, at);
        /* The last column ends its block, and so has the slack. */
        bw_copy_short((char *)columns[1].data + at, text.data, text.size);
        at += text.size;
    }
    bw_set(columns[0], count, SIZE_MAX, bytes);
    own->run.tables.tokens = (bw_strings){columns[0], columns[1]};
    bw_arena_drop(arena, texts);
    bw_lexicon_release(lexicon);
    return BAGWISE_OK;
}

/* Sets out all of a shard but its tokens and terms. */
static bagwise_status pose(const bw_shard *shard, bw_run *run, bw_spellings *spellings) {
    const bw_labels *labels = &shard->labels;
    uint64_t *hashes = bw_arena_allocate(&run->arena, shard->uses.count, sizeof *hashes);
    BW_NEED(hashes);
    for (uint32_t id = 0; id < shard->uses.count; id++) {
        bw_label_use use = shard->uses.items[id];
        uint64_t hash = bw_key_hash(labels, labels->names.items[id].key);
        hashes[id] = labels->names.items[id].is_key ? bw_key_hash(labels, id) : 0;
        if (use.unspelt)
            BW_NEED(BW_PUSH(*spellings, (bw_spelling){hash, {"", 0}, use.unspelt}));
        if (use.documents || use.keywords)
            BW_NEED(BW_PUSH(*spellings, (bw_spelling){hash, bw_lexicon_text(&labels->lexicon, id),
                                                      use.documents, use.keywords}));
    }
    run->tables.class_hash = BW_COLUMN(hashes, shard->uses.count);
    run->tables.counts = BW_COLUMN(shard->counts, BW_COUNTS);
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        *bw_sample_of(&run->tables, kind) = bw_sample_view(&shard->samples[kind]);
    return BAGWISE_OK;
}

/* The samples and the terms still have the shard's own numbers, so the source must go by those. */
static bagwise_status renumber(bw_source *source, posed_shard *own, bw_arena *scratch) {
    size_t count = bw_string_count(&own->run.tables.tokens);
    uint32_t *numbers = bw_arena_allocate(scratch, count, sizeof *numbers);
    BW_NEED(numbers);
    for (size_t rank = 0; rank < count; rank++)
        numbers[own->order[rank]] = source->tokens[rank];
    bw_arena_drop(scratch, source->tokens);
    source->tokens = numbers;
    source->classes[BW_ALL_DOCUMENTS] = source->classes[own->run.tables.class_hash.count];
    bw_arena_release(&own->run.arena);
    return BAGWISE_OK;
}

static void release(flushing *job) {
    for (size_t i = 0; job->posed && i < job->count; i++)
        bw_arena_release(&job->posed[i].run.arena);
    bw_arena_release(&job->scratch);
    BW_RELEASE(job->spellings);
}

bagwise_status bw_flush(bw_shard *const *shards, size_t count, unsigned threads, bw_run *run,
                        bagwise_error *error) {
    SCOPED(release) flushing job = {shards, count};
    bw_source *sources = bw_arena_allocate(&job.scratch, count, sizeof *sources);
    BW_NEED(sources && (job.posed = bw_arena_zeroed(&job.scratch, count, sizeof *job.posed)));
    for (size_t i = 0; i < count; i++) {
        sources[i] = (bw_source){&job.posed[i].run, .counter = &shards[i]->counter};
        BW_TRY(pose(shards[i], &job.posed[i].run, &job.spellings));
    }
    BW_TRY(bw_parallel(threads, count, 1, sort_tokens, &job, error));
    BW_TRY(bw_merge_names(sources, count, &job.spellings, threads, run, &job.scratch, error));
    for (size_t i = 0; i < count; i++)
        BW_TRY(renumber(&sources[i], &job.posed[i], &job.scratch));
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++) {
        BW_TRY(bw_merge_samples(sources, count, kind, run, error));
        for (size_t i = 0; i < count; i++)
            bw_sample_release(&shards[i]->samples[kind]);
    }
    if (count > 2)
        bw_return_freed_pages();
    return bw_sort_terms(sources, count, threads, run, error);
}

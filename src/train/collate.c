/* From the shards' tables, in order of arrival, to the model's, in sorted order. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "model/search.h"
#include "train/level_builder.h"
#include "train/prune.h"
#include "train/shard.h"

/* One shard's numbers in the model's terms. */
typedef struct renumbering {
    const uint32_t *tokens;
    const uint32_t *parents; /* for the level in hand */
    size_t first_cell;       /* where its cells go among all of that level's */
} renumbering;

typedef struct collation {
    bw_shard *const *shards;
    size_t count;
    unsigned threads;
    bw_tables *tables;
    bw_pool *pool, scratch;
    renumbering *numbers;
    bw_level_source source;
} collation;

static bagwise_status collate_classes(collation *job, bagwise_error *error) {
    bw_labels **sets = bw_pool_zeroed(&job->scratch, job->count, sizeof(bw_labels *));
    uint64_t *counts = bw_pool_zeroed(job->pool, BW_COUNTS, sizeof *counts);
    BW_NEED(sets && counts);
    for (size_t i = 0; i < job->count; i++) {
        sets[i] = &job->shards[i]->labels;
        for (bw_count count = 0; count < BW_COUNTS; count++)
            counts[count] += job->shards[i]->counts[count];
    }
    job->tables->counts = BW_COLUMN(counts, BW_COUNTS);
    return bw_labels_collate(sets, job->count, job->tables, job->pool, error);
}

static bagwise_status store_tokens(collation *job, const bagwise_text *texts, const uint32_t *ranks,
                                   size_t count, size_t distinct) {
    uint64_t *starts = bw_pool_zeroed(job->pool, distinct + 1, sizeof *starts);
    BW_NEED(starts);
    for (size_t i = 0; i < count; i++)
        starts[ranks[i] + 1] = texts[i].size;
    for (size_t i = 0; i < distinct; i++)
        starts[i + 1] += starts[i];
    char *bytes = bw_pool_zeroed(job->pool, starts[distinct], 1);
    BW_NEED(bytes);
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + starts[ranks[i]], texts[i].data, texts[i].size);
    job->tables->tokens =
        (bw_strings){BW_COLUMN(starts, distinct + 1), BW_COLUMN(bytes, starts[distinct])};
    return BAGWISE_OK;
}

static bagwise_status collate_tokens(collation *job, bagwise_error *error) {
    size_t count = 0, distinct;
    for (size_t i = 0; i < job->count; i++)
        count += job->shards[i]->analyzer.lexicon.count;
    if (count >= BW_NO_ID)
        return BW_FAIL_TOO_MANY_TERMS(error);
    uint32_t *ranks = bw_pool_zeroed(&job->scratch, count, sizeof *ranks);
    bagwise_text *texts = bw_allocate(count, sizeof *texts), *next = texts;
    bagwise_status status = ranks && texts ? BAGWISE_OK : BAGWISE_ERROR_MEMORY;
    for (size_t i = 0; status == BAGWISE_OK && i < job->count; i++) {
        const bw_lexicon *lexicon = &job->shards[i]->analyzer.lexicon;
        job->numbers[i].tokens = job->numbers[i].parents = ranks + (next - texts);
        for (uint32_t id = 0; id < lexicon->count; id++)
            *next++ = bw_lexicon_text(lexicon, id);
    }
    if (status == BAGWISE_OK)
        status = bw_rank_texts(texts, count, job->threads, ranks, &distinct);
    if (status == BAGWISE_OK)
        status = store_tokens(job, texts, ranks, count, distinct);
    free(texts);
    for (size_t i = 0; i < job->count; i++)
        bw_lexicon_release(&job->shards[i]->analyzer.lexicon);
    return status;
}

/* `from` may be where the cells are to go. */
static void renumber_cells(const collation *job, size_t shard, const bw_cell *from, size_t count,
                           size_t place) {
    const bw_level_source source = job->source;
    const renumbering numbers = job->numbers[shard];
    const uint32_t *classes = job->shards[shard]->labels.class_of_key;
    for (size_t i = 0; i < count; i++) {
        bw_cell cell = from[i];
        uint64_t parent = source.level ? numbers.parents[cell.term >> 32] : 0;
        cell.term = parent << source.token_bits | numbers.tokens[(uint32_t)cell.term];
        if (cell.label == BW_PREFIX_LABEL)
            cell.sum = place + i;
        else
            cell.label = classes[cell.label];
        source.cells[place + i] = cell;
    }
}

static bagwise_status gather_cells(void *context, size_t task, unsigned worker,
                                   bagwise_error *error) {
    (void)worker, (void)error;
    const collation *job = context;
    bw_shard *shard = job->shards[task];
    bw_cells *table = &shard->level[job->source.level];
    size_t first = job->numbers[task].first_cell, end = first + table->cells.count;
    renumber_cells(job, task, table->cells.items, table->cells.count, first);
    bw_cells_release(table);
    bw_cell *listed = job->source.cells + end;
    renumber_cells(job, task, listed, bw_strips_list(&shard->strips, listed), end);
    bw_strips_release(&shard->strips);
    return BAGWISE_OK;
}

static bagwise_status collate_level(collation *job, unsigned level, bagwise_error *error) {
    size_t tokens = bw_string_count(&job->tables->tokens), extra = level ? 0 : tokens;
    bw_level_source *source = &job->source;
    *source = (bw_level_source){
        .level = level, .count = extra, .token_bits = 64 - (unsigned)__builtin_clzll(tokens)};
    for (size_t i = 0; i < job->count; i++) {
        job->numbers[i].first_cell = source->count;
        /* The strips go with level 0, and are empty afterwards. */
        source->count +=
            job->shards[i]->level[level].cells.count + bw_strips_count(&job->shards[i]->strips);
    }
    if (level && level + 1 < job->tables->levels)
        BW_NEED(source->prefix_nodes =
                    bw_pool_zeroed(&job->scratch, source->count, sizeof(uint32_t)));
    BW_NEED(source->cells = bw_allocate(source->count, sizeof *source->cells));
    /* Every token has a node, whether or not it has sums. */
    for (size_t token = 0; token < extra; token++)
        source->cells[token] = (bw_cell){.term = token, .label = BW_PREFIX_LABEL};
    BW_TRY(bw_parallel(job->threads, job->count, gather_cells, job, error));
    BW_TRY(bw_build_level(source, job->threads, job->tables, job->pool, error));
    free(source->cells);
    source->cells = NULL;
    for (size_t i = 0; source->prefix_nodes && i < job->count; i++)
        job->numbers[i].parents = source->prefix_nodes + job->numbers[i].first_cell;
    return BAGWISE_OK;
}

static bagwise_status take_votes(const collation *job, size_t shard, bw_sample *part,
                                 bw_sample *all) {
    bagwise_status status = bw_sample_absorb(all, part, job->numbers[shard].tokens,
                                             job->shards[shard]->labels.class_of_key);
    bw_sample_release(part);
    return status;
}

/* The sample is cut to size before anything is withdrawn. What the shards hold beyond that cut
 * depends on how the documents were shared out, so it must not move up into the gaps. */
static bagwise_status fill_sample(const collation *job, bw_sample *all) {
    size_t withdrawals = 0;
    for (size_t i = 0; i < job->count; i++) {
        BW_TRY(take_votes(job, i, &job->shards[i]->sample, all));
        withdrawals += job->shards[i]->withdrawn.votes.count;
    }
    if (withdrawals)
        BW_TRY(bw_sample_cut(all));
    for (size_t i = 0; i < job->count; i++)
        BW_TRY(take_votes(job, i, &job->shards[i]->withdrawn, all));
    return bw_sample_store(all, job->tables->class_hash.count, &job->tables->sample, job->pool);
}

static bagwise_status collate_sample(const collation *job) {
    bw_sample all = {0};
    bagwise_status status = fill_sample(job, &all);
    bw_sample_release(&all);
    return status;
}

static bagwise_status collate(collation *job, bagwise_error *error) {
    BW_NEED(job->numbers = bw_pool_zeroed(&job->scratch, job->count, sizeof *job->numbers));
    BW_TRY(collate_classes(job, error));
    BW_TRY(collate_tokens(job, error));
    BW_TRY(collate_sample(job));
    size_t bare_nodes = 0;
    for (unsigned level = 0; level < job->tables->levels; level++) {
        BW_TRY(collate_level(job, level, error));
        bare_nodes += job->source.bare_nodes;
    }
    /* The edge token and the parent of the leads never have cells. Any other node without them is a
     * stop word, a word before stemming, or a term that was forgotten. */
    return bare_nodes > 1U + (bw_lead_count(job->tables) != 0)
               ? bw_prune(job->tables, NULL, job->pool)
               : BAGWISE_OK;
}

bagwise_status bw_collate(bw_shard *const *shards, size_t count, unsigned threads,
                          bw_tables *tables, bw_pool *pool, bagwise_error *error) {
    collation job = {
        .shards = shards, .count = count, .threads = threads, .tables = tables, .pool = pool};
    bagwise_status status = collate(&job, error);
    free(job.source.cells);
    bw_pool_release(&job.scratch);
    return status;
}

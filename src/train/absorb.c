/* Adding a finished model to a shard. Learning, forgetting and merging all start here, and end on
 * the same path as training, which is why they give the same bytes. */
#include "base/error.h"
#include "train/shard.h"

typedef struct absorption {
    bw_shard *shard;
    const bw_tables *tables;
    bw_pool pool;
    uint32_t *keys, *tokens; /* the shard's numbers for the model's classes and tokens */
    bw_cell changes[BW_CELL_RUN];
    size_t waiting;
} absorption;

static bagwise_status absorb_classes(absorption *job, bagwise_error *error) {
    const bw_tables *tables = job->tables;
    bw_labels *labels = &job->shard->labels;
    BW_NEED(job->keys = bw_pool_zeroed(&job->pool, tables->class_hash.count, sizeof *job->keys));
    for (size_t class_id = 0; class_id < tables->class_hash.count; class_id++) {
        bw_range range = bw_range_at(&tables->first_spelling, class_id);
        for (size_t i = range.first; i < range.end; i++) {
            bagwise_text text = bw_string_at(&tables->spellings, i);
            uint32_t spelling;
            text.size--;
            BW_TRY(bw_labels_add(labels, job->shard->settings->labels, text, &spelling, error));
            bw_name *name = &labels->names.items[spelling];
            name->documents += (int64_t)bw_at(&tables->spelling_documents, i);
            job->keys[class_id] = name->key;
        }
    }
    return BAGWISE_OK;
}

static bagwise_status absorb_tokens(absorption *job, bagwise_error *error) {
    size_t count = bw_string_count(&job->tables->tokens);
    BW_NEED(job->tokens = bw_pool_zeroed(&job->pool, count, sizeof *job->tokens));
    for (size_t i = 0; i < count; i++) {
        bagwise_text token = bw_string_at(&job->tables->tokens, i);
        if (!bw_is_utf8(token))
            return BW_FAIL_DAMAGED(error, "a token is not UTF-8");
        BW_TRY(bw_lexicon_add(&job->shard->analyzer.lexicon, token, &job->tokens[i]));
    }
    return BAGWISE_OK;
}

static bagwise_status flush(absorption *job, unsigned level) {
    uint32_t ids[BW_CELL_RUN];
    size_t count = job->waiting;
    job->waiting = 0;
    return bw_cells_add(&job->shard->level[level], job->changes, count, ids);
}

/* Gives the number by which the node's children will know it. */
static bagwise_status absorb_node(absorption *job, unsigned level, size_t node, uint32_t parent,
                                  uint32_t *number) {
    const bw_level *from = &job->tables->level[level];
    *number = job->tokens[level ? bw_at(&from->last_token, node) : node];
    bw_cell cell = {(uint64_t)parent << 32 | *number, BW_PREFIX_LABEL, 0, 0};
    if (level && from->first_child.count &&
        bw_at(&from->first_child, node) < bw_at(&from->first_child, node + 1))
        BW_TRY(bw_cells_add(&job->shard->level[level], &cell, 1, number));
    cell.documents = (uint32_t)bw_at(&from->documents, node);
    for (bw_range cells = bw_range_at(&from->first_cell, node); cells.first < cells.end;
         cells.first++) {
        cell.label = job->keys[bw_at(&from->cell_class, cells.first)];
        cell.sum = bw_at(&from->cell_sum, cells.first);
        job->changes[job->waiting++] = cell;
        cell.documents = 0;
        if (job->waiting == BW_CELL_RUN)
            BW_TRY(flush(job, level));
    }
    return BAGWISE_OK;
}

static bagwise_status absorb_levels(absorption *job) {
    const uint32_t *above = NULL;
    for (unsigned level = 0; level < job->tables->levels; level++) {
        size_t nodes = job->tables->level[level].documents.count, parent = 0;
        uint32_t *numbers = bw_pool_zeroed(&job->pool, nodes, sizeof *numbers);
        BW_NEED(numbers);
        for (size_t node = 0; node < nodes; node++) {
            while (above && bw_at(&job->tables->level[level - 1].first_child, parent + 1) <= node)
                parent++;
            BW_TRY(absorb_node(job, level, node, above ? above[parent] : 0, &numbers[node]));
        }
        BW_TRY(flush(job, level));
        above = numbers;
    }
    return BAGWISE_OK;
}

static bagwise_status absorb_sample(absorption *job) {
    const bw_sample_table *sample = &job->tables->sample;
    uint32_t *tokens = bw_pool_zeroed(&job->pool, sample->tokens.count, sizeof *tokens);
    BW_NEED(tokens);
    for (size_t i = 0; i < sample->tokens.count; i++)
        tokens[i] = job->tokens[bw_at(&sample->tokens, i)];
    for (size_t text = 0; text < sample->hash.count; text++) {
        bw_range span = bw_range_at(&sample->first_token, text);
        bw_range votes = bw_range_at(&sample->first_vote, text);
        bw_vote vote = {.hash = bw_at(&sample->hash, text),
                        .length = (uint32_t)(span.end - span.first),
                        .copies = (int64_t)bw_at(&sample->copies, text)};
        for (size_t i = votes.first; i < votes.end; i++) {
            vote.label = job->keys[bw_at(&sample->vote_class, i)];
            vote.documents = (int64_t)bw_at(&sample->vote_documents, i);
            BW_TRY(bw_sample_add(&job->shard->sample, vote, tokens + span.first));
            vote.copies = 0;
        }
    }
    return BAGWISE_OK;
}

static bagwise_status absorb(absorption *job, bagwise_error *error) {
    bw_shard *shard = job->shard;
    for (bw_count count = 0; count < BW_COUNTS; count++)
        shard->counts[count] += bw_at(&job->tables->counts, count);
    for (size_t i = 0; i < job->tables->fingerprints.combined.count; i++)
        BW_NEED(BW_PUSH(shard->fingerprints, bw_at(&job->tables->fingerprints.combined, i)));
    BW_TRY(absorb_classes(job, error));
    bagwise_status status = absorb_tokens(job, error);
    if (status == BAGWISE_OK)
        status = absorb_levels(job);
    if (status == BAGWISE_ERROR_LIMIT)
        return BW_FAIL_TOO_MANY_TERMS(error);
    return status == BAGWISE_OK ? absorb_sample(job) : status;
}

bagwise_status bw_shard_absorb(bw_shard *shard, const bw_tables *tables, bagwise_error *error) {
    absorption job = {.shard = shard, .tables = tables};
    bagwise_status status = absorb(&job, error);
    bw_pool_release(&job.pool);
    return status;
}

#include "train/sample.h"

#include "base/error.h"

/* Among equals, a vote that has the text's tokens comes first. */
static int by_hash_and_label(const void *left, const void *right) {
    const bw_vote *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    return (a->length < b->length) - (a->length > b->length);
}

/* Adds up the votes for each text and label, and keeps those that are left with documents. */
static void tally(bw_sample *sample, size_t label_limit) {
    bw_vote *votes = sample->votes.items;
    size_t count = sample->votes.count, kept = 0;
    if (count)
        qsort(votes, count, sizeof *votes, by_hash_and_label);
    for (size_t i = 0; i < count;) {
        /* Copies belong to the text, and must not go with whichever label counted them. */
        size_t first = kept;
        int64_t copies = 0;
        for (uint64_t hash = votes[i].hash; i < count && votes[i].hash == hash;) {
            bw_vote total = votes[i];
            total.documents = total.copies = 0;
            for (; i < count && votes[i].hash == hash && votes[i].label == total.label; i++) {
                total.documents += votes[i].documents;
                copies += votes[i].copies;
            }
            if (total.documents > 0 && total.length && total.label < label_limit)
                votes[kept++] = total;
        }
        if (kept > first)
            votes[first].copies = copies;
    }
    sample->votes.count = kept;
}

/* The text that crosses the token budget is kept. A shard's sample is then never fuller than the
 * whole's can be at the same hash, which is what makes merging exact. */
static bagwise_status settle(bw_sample *sample, size_t label_limit) {
    tally(sample, label_limit);
    bw_vote *votes = sample->votes.items;
    bw_ids tokens = {0};
    BW_NEED(BW_RESERVE(tokens, sample->tokens.count));
    size_t kept = 0, texts = 0;
    for (sample->full = false; kept < sample->votes.count; kept++) {
        bw_vote *vote = &votes[kept];
        if (kept && vote->hash == votes[kept - 1].hash) {
            vote->first_token = votes[kept - 1].first_token;
            vote->length = votes[kept - 1].length;
            continue;
        }
        if (sample->full)
            break;
        memcpy(tokens.items + tokens.count, sample->tokens.items + vote->first_token,
               vote->length * sizeof *tokens.items);
        vote->first_token = tokens.count;
        tokens.count += vote->length;
        sample->highest = vote->hash;
        sample->full = ++texts == BW_SAMPLE_TEXTS || tokens.count >= BW_SAMPLE_TOKENS;
    }
    free(sample->tokens.items);
    sample->tokens = tokens;
    sample->votes.count = sample->settled_votes = kept;
    return BAGWISE_OK;
}

static bagwise_status append(bw_sample *sample, bw_vote vote, const uint32_t *tokens) {
    BW_NEED(BW_RESERVE(sample->votes, sample->votes.count));
    bw_vote *next = &sample->votes.items[sample->votes.count];
    /* The votes of a document with several labels share one copy of its text. */
    bool shares =
        sample->votes.count && next[-1].hash == vote.hash && next[-1].length == vote.length;
    vote.first_token = shares ? next[-1].first_token : sample->tokens.count;
    BW_NEED(BW_RESERVE(sample->tokens, vote.first_token + vote.length));
    *next = vote;
    sample->votes.count++;
    if (shares || !vote.length)
        return BAGWISE_OK;
    memcpy(sample->tokens.items + vote.first_token, tokens, vote.length * sizeof *tokens);
    sample->tokens.count += vote.length;
    return BAGWISE_OK;
}

bagwise_status bw_sample_add(bw_sample *sample, bw_vote vote, const uint32_t *tokens) {
    if (!vote.length || vote.length > BW_SAMPLE_LONGEST ||
        (sample->full && vote.hash > sample->highest))
        return BAGWISE_OK;
    /* A withdrawal has no need of the text, and is never settled early: its match may be in another
     * thread's sample. */
    if (vote.documents < 0) {
        vote.length = 0;
        return append(sample, vote, tokens);
    }
    BW_TRY(append(sample, vote, tokens));
    bool crowded = sample->votes.count > 2 * sample->settled_votes + BW_SAMPLE_TEXTS ||
                   sample->tokens.count > (size_t)2 * BW_SAMPLE_TOKENS;
    return crowded ? bw_sample_cut(sample) : BAGWISE_OK;
}

bagwise_status bw_sample_absorb(bw_sample *sample, const bw_sample *other,
                                const uint32_t *token_numbers, const uint32_t *label_numbers) {
    size_t offset = sample->tokens.count;
    BW_NEED(BW_RESERVE(sample->tokens, offset + other->tokens.count));
    for (size_t i = 0; i < other->tokens.count; i++)
        sample->tokens.items[sample->tokens.count++] = token_numbers[other->tokens.items[i]];
    for (size_t i = 0; i < other->votes.count; i++) {
        bw_vote vote = other->votes.items[i];
        vote.label = label_numbers[vote.label];
        vote.first_token += offset;
        BW_NEED(BW_PUSH(sample->votes, vote));
    }
    return BAGWISE_OK;
}

bagwise_status bw_sample_cut(bw_sample *sample) {
    return settle(sample, SIZE_MAX);
}

bagwise_status bw_sample_store(bw_sample *sample, size_t classes, bw_sample_table *table,
                               bw_pool *pool) {
    BW_TRY(settle(sample, classes));
    size_t votes = sample->votes.count, texts = 0;
    uint64_t *hash = bw_pool_zeroed(pool, 6 * (votes + 1), sizeof *hash);
    BW_NEED(hash);
    uint64_t *copies = hash + votes + 1, *first_token = copies + votes + 1,
             *first_vote = first_token + votes + 1, *labels = first_vote + votes + 1,
             *documents = labels + votes + 1;
    for (size_t i = 0; i < votes; texts++) {
        const bw_vote *first = &sample->votes.items[i];
        int64_t counted = 0, most = 0;
        for (const bw_vote *vote = first; i < votes && vote->hash == first->hash; vote++, i++) {
            labels[i] = vote->label;
            documents[i] = (uint64_t)vote->documents;
            counted += vote->copies;
            most = vote->documents > most ? vote->documents : most;
        }
        hash[texts] = first->hash;
        copies[texts] = (uint64_t)(counted > most ? counted : most);
        first_token[texts + 1] = first->first_token + first->length;
        first_vote[texts + 1] = i;
    }
    *table = (bw_sample_table){BW_COLUMN(hash, texts),
                               BW_COLUMN(copies, texts),
                               BW_COLUMN(first_token, texts + 1),
                               BW_COLUMN(first_vote, texts + 1),
                               BW_COLUMN(sample->tokens.items, sample->tokens.count),
                               BW_COLUMN(labels, votes),
                               BW_COLUMN(documents, votes)};
    void *tokens = sample->tokens.items;
    sample->tokens = (bw_ids){0};
    BW_NEED(bw_pool_keep(pool, tokens));
    return BAGWISE_OK;
}

void bw_sample_release(bw_sample *sample) {
    BW_RELEASE(sample->votes);
    BW_RELEASE(sample->tokens);
}

#include "train/sample.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"

typedef struct bw_sampled {
    uint64_t hash;
    size_t length;
    uint32_t source, text;
} sampled;

typedef struct merging {
    const bw_source *sources;
    size_t count;
    bw_sample_kind kind;
    bool encoded, needs_votes, has_chosen;
    BW_ARRAY(sampled) texts;
    bw_arena scratch;
    bw_class_sums votes;
    bw_cell *cells;
    bw_sample merged;
} merging;

bagwise_status bw_sample_end_text(bw_sample *sample, uint64_t hash, uint64_t copies,
                                  uint64_t chosen) {
    BW_NEED(sample->hash.count ||
            (BW_PUSH(sample->first_token, 0) && BW_PUSH(sample->first_vote, 0)));
    BW_NEED(BW_PUSH(sample->hash, hash) && BW_PUSH(sample->copies, copies) &&
            BW_PUSH(sample->chosen, chosen) && BW_PUSH(sample->first_token, sample->tokens.count) &&
            BW_PUSH(sample->first_vote, sample->vote_class.count));
    return BAGWISE_OK;
}

#define VIEW(array) BW_COLUMN((array).items, (array).count)

bw_sample_table bw_sample_view(const bw_sample *sample) {
    return (bw_sample_table){VIEW(sample->hash),           VIEW(sample->copies),
                             VIEW(sample->first_token),    VIEW(sample->first_vote),
                             VIEW(sample->tokens),         VIEW(sample->vote_class),
                             VIEW(sample->vote_documents), VIEW(sample->chosen)};
}

void bw_sample_release(bw_sample *sample) {
    BW_RELEASE(sample->hash);
    BW_RELEASE(sample->copies);
    BW_RELEASE(sample->chosen);
    BW_RELEASE(sample->first_token);
    BW_RELEASE(sample->first_vote);
    BW_RELEASE(sample->vote_documents);
    BW_RELEASE(sample->tokens);
    BW_RELEASE(sample->vote_class);
}

static const bw_sample_table *table_of(const merging *job, size_t source) {
    return bw_sample_of(&job->sources[source].run->tables, job->kind);
}

static bw_range tokens_of(const merging *job, sampled text) {
    return bw_range_at(&table_of(job, text.source)->first_token, text.text);
}

/* Sorts the texts, cuts them where the sample is full, and gives the highest hash that can get in.
 * The text that crosses the token budget is kept: a part's sample is then never fuller than the
 * whole's can be at the same hash. */
static bagwise_status cut(sampled *all, size_t *count, bw_sample_kind kind, bool encoded,
                          uint64_t *limit) {
    const size_t budgets[BW_SAMPLE_KINDS][2] = {
        {encoded ? BW_ENCODED_TEXTS : BW_SAMPLE_TEXTS, BW_SAMPLE_TOKENS},
        {BW_POOL_TEXTS, BW_POOL_TOKENS},
        {SIZE_MAX, SIZE_MAX}};
    BW_TRY(bw_sort(all, *count, sizeof *all, 1));
    *limit = UINT64_MAX;
    for (size_t end = 0, texts = 0, tokens = 0; end < *count;) {
        size_t length = 0;
        uint64_t hash = all[end].hash;
        for (; end < *count && all[end].hash == hash; end++)
            length = bw_max(length, all[end].length);
        texts += length != 0;
        tokens += length;
        if (texts >= budgets[kind][0] || tokens >= budgets[kind][1]) {
            *limit = hash;
            *count = end;
        }
    }
    return BAGWISE_OK;
}

/* Withdrawn texts leave gaps, since what lies beyond the cut depends on how the work was shared. */
static bagwise_status list_texts(merging *job) {
    for (uint32_t source = 0; source < job->count; source++) {
        const bw_column *hashes = &table_of(job, source)->hash;
        for (uint32_t place = 0; place < hashes->count; place++) {
            sampled text = {bw_at(hashes, place), 0, source, place};
            text.length = tokens_of(job, text).end - tokens_of(job, text).first;
            BW_NEED(BW_PUSH(job->texts, text));
        }
    }
    return cut(job->texts.items, &job->texts.count, job->kind, job->encoded, &(uint64_t){0});
}

static bagwise_status copy_tokens(merging *job, sampled text) {
    bw_range span = tokens_of(job, text);
    const bw_column from = table_of(job, text.source)->tokens;
    const uint32_t *numbers = job->sources[text.source].tokens;
    bw_ids *tokens = &job->merged.tokens;
    BW_NEED(BW_RESERVE(*tokens, tokens->count + span.end - span.first));
    for (size_t i = span.first; i < span.end; i++)
        tokens->items[tokens->count++] = numbers[bw_at(&from, i)];
    return BAGWISE_OK;
}

/* Adds up the entries [first, end), which are of one text, and keeps it if any copies are left.
 * A sample with gaps may have missed a copy that is withdrawn, which takes the votes of others. */
static bagwise_status merge_text(merging *job, const sampled *first, const sampled *end,
                                 size_t classes) {
    sampled spelt = *first;
    int64_t copies = 0, chosen = 0;
    bool voted = false;
    for (const sampled *text = first; text < end; text++) {
        const bw_source *source = &job->sources[text->source];
        const bw_sample_table *table = table_of(job, text->source);
        uint64_t sign = source->negative ? UINT64_MAX : 1;
        copies += (int64_t)(sign * bw_at(&table->copies, text->text));
        chosen += (int64_t)(sign * bw_chosen_copies(table, text->text));
        for (bw_range votes = bw_range_at(&table->first_vote, text->text); votes.first < votes.end;
             votes.first++)
            bw_class_sums_add(&job->votes, source->classes[bw_at(&table->vote_class, votes.first)],
                              sign * bw_at(&table->vote_documents, votes.first));
        spelt = text->length ? *text : spelt;
    }
    for (size_t i = 0, count = bw_class_sums_take(&job->votes, job->cells); i < count; i++) {
        int64_t documents = (int64_t)job->cells[i].sum;
        if (documents < 0 || job->cells[i].class_id >= classes)
            continue;
        BW_NEED(bw_sample_vote(&job->merged, job->cells[i].class_id, job->cells[i].sum));
        copies = documents > copies ? documents : copies;
        voted = true;
    }
    if (!voted && (copies <= 0 || job->needs_votes))
        return BAGWISE_OK;
    BW_TRY(copy_tokens(job, spelt));
    chosen = chosen < 0 ? 0 : chosen < copies ? chosen : copies;
    job->has_chosen |= chosen != 0;
    return bw_sample_end_text(&job->merged, first->hash, (uint64_t)copies, (uint64_t)chosen);
}

/* Packs the merged sample, so that the runs' samples take little room. */
static bagwise_status store(const merging *job, bw_run *run) {
    enum { COLUMNS = sizeof(bw_sample_table) / sizeof(bw_column) };
    bw_sample_table view = bw_sample_view(&job->merged);
    if (!job->has_chosen)
        view.chosen.count = 0;
    bw_column from[COLUMNS], to[COLUMNS];
    memcpy(from, &view, sizeof from);
    for (size_t column = 0; column < COLUMNS; column++) {
        uint64_t bits = 0;
        for (size_t i = 0; i < from[column].count; i++)
            bits |= bw_at(&from[column], i);
        to[column] = bw_plan_column(from[column].count, bits);
    }
    BW_TRY(bw_allocate_columns(to, COLUMNS, &run->arena));
    for (size_t column = 0; column < COLUMNS; column++) {
        const bw_column wide = from[column], packed = to[column];
        for (size_t i = 0; i < wide.count; i++)
            bw_set(packed, i, SIZE_MAX, bw_at(&wide, i));
    }
    memcpy(bw_sample_of(&run->tables, job->kind), to, sizeof to);
    return BAGWISE_OK;
}

static void release(merging *job) {
    BW_RELEASE(job->texts);
    bw_sample_release(&job->merged);
    bw_arena_release(&job->scratch);
}

bagwise_status bw_merge_samples(const bw_source *sources, size_t count, bw_sample_kind kind,
                                bw_run *run, bagwise_error *error) {
    SCOPED(release)
    merging job = {sources, count, kind, run->encoded, kind == BW_LABELLED && run->needs_votes};
    size_t classes = run->tables.class_hash.count;
    BW_TRY(list_texts(&job));
    if (!job.texts.count)
        return BAGWISE_OK;
    BW_TRY(bw_class_sums_init(&job.votes, classes + 2, &job.scratch));
    BW_NEED(job.cells = bw_arena_allocate(&job.scratch, classes + 2, sizeof *job.cells));
    const sampled *last = job.texts.items + job.texts.count;
    for (const sampled *first = job.texts.items, *end = first; first < last; first = end) {
        while (end < last && end->hash == first->hash)
            end++;
        BW_TRY(merge_text(&job, first, end, classes));
    }
    if (job.kind == BW_KEYWORDS && job.merged.hash.count > BW_MAX_KEYWORDS)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "more than %d keywords; give whole texts as labelled documents instead",
                       BW_MAX_KEYWORDS);
    return store(&job, run);
}

bagwise_status bw_gate_note(bw_sample_gate *gate, uint64_t hash, size_t length) {
    enum { LEAST_NEWS = 256 };
    BW_HOLD(&gate->lock);
    BW_NEED(BW_PUSH(gate->texts, (sampled){.hash = hash, .length = length}));
    if (gate->texts.count < gate->settled + gate->settled / 4 + LEAST_NEWS)
        return BAGWISE_OK;
    uint64_t limit;
    sampled *all = gate->texts.items;
    BW_TRY(cut(all, &gate->texts.count, gate->kind, gate->encoded, &limit));
    gate->limit = limit;
    gate->settled = 0;
    for (size_t i = 0; i < gate->texts.count; i++)
        if (!i || all[i].hash != all[i - 1].hash)
            all[gate->settled++] = all[i];
    gate->texts.count = gate->settled;
    return BAGWISE_OK;
}

void bw_sample_thin(bw_sample *sample, uint64_t limit) {
    size_t kept = 0, tokens = 0, votes = 0;
    for (size_t text = 0; text < sample->hash.count; text++) {
        if (sample->hash.items[text] > limit)
            continue;
        for (size_t i = sample->first_token.items[text]; i < sample->first_token.items[text + 1];
             i++)
            sample->tokens.items[tokens++] = sample->tokens.items[i];
        for (size_t i = sample->first_vote.items[text]; i < sample->first_vote.items[text + 1];
             i++) {
            sample->vote_class.items[votes] = sample->vote_class.items[i];
            sample->vote_documents.items[votes++] = sample->vote_documents.items[i];
        }
        sample->hash.items[kept] = sample->hash.items[text];
        sample->chosen.items[kept] = sample->chosen.items[text];
        sample->copies.items[kept++] = sample->copies.items[text];
        sample->first_token.items[kept] = tokens;
        sample->first_vote.items[kept] = votes;
    }
    sample->hash.count = sample->copies.count = sample->chosen.count = kept;
    sample->first_token.count = sample->first_vote.count = kept ? kept + 1 : 0;
    sample->vote_class.count = sample->vote_documents.count = votes;
    sample->tokens.count = tokens;
}

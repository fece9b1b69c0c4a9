#include "train/shard.h"

#include "base/error.h"
#include "base/sort.h"
#include "methods/values.h"
#include "train/classes.h"
#include "train/prune.h"

/* No label is empty, so a tagger's class of all documents can have that name's number as its key.
 */
#define ALL_DOCUMENTS BW_EDGE

/* What a token takes in the lexicon and while it is sorted, and what a sampled text takes. */
enum { TOKEN_BYTES = 96, SAMPLED_BYTES = 96 };

bagwise_status bw_shard_new(const bw_settings *settings, bw_backlog *backlog, bw_shard **shard,
                            bagwise_error *error) {
    BW_NEED(*shard = bw_allocate_zeroed(1, sizeof **shard));
    (*shard)->settings = settings;
    (*shard)->backlog = backlog;
    (*shard)->bag.keeps_hash = true;
    backlog->shards++;
    bagwise_status status = bw_analyzer_init(&(*shard)->analyzer, &settings->text, error);
    if (status != BAGWISE_OK) {
        bw_shard_free(*shard);
        *shard = NULL;
    }
    return status;
}

void bw_shard_free(bw_shard *shard) {
    if (!shard)
        return;
    bw_analyzer_release(&shard->analyzer);
    bw_labels_release(&shard->labels);
    bw_counter_release(&shard->counter);
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        bw_sample_release(&shard->samples[kind]);
    bw_bag_release(&shard->bag);
    void *arrays[] = {shard->uses.items,   shard->fingerprints.items, shard->spellings.items,
                      shard->values.items, shard->keys.items,         shard->members.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        bw_free(arrays[i]);
    free(shard);
}

/* ---- Making a run ---- */

static bagwise_status store_classes(bw_shard *shard, bw_source *numbers, bw_run *run,
                                    bw_pool *scratch, bagwise_error *error) {
    const bw_labels *labels = &shard->labels;
    bw_spellings spellings = {0};
    bool ok = true;
    for (uint32_t id = 0; ok && id < shard->uses.count; id++) {
        bw_label_use *use = &shard->uses.items[id];
        uint32_t key = labels->names.items[id].key;
        ok = !key || BW_PUSH(spellings, (bw_spelling){bw_key_hash(labels, key),
                                                      bw_lexicon_text(&labels->lexicon, id),
                                                      use->documents, use->keywords});
        use->documents = use->keywords = 0;
    }
    bagwise_status status =
        ok ? bw_classes_store(&spellings, false, &run->tables, &run->pool, error)
           : BAGWISE_ERROR_MEMORY;
    BW_RELEASE(spellings);
    BW_TRY(status);
    bw_class_finder finder;
    BW_TRY(bw_class_finder_init(&finder, &run->tables, scratch));
    BW_NEED(numbers->classes = bw_pool_zeroed(scratch, labels->names.count + 1, sizeof(uint32_t)));
    numbers->classes[ALL_DOCUMENTS] = (uint32_t)finder.count;
    for (uint32_t id = 0; id < labels->names.count; id++)
        if (labels->names.items[id].is_key)
            numbers->classes[id] = bw_find_hashed_class(&finder, bw_key_hash(labels, id));
    return BAGWISE_OK;
}

static bagwise_status store_tokens(const bw_lexicon *lexicon, bw_source *numbers, bw_run *run,
                                   bw_pool *scratch) {
    size_t count = lexicon->count, bytes = 0;
    uint32_t *order = bw_pool_allocate(scratch, count, sizeof *order);
    bagwise_text *texts = bw_pool_allocate(scratch, count, sizeof *texts);
    BW_NEED(order && texts &&
            (numbers->tokens = bw_pool_allocate(scratch, count, sizeof(uint32_t))));
    for (uint32_t id = 0; id < count; id++)
        bytes += (texts[id] = bw_lexicon_text(lexicon, id)).size;
    BW_TRY(bw_order_texts(texts, count, order));
    bw_column columns[] = {bw_plan_column(count + 1, bytes), bw_plan_column(bytes, 0)};
    BW_TRY(bw_allocate_columns(columns, 2, &run->pool));
    for (size_t rank = 0, at = 0; rank < count; rank++) {
        bagwise_text text = texts[order[rank]];
        numbers->tokens[order[rank]] = (uint32_t)rank;
        bw_put(columns[0], rank, SIZE_MAX, at);
        memcpy((char *)columns[1].data + at, text.data, text.size);
        at += text.size;
    }
    bw_put(columns[0], count, SIZE_MAX, bytes);
    run->tables.tokens = (bw_strings){columns[0], columns[1]};
    bw_pool_drop(scratch, texts);
    return BAGWISE_OK;
}

static bagwise_status fill_run(bw_shard *shard, bw_run *run, bw_pool *scratch,
                               bagwise_error *error) {
    uint64_t *counts = bw_pool_allocate(&run->pool, BW_COUNTS, sizeof *counts);
    BW_NEED(counts);
    run->tables.counts = BW_COLUMN(counts, BW_COUNTS);
    memcpy(counts, shard->counts, sizeof shard->counts);
    memset(shard->counts, 0, sizeof shard->counts);
    bw_run unsorted = {0};
    bw_source numbers = {.run = &unsorted};
    BW_TRY(store_classes(shard, &numbers, run, scratch, error));
    BW_TRY(store_tokens(&shard->analyzer.lexicon, &numbers, run, scratch));
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++) {
        *bw_sample_of(&unsorted.tables, kind) = bw_sample_view(&shard->samples[kind]);
        BW_TRY(bw_merge_samples(&numbers, 1, kind, run, error));
        bw_sample_release(&shard->samples[kind]);
    }
    BW_TRY(bw_counter_sort(&shard->counter, &numbers, run));
    return bw_prune_run(run);
}

bagwise_status bw_shard_flush(bw_shard *shard, bagwise_error *error) {
    if (!shard->has_news)
        return BAGWISE_OK;
    shard->has_news = false;
    bw_run run = {.tables.levels = shard->backlog->levels, .withdrawn = shard->withdraws};
    bw_pool scratch = {0};
    bagwise_status status = fill_run(shard, &run, &scratch, error);
    bw_pool_release(&scratch);
    if (shard->backlog->merging)
        bw_counter_release(&shard->counter); /* the merge needs the room more */
    if (status == BAGWISE_OK)
        return bw_backlog_add(shard->backlog, run, error);
    bw_pool_release(&run.pool);
    return status;
}

/* The lexicon starts afresh too, or each thread would come to hold the whole vocabulary. */
static bagwise_status keep_to_budget(bw_shard *shard, bagwise_error *error) {
    const bw_lexicon *lexicon = &shard->analyzer.lexicon;
    size_t bytes = shard->counter.occurrences * BW_OCCURRENCE_BYTES + lexicon->count * TOKEN_BYTES +
                   lexicon->long_tokens.count;
    for (const bw_sample *sample = shard->samples; sample < shard->samples + BW_SAMPLE_KINDS;
         sample++)
        bytes += sample->hash.count * SAMPLED_BYTES + sample->tokens.count * sizeof(uint32_t);
    if (bytes < bw_shard_budget(shard->backlog))
        return BAGWISE_OK;
    BW_TRY(bw_shard_flush(shard, error));
    return bw_analyzer_reset(&shard->analyzer);
}

/* ---- Reading a document ---- */

static uint32_t key_of(uint64_t spelling) {
    return (uint32_t)(spelling >> 32);
}

static bagwise_text spelling_text(const bw_shard *shard, uint64_t spelling) {
    return bw_lexicon_text(&shard->labels.lexicon, (uint32_t)spelling);
}

static bw_label_use *use_of(const bw_shard *shard, size_t label) {
    return &shard->uses.items[(uint32_t)shard->spellings.items[label]];
}

/* A class that a document names twice counts once, under the spelling that sorts first. */
static bagwise_status drop_repeated_classes(bw_shard *shard) {
    size_t count = shard->spellings.count, last = 0;
    BW_NEED(BW_RESERVE(shard->spellings, 2 * count));
    uint64_t *spellings = shard->spellings.items;
    bw_sort_with(spellings, spellings + count, count, sizeof *spellings);
    for (size_t i = 1; i < count; i++) {
        if (key_of(spellings[i]) != key_of(spellings[last]))
            spellings[++last] = spellings[i];
        else if (bw_compare_texts(spelling_text(shard, spellings[i]),
                                  spelling_text(shard, spellings[last])) < 0)
            spellings[last] = spellings[i];
    }
    shard->spellings.count = last + 1;
    return BAGWISE_OK;
}

static bagwise_status read_labels(bw_shard *shard, const bagwise_document *document,
                                  bagwise_error *error) {
    shard->spellings.count = 0;
    for (size_t i = 0; i < document->label_count; i++) {
        uint32_t spelling;
        BW_TRY(bw_labels_add(&shard->labels, shard->settings->labels, document->labels[i],
                             &spelling, error));
        uint64_t key = shard->labels.names.items[spelling].key;
        BW_NEED(BW_PUSH(shard->spellings, key << 32 | spelling));
    }
    while (shard->uses.count < shard->labels.names.count)
        BW_NEED(BW_PUSH(shard->uses, (bw_label_use){0}));
    return document->label_count > 1 ? drop_repeated_classes(shard) : BAGWISE_OK;
}

bagwise_status bw_shard_read(bw_shard *shard, const bagwise_document *document,
                             bagwise_error *error) {
    if (!document->label_count && !shard->settings->tags)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a document has no label; give it one");
    BW_TRY(keep_to_budget(shard, error));
    BW_TRY(read_labels(shard, document, error));
    BW_TRY(bw_analyzer_read(&shard->analyzer, document->text, error));
    return bw_bag_fill(&shard->bag, &shard->analyzer);
}

bagwise_status bw_shard_fingerprint(bw_shard *shard, bw_fingerprints *all,
                                    bw_fingerprint *fingerprint) {
    size_t count = shard->spellings.count;
    *fingerprint = (bw_fingerprint){bw_hash_chain(shard->bag.content_hash, shard->analyzer.length),
                                    count == 1 ? use_of(shard, 0)->label_set : 0, 1};
    if (fingerprint->label_set)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(shard->members, count));
    for (size_t i = 0; i < count; i++)
        shard->members.items[i] =
            (bw_member){bw_key_hash(&shard->labels, key_of(shard->spellings.items[i])),
                        spelling_text(shard, shard->spellings.items[i])};
    BW_TRY(bw_number_label_set(all, shard->members.items, count, &fingerprint->label_set));
    if (count == 1)
        use_of(shard, 0)->label_set = fingerprint->label_set;
    return BAGWISE_OK;
}

/* ---- Counting it ---- */

/* Offers the text last read to a sample, with a vote for each of its labels. */
static bagwise_status offer(bw_shard *shard, bw_sample_kind kind, uint64_t hash) {
    size_t length = bw_analyzer_kept(&shard->analyzer);
    bw_sample *sample = &shard->samples[kind];
    shard->has_news = true;
    if (!length || length > BW_SAMPLE_LONGEST || hash > shard->backlog->sample_limit[kind])
        return BAGWISE_OK;
    if (!shard->withdraws) {
        BW_NEED(BW_RESERVE(sample->tokens, sample->tokens.count + length));
        memcpy(sample->tokens.items + sample->tokens.count, shard->analyzer.tokens.items + 1,
               length * sizeof(uint32_t));
        sample->tokens.count += length;
    }
    for (size_t i = 0; i < shard->spellings.count; i++)
        BW_NEED(bw_sample_vote(sample, key_of(shard->spellings.items[i]), 1));
    return bw_sample_end_text(sample, hash, 1);
}

static bagwise_status count_terms(bw_shard *shard, bagwise_error *error) {
    const bw_bag *bag = &shard->bag;
    size_t budget = bw_shard_budget(shard->backlog);
    bw_counted document = {bag, shard->values.items, shard->keys.items, shard->keys.count};
    BW_TRY(bw_count_tokens(&shard->counter, document, shard->analyzer.lexicon.count, budget));
    /* Each slice passes over the whole bag, so there must not be many. */
    enum { MOST_SLICES = 32 };
    size_t bytes = (bag->size - bag->level_start[1]) * document.key_count * BW_OCCURRENCE_BYTES;
    size_t slices = bw_min(bytes / budget + 1, MOST_SLICES);
    for (size_t slice = 0; slice < slices; slice++) {
        if (slice)
            BW_TRY(bw_shard_flush(shard, error));
        shard->has_news = true;
        BW_TRY(bw_count_phrases(&shard->counter, document, slice, slices));
    }
    return BAGWISE_OK;
}

bagwise_status bw_shard_count(bw_shard *shard, bagwise_error *error) {
    shard->keys.count = 0;
    BW_NEED(!shard->settings->tags || BW_PUSH(shard->keys, ALL_DOCUMENTS));
    for (size_t i = 0; i < shard->spellings.count; i++) {
        use_of(shard, i)->documents++;
        BW_NEED(BW_PUSH(shard->keys, key_of(shard->spellings.items[i])));
    }
    if (shard->settings->method == BW_AUTO)
        BW_TRY(offer(shard, BW_LABELLED, shard->bag.content_hash));
    BW_NEED(BW_RESERVE(shard->values, shard->bag.size));
    shard->counts[BW_COUNT_DOCUMENTS]++;
    shard->counts[BW_COUNT_TOKENS] += shard->analyzer.length;
    shard->counts[BW_COUNT_NORM] += bw_document_values(shard->settings, &shard->bag,
                                                       shard->analyzer.length, shard->values.items);
    return count_terms(shard, error);
}

bagwise_status bw_shard_add_keyword(bw_shard *shard, const bagwise_document *keyword,
                                    bagwise_error *error) {
    if (!keyword->label_count)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a keyword has no label; give it one");
    BW_TRY(bw_shard_read(shard, keyword, error));
    if (bw_analyzer_kept(&shard->analyzer) - 1 >= BW_SAMPLE_LONGEST)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "a keyword must be a word or a phrase, and not a stop word; take it out");
    for (size_t i = 0; i < shard->spellings.count; i++)
        use_of(shard, i)->keywords++;
    return offer(shard, BW_KEYWORDS, shard->bag.content_hash);
}

bagwise_status bw_shard_add_unlabelled(bw_shard *shard, bagwise_text text, bagwise_error *error) {
    BW_TRY(keep_to_budget(shard, error));
    BW_TRY(bw_analyzer_read(&shard->analyzer, text, error));
    shard->spellings.count = 0;
    return offer(shard, BW_UNLABELLED, bw_analyzer_hash(&shard->analyzer));
}

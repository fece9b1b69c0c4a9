#include "train/shard.h"

#include "base/error.h"
#include "base/sort.h"
#include "methods/experts/keywords.h"
#include "methods/values.h"

void bw_shard_free(bw_shard *shard) {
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

size_t bw_shard_bytes(const bw_shard *shard) {
    enum { TOKEN_BYTES = 72, SAMPLED_BYTES = 80 };
    const bw_lexicon *lexicon = &shard->analyzer.lexicon;
    size_t bytes = shard->counter.bytes + lexicon->count * TOKEN_BYTES + lexicon->bytes.count;
    for (const bw_sample *sample = shard->samples; sample < shard->samples + BW_SAMPLE_KINDS;
         sample++)
        bytes += sample->hash.count * SAMPLED_BYTES + sample->tokens.count * sizeof(uint32_t);
    return bytes;
}

/* The lexicon starts afresh too, or each thread would come to hold the whole vocabulary. */
bagwise_status bw_shard_empty(bw_shard *shard) {
    shard->has_news = false;
    shard->bytes_reported = 0;
    bw_counter_release(&shard->counter);
    memset(shard->counts, 0, sizeof shard->counts);
    memset(shard->thinned_tokens, 0, sizeof shard->thinned_tokens);
    for (size_t i = 0; i < shard->uses.count; i++)
        shard->uses.items[i] = (bw_label_use){.label_set = shard->uses.items[i].label_set};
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

bagwise_status bw_shard_read_labels(bw_shard *shard, const bagwise_document *document,
                                    bagwise_error *error) {
    shard->spellings.count = 0;
    for (size_t i = 0; i < document->label_count; i++) {
        uint32_t spelling;
        BW_TRY(bw_labels_add(&shard->labels, shard->commons->settings->labels, document->labels[i],
                             &spelling, error));
        uint64_t key = shard->labels.names.items[spelling].key;
        BW_NEED(BW_PUSH(shard->spellings, key << 32 | spelling));
    }
    while (shard->uses.count < shard->labels.names.count)
        BW_NEED(BW_PUSH(shard->uses, (bw_label_use){0}));
    return document->label_count > 1 ? drop_repeated_classes(shard) : BAGWISE_OK;
}

/* Plain counts of single tokens are linear, so they need no bag. A vast text gets one all the same,
 * or each occurrence of a rare token would be listed, for each label. */
static bagwise_status fill_bag_if_needed(bw_shard *shard) {
    enum { VAST = 1 << 17 };
    const bw_settings *settings = shard->commons->settings;
    bw_analyzer *analyzer = &shard->analyzer;
    bool linear = settings->method != BW_AUTO && settings->weight == BW_WEIGHT_COUNT &&
                  settings->text.ngrams == 1 && !settings->text.vocabulary.data;
    shard->has_bag = shard->hashed = !linear || analyzer->length * shard->spellings.count > VAST;
    if (!shard->has_bag)
        return BAGWISE_OK;
    for (size_t i = 0; linear && i < analyzer->tokens.count; i++)
        analyzer->lexicon.tokens.items[analyzer->tokens.items[i]].scratch = 0;
    return bw_bag_fill(&shard->bag, analyzer);
}

bagwise_status bw_shard_read(bw_shard *shard, const bagwise_document *document,
                             bagwise_error *error) {
    if (!document->label_count && !shard->commons->settings->tags)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a document has no label; give it one");
    shard->text = document->text;
    shard->chosen = document->chosen;
    BW_TRY(bw_shard_read_labels(shard, document, error));
    BW_TRY(bw_analyzer_read(&shard->analyzer, document->text, error));
    return fill_bag_if_needed(shard);
}

bagwise_status bw_shard_fingerprint(bw_shard *shard, bw_fingerprint *fingerprint) {
    size_t count = shard->spellings.count;
    uint64_t hash = shard->hashed ? shard->bag.content_hash : bw_analyzer_hash(&shard->analyzer);
    *fingerprint = (bw_fingerprint){bw_hash_chain(hash, shard->analyzer.length),
                                    count == 1 ? use_of(shard, 0)->label_set : 0, 1, shard->chosen};
    if (fingerprint->label_set)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(shard->members, count));
    for (size_t i = 0; i < count; i++)
        shard->members.items[i] =
            (bw_member){bw_key_hash(&shard->labels, key_of(shard->spellings.items[i])),
                        spelling_text(shard, shard->spellings.items[i])};
    BW_TRY(bw_number_label_set(&shard->commons->fingerprints, shard->members.items, count,
                               &fingerprint->label_set));
    if (count == 1)
        use_of(shard, 0)->label_set = fingerprint->label_set;
    return BAGWISE_OK;
}

/* ---- Counting it ---- */

/* Offers the text last read to a sample, with a vote for each of its labels. */
static bagwise_status offer(bw_shard *shard, bw_sample_kind kind, uint64_t hash, uint32_t copies) {
    size_t length = bw_analyzer_kept(&shard->analyzer);
    bw_sample *sample = &shard->samples[kind];
    bw_sample_gate *gate = &shard->commons->gates[kind];
    if (!length || length > BW_SAMPLE_LONGEST || hash > gate->limit)
        return BAGWISE_OK;
    shard->has_news = true;
    if (sample->tokens.count > shard->thinned_tokens[kind] / 2 * 3 + BW_SAMPLE_LONGEST / 8) {
        bw_sample_thin(sample, gate->limit);
        shard->thinned_tokens[kind] = sample->tokens.count;
    }
    if (gate->encoded)
        BW_TRY(bw_vector_set_offer(&shard->commons->vectors, kind, hash, shard->text,
                                   shard->withdraws ? -(int64_t)copies : copies));
    if (!shard->withdraws) {
        BW_TRY(bw_gate_note(gate, hash, length));
        BW_NEED(BW_RESERVE(sample->tokens, sample->tokens.count + length));
        memcpy(sample->tokens.items + sample->tokens.count, shard->analyzer.tokens.items + 1,
               length * sizeof(uint32_t));
        sample->tokens.count += length;
    }
    for (size_t i = 0; i < shard->spellings.count; i++)
        BW_NEED(bw_sample_vote(sample, key_of(shard->spellings.items[i]), copies));
    return bw_sample_end_text(sample, hash, copies,
                              kind == BW_LABELLED && shard->chosen ? copies : 0);
}

bagwise_status bw_shard_count(bw_shard *shard, uint32_t copies) {
    shard->keys.count = 0;
    BW_NEED(!shard->commons->settings->tags || BW_PUSH(shard->keys, BW_ALL_DOCUMENTS));
    for (size_t i = 0; i < shard->spellings.count; i++) {
        *(shard->unspelt ? &use_of(shard, i)->unspelt : &use_of(shard, i)->documents) += copies;
        BW_NEED(BW_PUSH(shard->keys, key_of(shard->spellings.items[i])));
    }
    if (shard->commons->settings->method == BW_AUTO)
        BW_TRY(offer(shard, BW_LABELLED, shard->bag.content_hash, copies));
    shard->counts[BW_COUNT_DOCUMENTS] += copies;
    shard->counts[BW_COUNT_TOKENS] += (uint64_t)copies * shard->analyzer.length;
    shard->has_news = shard->hashed = true;
    /* All shards' dense sums together are the same size, however many there are. */
    enum { REACH = 3 << 18 };
    bw_counted document = {&shard->analyzer, shard->keys.items, shard->keys.count, copies,
                           REACH / bw_max(shard->commons->shards, 2)};
    if (!shard->has_bag)
        return bw_counter_add_tokens(&shard->counter, &document, &shard->bag.content_hash);
    BW_NEED(BW_RESERVE(shard->values, shard->bag.size));
    shard->counts[BW_COUNT_NORM] +=
        copies * bw_document_values(shard->commons->settings, &shard->bag, shard->analyzer.length,
                                    shard->values.items);
    return bw_counter_add_bag(&shard->counter, &document, &shard->bag, shard->values.items);
}

bagwise_status bw_shard_add_keyword(bw_shard *shard, const bagwise_document *keyword,
                                    bagwise_error *error) {
    if (!keyword->label_count)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a keyword has no label; give it one");
    shard->text = keyword->text;
    shard->chosen = false;
    BW_TRY(bw_shard_read_labels(shard, keyword, error));
    BW_TRY(bw_read_keyword(&shard->analyzer, keyword->text, error));
    for (size_t i = 0; i < shard->spellings.count; i++)
        use_of(shard, i)->keywords++;
    return offer(shard, BW_KEYWORDS, bw_analyzer_hash(&shard->analyzer), 1);
}

bagwise_status bw_shard_add_unlabelled(bw_shard *shard, bagwise_text text, bagwise_error *error) {
    BW_TRY(bw_analyzer_read(&shard->analyzer, text, error));
    shard->text = text;
    shard->spellings.count = 0;
    return offer(shard, BW_UNLABELLED, bw_analyzer_hash(&shard->analyzer),
                 shard->withdraws ? UINT32_MAX : 1);
}

#include "train/shard.h"

#include "base/error.h"
#include "base/sort.h"
#include "methods/values.h"

bagwise_status bw_shard_new(const bw_settings *settings, bw_shard **shard, bagwise_error *error) {
    BW_NEED(*shard = bw_allocate_zeroed(1, sizeof **shard));
    (*shard)->settings = settings;
    (*shard)->bag.keeps_hash = true;
    bagwise_status status = bw_analyzer_init(&(*shard)->analyzer, &settings->text, error);
    if (status != BAGWISE_OK) {
        bw_shard_free(*shard);
        *shard = NULL;
    }
    return status;
}

void bw_shard_free(bw_shard *shard) {
    bw_analyzer_release(&shard->analyzer);
    bw_labels_release(&shard->labels);
    bw_strips_release(&shard->strips);
    for (unsigned level = 0; level < BAGWISE_MAX_NGRAMS; level++)
        bw_cells_release(&shard->level[level]);
    bw_sample_release(&shard->sample);
    bw_sample_release(&shard->withdrawn);
    bw_bag_release(&shard->bag);
    free(shard->fingerprints.items);
    free(shard->spellings.items);
    free(shard->values.items);
    free(shard->prefixes.items);
    free(shard);
}

static uint32_t key_of(uint64_t spelling) {
    return (uint32_t)(spelling >> 32);
}

static bagwise_text spelling_text(const bw_shard *shard, uint64_t spelling) {
    return bw_lexicon_text(&shard->labels.lexicon, (uint32_t)spelling);
}

/* A class that a document names twice counts once, under the spelling that sorts first. */
static bagwise_status drop_repeated_classes(bw_shard *shard) {
    uint64_t *spellings = shard->spellings.items;
    BW_TRY(bw_sort(spellings, shard->spellings.count, sizeof *spellings, 1));
    size_t last = 0;
    for (size_t i = 1; i < shard->spellings.count; i++) {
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
    if (!document->label_count)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a document has no label; give it one");
    shard->spellings.count = 0;
    for (size_t i = 0; i < document->label_count; i++) {
        uint32_t spelling;
        BW_TRY(bw_labels_add(&shard->labels, shard->settings->labels, document->labels[i],
                             &spelling, error));
        uint64_t key = shard->labels.names.items[spelling].key;
        BW_NEED(BW_PUSH(shard->spellings, key << 32 | spelling));
    }
    return document->label_count > 1 ? drop_repeated_classes(shard) : BAGWISE_OK;
}

bagwise_status bw_shard_read(bw_shard *shard, const bagwise_document *document,
                             uint64_t *fingerprint, bagwise_error *error) {
    BW_TRY(read_labels(shard, document, error));
    BW_TRY(bw_analyzer_read(&shard->analyzer, document->text, error));
    BW_TRY(bw_bag_fill(&shard->bag, &shard->analyzer));
    uint64_t classes = 0;
    for (size_t i = 0; i < shard->spellings.count; i++)
        classes += bw_key_hash(&shard->labels, key_of(shard->spellings.items[i]));
    *fingerprint =
        bw_hash_chain(bw_hash_chain(shard->bag.content_hash, shard->analyzer.length), classes);
    return BAGWISE_OK;
}

/* `prefixes` holds each gram's parent: a token, or a prefix cell of the level above. */
static inline uint64_t term_of(const bw_shard *shard, size_t gram) {
    return (uint64_t)shard->prefixes.items[gram] << 32 | shard->bag.tokens.items[gram];
}

static bagwise_status number_parents(bw_shard *shard, unsigned level, size_t first, size_t count) {
    const uint32_t *places = shard->bag.parents.items + first, *tokens = shard->bag.tokens.items;
    uint32_t *prefixes = shard->prefixes.items + first;
    if (level == 1) {
        for (size_t i = 0; i < count; i++)
            prefixes[i] = tokens[places[i]];
        return BAGWISE_OK;
    }
    bw_cell parents[BW_CELL_RUN];
    for (size_t i = 0; i < count; i++)
        parents[i] = (bw_cell){term_of(shard, places[i]), BW_PREFIX_LABEL, 0, 0};
    return bw_cells_add(&shard->level[level - 1], parents, count, prefixes);
}

/* `unit` is what a value of 1 adds. The two functions return how many changes they list. */
static size_t count_tokens(const bw_shard *shard, bw_strip strip, bw_cell unit, bw_range run,
                           bw_cell *changes) {
    const uint32_t *tokens = shard->bag.tokens.items, *values = shard->values.items;
    uint8_t beyond[BW_CELL_RUN];
    size_t count = 0, terms = 0;
    for (size_t gram = run.first; gram < run.end; gram++)
        __builtin_prefetch(&strip.items[bw_min(tokens[gram], strip.count)]);
    for (size_t gram = run.first; gram < run.end; gram++) {
        size_t place = bw_min(tokens[gram], strip.count);
        strip.items[place].sum += unit.sum * values[gram];
        strip.items[place].documents += values[gram] ? unit.documents : 0;
        beyond[count] = (uint8_t)(gram - run.first);
        count += place == strip.count;
    }
    for (size_t i = 0; i < count; i++) {
        size_t gram = run.first + beyond[i];
        changes[terms] =
            (bw_cell){tokens[gram], unit.label, unit.documents, unit.sum * values[gram]};
        terms += values[gram] != 0;
    }
    return terms;
}

static size_t list_phrases(const bw_shard *shard, bw_cell unit, bw_range run, bw_cell *changes) {
    size_t terms = 0;
    for (size_t gram = run.first; gram < run.end; gram++) {
        uint32_t value = shard->values.items[gram];
        changes[terms] =
            (bw_cell){term_of(shard, gram), unit.label, unit.documents, unit.sum * value};
        terms += value != 0;
    }
    return terms;
}

static bagwise_status count_run(bw_shard *shard, unsigned level, bw_range run, int sign) {
    if (level)
        BW_TRY(number_parents(shard, level, run.first, run.end - run.first));
    bw_cell changes[BW_CELL_RUN];
    uint32_t ids[BW_CELL_RUN];
    for (size_t label = 0; label < shard->spellings.count; label++) {
        bw_cell unit = {.label = key_of(shard->spellings.items[label]),
                        .documents = label ? 0 : (uint32_t)sign,
                        .sum = (uint64_t)sign};
        size_t count;
        if (level) {
            count = list_phrases(shard, unit, run, changes);
        } else {
            const bw_strip *strip =
                bw_strips_reach(&shard->strips, unit.label, shard->analyzer.lexicon.count);
            BW_NEED(strip);
            count = count_tokens(shard, *strip, unit, run, changes);
        }
        BW_TRY(bw_cells_add(&shard->level[level], changes, count, ids));
    }
    return BAGWISE_OK;
}

static bagwise_status count_terms(bw_shard *shard, int sign) {
    const bw_bag *bag = &shard->bag;
    BW_NEED(BW_RESERVE(shard->values, bag->size));
    BW_NEED(BW_RESERVE(shard->prefixes, bag->size));
    uint64_t norm =
        bw_document_values(shard->settings, bag, shard->analyzer.length, shard->values.items);
    shard->counts[BW_COUNT_DOCUMENTS] += (uint64_t)sign;
    shard->counts[BW_COUNT_TOKENS] += (uint64_t)sign * shard->analyzer.length;
    shard->counts[BW_COUNT_NORM] += (uint64_t)sign * norm;
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t first = bag->level_start[level], end = bag->level_start[level + 1]; first < end;
             first += BW_CELL_RUN)
            BW_TRY(
                count_run(shard, level, (bw_range){first, bw_min(first + BW_CELL_RUN, end)}, sign));
    return BAGWISE_OK;
}

bagwise_status bw_shard_count(bw_shard *shard, int sign, bagwise_error *error) {
    for (size_t i = 0; i < shard->spellings.count; i++) {
        uint64_t spelling = shard->spellings.items[i];
        shard->labels.names.items[(uint32_t)spelling].documents += sign;
        if (shard->settings->method != BW_AUTO)
            continue;
        bw_vote vote = {.hash = shard->bag.content_hash,
                        .label = key_of(spelling),
                        .length = (uint32_t)bw_analyzer_kept(&shard->analyzer),
                        .documents = sign,
                        .copies = i ? 0 : sign};
        BW_TRY(bw_sample_add(sign > 0 ? &shard->sample : &shard->withdrawn, vote,
                             shard->analyzer.tokens.items + 1));
    }
    bagwise_status status = count_terms(shard, sign);
    return status == BAGWISE_ERROR_LIMIT ? BW_FAIL_TOO_MANY_TERMS(error) : status;
}

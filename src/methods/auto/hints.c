#include "methods/auto/hints.h"

#include "base/error.h"
#include "methods/values.h"
#include "model/search.h"

size_t bw_features_of(bagwise_text token, uint64_t *hashes) {
    bagwise_text family = bw_family_name(token);
    hashes[0] = bw_hash_bytes(token.data, token.size, 0);
    hashes[1] = ~bw_hash_bytes(family.data, family.size, 0);
    return family.size < 4 ? 1 : 2; /* a shorter token is alone in its family */
}

uint32_t bw_find_feature(const bw_hint_table *table, uint64_t hash) {
    size_t place = bw_column_lower_bound(&table->feature, hash);
    return place < table->feature.count && bw_at(&table->feature, place) == hash ? (uint32_t)place
                                                                                 : BW_NO_ID;
}

bw_range bw_find_phrase(const bw_hint_table *table, uint64_t hash) {
    bw_range rows;
    rows.first = rows.end = bw_column_lower_bound(&table->phrase, hash);
    while (rows.end < table->phrase.count && bw_at(&table->phrase, rows.end) == hash)
        rows.end++;
    return rows;
}

/* A feature's value is (1 + ln count) x its rarity, and a text's values have unit length. */
static bagwise_status find_features(bw_hint_list *found, const bw_hint_table *table,
                                    const bw_lexicon *lexicon, const bw_bag *bag) {
    double squares = 0;
    for (uint32_t gram = 0; gram < bag->level_start[1]; gram++) {
        uint64_t hashes[2];
        uint32_t count = bag->counts.items[gram];
        size_t features =
            count ? bw_features_of(bw_lexicon_text(lexicon, bag->tokens.items[gram]), hashes) : 0;
        for (size_t i = 0; i < features; i++) {
            uint32_t feature = bw_find_feature(table, hashes[i]);
            if (feature == BW_NO_ID)
                continue;
            double value = bw_damped(count) * (double)bw_at(&table->rarity, feature);
            BW_NEED(BW_PUSH(*found, (bw_hint){gram, feature, value}));
            squares += value * value;
        }
    }
    double scale = 1 / sqrt(bw_at_least(squares, 1));
    for (size_t i = 0; i < found->count; i++)
        found->items[i].value *= scale;
    return BAGWISE_OK;
}

/* The keywords that start at `tokens`. Each one's say is shared equally among its tokens. */
static bagwise_status match_at(bw_hints *hints, const bagwise_model *model, const uint64_t *hashes,
                               const uint32_t *tokens) {
    const bw_hint_table *table = &model->tables.hints;
    uint64_t hash = 0;
    bool goes_on = true;
    for (size_t length = 1; goes_on && tokens[length - 1] != BW_EDGE; length++) {
        hash = bw_hash_chain(hash, hashes[tokens[length - 1]]);
        goes_on = false;
        for (bw_range rows = bw_find_phrase(table, hash); rows.first < rows.end; rows.first++) {
            uint32_t class_id = (uint32_t)bw_at(&table->phrase_class, rows.first);
            goes_on = class_id == model->classes;
            for (size_t i = 0; !goes_on && i < length; i++)
                BW_NEED(BW_PUSH(
                    hints->found[BW_FROM_KEYWORD],
                    (bw_hint){hints->grams.items[tokens[i]], class_id, 1 / (double)length}));
        }
    }
    return BAGWISE_OK;
}

/* A class gets the square root of how often its keywords occur, times (1 + ln K) / 2, since with
 * more classes a keyword has more rivals to outweigh. */
static bagwise_status find_keywords(bw_hints *hints, const bagwise_model *model,
                                    const bw_analyzer *analyzer, const bw_bag *bag) {
    if (!hints->keywords)
        BW_NEED(hints->keywords = bw_allocate_zeroed(model->classes, sizeof(double)));
    BW_NEED(BW_RESERVE(hints->grams, analyzer->lexicon.count));
    for (uint32_t gram = 0; gram < bag->level_start[1]; gram++)
        hints->grams.items[bag->tokens.items[gram]] = gram;
    for (size_t i = 1; i <= bw_analyzer_kept(analyzer); i++)
        BW_TRY(match_at(hints, model, analyzer->lexicon.hashes.items, analyzer->tokens.items + i));
    bw_hint *found = hints->found[BW_FROM_KEYWORD].items;
    size_t count = hints->found[BW_FROM_KEYWORD].count;
    double scale = (1 + bw_log((double)model->classes)) / 2;
    for (size_t i = 0; i < count; i++)
        hints->keywords[found[i].about] += found[i].value;
    for (size_t i = 0; i < count; i++)
        found[i].value *= scale / sqrt(hints->keywords[found[i].about]);
    for (size_t i = 0; i < count; i++)
        hints->keywords[found[i].about] = 0;
    return BAGWISE_OK;
}

bagwise_status bw_hints_find(bw_hints *hints, const bagwise_model *model,
                             const bw_analyzer *analyzer, const bw_bag *bag) {
    const bw_hint_table *table = &model->tables.hints;
    hints->found[BW_FROM_POOL].count = hints->found[BW_FROM_KEYWORD].count = 0;
    if (table->feature.count)
        BW_TRY(find_features(&hints->found[BW_FROM_POOL], table, &analyzer->lexicon, bag));
    return table->phrase.count ? find_keywords(hints, model, analyzer, bag) : BAGWISE_OK;
}

void bw_hints_release(bw_hints *hints) {
    for (bw_hint_kind kind = 0; kind < BW_HINT_KINDS; kind++)
        free(hints->found[kind].items);
    free(hints->grams.items);
    free(hints->keywords);
}

void bw_hints_add(const bw_hints *hints, const bagwise_model *model, bw_hint_kind kind,
                  double weight, double *sums, size_t stride) {
    for (size_t i = 0; i < hints->found[kind].count; i++) {
        bw_hint hint = hints->found[kind].items[i];
        bw_range classes = kind == BW_FROM_KEYWORD ? (bw_range){hint.about, hint.about + 1}
                                                   : (bw_range){0, model->classes};
        for (size_t class_id = classes.first; class_id < classes.end; class_id++)
            sums[class_id * stride] += weight * bw_hint_part(model, kind, hint, class_id);
    }
}

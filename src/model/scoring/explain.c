/* A text's terms, and what each adds to a score. */
#include "base/error.h"
#include "model/methods/textbook.h"
#include "model/scoring/scorer.h"
#include "model/term_text.h"

static bool spell_gram(bagwise_scorer *scorer, unsigned level, size_t gram) {
    bagwise_text tokens[BAGWISE_MAX_NGRAMS];
    for (size_t i = level + 1; i--; gram = i ? scorer->bag.parents.items[gram] : 0)
        tokens[i] = bw_lexicon_text(&scorer->analyzer.lexicon, scorer->bag.tokens.items[gram]);
    return bw_spell_term(&scorer->spellings, tokens, level + 1, scorer->model->settings.text.style);
}

/* Lists the grams that are terms, in the bag's order. */
static bagwise_status list_terms(bagwise_scorer *scorer) {
    const bw_bag *bag = &scorer->bag;
    BW_TRY(bw_scorer_find_nodes(scorer));
    scorer->terms.count = scorer->spellings.count = 0;
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++) {
            if (!bag->counts.items[i])
                continue;
            size_t before = scorer->spellings.count;
            BW_NEED(spell_gram(scorer, level, i));
            bw_term_read(&scorer->term, scorer->model, level, scorer->nodes.items[i]);
            BW_NEED(BW_PUSH(scorer->terms, (bagwise_term){{NULL, scorer->spellings.count - before},
                                                          bag->counts.items[i],
                                                          (uint64_t)scorer->term.documents}));
        }
    for (size_t i = 0, at = 0; i < scorer->terms.count; at += scorer->terms.items[i++].text.size)
        scorer->terms.items[i].text.data = scorer->spellings.items + at;
    return BAGWISE_OK;
}

bagwise_status bagwise_analyze(bagwise_scorer *scorer, bagwise_text text, bagwise_terms *terms,
                               bagwise_error *error) {
    BW_TRY(bw_report(error, bw_scorer_read(scorer, text, error)));
    BW_TRY(bw_report(error, list_terms(scorer)));
    *terms = (bagwise_terms){scorer->terms.items, scorer->terms.count, scorer->analyzer.length,
                             bw_analyzer_hash(&scorer->analyzer)};
    return BAGWISE_OK;
}

static bagwise_status check_class(const bagwise_scorer *scorer, size_t class_id,
                                  bagwise_error *error) {
    if (scorer->scored && class_id < scorer->model->classes)
        return BAGWISE_OK;
    return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                   "explaining needs a text that was just scored, and one of the model's classes");
}

/* What one node adds to `class_id` beyond what it adds to `rival`, which may be BAGWISE_NONE. */
static double node_part(bagwise_scorer *scorer, unsigned level, uint32_t node, uint32_t count,
                        size_t class_id, size_t rival) {
    const bagwise_model *model = scorer->model;
    bw_term *term = &scorer->term;
    if (!count || (!bw_term_read(term, model, level, node) && !model->settings.smooths_unseen))
        return 0;
    bw_term_weigh(term, model);
    double weight = bw_term_weight(term, model, class_id) -
                    (rival == BAGWISE_NONE ? 0 : bw_term_weight(term, model, rival));
    return bw_query_value(scorer, count) * weight / scorer->divisor;
}

/* People think in words, so what a token adds as a lead and through its family counts as its own.
 */
static bagwise_status find_parts(bagwise_scorer *scorer, size_t class_id, size_t rival) {
    const bw_bag *bag = &scorer->bag;
    const uint32_t *counts = bag->counts.items;
    BW_NEED(BW_RESERVE(scorer->parts, bag->size));
    double *parts = scorer->parts.items;
    BW_TRY(bw_scorer_find_nodes(scorer));
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++)
            parts[i] = node_part(scorer, level, scorer->nodes.items[i], counts[i], class_id, rival);
    for (size_t i = 0; scorer->model->blend && i < bag->level_start[1]; i++)
        parts[i] += node_part(scorer, bag->levels, bw_nodes_of_token(scorer, i).family, counts[i],
                              class_id, rival);
    /* Leads and tokens are both in order of first appearance. */
    for (size_t i = 0; i < bag->leads; i++)
        parts[i] += parts[bag->size - bag->leads + i];
    return BAGWISE_OK;
}

static bagwise_status list_reasons(bagwise_scorer *scorer, size_t class_id) {
    const bagwise_model *model = scorer->model;
    const bw_bag *bag = &scorer->bag;
    bw_term *term = &scorer->term;
    BW_TRY(list_terms(scorer));
    BW_TRY(find_parts(scorer, class_id, BAGWISE_NONE));
    scorer->reasons.count = 0;
    size_t listed = 0;
    for (size_t i = 0, level = 0; i < bag->size - bag->leads; i++) {
        while (i >= bag->level_start[level + 1])
            level++;
        uint32_t count = bag->counts.items[i];
        listed += count != 0;
        bool scored = bw_term_read(term, model, (unsigned)level, scorer->nodes.items[i]) ||
                      model->settings.smooths_unseen ||
                      (!level && bw_nodes_of_token(scorer, i).family != BW_NO_ID);
        /* A token too common to be scored may still count as a lead. */
        if (!count || (!scored && scorer->parts.items[i] == 0))
            continue;
        size_t cell = bw_term_find(term, class_id);
        double sum = cell < term->count ? term->sums[cell] : 0;
        bagwise_reason reason = {.term = scorer->terms.items[listed - 1],
                                 .value = bw_query_value(scorer, count) *
                                          bw_sum_idf(model, term->documents),
                                 .contribution = scorer->parts.items[i],
                                 .likelihood = bw_textbook_likelihood(model, class_id, sum),
                                 .class_sum = sum};
        BW_NEED(BW_PUSH(scorer->reasons, reason));
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_explain(bagwise_scorer *scorer, size_t class_index, bagwise_reasons *reasons,
                               bagwise_error *error) {
    BW_TRY(check_class(scorer, class_index, error));
    BW_TRY(bw_report(error, list_reasons(scorer, class_index)));
    *reasons = (bagwise_reasons){scorer->model->bases[class_index], scorer->reasons.items,
                                 scorer->reasons.count};
    return BAGWISE_OK;
}

/* Reads the same text again, this time noting where each token and term came from. */
static bagwise_status read_with_sources(bagwise_scorer *scorer, bagwise_error *error) {
    scorer->analyzer.tokenizer.folder.keeps_sources = scorer->bag.keeps_places = true;
    bagwise_status status = bw_scorer_read(scorer, scorer->text, error);
    scorer->analyzer.tokenizer.folder.keeps_sources = scorer->bag.keeps_places = false;
    scorer->scored = status == BAGWISE_OK;
    return status;
}

/* A term's pull is shared equally among its occurrences, and then among their words. */
static bagwise_status share_pulls(bagwise_scorer *scorer, size_t class_id, size_t rival) {
    const bw_bag *bag = &scorer->bag;
    size_t kept = bw_analyzer_kept(&scorer->analyzer), positions = kept + 2;
    BW_TRY(find_parts(scorer, class_id, rival));
    BW_NEED(BW_RESERVE(scorer->words, kept));
    const bw_spans *sources = &scorer->analyzer.sources;
    bagwise_word *words = scorer->words.items;
    for (size_t i = 0; i < kept; i++)
        words[i] = (bagwise_word){sources->starts.items[i],
                                  sources->ends.items[i] - sources->starts.items[i], 0};
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t start = 0; start <= kept; start++) {
            uint32_t gram = bag->places.items[level * positions + start];
            uint32_t count = gram == BW_NO_ID ? 0 : bag->counts.items[gram];
            size_t first = bw_max(start, 1) - 1, end = bw_min(start + level, kept);
            for (size_t i = first; count && i < end; i++)
                words[i].pull += scorer->parts.items[gram] / count / (double)(end - first);
        }
    scorer->words.count = kept;
    return BAGWISE_OK;
}

/* One character can fold to several tokens, as ½ does. */
static size_t join_overlaps(bagwise_word *words, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        bagwise_word *last = kept ? &words[kept - 1] : NULL;
        if (last && words[i].offset < last->offset + last->size) {
            last->size = words[i].offset + words[i].size - last->offset;
            last->pull += words[i].pull;
        } else {
            words[kept++] = words[i];
        }
    }
    return kept;
}

bagwise_status bagwise_explain_words(bagwise_scorer *scorer, size_t class_index, size_t rival_index,
                                     const bagwise_word **words, size_t *count,
                                     bagwise_error *error) {
    BW_TRY(check_class(scorer, bw_max(class_index, rival_index), error));
    BW_TRY(bw_report(error, read_with_sources(scorer, error)));
    BW_TRY(bw_report(error, share_pulls(scorer, class_index, rival_index)));
    *words = scorer->words.items;
    *count = join_overlaps(scorer->words.items, scorer->words.count);
    return BAGWISE_OK;
}

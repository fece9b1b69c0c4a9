/* A text's terms, and what each adds to a score. */
#include "base/error.h"
#include "methods/textbook/textbook.h"
#include "model/term_text.h"
#include "score/scorer.h"

static bool spell_gram(bagwise_scorer *scorer, unsigned level, size_t gram) {
    bagwise_text tokens[BAGWISE_MAX_NGRAMS];
    for (size_t i = level + 1; i--; gram = i ? scorer->bag.parents.items[gram] : 0)
        tokens[i] = bw_lexicon_text(&scorer->analyzer.lexicon, scorer->bag.tokens.items[gram]);
    return bw_spell_term(&scorer->spellings, tokens, level + 1, scorer->model->settings.text.style);
}

/* 0 for a term that is not scored. */
static uint64_t documents_with(const bagwise_model *model, unsigned level, uint32_t node) {
    bw_range cells = bw_scored_cells_if_known(model, level, node);
    return cells.first < cells.end ? bw_at(&model->tables.level[level].documents, node) : 0;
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
            uint64_t documents = documents_with(scorer->model, level, scorer->nodes.items[i]);
            BW_NEED(BW_PUSH(scorer->terms, (bagwise_term){{NULL, scorer->spellings.count - before},
                                                          bag->counts.items[i],
                                                          documents}));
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

static bagwise_status weigh_node(bagwise_scorer *scorer, unsigned level, uint32_t node) {
    const bagwise_model *model = scorer->model;
    bool counts = bw_term_read(&scorer->term, model, level, node) || model->settings.smooths_unseen;
    return bw_evidence_add(&scorer->evidence, model, &scorer->term, counts);
}

static bagwise_status gather_evidence(bagwise_scorer *scorer) {
    const bw_bag *bag = &scorer->bag;
    if (scorer->has_evidence)
        return BAGWISE_OK;
    scorer->evidence.terms.count = scorer->evidence.cells.count = 0;
    BW_TRY(bw_scorer_find_nodes(scorer));
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++)
            BW_TRY(weigh_node(scorer, level, scorer->nodes.items[i]));
    for (size_t i = 0; scorer->model->blend && i < bag->level_start[1]; i++)
        BW_TRY(weigh_node(scorer, bag->levels, bw_nodes_of_token(scorer, i).family));
    scorer->has_evidence = true;
    return BAGWISE_OK;
}

/* What the evidence at `place` adds to a class beyond its rival, which may be BAGWISE_NONE. */
static double part_of(const bagwise_scorer *scorer, size_t place, uint32_t count, size_t class_id,
                      size_t rival) {
    double weight = bw_evidence_weight(&scorer->evidence, scorer->model, place, class_id);
    if (rival != BAGWISE_NONE)
        weight -= bw_evidence_weight(&scorer->evidence, scorer->model, place, rival);
    return count ? bw_query_value(scorer, count) * weight / scorer->divisor : 0;
}

/* People think in words, so what a token adds as a lead or through its family is its own. */
static bagwise_status find_parts(bagwise_scorer *scorer, size_t class_id, size_t rival) {
    const bw_bag *bag = &scorer->bag;
    const uint32_t *counts = bag->counts.items;
    BW_NEED(BW_RESERVE(scorer->parts, bag->size));
    double *parts = scorer->parts.items;
    BW_TRY(gather_evidence(scorer));
    for (size_t i = 0; i < bag->size; i++)
        parts[i] = part_of(scorer, i, counts[i], class_id, rival);
    for (size_t i = 0; scorer->model->blend && i < bag->level_start[1]; i++)
        parts[i] += part_of(scorer, bag->size + i, counts[i], class_id, rival);
    /* Leads and tokens are both in order of first appearance. */
    for (size_t i = 0; i < bag->leads; i++)
        parts[i] += parts[bag->size - bag->leads + i];
    return BAGWISE_OK;
}

static bagwise_status list_reasons(bagwise_scorer *scorer, size_t class_id) {
    const bagwise_model *model = scorer->model;
    const bw_bag *bag = &scorer->bag;
    BW_TRY(list_terms(scorer));
    BW_TRY(find_parts(scorer, class_id, BAGWISE_NONE));
    scorer->reasons.count = 0;
    for (size_t i = 0, listed = 0; i < bag->size - bag->leads; i++) {
        uint32_t count = bag->counts.items[i];
        if (!count)
            continue;
        bagwise_term term = scorer->terms.items[listed++];
        bool scored = term.documents || model->settings.smooths_unseen ||
                      (i < bag->level_start[1] && bw_nodes_of_token(scorer, i).family != BW_NO_ID);
        /* A token too common to be scored may still count as a lead. */
        if (!scored && scorer->parts.items[i] == 0)
            continue;
        double sum = bw_evidence_sum(&scorer->evidence, i, class_id);
        bagwise_reason reason = {.term = term,
                                 .value = bw_query_value(scorer, count) *
                                          bw_sum_idf(model, (double)term.documents),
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
    *reasons =
        (bagwise_reasons){scorer->bases[class_index], scorer->reasons.items, scorer->reasons.count};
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

/* A text's terms, and what each adds to a score. */
#include "base/error.h"
#include "model/term_text.h"
#include "score/scorer.h"

/* One of the text's terms or families, weighed once for all classes. Weighing costs as much as a
 * term has cells, so doing it for each class explained would be quadratic in the classes. */
typedef struct weighed_term {
    uint32_t gram; /* for a family, its token's */
    uint8_t level, view;
    size_t end_cell;
    double factor, shift;
} weighed_term;

typedef struct weighed_cell {
    size_t class_id;
    double sum, weight;
} weighed_cell;

typedef struct bw_explanation {
    BW_ARRAY(weighed_term) weighed; /* in the bag's order, and then the families */
    BW_ARRAY(weighed_cell) cells;
    BW_ARRAY(double) parts;         /* by gram */
    BW_ARRAY(bw_token_part) shares; /* of each expert's opinion; see share_of */

    /* What is handed out. */
    bw_bytes spellings;
    BW_ARRAY(bagwise_term) terms;
    BW_ARRAY(bagwise_reason) reasons;
    BW_ARRAY(bagwise_word) words;
} bw_explanation;

void bw_explanation_free(bw_explanation *self) {
    if (!self)
        return;
    free(self->weighed.items);
    free(self->cells.items);
    free(self->parts.items);
    free(self->shares.items);
    free(self->spellings.items);
    free(self->terms.items);
    free(self->reasons.items);
    free(self->words.items);
    free(self);
}

static bagwise_status begin(bagwise_scorer *scorer) {
    if (!scorer->explanation)
        BW_NEED(scorer->explanation = bw_allocate_zeroed(1, sizeof *scorer->explanation));
    BW_TRY(bw_scorer_fill_bag(scorer));
    return scorer->explained ? BAGWISE_OK : bw_query_find_nodes(&scorer->query);
}

/* 0 for a term that is not scored. */
static uint64_t documents_with(const bagwise_model *model, unsigned level, uint32_t node) {
    bw_range cells = bw_scored_cells_if_known(model, level, node);
    return cells.first < cells.end ? bw_at(&model->tables.level[level].documents, node) : 0;
}

/* Appends its text to the spellings. They may yet move, so the term does not point there. */
static bagwise_status describe_gram(bagwise_scorer *scorer, unsigned level, size_t gram,
                                    bagwise_term *term) {
    const bw_query *query = &scorer->query;
    bw_bytes *spellings = &scorer->explanation->spellings;
    size_t before = spellings->count;
    bagwise_text tokens[BAGWISE_MAX_NGRAMS];
    for (size_t i = level + 1, part = gram; i--; part = i ? query->bag.parents.items[part] : 0)
        tokens[i] = bw_lexicon_text(&query->analyzer.lexicon, query->bag.tokens.items[part]);
    BW_NEED(bw_spell_term(spellings, tokens, level + 1, scorer->model->settings.text.style));
    *term = (bagwise_term){{NULL, spellings->count - before},
                           query->bag.counts.items[gram],
                           documents_with(scorer->model, level, query->nodes.items[gram])};
    return BAGWISE_OK;
}

static bagwise_status list_terms(bagwise_scorer *scorer) {
    const bw_bag *bag = &scorer->query.bag;
    BW_TRY(begin(scorer));
    bw_explanation *self = scorer->explanation;
    self->terms.count = self->spellings.count = 0;
    BW_NEED(BW_RESERVE(self->terms, bag->size));
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++)
            if (bag->counts.items[i])
                BW_TRY(describe_gram(scorer, level, i, &self->terms.items[self->terms.count++]));
    for (size_t i = 0, at = 0; i < self->terms.count; at += self->terms.items[i++].text.size)
        self->terms.items[i].text.data = self->spellings.items + at;
    return BAGWISE_OK;
}

bagwise_status bagwise_analyze(bagwise_scorer *scorer, bagwise_text text, bagwise_terms *terms,
                               bagwise_error *error) {
    BW_TRY(bw_report(error, bw_scorer_read(scorer, text, error)));
    BW_TRY(bw_report(error, list_terms(scorer)));
    const bw_analyzer *analyzer = &scorer->query.analyzer;
    *terms = (bagwise_terms){scorer->explanation->terms.items, scorer->explanation->terms.count,
                             analyzer->length, bw_analyzer_hash(analyzer)};
    return BAGWISE_OK;
}

static bagwise_status check_class(const bagwise_scorer *scorer, size_t class_id,
                                  bagwise_error *error) {
    if (scorer->scored && class_id < scorer->model->classes)
        return BAGWISE_OK;
    return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                   "explaining needs a text that was just scored, and one of the model's classes");
}

static bagwise_status weigh_level(bagwise_scorer *scorer, unsigned level, const uint32_t *nodes,
                                  bw_range grams) {
    bw_explanation *self = scorer->explanation;
    bw_terms *terms = scorer->terms;
    for (size_t first = grams.first, taken; first < grams.end; first += taken) {
        taken = bw_terms_read(terms, scorer->model, level, nodes + first, grams.end - first);
        bw_weigh(scorer->weights, terms);
        BW_NEED(BW_RESERVE(self->weighed, self->weighed.count + terms->count) &&
                BW_RESERVE(self->cells, self->cells.count + terms->cells));
        for (size_t i = 0; i < terms->count; i++)
            self->weighed.items[self->weighed.count++] =
                (weighed_term){(uint32_t)first + terms->places[i],
                               (uint8_t)level,
                               (uint8_t)terms->view,
                               self->cells.count + terms->first_cell[i + 1],
                               terms->factors[i],
                               terms->shifts[i]};
        for (size_t i = 0; i < terms->cells; i++)
            self->cells.items[self->cells.count++] =
                (weighed_cell){terms->classes[i], terms->sums[i], terms->weights[i]};
    }
    return BAGWISE_OK;
}

static bagwise_status weigh_terms(bagwise_scorer *scorer) {
    const bw_query *query = &scorer->query;
    BW_TRY(begin(scorer));
    if (scorer->explained)
        return BAGWISE_OK;
    scorer->explanation->weighed.count = scorer->explanation->cells.count = 0;
    for (unsigned level = 0; level < query->bag.levels; level++)
        BW_TRY(weigh_level(scorer, level, query->nodes.items, bw_grams_of(&query->bag, level)));
    BW_TRY(
        weigh_level(scorer, query->bag.levels, query->families.items, bw_grams_of(&query->bag, 0)));
    scorer->explained = true;
    return BAGWISE_OK;
}

/* All zeros if the term has no cell in the class. */
static weighed_cell find_cell(const bw_explanation *self, size_t place, size_t class_id) {
    const weighed_term *term = &self->weighed.items[place];
    for (bw_range open = {place ? term[-1].end_cell : 0, term->end_cell}; open.first < open.end;) {
        size_t middle = open.first + (open.end - open.first) / 2;
        weighed_cell cell = self->cells.items[middle];
        if (cell.class_id == class_id)
            return cell;
        if (cell.class_id < class_id)
            open.first = middle + 1;
        else
            open.end = middle;
    }
    return (weighed_cell){0};
}

/* BAGWISE_NONE weighs nothing. */
static double weight_of(const bagwise_scorer *scorer, size_t place, size_t class_id) {
    const weighed_term *term = &scorer->explanation->weighed.items[place];
    const double *backgrounds = scorer->weights->backgrounds + term->view * scorer->model->classes;
    if (class_id == BAGWISE_NONE)
        return 0;
    double weight = term->factor * backgrounds[class_id] + term->shift +
                    find_cell(scorer->explanation, place, class_id).weight;
    const bw_method_functions *method = scorer->weights->method;
    if (!method->extra_weight)
        return weight;
    uint64_t documents =
        documents_with(scorer->model, term->level, scorer->query.nodes.items[term->gram]);
    return weight + method->extra_weight(scorer->model, (double)documents, class_id);
}

/* What a gram's count is worth, before any IDF. */
static double value_of(const bagwise_scorer *scorer, size_t gram) {
    double value;
    scorer->weights->method->query_values(scorer->model, scorer->query.analyzer.length,
                                          &scorer->query.bag.counts.items[gram], 1, &value);
    return value;
}

/* What an expert on whole texts adds through a gram that is one token. */
static bw_token_part *share_of(const bagwise_scorer *scorer, size_t expert, size_t gram) {
    return scorer->explanation->shares.items + expert * scorer->query.analyzer.lexicon.count +
           scorer->query.bag.tokens.items[gram];
}

static void share_opinion(bagwise_scorer *scorer, size_t expert, size_t class_id, size_t rival) {
    const bw_query *query = &scorer->query;
    const bw_opinion *opinion = &scorer->result.opinions[expert];
    double scale = opinion->weight / scorer->result.divisor;
    bw_token_part *shares =
        scorer->explanation->shares.items + expert * query->analyzer.lexicon.count;
    for (size_t gram = 0; gram < query->bag.level_start[1]; gram++)
        *share_of(scorer, expert, gram) = (bw_token_part){0};
    if (scale == 0 || !bw_experts[expert]->explain)
        return;
    bw_experts[expert]->explain(query, opinion, class_id, scale, shares);
    if (rival != BAGWISE_NONE)
        bw_experts[expert]->explain(query, opinion, rival, -scale, shares);
    for (size_t gram = 0; gram < query->bag.level_start[1]; gram++)
        scorer->explanation->parts.items[gram] += share_of(scorer, expert, gram)->part;
}

/* What each gram adds to a class beyond its rival, which may be BAGWISE_NONE. People think in
 * words, so what a token adds as a lead or through its family is its own. */
static bagwise_status find_parts(bagwise_scorer *scorer, size_t class_id, size_t rival) {
    const bw_bag *bag = &scorer->query.bag;
    BW_TRY(weigh_terms(scorer));
    bw_explanation *self = scorer->explanation;
    BW_NEED(BW_RESERVE(self->parts, bag->size));
    double *parts = memset(self->parts.items, 0, bag->size * sizeof *parts);
    if (scorer->model->settings.smooths_unseen) {
        const double *backgrounds = scorer->weights->backgrounds;
        double weight = backgrounds[class_id] - (rival == BAGWISE_NONE ? 0 : backgrounds[rival]);
        for (size_t i = 0; i < bag->size; i++)
            parts[i] = value_of(scorer, i) * bw_sum_idf(scorer->model, 0) * weight;
        for (size_t i = 0; i < self->weighed.count; i++)
            parts[self->weighed.items[i].gram] = 0;
    }
    for (size_t i = 0; i < self->weighed.count; i++) {
        size_t gram = self->weighed.items[i].gram;
        parts[gram] += value_of(scorer, gram) *
                       (weight_of(scorer, i, class_id) - weight_of(scorer, i, rival)) /
                       scorer->result.divisor;
    }
    /* Leads and tokens are both in order of first appearance. */
    for (size_t i = 0; i < bag->leads; i++)
        parts[i] += parts[bag->size - bag->leads + i];
    BW_NEED(BW_RESERVE(self->shares, BW_EXPERTS * scorer->query.analyzer.lexicon.count));
    for (size_t expert = 0; expert < BW_EXPERTS; expert++)
        share_opinion(scorer, expert, class_id, rival);
    return BAGWISE_OK;
}

/* `sum` is the term's in the class. */
static bagwise_status add_reason(bagwise_scorer *scorer, unsigned level, size_t gram,
                                 size_t class_id, double sum) {
    const bagwise_model *model = scorer->model;
    const bw_method_functions *method = scorer->weights->method;
    bagwise_reason reason = {
        .contribution = scorer->explanation->parts.items[gram],
        .likelihood = method->likelihood ? method->likelihood(model, class_id, sum) : NAN,
        .class_sum = sum};
    for (size_t expert = 0; !level && expert < BW_EXPERTS; expert++)
        if (bw_experts[expert]->explain)
            memcpy((char *)&reason + bw_experts[expert]->reason_offset,
                   &share_of(scorer, expert, gram)->part, sizeof(double));
    BW_TRY(describe_gram(scorer, level, gram, &reason.term));
    reason.value = value_of(scorer, gram) * bw_sum_idf(model, (double)reason.term.documents);
    BW_NEED(BW_PUSH(scorer->explanation->reasons, reason));
    return BAGWISE_OK;
}

/* A token that is not scored may still count through its family, as a lead, or by an expert. */
static bool counts_anyway(const bagwise_scorer *scorer, unsigned level, size_t gram) {
    const bw_query *query = &scorer->query;
    const bw_bag *bag = &query->bag;
    if (scorer->model->settings.smooths_unseen || level)
        return scorer->model->settings.smooths_unseen;
    for (size_t expert = 0; expert < BW_EXPERTS; expert++)
        if (share_of(scorer, expert, gram)->counts)
            return true;
    return query->families.items[gram] != BW_NO_ID ||
           (gram < bag->leads && documents_with(scorer->model, bag->levels - 1,
                                                query->nodes.items[bag->size - bag->leads + gram]));
}

static bagwise_status list_reasons(bagwise_scorer *scorer, size_t class_id) {
    const bw_bag *bag = &scorer->query.bag;
    BW_TRY(find_parts(scorer, class_id, BAGWISE_NONE));
    bw_explanation *self = scorer->explanation;
    self->reasons.count = self->spellings.count = 0;
    size_t next = 0;
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level];
             i < bw_min(bag->level_start[level + 1], bag->size - bag->leads); i++) {
            bool scored = next < self->weighed.count && self->weighed.items[next].gram == i &&
                          self->weighed.items[next].level == level;
            double sum = scored ? find_cell(self, next++, class_id).sum : 0;
            if (bag->counts.items[i] && (scored || counts_anyway(scorer, level, i)))
                BW_TRY(add_reason(scorer, level, i, class_id, sum));
        }
    bagwise_reason *reasons = self->reasons.items;
    for (size_t i = 0, at = 0; i < self->reasons.count; at += reasons[i++].term.text.size)
        reasons[i].term.text.data = self->spellings.items + at;
    for (size_t i = 0; i < BW_EXPERTS; i++) {
        const bw_opinion *opinion = &scorer->result.opinions[i];
        if (opinion->weight == 0 || bw_experts[i]->explain)
            continue;
        bagwise_term name = {{bw_experts[i]->name, strlen(bw_experts[i]->name)}, 1, 0};
        double part = opinion->weight * opinion->of_class[class_id] / scorer->result.divisor;
        BW_NEED(BW_PUSH(self->reasons, (bagwise_reason){name, 1, part, .likelihood = NAN}));
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_explain(bagwise_scorer *scorer, size_t class_index, bagwise_reasons *reasons,
                               bagwise_error *error) {
    BW_TRY(check_class(scorer, class_index, error));
    BW_TRY(bw_report(error, list_reasons(scorer, class_index)));
    *reasons =
        (bagwise_reasons){scorer->result.bases[class_index], scorer->explanation->reasons.items,
                          scorer->explanation->reasons.count};
    return BAGWISE_OK;
}

/* Reads the same text again, this time noting where each token and term came from. */
static bagwise_status read_with_sources(bagwise_scorer *scorer, bagwise_error *error) {
    bw_query *query = &scorer->query;
    query->analyzer.tokenizer.folding.keeps_sources = query->bag.keeps_places = true;
    bagwise_status status = bw_scorer_read(scorer, scorer->text, error);
    query->analyzer.tokenizer.folding.keeps_sources = query->bag.keeps_places = false;
    scorer->scored = status == BAGWISE_OK;
    return status;
}

/* A term's pull is shared equally among its occurrences, and then among their words. */
static bagwise_status share_pulls(bagwise_scorer *scorer, size_t class_id, size_t rival) {
    const bw_bag *bag = &scorer->query.bag;
    size_t kept = bw_analyzer_kept(&scorer->query.analyzer), positions = kept + 2;
    BW_TRY(find_parts(scorer, class_id, rival));
    bw_explanation *self = scorer->explanation;
    BW_NEED(BW_RESERVE(self->words, kept));
    const bw_spans *sources = &scorer->query.analyzer.sources;
    bagwise_word *words = self->words.items;
    for (size_t i = 0; i < kept; i++)
        words[i] = (bagwise_word){sources->starts.items[i],
                                  sources->ends.items[i] - sources->starts.items[i], 0};
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t start = 0; start <= kept; start++) {
            uint32_t gram = bag->places.items[level * positions + start];
            uint32_t count = gram == BW_NO_ID ? 0 : bag->counts.items[gram];
            size_t first = bw_max(start, 1) - 1, end = bw_min(start + level, kept);
            for (size_t i = first; count && i < end; i++)
                words[i].pull += self->parts.items[gram] / count / (double)(end - first);
        }
    self->words.count = kept;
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
    BW_TRY(check_class(scorer, class_index, error));
    if (rival_index != BAGWISE_NONE)
        BW_TRY(check_class(scorer, rival_index, error));
    BW_TRY(bw_report(error, read_with_sources(scorer, error)));
    BW_TRY(bw_report(error, share_pulls(scorer, class_index, rival_index)));
    *words = scorer->explanation->words.items;
    *count = join_overlaps(scorer->explanation->words.items, scorer->explanation->words.count);
    return BAGWISE_OK;
}

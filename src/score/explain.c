/* A text's terms, and what each adds to a score. */
#include "base/error.h"
#include "methods/values.h"
#include "model/term_text.h"
#include "score/scorer.h"

/* One of the text's terms or families, weighed once for all classes. Weighing costs as much as a
 * term has cells, so doing it for each class explained would be quadratic in the classes. */
typedef struct weighed_term {
    bool is_scored;
    unsigned view;
    bw_range cells;
    double documents, factor, shift;
} weighed_term;

typedef struct weighed_cell {
    size_t class_id;
    double sum, weight;
} weighed_cell;

typedef struct bw_explanation {
    BW_ARRAY(weighed_term) weighed; /* by gram, and then again for the single tokens' families */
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
    uint32_t node = query->nodes.items[gram];
    bw_range cells = bw_scored_cells_if_known(scorer->model, level, node);
    *term = (bagwise_term){
        {NULL, spellings->count - before},
        query->bag.counts.items[gram],
        cells.first < cells.end ? bw_at(&scorer->model->tables.level[level].documents, node) : 0};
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
                                  bw_range grams, weighed_term *weighed) {
    bw_explanation *self = scorer->explanation;
    bw_terms *terms = scorer->terms;
    for (size_t first = grams.first, taken; first < grams.end; first += taken) {
        taken = bw_terms_read(terms, scorer->model, level, nodes + first, grams.end - first);
        bw_weigh(scorer->weights, terms);
        for (size_t i = 0; i < terms->count; i++) {
            bw_range cells = {self->cells.count + terms->first_cell[i],
                              self->cells.count + terms->first_cell[i + 1]};
            weighed[first + terms->places[i]] = (weighed_term){
                true, terms->view, cells, terms->documents[i], terms->factors[i], terms->shifts[i]};
        }
        for (size_t i = 0; i < terms->cells; i++)
            BW_NEED(BW_PUSH(self->cells,
                            (weighed_cell){terms->classes[i], terms->sums[i], terms->weights[i]}));
    }
    return BAGWISE_OK;
}

/* A term that is not scored has only its background, and that only if unseen terms count. */
static bagwise_status weigh_terms(bagwise_scorer *scorer) {
    const bw_query *query = &scorer->query;
    const bw_bag *bag = &query->bag;
    BW_TRY(begin(scorer));
    if (scorer->explained)
        return BAGWISE_OK;
    bw_explanation *self = scorer->explanation;
    self->cells.count = 0;
    self->weighed.count = bag->size + bag->level_start[1];
    BW_NEED(BW_RESERVE(self->weighed, self->weighed.count));
    double unseen = scorer->model->settings.smooths_unseen ? bw_sum_idf(scorer->model, 0) : 0;
    for (size_t i = 0; i < self->weighed.count; i++)
        self->weighed.items[i] = (weighed_term){.factor = i < bag->size ? unseen : 0};
    for (unsigned level = 0; level < bag->levels; level++)
        BW_TRY(weigh_level(scorer, level, query->nodes.items, bw_grams_of(bag, level),
                           self->weighed.items));
    BW_TRY(weigh_level(scorer, bag->levels, query->families.items, bw_grams_of(bag, 0),
                       self->weighed.items + bag->size));
    scorer->explained = true;
    return BAGWISE_OK;
}

/* All zeros if the term has no cell in the class. */
static weighed_cell find_cell(const bw_explanation *self, size_t place, size_t class_id) {
    bw_range open = self->weighed.items[place].cells;
    const weighed_cell *cells = self->cells.items;
    for (size_t size = open.end - open.first; size > 1; size -= size / 2)
        open.first += cells[open.first + size / 2].class_id <= class_id ? size / 2 : 0;
    return open.first < open.end && cells[open.first].class_id == class_id ? cells[open.first]
                                                                           : (weighed_cell){0};
}

/* BAGWISE_NONE weighs nothing. */
static double weight_of(const bagwise_scorer *scorer, size_t place, size_t class_id) {
    const weighed_term *term = &scorer->explanation->weighed.items[place];
    const bw_weights *weights = scorer->weights;
    if (class_id == BAGWISE_NONE)
        return 0;
    double weight =
        term->factor * weights->backgrounds[term->view * scorer->model->classes + class_id] +
        term->shift + find_cell(scorer->explanation, place, class_id).weight;
    if (term->is_scored && weights->method->extra_weight)
        weight += weights->method->extra_weight(scorer->model, term->documents, class_id);
    return weight;
}

/* What a gram's count is worth, before any IDF. */
static double value_of(const bagwise_scorer *scorer, size_t gram) {
    double value;
    bw_query_values(scorer->model, scorer->query.analyzer.length,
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
    for (size_t i = 0; i < self->weighed.count; i++) {
        size_t gram = i < bag->size ? i : i - bag->size;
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

static bagwise_status add_reason(bagwise_scorer *scorer, unsigned level, size_t gram,
                                 size_t class_id) {
    const bagwise_model *model = scorer->model;
    double sum = find_cell(scorer->explanation, gram, class_id).sum;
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
static bool counts(const bagwise_scorer *scorer, size_t gram) {
    const bw_bag *bag = &scorer->query.bag;
    const weighed_term *own = &scorer->explanation->weighed.items[gram];
    bool is_token = gram < bag->level_start[1];
    for (size_t expert = 0; is_token && expert < BW_EXPERTS; expert++)
        if (share_of(scorer, expert, gram)->counts)
            return true;
    return own->is_scored || scorer->model->settings.smooths_unseen ||
           (is_token && own[bag->size].is_scored) ||
           (gram < bag->leads && own[bag->size - bag->leads].is_scored);
}

static bagwise_status list_reasons(bagwise_scorer *scorer, size_t class_id) {
    const bw_bag *bag = &scorer->query.bag;
    BW_TRY(find_parts(scorer, class_id, BAGWISE_NONE));
    bw_explanation *self = scorer->explanation;
    self->reasons.count = self->spellings.count = 0;
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level];
             i < bw_min(bag->level_start[level + 1], bag->size - bag->leads); i++)
            if (bag->counts.items[i] && counts(scorer, i))
                BW_TRY(add_reason(scorer, level, i, class_id));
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

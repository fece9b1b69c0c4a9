#include "methods/leave_one_out.h"

#include "base/error.h"
#include "base/sort.h"
#include "methods/confidence.h"
#include "methods/near_copies.h"
#include "methods/selection.h"
#include "methods/values.h"

bagwise_status bw_left_out_init(bw_left_out *text, bw_query *query, bw_terms *terms) {
    size_t classes = query->model->classes;
    text->query = query;
    text->terms = terms;
    BW_NEED(text->class_documents = bw_allocate_zeroed(3 * classes + 1, sizeof(double)));
    text->class_shares = text->class_documents + classes;
    text->coverage = text->class_shares + classes;
    return BAGWISE_OK;
}

void bw_left_out_release(bw_left_out *text) {
    free(text->class_documents);
    free(text->values.items);
    free(text->relatives.items);
}

void bw_left_out_reset(bw_left_out *text, double copies) {
    text->documents = text->share = copies;
    memset(text->class_documents, 0, text->query->model->classes * sizeof(double));
}

bagwise_status bw_left_out_begin(bw_left_out *text, bw_company company) {
    bw_query *query = text->query;
    const bagwise_model *model = query->model;
    const bw_bag *bag = &query->bag;
    memcpy(text->class_shares, text->class_documents, model->classes * sizeof(double));
    BW_NEED(BW_RESERVE(text->values, bag->size));
    uint32_t *values = text->values.items;
    bw_document_values(&model->settings, bag, query->analyzer.length, values);
    BW_TRY(bw_query_find_nodes(query));
    uint64_t own[BAGWISE_MAX_NGRAMS + 1] = {0};
    for (unsigned level = 0; level < bag->levels; level++)
        for (size_t i = bag->level_start[level]; i < bag->level_start[level + 1]; i++) {
            uint32_t node = query->nodes.items[i];
            bw_range cells = bw_scored_cells_if_known(model, level, node);
            if (cells.first == cells.end)
                values[i] = 0;
            own[bw_view_of(model, level, node)] += values[i];
        }
    for (size_t view = 0; view < model->views; view++)
        text->view_sums[view] = model->unit * (double)own[view];
    text->is_template = false;
    if (company != BW_ALONE)
        bw_add_near_copies(text, company == BW_WITH_TEMPLATE);
    return BAGWISE_OK;
}

/* Up to BW_RUN nodes of one level, with the units that the text adds to each, and their worth. */
typedef struct own_terms {
    unsigned level;
    size_t count;
    uint32_t nodes[BW_RUN];
    const uint32_t *counts; /* NULL for families */
    double units[BW_RUN], values[BW_RUN];
} own_terms;

/* Takes the text out of the run that was read from `own`, starting at `first`. */
static void take_out(bw_left_out *text, const own_terms *own, size_t first, double *values) {
    const bagwise_model *model = text->query->model;
    bw_terms *terms = text->terms;
    bool family = own->level == model->tables.levels;
    const uint32_t *classes = terms->classes;
    const double *shares = text->class_shares;
    double *restrict sums = terms->sums;
    size_t scored = 0;
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        size_t place = first + terms->places[term];
        double unit = model->unit * bw_sum_idf(model, terms->documents[term]);
        double units = own->units[place], left = 0;
        for (size_t end = terms->first_cell[term + 1]; cell < end; cell++) {
            double taken = unit * (units * shares[classes[cell]]);
            left += sums[cell] -= taken < sums[cell] ? taken : sums[cell];
        }
        if (model->settings.tags)
            left = terms->overall[term] =
                bw_at_least(terms->overall[term] - unit * (units * text->share), 0);
        if (text->selection)
            bw_undo_selection(text, term, unit * units * text->documents);
        if (!family)
            terms->documents[term] = bw_at_least(terms->documents[term] - text->documents, 0);
        bool stays =
            (left > 0) & (family || bw_within_bounds(model->bounds, own->level, own->nodes[place],
                                                     (uint64_t)(int64_t)terms->documents[term]));
        values[term] = own->values[place] * stays;
        scored += values[term] != 0;
        text->unknown -= stays && own->counts ? own->counts[place] : 0;
    }
    text->known += family ? 0 : scored;
    text->has_evidence |= scored > 0;
}

/* Every token has been counted in the rarity as if the model lacked it. */
static void add_coverage(bw_left_out *text, const bw_terms *terms, const double *values) {
    const bagwise_model *model = text->query->model;
    double documents = bw_at_least(model->documents - text->documents, 0);
    double unknown = bw_token_rarity(documents, 0);
    for (size_t term = 0; term < terms->count; term++) {
        double weight = values[term] * bw_token_rarity(documents, terms->documents[term]);
        text->rarity += weight - values[term] * unknown;
        if (model->settings.tags)
            text->coverage[model->classes] += weight * bw_token_coverage(terms->overall[term]);
        else
            for (bw_range own = bw_cells_of(terms, term); own.first < own.end; own.first++)
                text->coverage[terms->classes[own.first]] +=
                    weight * bw_token_coverage(terms->sums[own.first]);
    }
}

static void visit_own(bw_left_out *text, const own_terms *own, bw_terms_visitor *visit,
                      void *context) {
    for (size_t first = 0, taken; first < own->count; first += taken) {
        double values[BW_RUN];
        taken = bw_terms_read(text->terms, text->query->model, own->level, own->nodes + first,
                              own->count - first);
        take_out(text, own, first, values);
        if (!own->level)
            add_coverage(text, text->terms, values);
        if (text->terms->count)
            visit(context, text->terms, values);
    }
}

/* Tokens of one family come out of it together. */
static bagwise_status visit_families(bw_left_out *text, bw_terms_visitor *visit, void *context) {
    const bw_query *query = text->query;
    size_t count = query->bag.level_start[1];
    BW_NEED(BW_RESERVE(text->relatives, 2 * count));
    uint64_t *relatives = text->relatives.items;
    for (size_t i = 0; i < count; i++)
        relatives[i] = (uint64_t)query->families.items[i] << 32 | i;
    bw_sort_with(relatives, relatives + count, count, sizeof *relatives);
    own_terms own;
    own.level = query->bag.levels;
    own.counts = NULL;
    for (size_t i = 0; i < count;) {
        for (own.count = 0; i < count && own.count < BW_RUN; own.count++) {
            uint32_t family = own.nodes[own.count] = (uint32_t)(relatives[i] >> 32);
            own.units[own.count] = own.values[own.count] = 0;
            for (; i < count && relatives[i] >> 32 == family; i++) {
                uint32_t gram = (uint32_t)relatives[i];
                own.units[own.count] += text->values.items[gram];
                own.values[own.count] += bw_damped(query->bag.counts.items[gram]);
            }
        }
        visit_own(text, &own, visit, context);
    }
    return BAGWISE_OK;
}

bagwise_status bw_left_out_visit(bw_left_out *text, bw_terms_visitor *visit, void *context) {
    const bw_query *query = text->query;
    double tokens = 0, documents = bw_at_least(query->model->documents - text->documents, 0);
    for (size_t i = 0; i < query->bag.level_start[1]; i++)
        tokens += bw_damped(query->bag.counts.items[i]);
    text->rarity = bw_at_least(tokens, 1) * bw_token_rarity(documents, 0);
    memset(text->coverage, 0, (query->model->classes + 1) * sizeof(double));
    text->known = text->unknown = 0;
    text->has_evidence = false;
    own_terms own;
    for (own.level = 0; own.level < query->bag.levels; own.level++)
        for (bw_range grams = bw_grams_of(&query->bag, own.level); grams.first < grams.end;
             grams.first += BW_RUN) {
            own.count = bw_min(BW_RUN, grams.end - grams.first);
            own.counts = query->bag.counts.items + grams.first;
            bw_query_values(query->model, query->analyzer.length, own.counts, own.count,
                            own.values);
            for (size_t i = 0; i < own.count; i++) {
                uint32_t units = text->values.items[grams.first + i];
                own.units[i] = units;
                text->unknown += own.counts[i];
                own.nodes[i] = units ? query->nodes.items[grams.first + i] : BW_NO_ID;
            }
            visit_own(text, &own, visit, context);
        }
    return visit_families(text, visit, context);
}

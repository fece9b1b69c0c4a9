/* A Bernoulli tagger is the textbook's method and one thing more: ln(N_rest - S + s + a), from the
 * documents that have neither the label nor the term. Where s is 0 that does not split into a part
 * for the term and one for the label. But it is the same for all labels of one size, and there are
 * few sizes. */
#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "methods/method.h"

static double log_lacking(const bagwise_model *model, double holders, double size) {
    return bw_log(bw_at_least(model->documents - size - holders, 0) + model->settings.alpha);
}

static double extra_weight(const bagwise_model *model, double holders, size_t class_id) {
    return log_lacking(model, holders, model->class_documents[class_id]);
}

static double cell_change(const bagwise_model *model, const bw_terms *terms, size_t cell) {
    double holders = terms->overall[terms->owners[cell]];
    return extra_weight(model, holders - terms->sums[cell], terms->classes[cell]) -
           extra_weight(model, holders, terms->classes[cell]);
}

static void weigh(const bw_weights *weights, bw_terms *terms) {
    bw_textbook.weigh(weights, terms);
    for (size_t cell = 0; cell < terms->cells; cell++)
        terms->weights[cell] += cell_change(weights->model, terms, cell);
}

/* Each class as its size << 32 | its number, in order. */
static uint64_t *sort_by_size(const bagwise_model *model, bw_arena *arena) {
    uint64_t *sizes = bw_arena_allocate(arena, model->classes, sizeof *sizes);
    for (size_t class_id = 0; sizes && class_id < model->classes; class_id++)
        sizes[class_id] = (uint64_t)model->class_documents[class_id] << 32 | class_id;
    return sizes && bw_sort(sizes, model->classes, sizeof *sizes, 1) == BAGWISE_OK ? sizes : NULL;
}

/* Adds sign x log_lacking to each class's sum, for some terms. This sorts their `holders`. */
static bagwise_status add_lacking(const bagwise_model *model, const uint64_t *sizes,
                                  uint64_t *holders, size_t count, double sign, double *sums) {
    BW_TRY(bw_sort(holders, count, sizeof *holders, 1));
    double total = 0;
    for (size_t i = 0; i < model->classes; i++) {
        if (!i || sizes[i] >> 32 != sizes[i - 1] >> 32) {
            total = 0;
            for (size_t first = 0, same; first < count; first += same) {
                same = bw_lower_bound(holders + first, count - first, holders[first] + 1);
                total += (double)same *
                         log_lacking(model, (double)holders[first], (double)(sizes[i] >> 32));
            }
        }
        sums[(uint32_t)sizes[i]] += sign * total;
    }
    return BAGWISE_OK;
}

/* A label's bias is the log odds of a document that has no term at all. */
static bagwise_status fit(bagwise_model *draft, double *biases, unsigned threads,
                          bagwise_error *error) {
    BW_TRY(bw_textbook.fit(draft, biases, threads, error));
    uint64_t *sizes = sort_by_size(draft, &draft->arena);
    uint64_t *holders = bw_arena_allocate(&draft->arena, bw_term_count(draft), sizeof *holders);
    BW_NEED(sizes && holders);
    bw_terms *terms;
    BW_TRY(bw_terms_new(draft, &draft->arena, &terms));
    size_t count = 0;
    while (bw_terms_next(terms, draft)) {
        for (size_t term = 0; term < terms->count; term++)
            holders[count++] = (uint64_t)terms->documents[term];
        for (size_t cell = 0; cell < terms->cells; cell++)
            biases[terms->classes[cell]] -= cell_change(draft, terms, cell);
    }
    for (size_t class_id = 0; class_id < draft->classes; class_id++) {
        double rest = bw_at_least(draft->documents - draft->class_documents[class_id], 0);
        biases[class_id] += (double)count * bw_log(rest + 2 * draft->settings.alpha);
    }
    return add_lacking(draft, sizes, holders, count, -1, biases);
}

static bagwise_status prepare(bw_weights *weights, bw_arena *arena, bagwise_error *error) {
    weights->reads_bag = true;
    BW_NEED(weights->state = sort_by_size(weights->model, arena));
    return bw_textbook.prepare(weights, arena, error);
}

static bagwise_status conclude(const bw_weights *weights, bw_query *query, bw_scores *scores,
                               bagwise_error *error) {
    const bagwise_model *model = query->model;
    BW_TRY(bw_query_find_nodes(query));
    SCOPED_BLOCK uint64_t *holders = bw_allocate(query->bag.size, sizeof *holders);
    BW_NEED(holders);
    size_t count = 0;
    for (unsigned level = 0; level < query->bag.levels; level++)
        for (bw_range grams = bw_grams_of(&query->bag, level); grams.first < grams.end;
             grams.first++) {
            uint32_t node = query->nodes.items[grams.first];
            bw_range cells = bw_scored_cells_if_known(model, level, node);
            if (cells.first < cells.end && query->bag.counts.items[grams.first])
                holders[count++] = bw_at(&model->tables.level[level].documents, node);
        }
    BW_TRY(add_lacking(model, weights->state, holders, count, 1, scores->sums));
    return bw_textbook.conclude(weights, query, scores, error);
}

const bw_method_functions bw_bernoulli_tagger = {.fit = fit,
                                                 .prepare = prepare,
                                                 .weigh = weigh,
                                                 .extra_weight = extra_weight,
                                                 .conclude = conclude};

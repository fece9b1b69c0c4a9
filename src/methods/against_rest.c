/* The named methods as taggers: for each label, the textbook's model of two classes, the documents
 * that have it and the rest. A score is the first's less the second's, so it is the log odds.
 *
 * The rest's sum of a term is S - s, where s is its sum in the label and S in all documents. With T
 * a total, N a count of documents, V the number of terms and a the smoothing:
 *
 *   multinomial  weight = ln (s + a) / (T_label + aV) - ln (S - s + a) / (T_rest + aV)
 *   complement   the same, with no prior
 *   bernoulli    weight = ln (s + a) / (N_label - s + a) - ln (S - s + a) / (N_rest - S + s + a)
 */
#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "methods/method.h"

static double rest_documents(const bagwise_model *model, double documents) {
    return bw_at_least(model->documents - documents, 0);
}

/* A label that every document has is always given. */
static double prior_odds(const bagwise_model *model, size_t class_id) {
    double documents = model->class_documents[class_id];
    if (documents >= model->documents)
        return 700;
    if (model->settings.uniform_prior || model->settings.method == BW_COMPLEMENT)
        return 0;
    return bw_log(documents / rest_documents(model, documents));
}

/* The part that all three share: ln (s + a) / (S - s + a). */
static void weigh(const bw_weights *weights, bw_terms *terms) {
    double alpha = weights->model->settings.alpha;
    terms->view = 0;
    for (size_t term = 0; term < terms->count; term++) {
        double idf = bw_sum_idf(weights->model, terms->documents[term]), all = terms->overall[term];
        double absent = bw_log(alpha / (all + alpha));
        terms->factors[term] = idf;
        terms->shifts[term] = idf * absent;
        terms->norms[term] = 0;
        for (bw_range cells = bw_cells_of(terms, term); cells.first < cells.end; cells.first++) {
            double sum = terms->sums[cells.first], rest = bw_at_least(all - sum, 0);
            terms->weights[cells.first] = idf * (bw_log((sum + alpha) / (rest + alpha)) - absent);
        }
    }
}

/* ---- Multinomial and complement ---- */

/* What a label keeps as its bias is the rest's total. */
static bagwise_status multinomial_fit(bagwise_model *draft, double *biases, unsigned threads,
                                      bagwise_error *error) {
    (void)threads, (void)error;
    double all = bw_overall_total(draft);
    for (size_t class_id = 0; class_id < draft->classes; class_id++)
        biases[class_id] = all - bw_class_total(draft, class_id);
    return BAGWISE_OK;
}

static bagwise_status multinomial_prepare(bw_weights *weights, bw_arena *arena,
                                          bagwise_error *error) {
    (void)arena, (void)error;
    const bagwise_model *model = weights->model;
    double smoothing = model->settings.alpha * (double)bw_max(bw_term_count(model), 1);
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        double total = bw_class_total(model, class_id);
        double rest = bw_at_least(bw_real_at(&model->tables.derived.biases, class_id), 0);
        weights->bases[class_id] = prior_odds(model, class_id);
        weights->backgrounds[class_id] = bw_log((rest + smoothing) / (total + smoothing));
    }
    return BAGWISE_OK;
}

const bw_method_functions bw_multinomial_tagger = {.document_values = bw_textbook_document_values,
                                                   .query_values = bw_textbook_query_values,
                                                   .fit = multinomial_fit,
                                                   .prepare = multinomial_prepare,
                                                   .weigh = weigh,
                                                   .conclude = bw_conclude_plainly};

/* ---- Bernoulli ---- */

/* ln(N_rest - S + a), for a term in `holders` documents. It does not split into a part for the term
 * and one for the label, but it is the same for all labels of one size, and there are few sizes. */
static double log_lacking(const bagwise_model *model, double holders, double size) {
    return bw_log(bw_at_least(rest_documents(model, size) - holders, 0) + model->settings.alpha);
}

static double bernoulli_extra(const bagwise_model *model, double holders, size_t class_id) {
    return log_lacking(model, holders, model->class_documents[class_id]);
}

/* What a cell changes in ln (the label's documents that lack the term) / (the rest's that do). */
static double lacking_change(const bagwise_model *model, double holders, double sum,
                             size_t class_id) {
    double alpha = model->settings.alpha, size = model->class_documents[class_id];
    return bw_log((bw_at_least(size - sum, 0) + alpha) / (size + alpha)) -
           log_lacking(model, holders - sum, size) + log_lacking(model, holders, size);
}

static void bernoulli_weigh(const bw_weights *weights, bw_terms *terms) {
    weigh(weights, terms);
    for (size_t cell = 0; cell < terms->cells; cell++)
        terms->weights[cell] -= lacking_change(weights->model, terms->overall[terms->owners[cell]],
                                               terms->sums[cell], terms->classes[cell]);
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
static bagwise_status bernoulli_fit(bagwise_model *draft, double *biases, unsigned threads,
                                    bagwise_error *error) {
    (void)threads, (void)error;
    size_t terms = bw_term_count(draft), count = 0;
    uint64_t *sizes = sort_by_size(draft, &draft->arena);
    uint64_t *holders = bw_arena_allocate(&draft->arena, terms, sizeof *holders);
    BW_NEED(sizes && holders);
    for (unsigned level = 0; level < draft->tables.levels; level++) {
        const bw_level *own = &draft->tables.level[level];
        for (size_t node = 0; node < own->documents.count; node++) {
            bw_range cells = bw_scored_cells(draft, level, node);
            if (cells.first < cells.end)
                holders[count++] = bw_at(&own->documents, node);
            for (; cells.first < cells.end; cells.first++) {
                size_t class_id = bw_at(&own->cell_class, cells.first);
                if (class_id < draft->classes)
                    biases[class_id] +=
                        lacking_change(draft, (double)holders[count - 1],
                                       (double)bw_at(&own->cell_sum, cells.first), class_id);
            }
        }
    }
    double alpha = draft->settings.alpha;
    for (size_t class_id = 0; class_id < draft->classes; class_id++) {
        double size = draft->class_documents[class_id];
        biases[class_id] += (double)terms * (bw_log((size + alpha) / (size + 2 * alpha)) +
                                             bw_log(rest_documents(draft, size) + 2 * alpha));
    }
    return add_lacking(draft, sizes, holders, count, -1, biases);
}

static bagwise_status bernoulli_prepare(bw_weights *weights, bw_arena *arena,
                                        bagwise_error *error) {
    (void)error;
    const bagwise_model *model = weights->model;
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        weights->bases[class_id] =
            prior_odds(model, class_id) + bw_real_at(&model->tables.derived.biases, class_id);
        weights->backgrounds[class_id] =
            -bw_log(model->class_documents[class_id] + model->settings.alpha);
    }
    weights->reads_bag = true;
    BW_NEED(weights->state = sort_by_size(model, arena));
    return BAGWISE_OK;
}

static bagwise_status bernoulli_conclude(const bw_weights *weights, bw_query *query,
                                         bw_scores *scores, bagwise_error *error) {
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
    return bw_conclude_plainly(weights, query, scores, error);
}

const bw_method_functions bw_bernoulli_tagger = {.document_values = bw_textbook_document_values,
                                                 .query_values = bw_textbook_query_values,
                                                 .fit = bernoulli_fit,
                                                 .prepare = bernoulli_prepare,
                                                 .weigh = bernoulli_weigh,
                                                 .extra_weight = bernoulli_extra,
                                                 .conclude = bernoulli_conclude};

/* Listing a model's terms: all of them, or those that best mark each class. */
#include "base/error.h"
#include "base/scope.h"
#include "methods/terms.h"
#include "model/search.h"
#include "model/term_text.h"

typedef struct candidate {
    double merit, sum;
    uint32_t level, node;
} candidate;

/* Kept to twice the number wanted, and cut back when it fills. */
typedef struct shortlist {
    BW_ARRAY(candidate) candidates;
    double bar, total;
} shortlist;

typedef struct listing {
    const bagwise_model *model;
    bagwise_term_visitor *visit;
    void *context;
    bw_arena arena;
    bw_bytes spelling;
    bw_terms *terms;
    size_t top;
    shortlist *lists;
    double all;
} listing;

static bagwise_status show(listing *job, size_t class_id, candidate shown, bagwise_error *error) {
    const bw_tables *tables = &job->model->tables;
    bagwise_text tokens[BAGWISE_MAX_NGRAMS];
    uint32_t node = shown.node;
    for (unsigned level = shown.level; level; node = bw_parent_of(tables, level--, node))
        tokens[level] =
            bw_string_at(&tables->tokens, bw_at(&tables->level[level].last_token, node));
    tokens[0] = bw_string_at(&tables->tokens, node);
    job->spelling.count = 0;
    BW_NEED(
        bw_spell_term(&job->spelling, tokens, shown.level + 1, job->model->settings.text.style));
    bagwise_term term = {{job->spelling.items, job->spelling.count},
                         shown.sum,
                         bw_at(&tables->level[shown.level].documents, shown.node)};
    if (!bw_is_utf8(term.text))
        return BW_FAIL_DAMAGED(error, "a token is not UTF-8");
    job->visit(job->context, class_id, &term);
    return BAGWISE_OK;
}

static int best_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->merit != b->merit)
        return a->merit > b->merit ? -1 : 1;
    if (a->level != b->level)
        return a->level < b->level ? -1 : 1;
    return a->node < b->node ? -1 : 1;
}

static void cut_back(shortlist *list, size_t top) {
    if (list->candidates.count)
        qsort(list->candidates.items, list->candidates.count, sizeof(candidate), best_first);
    if (list->candidates.count >= top) {
        list->candidates.count = top;
        list->bar = list->candidates.items[top - 1].merit;
    }
}

/* merit = ln(share in the class / share elsewhere) x sqrt(sum): the ratio alone would favour rare
 * accidents, and the sum alone function words. */
static bagwise_status consider(listing *job) {
    const bw_terms *terms = job->terms;
    for (size_t cell = 0; cell < terms->cells; cell++) {
        shortlist *list = &job->lists[terms->classes[cell]];
        size_t term = terms->owners[cell];
        double sum = terms->sums[cell], rest = bw_at_least(terms->overall[term] - sum, 0);
        double elsewhere = rest * list->total / bw_at_least(job->all - list->total, 1e-9);
        double merit = bw_log((sum + 1) / (elsewhere + 1)) * sqrt(sum);
        if (!(merit > list->bar))
            continue;
        BW_NEED(
            BW_PUSH(list->candidates, (candidate){merit, sum, terms->level, terms->nodes[term]}));
        if (list->candidates.count / 2 > job->top)
            cut_back(list, job->top);
    }
    return BAGWISE_OK;
}

static bagwise_status list_top_terms(listing *job, bagwise_error *error) {
    const bagwise_model *model = job->model;
    BW_TRY(bw_terms_new(model, &job->arena, &job->terms));
    BW_NEED(job->lists = bw_arena_zeroed(&job->arena, model->classes, sizeof *job->lists));
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        job->lists[class_id].total = bw_class_total(model, class_id);
    job->all = bw_overall_total(model, job->terms);
    while (bw_terms_next(job->terms, model))
        if (job->terms->view != model->tables.levels) /* a lead only repeats its token */
            BW_TRY(consider(job));
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        shortlist *list = &job->lists[class_id];
        cut_back(list, job->top);
        for (size_t i = 0; i < list->candidates.count; i++)
            BW_TRY(show(job, class_id, list->candidates.items[i], error));
    }
    return BAGWISE_OK;
}

static void release(listing *job) {
    for (size_t class_id = 0; job->lists && class_id < job->model->classes; class_id++)
        free(job->lists[class_id].candidates.items);
    free(job->spelling.items);
    bw_arena_release(&job->arena);
}

bagwise_status bagwise_model_terms(const bagwise_model *model, bagwise_term_visitor *visit,
                                   void *context, bagwise_error *error) {
    SCOPED(release) listing job = {model, visit, context};
    bw_terms *terms;
    BW_TRY(bw_report(error, bw_terms_new(model, &job.arena, &terms)));
    while (bw_terms_next(terms, model))
        for (size_t i = 0; i < terms->count; i++) {
            candidate term = {0, terms->overall[i], terms->level, terms->nodes[i]};
            BW_TRY(bw_report(error, show(&job, BAGWISE_NONE, term, error)));
        }
    return BAGWISE_OK;
}

bagwise_status bagwise_model_telling_terms(const bagwise_model *model, size_t top,
                                           bagwise_term_visitor *visit, void *context,
                                           bagwise_error *error) {
    SCOPED(release) listing job = {model, visit, context, .top = top};
    return top ? bw_report(error, list_top_terms(&job, error)) : BAGWISE_OK;
}

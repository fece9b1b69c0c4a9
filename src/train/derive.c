/* From a draft's sums to its derived table: which terms are scored, and each class's totals. */
#include "base/error.h"
#include "base/sort.h"
#include "methods/method.h"
#include "model/format/format.h"
#include "train/draft.h"

/* Keeps the terms in most documents; among equals, shorter ones, and then those that sort first. */
static bagwise_status cut_to_max_terms(bagwise_model *draft) {
    const bw_tables *tables = &draft->tables;
    struct ranked_term {
        uint64_t rarity, place;
    };
    BW_ARRAY(struct ranked_term) terms = {0};
    bool ok = true;
    for (unsigned level = 0; level < tables->levels; level++)
        for (size_t node = 0; ok && node < tables->level[level].documents.count; node++) {
            uint64_t documents = bw_at(&tables->level[level].documents, node);
            if (bw_within_bounds(draft->bounds, level, node, documents))
                ok = BW_PUSH(terms, (struct ranked_term){~documents, (uint64_t)level << 32 | node});
        }
    if (ok && terms.count > draft->settings.max_terms) {
        ok = bw_sort(terms.items, terms.count, sizeof *terms.items, 1) == BAGWISE_OK;
        draft->bounds[BW_LEAST_DOCUMENTS] = ~terms.items[draft->settings.max_terms - 1].rarity;
        draft->bounds[BW_LAST_TIE] = terms.items[draft->settings.max_terms - 1].place;
    }
    free(terms.items);
    return ok ? BAGWISE_OK : BAGWISE_ERROR_MEMORY;
}

static bagwise_status choose_terms(bagwise_model *draft) {
    draft->bounds[BW_LEAST_DOCUMENTS] = draft->settings.min_df;
    /* In binary, 0.29 x 100 falls just short of 29. */
    draft->bounds[BW_MOST_DOCUMENTS] = (uint64_t)(draft->settings.max_df * draft->documents + 1e-6);
    draft->bounds[BW_LAST_TIE] = BW_NO_TIE;
    draft->tables.derived.bounds = BW_COLUMN(draft->bounds, BW_BOUNDS);
    return draft->settings.max_terms ? cut_to_max_terms(draft) : BAGWISE_OK;
}

static void add_up_cells(const bw_level *own, bw_range cells, double unit, size_t classes,
                         double *totals) {
    const bw_column cell_class = own->cell_class, cell_sum = own->cell_sum;
    for (size_t cell = cells.first; cell < cells.end; cell++) {
        size_t class_id = bw_at(&cell_class, cell);
        if (class_id < classes)
            totals[class_id] += unit * (double)(int64_t)bw_at(&cell_sum, cell);
    }
}

/* The cells of neighbours with the same unit are added in one loop, which seldom mispredicts. */
static void add_up_view(const bagwise_model *draft, unsigned level, bw_range nodes, uint64_t *terms,
                        double *totals) {
    const bw_level *own = &draft->tables.level[level];
    size_t view = bw_view_of(draft, level, nodes.first), scored = 0;
    totals += view * draft->classes;
    bw_range waiting = {0, 0};
    double waiting_unit = 0;
    for (size_t node = nodes.first; node < nodes.end; node++) {
        bw_range cells = bw_scored_cells(draft, level, node);
        double unit = draft->unit * bw_sum_idf(draft, (double)bw_at(&own->documents, node));
        if (cells.first != waiting.end || unit != waiting_unit) {
            add_up_cells(own, waiting, waiting_unit, draft->classes, totals);
            waiting.first = cells.first;
            waiting_unit = unit;
        }
        waiting.end = cells.end;
        scored += cells.first < cells.end;
    }
    add_up_cells(own, waiting, waiting_unit, draft->classes, totals);
    terms[view] += scored;
}

bagwise_status bw_derive(bagwise_model *draft, unsigned threads, bagwise_error *error) {
    bw_derived_table *derived = &draft->tables.derived;
    *derived = (bw_derived_table){0};
    BW_TRY(bw_model_read_counts(draft));
    BW_TRY(choose_terms(draft));
    BW_TRY(bw_derive_families(draft));
    size_t views = draft->views, classes = draft->classes;
    uint64_t *terms = bw_arena_zeroed(&draft->arena, views, sizeof *terms);
    double *totals = bw_arena_zeroed(&draft->arena, views * classes, sizeof *totals);
    double *biases = bw_arena_zeroed(&draft->arena, classes, sizeof *biases);
    BW_NEED(terms && totals && biases);
    for (unsigned level = 0; level < draft->tables.levels; level++) {
        size_t leads = level == 2 ? draft->leads : 0;
        add_up_view(draft, level, (bw_range){0, leads}, terms, totals);
        add_up_view(draft, level, (bw_range){leads, draft->tables.level[level].documents.count},
                    terms, totals);
    }
    derived->terms = BW_COLUMN(terms, views);
    derived->totals = BW_COLUMN(totals, views * classes);
    derived->biases = BW_COLUMN(biases, classes);
    const bw_method_functions *method = bw_method_of(&draft->settings);
    return method->fit ? method->fit(draft, biases, threads, error) : BAGWISE_OK;
}

/* Opening what was just encoded means that no file is ever saved which would not load. */
bagwise_status bw_model_publish(bagwise_model *draft, bw_arena *spent, unsigned threads,
                                bagwise_model **model, bagwise_error *error) {
    BW_TRY(bw_settings_store(&draft->settings, &draft->tables, &draft->arena));
    bagwise_text image;
    BW_TRY(bw_encode(&draft->tables, spent, threads, &image));
    BW_TRY(bw_model_open(image, false, model, error));
    bw_share_encoder(*model, bagwise_model_encoder(draft));
    return BAGWISE_OK;
}

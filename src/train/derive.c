/* From a draft's sums to its derived table: which terms are scored, and each class's totals. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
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
    SCOPED_ARRAY(struct ranked_term) terms = {0};
    for (unsigned level = 0; level < tables->levels; level++)
        for (size_t node = 0; node < tables->level[level].documents.count; node++) {
            uint64_t documents = bw_at(&tables->level[level].documents, node);
            if (bw_within_bounds(draft->bounds, level, node, documents))
                BW_NEED(
                    BW_PUSH(terms, (struct ranked_term){~documents, (uint64_t)level << 32 | node}));
        }
    if (terms.count > draft->settings.max_terms) {
        BW_TRY(bw_sort(terms.items, terms.count, sizeof *terms.items, 1));
        draft->bounds[BW_LEAST_DOCUMENTS] = ~terms.items[draft->settings.max_terms - 1].rarity;
        draft->bounds[BW_LAST_TIE] = terms.items[draft->settings.max_terms - 1].place;
    }
    return BAGWISE_OK;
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

/* A view is added up in this many parts at most, however many threads there are. */
enum { PARTS = 8, LEAST_PART = 1 << 16 };

typedef struct totalling {
    const bagwise_model *draft;
    unsigned level;
    size_t first_node, stride;
    double *totals; /* [part x stride + class] */
    size_t scored[PARTS];
} totalling;

/* The cells of neighbours with the same unit are added in one loop, which seldom mispredicts. */
static bagwise_status add_up_part(void *context, bw_task task) {
    totalling *job = context;
    const bagwise_model *draft = job->draft;
    const unsigned level = job->level;
    const bw_level *own = &draft->tables.level[level];
    double *totals = job->totals + task.number * job->stride, waiting_unit = 0;
    bw_range waiting = {0, 0};
    size_t scored = 0;
    for (size_t node = job->first_node + task.items.first, end = job->first_node + task.items.end;
         node < end; node++) {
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
    job->scored[task.number] = scored;
    return BAGWISE_OK;
}

static bagwise_status add_up_view(const bagwise_model *draft, unsigned level, bw_range nodes,
                                  unsigned threads, uint64_t *terms, double *totals) {
    enum { CACHE_LINE = 64 / sizeof(double) };
    size_t count = nodes.end - nodes.first, view = bw_view_of(draft, level, nodes.first);
    size_t part_size = bw_max(bw_stretch_count(count, PARTS), LEAST_PART);
    size_t parts = bw_stretch_count(count, part_size);
    totalling job = {draft, level, nodes.first, draft->classes + CACHE_LINE};
    SCOPED_BLOCK double *room = job.totals = bw_allocate_zeroed(parts * job.stride, sizeof *room);
    BW_NEED(room);
    BW_TRY(bw_parallel(threads, count, part_size, add_up_part, &job, NULL));
    for (size_t part = 0; part < parts; part++) {
        terms[view] += job.scored[part];
        bw_add_scaled(totals + view * draft->classes, room + part * job.stride, 1, draft->classes);
    }
    return BAGWISE_OK;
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
        bw_range rest = {leads, draft->tables.level[level].documents.count};
        BW_TRY(add_up_view(draft, level, (bw_range){0, leads}, threads, terms, totals));
        BW_TRY(add_up_view(draft, level, rest, threads, terms, totals));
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

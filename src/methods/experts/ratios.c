/* With s a term's sum in a class and S its sum in all, u = s x the class's balance is the sum as if
 * all classes were of one size. In a tagger, p is a label's share of the documents and m the mean
 * share.
 *
 *   sharp          ln(1 + u / 0.05)                 purity     (s / (S + 1))^2
 *   smooth         ln(1 + u / 2)                    excess     max(s - pS, 0) / (1 - p)(S + 3)
 *   odds           ln(1 + u / 10m)                  seen       s / (s + 0.3)
 *   lift           ln(1 + u / m(S + 1))             crowd      -ln(1 + S / 2)
 *   complementary  ln (S + 0.3) / (S - s + 0.3)     presence   -1
 *   name           if s > 0, the part of the label's name that the term is
 *
 * A tag has no rivals to be compared with. So there the first four are less their value at s = pS,
 * and a term that says nothing adds nothing. */
#include "methods/experts/ratios.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "methods/confidence.h"
#include "model/search.h"

#define COMPLEMENT_ALPHA 0.3
#define GINI_DOUBT 5.0

/* The terms' scratch, by cell. */
enum { BALANCED, OVERALL, EXCESS, FIRST_SLOT };
_Static_assert(FIRST_SLOT + BW_RATIO_SLOTS <= BW_CELL_SCRATCH, "the scratch holds them all");

static double *by_cell(const bw_terms *terms, size_t row) {
    return terms->scratch + row * terms->cells;
}

/* ---- Labels' names ---- */

enum { CLASS_BITS = 24 };

static uint64_t name_key(bool family, uint32_t node, size_t class_id) {
    return ((uint64_t)family << 32 | node) << CLASS_BITS | class_id;
}

static bagwise_status read_names(bw_class_stats *stats, bagwise_error *error) {
    const bagwise_model *model = stats->model;
    SCOPED(bw_analyzer_release) bw_analyzer analyzer = {0};
    BW_TRY(bw_analyzer_init(&analyzer, &model->settings.text, error));
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        BW_TRY(bw_analyzer_read(&analyzer, bw_class_name(&model->tables, class_id), error));
        size_t count = bw_analyzer_kept(&analyzer);
        stats->name_parts[class_id] = 1 / (double)bw_max(count, 1);
        for (size_t i = 1; i <= count; i++) {
            bagwise_text token = bw_lexicon_text(&analyzer.lexicon, analyzer.tokens.items[i]);
            uint32_t node = bw_find_string(&model->tables.tokens, token);
            uint32_t family = bw_find_string(&model->tables.families, bw_family_name(token));
            BW_NEED(BW_PUSH(stats->names, name_key(false, node, class_id)));
            BW_NEED(BW_PUSH(stats->names, name_key(true, family, class_id)));
        }
    }
    return bw_sort(stats->names.items, stats->names.count, sizeof(uint64_t), 1);
}

/* Names and cells are both in order of class. */
static void find_names(const bw_class_stats *stats, const bw_terms *terms, double *parts) {
    bool family = terms->level == stats->model->tables.levels;
    memset(parts, 0, terms->cells * sizeof *parts);
    for (size_t term = 0; term < terms->count; term++) {
        uint64_t first = name_key(family, terms->nodes[term], 0);
        size_t name = bw_lower_bound(stats->names.items, stats->names.count, first);
        bw_range cells = bw_cells_of(terms, term);
        while (cells.first < cells.end && name < stats->names.count &&
               (stats->names.items[name] - first) >> CLASS_BITS == 0) {
            size_t named = stats->names.items[name] - first, class_id = terms->classes[cells.first];
            if (named == class_id && terms->sums[cells.first] > 0)
                parts[cells.first] = stats->name_parts[class_id];
            name += named <= class_id;
            cells.first += class_id <= named;
        }
    }
}

/* ---- The classes ---- */

bagwise_status bw_class_stats_init(bw_class_stats *stats, const bagwise_model *model,
                                   bw_arena *arena, bagwise_error *error) {
    size_t classes = model->classes, cells = model->views * classes;
    stats->model = model;
    BW_NEED(stats->priors = bw_arena_zeroed(arena, 4 * classes + 2 * cells, sizeof(double)));
    stats->shares = stats->priors + classes;
    stats->inverse_rests = stats->shares + classes;
    stats->name_parts = stats->inverse_rests + classes;
    stats->backgrounds = stats->name_parts + classes;
    stats->balances = stats->backgrounds + cells;
    bagwise_status status = model->settings.tags ? read_names(stats, error) : BAGWISE_OK;
    BW_NEED(!stats->names.items || bw_arena_keep(arena, stats->names.items));
    return status;
}

/* From a view's class totals T, which `balances` holds at first:
 * balance = mean T / T;  background = ln(all T - T + aV), less its mean over the classes. */
BW_VECTORISED static void describe_view(size_t classes, double smoothing, double *restrict balances,
                                        double *restrict backgrounds) {
    double all = 0, mean = 0;
    for (size_t class_id = 0; class_id < classes; class_id++)
        all += balances[class_id] = bw_at_least(balances[class_id], 1e-3);
    for (size_t class_id = 0; class_id < classes; class_id++) {
        backgrounds[class_id] = bw_log(all - balances[class_id] + smoothing);
        balances[class_id] = all / (double)classes / balances[class_id];
    }
    for (size_t class_id = 0; class_id < classes; class_id++)
        mean += backgrounds[class_id];
    for (size_t class_id = 0; class_id < classes; class_id++)
        backgrounds[class_id] -= mean / (double)classes;
}

/* Each of the next two turns the priors from documents into a share, or into odds. */

static void count_rivals(bw_class_stats *stats, const bw_left_out *text) {
    const bagwise_model *model = stats->model;
    size_t classes = model->classes;
    for (size_t view = 0; view < model->views; view++) {
        double *balances = stats->balances + view * classes;
        size_t terms = bw_max(bw_at(&model->tables.derived.terms, view), 1);
        for (size_t class_id = 0; class_id < classes; class_id++)
            balances[class_id] = bw_view_total(model, view, class_id) -
                                 (text ? text->view_sums[view] * text->class_shares[class_id] : 0);
        describe_view(classes, COMPLEMENT_ALPHA * (double)terms, balances,
                      stats->backgrounds + view * classes);
    }
    double labelled = bw_total(stats->priors, classes);
    for (size_t class_id = 0; class_id < classes; class_id++)
        stats->priors[class_id] /= labelled;
}

/* balance = m / p, in every view. One more document, with no labels, keeps every share below 1. */
BW_VECTORISED static void count_tags(bw_class_stats *stats) {
    const size_t classes = stats->model->classes;
    const double documents = stats->documents = bw_at_least(stats->documents, 1);
    const double mean_share = stats->mean_share =
        bw_at_least(stats->model->labelled, 1) / (double)classes / (stats->model->documents + 1);
    for (size_t class_id = 0; class_id < classes; class_id++) {
        double with = stats->priors[class_id], without = bw_at_least(documents - with, 0) + 1;
        stats->shares[class_id] = with / (with + without);
        stats->balances[class_id] = mean_share * (with + without) / with;
        stats->inverse_rests[class_id] = (with + without) / without;
        stats->priors[class_id] = with / without;
    }
}

void bw_count_classes(bw_class_stats *stats, const bw_left_out *without) {
    const bagwise_model *model = stats->model;
    stats->documents = bw_at_least(model->documents - (without ? without->documents : 0), 0);
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        stats->priors[class_id] = bw_at_least(
            model->class_documents[class_id] - (without ? without->class_documents[class_id] : 0),
            BW_LEAST_CLASS_DOCUMENTS);
    if (model->settings.tags)
        count_tags(stats);
    else
        count_rivals(stats, without);
    bw_log_all(stats->priors, model->classes);
}

/* ---- Emphases ---- */

/* With U the total of u over K classes, the focus is Gini's:
 * (K sum(u^2) - U^2) / ((K - 1) (U + doubt)^2). */
BW_VECTORISED static void describe_among_rivals(const bw_class_stats *stats, bw_terms *terms,
                                                double *restrict rarity, double *restrict focus) {
    const double *balances = stats->balances + terms->view * stats->model->classes;
    const double classes = (double)stats->model->classes, documents = stats->documents;
    double *restrict balanced = by_cell(terms, BALANCED), totals[BW_RUN];
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        double overall = 0, total = 0, squares = 0;
        for (size_t end = terms->first_cell[term + 1]; cell < end; cell++) {
            overall += terms->sums[cell];
            total += balanced[cell] = terms->sums[cell] * balances[terms->classes[cell]];
            squares += balanced[cell] * balanced[cell];
        }
        terms->overall[term] = overall;
        totals[term] = total;
        focus[term] = squares;
    }
    for (size_t term = 0, count = terms->count; term < count; term++) {
        double spread = bw_at_least(classes * focus[term] - totals[term] * totals[term], 0);
        double doubted = totals[term] + GINI_DOUBT;
        focus[term] = spread / (bw_at_least(classes - 1, 1) * doubted * doubted);
        rarity[term] = bw_token_rarity(documents, terms->documents[term]);
    }
}

/* rarity = 2 ln((N + 1) / (df + 0.5)) / ln(N + 2);  focus = the sum of excess^2, up to 1.
 * A family has no count of documents, so its sum stands for one. */
BW_VECTORISED static void describe_for_tags(const bw_class_stats *stats, bw_terms *terms,
                                            double *restrict rarity, double *restrict focus) {
    double *restrict balanced = by_cell(terms, BALANCED), *restrict excess = by_cell(terms, EXCESS);
    for (size_t term = 0, cell = 0; term < terms->count; term++) {
        double overall = terms->overall[term], scale = 1 / (overall + 3), squares = 0;
        for (size_t end = terms->first_cell[term + 1]; cell < end; cell++) {
            size_t class_id = terms->classes[cell];
            double beyond = bw_at_least(terms->sums[cell] - stats->shares[class_id] * overall, 0);
            balanced[cell] = terms->sums[cell] * stats->balances[class_id];
            excess[cell] = beyond * stats->inverse_rests[class_id] * scale;
            squares += excess[cell] * excess[cell];
        }
        focus[term] = squares < 1 ? squares : 1;
    }
    const double *holders =
        terms->level == stats->model->tables.levels ? terms->overall : terms->documents;
    const double documents = stats->documents, scale = 2 / bw_log(documents + 2);
    for (size_t term = 0, count = terms->count; term < count; term++)
        rarity[term] = scale * bw_log(bw_at_least((documents + 1) / (holders[term] + 0.5), 1));
}

void bw_describe_terms(const bw_class_stats *stats, bw_terms *terms, double emphases[][BW_RUN]) {
    (stats->model->settings.tags ? describe_for_tags : describe_among_rivals)(
        stats, terms, emphases[BW_RARITY], emphases[BW_FOCUS]);
    double *overall = by_cell(terms, OVERALL);
    for (size_t cell = 0; cell < terms->cells; cell++)
        overall[cell] = terms->overall[terms->owners[cell]];
    for (size_t term = 0; term < terms->count; term++) {
        emphases[BW_PLAIN][term] = 1;
        emphases[BW_ROOT_FOCUS][term] = sqrt(emphases[BW_FOCUS][term]);
    }
}

/* ---- Ratios ---- */

/* bw_log in single precision, which takes a third of the time. */
BW_VECTORISED static void log_all_roughly(double *values, size_t count) {
    const uint32_t root_half = 0x3F3504F3, one = 0x3F800000;
    for (size_t i = 0; i < count; i++) {
        union {
            float real;
            uint32_t bits;
        } m = {(float)values[i]};
        uint32_t biased = (m.bits + (one - root_half)) >> 23;
        m.bits += one - (biased << 23);
        float f = (m.real - 1) / (m.real + 1), z = f * f;
        values[i] = (float)((int32_t)biased - 127) * (float)BW_LN2 +
                    f * (2 + z * (2.0F / 3 + z * (2.0F / 5 + z * (2.0F / 7))));
    }
}

/* The formulas before any logarithm, each in a loop of its own so that it becomes vector code. */
BW_VECTORISED static void evaluate(bw_ratio ratio, const double *s, const double *u,
                                   const double *all, double m, size_t count,
                                   double *restrict values) {
#define FORMULA(which, value)                                                                      \
    for (size_t i = 0; ratio == (which) && i < count; i++)                                         \
    values[i] = (value)
    FORMULA(BW_PURITY, s[i] * s[i] / ((all[i] + 1) * (all[i] + 1)));
    FORMULA(BW_SEEN, s[i] / (s[i] + 0.3));
    FORMULA(BW_COMPLEMENTARY, (all[i] + COMPLEMENT_ALPHA) / (all[i] - s[i] + COMPLEMENT_ALPHA));
    FORMULA(BW_SHARP, 1 + u[i] * (1 / 0.05));
    FORMULA(BW_SMOOTH, 1 + u[i] / 2);
    FORMULA(BW_ODDS, 1 + u[i] * (0.1 / m));
    FORMULA(BW_LIFT, 1 + u[i] / (m * (all[i] + 1)));
    FORMULA(BW_CROWD, 1 + all[i] / 2);
    FORMULA(BW_PRESENCE, 1);
}

static void find_ratio(const bw_class_stats *stats, bw_ratio ratio, const double *sums,
                       const double *balanced, const double *overall, size_t count, double *parts) {
    evaluate(ratio, sums, balanced, overall, stats->mean_share, count, parts);
    if (ratio >= BW_COMPLEMENTARY && ratio <= BW_CROWD)
        (stats->is_rough ? log_all_roughly : bw_log_all)(parts, count);
}

const double *bw_cell_parts(const bw_class_stats *stats, bw_terms *terms, bw_ratio ratio,
                            size_t slot) {
    if (ratio >= BW_CROWD)
        return NULL;
    double *parts = by_cell(terms, ratio == BW_EXCESS ? EXCESS : FIRST_SLOT + slot);
    if (ratio == BW_NAME)
        find_names(stats, terms, parts);
    else
        find_ratio(stats, ratio, terms->sums, by_cell(terms, BALANCED), by_cell(terms, OVERALL),
                   terms->cells, parts);
    return parts;
}

const double *bw_common_parts(const bw_class_stats *stats, const bw_terms *terms, bw_ratio ratio,
                              double *parts) {
    if (ratio < BW_SHARP || !stats->model->settings.tags || !terms->count)
        return NULL;
    double usual[BW_RUN]; /* u, where s = pS */
    for (size_t term = 0; term < terms->count; term++)
        usual[term] = stats->mean_share * terms->overall[term];
    find_ratio(stats, ratio, NULL, usual, terms->overall, terms->count, parts);
    for (size_t term = 0; term < terms->count; term++)
        parts[term] = -parts[term];
    return parts;
}

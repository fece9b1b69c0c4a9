#include "methods/experts/panel.h"

#include "base/error.h"

/* Variants of multinomial and complement Naive Bayes. */
const bw_panel_members bw_class_experts = {.prior = 15,
                                           .opinions = 16,
                                           {
                                               {0.05, BW_TOKENS, BW_SHARP, BW_ROOT_FOCUS},
                                               {0.2, BW_TOKENS, BW_SHARP, BW_FOCUS},
                                               {0.1, BW_TOKENS, BW_SMOOTH, BW_ROOT_FOCUS},
                                               {0.15, BW_TOKENS, BW_COMPLEMENTARY, BW_RARITY},
                                               {0.1, BW_PAIRS, BW_SHARP, BW_ROOT_FOCUS},
                                               {0.1, BW_PAIRS, BW_SMOOTH, BW_FOCUS},
                                               {0.08, BW_PAIRS, BW_COMPLEMENTARY, BW_RARITY},
                                               {0.1, BW_PAIRS, BW_COMPLEMENTARY, BW_FOCUS},
                                               {0.05, BW_TRIPLES, BW_SMOOTH, BW_RARITY},
                                               {0.05, BW_TRIPLES, BW_COMPLEMENTARY, BW_FOCUS},
                                               {0.03, BW_LEADS, BW_SHARP, BW_RARITY},
                                               {0.1, BW_LEADS, BW_COMPLEMENTARY, BW_ROOT_FOCUS},
                                               {0.1, BW_FAMILIES, BW_SHARP, BW_ROOT_FOCUS},
                                               {0.5, BW_FAMILIES, BW_SMOOTH, BW_ROOT_FOCUS},
                                               {0.3, BW_FAMILIES, BW_SMOOTH, BW_FOCUS},
                                               {0.3},
                                           }};

/* Each sets a label against the rest. The starting weights were fitted to many sets of 4 to 300
 * documents, which are the ones that stay near them. */
const bw_panel_members bw_tag_experts = {.prior = 23,
                                         .opinions = 26,
                                         {
                                             {0.25, BW_TOKENS, BW_LIFT, BW_ROOT_FOCUS},
                                             {0.12, BW_TOKENS, BW_PURITY, BW_RARITY},
                                             {0, BW_TOKENS, BW_ODDS, BW_RARITY},
                                             {2.1, BW_TOKENS, BW_NAME, BW_RARITY},
                                             {1.1, BW_PAIRS, BW_PURITY, BW_RARITY},
                                             {1.8, BW_PAIRS, BW_PURITY, BW_FOCUS},
                                             {0, BW_PAIRS, BW_SMOOTH, BW_RARITY},
                                             {0, BW_PAIRS, BW_SMOOTH, BW_PLAIN},
                                             {0.06, BW_PAIRS, BW_CROWD, BW_PLAIN},
                                             {0.02, BW_TRIPLES, BW_PURITY, BW_RARITY},
                                             {0.08, BW_TRIPLES, BW_CROWD, BW_PLAIN},
                                             {0, BW_LEADS, BW_ODDS, BW_RARITY},
                                             {0.95, BW_LEADS, BW_PURITY, BW_RARITY},
                                             {0.02, BW_LEADS, BW_CROWD, BW_RARITY},
                                             {1.1, BW_FAMILIES, BW_LIFT, BW_FOCUS},
                                             {0.17, BW_FAMILIES, BW_EXCESS, BW_PLAIN},
                                             {0, BW_FAMILIES, BW_PURITY, BW_RARITY},
                                             {0.25, BW_FAMILIES, BW_SMOOTH, BW_RARITY},
                                             {0.01, BW_FAMILIES, BW_CROWD, BW_RARITY},
                                             {2.8, BW_FAMILIES, BW_NAME, BW_RARITY},
                                             {0, BW_FAMILIES, BW_SEEN, BW_PLAIN},
                                             {0, BW_PAIRS, BW_SHARP, BW_RARITY},
                                             {0, BW_PAIRS, BW_PRESENCE, BW_RARITY},
                                             {0.43},
                                             {-1.6},
                                             {-0.33},
                                         }};

typedef struct bw_term_expert expert;

bagwise_status bw_panel_init(bw_panel *panel, const bw_panel_members *members,
                             const bagwise_model *model, bw_arena *arena, bagwise_error *error) {
    *panel = (bw_panel){0};
    BW_NEED(panel->of_cells =
                bw_arena_allocate(arena, model->classes * members->opinions, sizeof(double)));
    BW_TRY(bw_class_stats_init(&panel->classes, model, arena, error));
    panel->members = members;
    return BAGWISE_OK;
}

static bw_kind kind_of(const bw_panel *panel, const bw_terms *terms) {
    unsigned levels = panel->classes.model->tables.levels;
    if (terms->level == levels)
        return BW_FAMILIES;
    return terms->view == levels ? BW_LEADS : (bw_kind)bw_min(BW_TOKENS + terms->level, BW_TRIPLES);
}

/* ---- Under known weights ---- */

BW_VECTORISED static void add_ratio(const bw_panel *panel, bw_terms *terms, bw_ratio ratio,
                                    const double *factors) {
    double room[BW_RUN], *restrict weights = terms->weights;
    const double *own = bw_cell_parts(&panel->classes, terms, ratio, 0);
    const double *common = bw_common_parts(&panel->classes, terms, ratio, room);
    for (size_t cell = 0, cells = own ? terms->cells : 0; cell < cells; cell++)
        weights[cell] += factors[terms->owners[cell]] * own[cell];
    for (size_t term = 0; common && term < terms->count; term++)
        terms->shifts[term] += factors[term] * common[term];
    if (ratio == BW_COMPLEMENTARY)
        bw_add_scaled(terms->factors, factors, 1, terms->count);
}

void bw_panel_weigh(const bw_panel *panel, const double *weights, bw_terms *terms) {
    bw_kind kind = kind_of(panel, terms);
    double emphases[BW_EMPHASES][BW_RUN], factors[BW_RUN];
    bw_describe_terms(&panel->classes, terms, emphases);
    memset(terms->weights, 0, terms->cells * sizeof(double));
    for (size_t term = 0; term < terms->count; term++) {
        terms->factors[term] = terms->shifts[term] = factors[term] = 0;
        terms->norms[term] = kind == BW_TOKENS ? emphases[BW_FOCUS][term] : 0;
    }
    for (size_t id = 0; id < panel->members->prior; id++) {
        const expert *each = &panel->members->experts[id];
        if (each->kind != kind)
            continue;
        bw_add_scaled(factors, emphases[each->emphasis], weights[id], terms->count);
        if (each[1].kind == kind && each[1].ratio == each->ratio)
            continue; /* neighbours that share a ratio work it out once */
        add_ratio(panel, terms, each->ratio, factors);
        memset(factors, 0, terms->count * sizeof(double));
    }
    bw_total_by_term(terms, terms->weights, factors);
    bw_add_scaled(terms->shifts, factors, -bw_centring(panel->classes.model), terms->count);
}

void bw_panel_bases(const bw_panel *panel, const double *weights, double divisor, double *bases) {
    weights += panel->members->prior;
    double constant = weights[1] + weights[2] * bw_log(2 * divisor);
    for (size_t class_id = 0; class_id < panel->classes.model->classes; class_id++)
        bases[class_id] = constant + weights[0] * panel->classes.priors[class_id];
}

/* ---- A text that is left out ---- */

/* A cell adds to the opinions of this many neighbouring experts at once. */
enum { LANES = BW_RATIO_SLOTS };
typedef double lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

BW_VECTORISED static void add_cells(const bw_terms *terms, const double *factors,
                                    const double *const *ratios, size_t stride, double *opinions) {
    const double *a = ratios[0], *b = ratios[1], *c = ratios[2], *d = ratios[3];
    const uint32_t *classes = terms->classes, *owners = terms->owners;
    for (size_t cell = 0, cells = terms->cells; cell < cells; cell++)
        *(lanes *)(opinions + classes[cell] * stride) +=
            ((const lanes *)factors)[owners[cell]] * (lanes){a[cell], b[cell], c[cell], d[cell]};
}

/* Asks the LANES experts from `first` on, or those of them that are on its kind of term. `worth` is
 * each term's value times each emphasis. */
static void hear_lanes(bw_panel *panel, size_t first, bw_terms *terms, double worth[][BW_RUN]) {
    const expert *experts = panel->members->experts;
    double factors[BW_RUN][LANES], room[BW_RUN];
    const double *ratios[LANES], *own = NULL;
    bool has_cells = false;
    for (size_t lane = 0, id = first; lane < LANES; lane++, id++) {
        const double *values = worth[experts[id].emphasis];
        bw_ratio ratio = experts[id].ratio;
        if (experts[id].kind == experts[first].kind) {
            if (!own || ratio != experts[id - 1].ratio)
                own = bw_cell_parts(&panel->classes, terms, ratio, lane);
            const double *common = bw_common_parts(&panel->classes, terms, ratio, room);
            panel->of_all[id] += common ? bw_dot(values, common, terms->count) : 0;
            if (ratio == BW_COMPLEMENTARY)
                panel->of_backgrounds[terms->view][id] += bw_total(values, terms->count);
        } else {
            own = NULL;
        }
        has_cells |= own != NULL;
        ratios[lane] = own ? own : terms->sums;
        for (size_t term = 0; term < terms->count; term++)
            factors[term][lane] = own ? values[term] : 0;
    }
    if (has_cells)
        add_cells(terms, factors[0], ratios, panel->members->opinions, panel->of_cells + first);
}

static void hear(void *context, bw_terms *terms, const double *values) {
    bw_panel *panel = context;
    bw_kind kind = kind_of(panel, terms);
    double worth[BW_EMPHASES][BW_RUN];
    bw_describe_terms(&panel->classes, terms, worth);
    for (bw_emphasis each = 0; each < BW_EMPHASES; each++)
        for (size_t term = 0; term < terms->count; term++)
            worth[each][term] *= values[term];
    if (kind == BW_TOKENS)
        panel->squares += bw_dot(values, worth[BW_FOCUS], terms->count);
    for (size_t id = 0; id < panel->members->prior; id++)
        if (panel->members->experts[id].kind == kind) {
            hear_lanes(panel, id, terms, worth);
            id += LANES - 1;
        }
}

/* With many classes the opinions outgrow the cache, so this goes through them only once. */
BW_VECTORISED static void add_opinions(bw_panel *panel, const double *weights, double *sums) {
    const size_t classes = panel->classes.model->classes, opinions = panel->members->opinions;
    double totals[BW_MAX_OPINIONS] = {0}, share = bw_centring(panel->classes.model);
    for (size_t class_id = 0; class_id < classes; class_id++) {
        const double *own = panel->of_cells + class_id * opinions;
        for (size_t id = 0; share > 0 && id < opinions; id++)
            totals[id] += own[id];
        sums[class_id] = bw_dot(own, weights, opinions);
    }
    bw_add_scaled(panel->of_all, totals, -share, opinions);
    double shift = bw_dot(panel->of_all, weights, opinions);
    for (size_t class_id = 0; class_id < classes; class_id++)
        sums[class_id] += shift;
    for (size_t view = 0; view < panel->classes.model->views; view++)
        bw_add_scaled(sums, panel->classes.backgrounds + view * classes,
                      bw_dot(panel->of_backgrounds[view], weights, opinions), classes);
    panel->of_all[panel->members->prior] = -share * bw_total(panel->classes.priors, classes);
}

bagwise_status bw_panel_ask(bw_panel *panel, bw_left_out *text, const double *weights,
                            double *sums) {
    bw_count_classes(&panel->classes, text);
    memset(panel->of_cells, 0,
           panel->classes.model->classes * panel->members->opinions * sizeof(double));
    memset(panel->of_all, 0, sizeof panel->of_all);
    memset(panel->of_backgrounds, 0, sizeof panel->of_backgrounds);
    panel->squares = 0;
    BW_TRY(bw_left_out_visit(text, hear, panel));
    add_opinions(panel, weights, sums);
    return BAGWISE_OK;
}

BW_VECTORISED void bw_panel_opinions(const bw_panel *panel, size_t class_id, float *opinions) {
    const bagwise_model *model = panel->classes.model;
    const size_t prior = panel->members->prior, count = panel->members->opinions;
    double divisor = bw_evidence_length(panel->squares), own[BW_MAX_OPINIONS];
    for (size_t id = 0; id < prior; id++)
        own[id] = panel->of_cells[class_id * count + id] + panel->of_all[id];
    for (size_t view = 0; view < model->views; view++) {
        double background = panel->classes.backgrounds[view * model->classes + class_id];
        for (size_t id = 0; background != 0 && id < prior; id++)
            own[id] += background * panel->of_backgrounds[view][id];
    }
    for (size_t id = 0; id < prior; id++)
        opinions[id] = (float)(own[id] * (1 / divisor));
    opinions[prior] = (float)(panel->classes.priors[class_id] + panel->of_all[prior]);
    for (size_t id = prior + 1; id < count; id++)
        opinions[id] = id == prior + 1 ? 1 : (float)bw_log(2 * divisor);
}

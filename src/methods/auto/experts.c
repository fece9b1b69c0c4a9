#include "methods/auto/experts.h"

#define SHARP_ALPHA 0.05
#define SMOOTH_ALPHA 2.0
#define COMPLEMENT_ALPHA 0.3
#define GINI_DOUBT 5.0

const bw_expert bw_experts[BW_EXPERTS] = {
    {BW_TOKENS, BW_SHARP, BW_ROOT_GINI, 0.05},     {BW_TOKENS, BW_SHARP, BW_GINI, 0.2},
    {BW_TOKENS, BW_SMOOTH, BW_ROOT_GINI, 0.1},     {BW_TOKENS, BW_COMPLEMENTARY, BW_RARITY, 0.15},
    {BW_PAIRS, BW_SHARP, BW_ROOT_GINI, 0.1},       {BW_PAIRS, BW_SMOOTH, BW_GINI, 0.1},
    {BW_PAIRS, BW_COMPLEMENTARY, BW_RARITY, 0.08}, {BW_PAIRS, BW_COMPLEMENTARY, BW_GINI, 0.1},
    {BW_TRIPLES, BW_SMOOTH, BW_RARITY, 0.05},      {BW_TRIPLES, BW_COMPLEMENTARY, BW_GINI, 0.05},
    {BW_LEADS, BW_SHARP, BW_RARITY, 0.03},         {BW_LEADS, BW_COMPLEMENTARY, BW_ROOT_GINI, 0.1},
    {BW_FAMILIES, BW_SHARP, BW_ROOT_GINI, 0.1},    {BW_FAMILIES, BW_SMOOTH, BW_ROOT_GINI, 0.5},
    {BW_FAMILIES, BW_SMOOTH, BW_GINI, 0.3},
};

/* balance = mean T / T;  rest = ln(all T - T + aV), less its mean over the classes. */
void bw_describe_view(const bagwise_model *model, size_t view, double *balance, double *rest) {
    size_t classes = model->classes, terms = bw_at(&model->tables.derived.terms, view);
    double all = 0, mean_rest = 0;
    for (size_t class_id = 0; class_id < classes; class_id++)
        all += balance[class_id] = bw_at_least(balance[class_id], 1e-3);
    for (size_t class_id = 0; class_id < classes; class_id++) {
        rest[class_id] = all - balance[class_id] + COMPLEMENT_ALPHA * (double)bw_max(terms, 1);
        balance[class_id] = all / (double)classes / balance[class_id];
    }
    bw_log_all(rest, classes);
    for (size_t class_id = 0; class_id < classes; class_id++)
        mean_rest += rest[class_id];
    for (size_t class_id = 0; class_id < classes; class_id++)
        rest[class_id] -= mean_rest / (double)classes;
}

/* With s a term's sum in a class, u = s x balance, and S and U their totals over K classes:
 *
 *   sharp, smooth   ln(1 + u / a)
 *   complementary   ln((S + a) / (S - s + a))
 *   rarity          ln((N + 1) / (df + 0.5)) / 4
 *   Gini            (K sum(u^2) - U^2) / ((K - 1) (U + doubt)^2) */
void bw_consult_experts(bw_term *term, const double *balance, size_t classes, double documents,
                        double *emphases) {
    size_t count = term->count;
    double *ratios = term->scratch, all = 0, balanced = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double share = term->sums[i] * balance[term->classes[i]];
        all += term->sums[i];
        balanced += share;
        squares += share * share;
        ratios[BW_SHARP * count + i] = 1 + share * (1 / SHARP_ALPHA);
        ratios[BW_SMOOTH * count + i] = 1 + share * (1 / SMOOTH_ALPHA);
    }
    for (size_t i = 0; i < count; i++)
        ratios[BW_COMPLEMENTARY * count + i] =
            (all + COMPLEMENT_ALPHA) / (all - term->sums[i] + COMPLEMENT_ALPHA);
    ratios[BW_RATIOS * count] = (documents + 1) / (term->documents + 0.5);
    /* Whole vectors are quicker than a tail, and the scratch has room to spare. */
    bw_log_all(ratios, (BW_RATIOS * count + 4) / 4 * 4);
    double spread = bw_at_least((double)classes * squares - balanced * balanced, 0);
    double doubted = balanced + GINI_DOUBT;
    emphases[BW_RARITY] = ratios[BW_RATIOS * count] / 4;
    emphases[BW_GINI] = spread / (bw_at_least((double)classes - 1, 1) * doubted * doubted);
    emphases[BW_ROOT_GINI] = sqrt(emphases[BW_GINI]);
}

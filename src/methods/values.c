#include "methods/values.h"

/* 1 + ln(count), scaled so that the tokens and pairs together have unit length. */
static uint64_t damped_values(const bw_bag *bag, uint32_t *values) {
    const uint32_t *counts = bag->counts.items;
    double squares = 0;
    for (size_t i = 0; i < bag->level_start[bw_min(bag->levels, 2)]; i++) {
        double value = bw_damped(counts[i]);
        squares += value * value;
    }
    double norm = sqrt(squares), scale = BW_AUTO_UNITS / bw_at_least(norm, 1);
    uint32_t common[BW_SMALL_COUNTS];
    for (uint32_t count = 0; count < BW_SMALL_COUNTS; count++)
        common[count] = bw_round_units(bw_damped(count) * scale);
    for (size_t i = 0, size = bag->size; i < size; i++)
        values[i] = counts[i] < BW_SMALL_COUNTS ? common[counts[i]]
                                                : bw_round_units(bw_damped(counts[i]) * scale);
    return (uint64_t)(norm * BW_AUTO_UNITS);
}

/* The most that a textbook method counts a term for. */
static int32_t most_counted(const bw_settings *settings) {
    return settings->weight == BW_WEIGHT_BINARY ? 1 : INT32_MAX;
}

BW_VECTORISED static void cap_counts(const uint32_t *counts, size_t count, uint32_t most,
                                     uint32_t *restrict values) {
    for (size_t i = 0; i < count; i++)
        values[i] = counts[i] < most ? counts[i] : most;
}

uint64_t bw_document_values(const bw_settings *settings, const bw_bag *bag, size_t length,
                            uint32_t *values) {
    if (settings->method == BW_AUTO)
        return damped_values(bag, values);
    const uint32_t *counts = bag->counts.items;
    size_t count = bag->size;
    if (settings->weight == BW_WEIGHT_TFIDF)
        for (size_t i = 0; i < count; i++)
            values[i] = bw_round_units(counts[i] * BW_TF_UNITS / (double)length);
    else
        cap_counts(counts, count, (uint32_t)most_counted(settings), values);
    return 0;
}

void bw_query_values(const bagwise_model *model, size_t length, const uint32_t *counts,
                     size_t count, double *restrict values) {
    int32_t most = most_counted(&model->settings);
    if (model->settings.method == BW_AUTO)
        for (size_t i = 0; i < count; i++)
            values[i] = bw_damped(counts[i]);
    else if (model->settings.weight == BW_WEIGHT_TFIDF)
        for (size_t i = 0; i < count; i++)
            values[i] = counts[i] * (model->unit * BW_TF_UNITS) / (double)bw_max(length, 1);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = (int32_t)counts[i] < most ? (int32_t)counts[i] : most;
}

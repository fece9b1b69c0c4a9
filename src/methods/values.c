#include "methods/values.h"

static inline uint32_t round_units(double units) {
    uint32_t rounded = (uint32_t)(units + 0.5);
    return rounded + (rounded == 0 && units > 0);
}

/* 1 + ln(count), scaled so that the tokens and pairs together have unit length. */
static uint64_t unit_values(const bw_bag *bag, uint32_t *values) {
    const uint32_t *counts = bag->counts.items;
    double squares = 0;
    for (size_t i = 0; i < bag->level_start[bw_min(bag->levels, 2)]; i++) {
        double value = bw_damped(counts[i]);
        squares += value * value;
    }
    double norm = sqrt(squares), scale = BW_AUTO_UNITS / bw_at_least(norm, 1);
    uint32_t common[BW_SMALL_COUNTS];
    for (uint32_t count = 0; count < BW_SMALL_COUNTS; count++)
        common[count] = round_units(bw_damped(count) * scale);
    for (size_t i = 0, size = bag->size; i < size; i++)
        values[i] = counts[i] < BW_SMALL_COUNTS ? common[counts[i]]
                                                : round_units(bw_damped(counts[i]) * scale);
    return (uint64_t)(norm * BW_AUTO_UNITS);
}

uint64_t bw_document_values(const bw_settings *settings, const bw_bag *bag, size_t length,
                            uint32_t *values) {
    const uint32_t *counts = bag->counts.items;
    size_t count = bag->size;
    if (settings->method == BW_AUTO)
        return unit_values(bag, values);
    if (settings->weight == BW_WEIGHT_TFIDF) {
        for (size_t i = 0; i < count; i++)
            values[i] = round_units(counts[i] * BW_TF_UNITS / (double)length);
        return 0;
    }
    uint32_t most = settings->weight == BW_WEIGHT_BINARY ? 1 : UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        values[i] = counts[i] < most ? counts[i] : most;
    return 0;
}

#include "model/format/column_stats.h"

enum { BLOCK = 1024 };

static inline void widen(const uint8_t *restrict bytes, size_t width, size_t count,
                         uint32_t *restrict values) {
    for (size_t i = 0; i < count; i++) {
        values[i] = 0;
        for (size_t byte = 0; byte < width; byte++)
            values[i] |= (uint32_t)bytes[i * width + byte] << 8 * byte;
    }
}

/* For values of up to 3 bytes, as nearly all are. Each block starts with the last one's end. */
BW_VECTORISED static bw_column_stats measure_narrow(const bw_column *column) {
    uint32_t values[BLOCK + 1], highest = (uint32_t)bw_at(column, 0), setbacks = 0;
    uint32_t narrowest = UINT32_MAX, widest = 0;
    for (size_t first = 0; first + 1 < column->count; first += BLOCK) {
        size_t count = bw_min(BLOCK + 1, column->count - first);
        const uint8_t *bytes = (const uint8_t *)column->data + first * column->width;
        if (column->width == 3)
            widen(bytes, 3, count, values);
        else if (column->width == 2)
            widen(bytes, 2, count, values);
        else
            widen(bytes, 1, count, values);
        for (size_t i = 1; i < count; i++) {
            uint32_t step = values[i] - values[i - 1];
            highest = values[i] > highest ? values[i] : highest;
            narrowest = step < narrowest ? step : narrowest;
            widest = step > widest ? step : widest;
            setbacks += values[i] <= values[i - 1];
        }
    }
    return (bw_column_stats){highest, (uint64_t)(int32_t)narrowest, (uint64_t)(int32_t)widest,
                             setbacks};
}

bw_column_stats bw_measure_column(const bw_column *column) {
    if (column->width <= 3 && column->count && column->count <= UINT32_MAX)
        return measure_narrow(column);
    bw_column_stats found = {.highest = column->count ? bw_at(column, 0) : 0,
                             .narrowest_step = UINT64_MAX};
    for (size_t i = 1; i < column->count; i++) {
        uint64_t value = bw_at(column, i), before = bw_at(column, i - 1);
        found.highest = bw_max(found.highest, value);
        found.narrowest_step = bw_min(found.narrowest_step, value - before);
        found.widest_step = bw_max(found.widest_step, value - before);
        found.setbacks += value <= before;
    }
    return found;
}

/* Wilson's interval for a share, from k cases in n, at z standard errors:
 *
 *   (k + z^2 / 2 -+ z sqrt(k (1 - k / n) + z^2 / 4)) / (n + z^2)
 */
#ifndef BW_BASE_WILSON_H
#define BW_BASE_WILSON_H

#include <math.h>

#define BW_Z_95 1.96

typedef struct bw_interval {
    double low, high;
} bw_interval;

static inline bw_interval bw_wilson(double k, double n, double z) {
    double middle = k + z * z / 2, margin = z * sqrt(k * (1 - k / n) + z * z / 4);
    return (bw_interval){(middle - margin) / (n + z * z), (middle + margin) / (n + z * z)};
}

#endif

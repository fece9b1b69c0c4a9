/* The `auto` method: the experts, folded by their fitted weights into one weight for each cell. */
#ifndef BW_METHODS_AUTO_BLEND_H
#define BW_METHODS_AUTO_BLEND_H

#include "methods/auto/experts.h"

/* Fills in the model's bases, bare bases, rests and blend. */
bagwise_status bw_blend_prepare(bagwise_model *model);
void bw_blend_weigh(const bagwise_model *model, bw_term *term);

/* Dividing by the length of the evidence keeps long documents from becoming certain. */
static inline double bw_blend_divisor(double squares) {
    return 0.5 + sqrt(squares);
}

/* The blend is fitted to the classes' real shares. A uniform prior then takes those out again. */
static inline double bw_prior_shift(const bagwise_model *model, size_t class_id) {
    return model->settings.uniform_prior ? -bw_log_share(model, class_id) : 0;
}

/* Fits the parameters and `biases` to the sample, and records how its documents then fare. */
bagwise_status bw_blend_fit(bagwise_model *draft, double *biases, unsigned threads,
                            bagwise_error *error);

#endif

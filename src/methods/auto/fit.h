/* Leaving out each text of the sample, to fit the blend and to learn how good it is. */
#ifndef BW_METHODS_AUTO_FIT_H
#define BW_METHODS_AUTO_FIT_H

#include "methods/auto/experts.h"

/* The blend is fitted to the classes' real shares. A uniform prior then takes those out again. */
static inline double bw_prior_shift(const bagwise_model *model, size_t class_id) {
    return model->settings.uniform_prior ? -bw_log_share(model, class_id) : 0;
}

/* Fits the experts' weights and `biases`, and records how the sample's texts then fare. */
bagwise_status bw_auto_fit(bagwise_model *draft, double *biases, unsigned threads,
                           bagwise_error *error);

#endif

/* Deriving a draft's hints from its keywords, its pool and its sample of labelled texts. */
#ifndef BW_METHODS_AUTO_POOL_H
#define BW_METHODS_AUTO_POOL_H

#include "model/model.h"

/* `*held_out` is NULL if there are no profiles. Otherwise it is the pool expert's opinion of each
 * sampled text, as [text x classes + class], from profiles that owe nothing to it or its
 * near-copies. It lives in the draft's pool. */
bagwise_status bw_derive_hints(bagwise_model *draft, unsigned threads, const float **held_out,
                               bagwise_error *error);

#endif

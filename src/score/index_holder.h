/* A model's index, built at most once and only when enough text is expected to repay it. */
#ifndef BW_SCORE_INDEX_HOLDER_H
#define BW_SCORE_INDEX_HOLDER_H

#include "score/index.h"

typedef struct bw_index_holder bw_index_holder;

bagwise_status bw_index_holder_new(bw_index_holder **holder);
void bw_index_holder_free(bw_index_holder *holder);

/* NULL until bagwise_model_expect has built it. */
const bw_index *bw_model_index(const bagwise_model *model);

#endif

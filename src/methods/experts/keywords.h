/* The expert that goes by the user's keywords. It finds them by their hashes in the model's
 * sample of them, and stores nothing more. */
#ifndef BW_METHODS_EXPERTS_KEYWORDS_H
#define BW_METHODS_EXPERTS_KEYWORDS_H

#include "methods/experts/expert.h"

/* Has the analyzer read a keyword as it will be kept, or refuses one that could not work. */
bagwise_status bw_read_keyword(bw_analyzer *analyzer, bagwise_text keyword, bagwise_error *error);

/* Adds to `matches`, by class, how often its keywords occur in the analyzer's last text. Returns
 * how many of its tokens matched. */
size_t bw_count_keywords(const void *state, const bw_query *query, double *matches);

/* Whether this token, on its own, matches some keyword. */
bool bw_is_keyword(const bagwise_model *model, bagwise_text token);

#endif

/* Finding a training text's near-copies from the sums alone.
 *
 * A document adds the same amount to every term that it holds once. So rare terms that are left
 * with the very same sums, once the text is out, are all in the same few documents. By chance two
 * or three may be; when many are, those documents share a passage with the text. This costs
 * training nothing, and finds copies that are not in the sample. */
#ifndef BW_METHODS_NEAR_COPIES_H
#define BW_METHODS_NEAR_COPIES_H

#include "methods/leave_one_out.h"

/* Adds any near-copies to the documents that come out with the text, whose values are in place.
 * Only a few documents count as such, unless `takes_template` is set and they hold most of the
 * text. */
void bw_add_near_copies(bw_left_out *text, bool takes_template);

/* A short text has too few terms for that, so the sample is searched too. Texts are twins if they
 * have the same class, and differ only in numbers and a few tokens that no other text has. By
 * sampled text, this gives bounds on the documents among it and its twins, or 0 if it has none. */
bagwise_status bw_count_twins(const bagwise_model *model, bw_arena *arena, const bw_range **twins);

/* Whether the query's text is worth asking about below. It needs no bag. */
bool bw_may_be_renumbered(const bw_query *query);

/* Whether a short text is new only in its numbers, as a payee is with another date or reference.
 * Its nodes have been found, and that many of the documents that hold it do not count. */
bool bw_is_renumbered(const bw_query *query, double left_out);

#endif

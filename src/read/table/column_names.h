/* Finding a table's columns by name, and naming them in messages. */
#ifndef READ_COLUMN_NAMES_H
#define READ_COLUMN_NAMES_H

#include "read/table/ranks.h"

void lineup_put_title(bagwise_buffer *out, const lineup *table, size_t index);

/* The column of that name, spelt exactly if possible. */
size_t lineup_find(const lineup *table, bagwise_text name, size_t *matches);

size_t lineup_find_untaken(const lineup *table, bagwise_text name);

/* Takes the first name off a list such as A,B,C. One that itself holds a comma is kept whole, but
 * "A,B" within a longer list is two names if A is one. */
bagwise_text lineup_take_name(const lineup *table, bagwise_text *list);

/* Lists the columns of the given rank, or all if `rank_of` is NULL. */
const char *lineup_list(const lineup *table, input *source, ranking *rank_of, int rank);

bool lineup_find_given(const lineup *table, input *source, const char *option, bagwise_text given,
                       size_t *index, bagwise_error *error);

#endif

/* Finding a table's columns by name or place, and naming them in messages. */
#ifndef READ_COLUMN_NAMES_H
#define READ_COLUMN_NAMES_H

#include "read/table/ranks.h"

/* For a message, as in "a", "b" and column 3. */
const char *column_titles(const column_set *table, input *source, column_indices some);

/* As an option would list them, or NULL if they have no names. */
const char *column_names(const column_set *table, input *source, column_indices some);

/* Lists those that are not taken and have at least that rank, or all for a rank of 0. */
const char *column_list(const column_set *table, input *source, column_job job, int rank);

/* The one column of that name, spelt exactly if possible, or NULL. `matches` may be NULL. */
table_column *column_named(const column_set *table, bagwise_text name, size_t *matches);

/* Takes the first name off a list such as A,B,C. One that itself holds a comma is kept whole, but
 * "A,B" within a longer list is two names if A is one. */
bagwise_text column_take_name(const column_set *table, bagwise_text *list);

/* The indices that a number from 1, or a range such as 12-61, stands for. Else it ends at 0. */
bw_range column_places(bagwise_text given);

/* Takes the next name, number or range off the list that `option` gave, which was `whole`. */
bool column_take_given(const column_set *table, input *source, const char *option,
                       const char *whole, bagwise_text *list, bw_range *found,
                       bagwise_error *error);

#endif

/* Finding things in the sorted tables, with no index. */
#ifndef BW_MODEL_SEARCH_H
#define BW_MODEL_SEARCH_H

#include "model/tables.h"

/* The first place that is not below the value or text. */
size_t bw_column_lower_bound(const bw_column *sorted, uint64_t value);
size_t bw_strings_lower_bound(const bw_strings *sorted, bagwise_text text);

/* The first place that has it, or BW_NO_ID. */
uint32_t bw_column_find(const bw_column *sorted, uint64_t value);
uint32_t bw_find_string(const bw_strings *sorted, bagwise_text text);

/* The most nodes that the next two take. They work on all at once, so that the misses overlap. */
#define BW_SEARCH_RUN 128

/* Replaces each token with the node that it makes after its parent. Any may be BW_NO_ID. */
void bw_find_children(const bw_tables *tables, unsigned level, const uint32_t *parents,
                      uint32_t *tokens, size_t count);
void bw_prefetch_nodes(const bw_level *level, const uint32_t *nodes, size_t count);

/* The leads (see BW_LEAD_TOKENS) are this many nodes at the start of level 2. */
size_t bw_lead_count(const bw_tables *tables);

/* The node of the level above that a node extends. */
uint32_t bw_parent_of(const bw_tables *tables, unsigned level, size_t node);

/* The value after `key` in a list of keys and values, or NULL. */
const char *bw_find_value(const bw_strings *pairs, const char *key);

#endif

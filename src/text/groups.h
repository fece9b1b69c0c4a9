/* Gathers copies and near-copies of a text into groups, in linear time. */
#ifndef BW_TEXT_GROUPS_H
#define BW_TEXT_GROUPS_H

#include "text/analyzer.h"

typedef struct bw_member {
    uint64_t group; /* the lowest content hash in it */
    uint64_t hash;  /* of its own content */
    uint64_t document;
} bw_member;

/* Fills `members[count]`, in order of group and then of hash. */
bagwise_status bw_group_copies(const bw_text_rules *rules, const bagwise_document *documents,
                               size_t count, unsigned threads, bw_member *members,
                               bagwise_error *error);

#endif

/* Which texts a trainer holds, and under which labels. The sums alone could not tell forgetting
 * that a document was never learnt, nor correcting what its labels were. */
#ifndef BW_TRAIN_FINGERPRINTS_H
#define BW_TRAIN_FINGERPRINTS_H

#include "model/tables.h"
#include "os/threads.h"
#include "text/lexicon.h"

typedef struct bw_fingerprint {
    uint64_t text;
    uint32_t label_set;
    uint32_t copies : 31, chosen : 1;
} bw_fingerprint;

typedef BW_ARRAY(bw_fingerprint) bw_fingerprint_list;

typedef struct bw_member {
    uint64_t class_hash;
    bagwise_text label;
} bw_member;

/* Starts zeroed, but for its lock. */
typedef struct bw_fingerprints {
    bw_fingerprint_list list;
    bw_slots index; /* by text; made when the first is looked up */
    size_t indexed;
    bw_seed seed;
    bool has_combined;

    bw_mutex lock;   /* guards the label sets */
    bw_lexicon sets; /* numbers them by the sum of their classes' hashes */
    BW_ARRAY(struct bw_label_set {
        bw_range members; /* each is the set of that class alone */
        bw_range label;   /* of such a set */
    })
    by_set;
    bw_ids members;
    bw_bytes labels;
} bw_fingerprints;

/* Gives the number of a set of distinct classes. Any thread may call this. */
bagwise_status bw_number_label_set(bw_fingerprints *all, const bw_member *members, size_t count,
                                   uint32_t *label_set);

/* A set's labels, valid until another set is numbered. */
typedef BW_ARRAY(bagwise_text) bw_label_list;
bagwise_status bw_list_label_set(const bw_fingerprints *all, uint32_t label_set,
                                 bw_label_list *labels);

/* The first empties `more`. */
bagwise_status bw_fingerprints_take(bw_fingerprints *all, bw_fingerprint_list *more);
bagwise_status bw_fingerprints_load(bw_fingerprints *all, const bw_tables *tables, bool tags);

/* Lists the ways that a text is held, with its copies in each. A document learnt under
 * format 1 is found only under a single label, or a set that has been numbered. */
bagwise_status bw_fingerprints_find(bw_fingerprints *all, uint64_t text,
                                    bw_fingerprint_list *found);

/* Takes some copies out, if that many are `held`. If they are held only as chosen and `gone` is
 * not, or the other way round, it says so in `gone`. */
bagwise_status bw_fingerprints_remove(bw_fingerprints *all, bw_fingerprint *gone, bool *held);

/* Fills in the fingerprints of tables that have their classes. Then `all` can only be released. */
bagwise_status bw_fingerprints_store(bw_fingerprints *all, unsigned threads, bw_tables *tables,
                                     bw_arena *arena, bagwise_error *error);
void bw_fingerprints_release(bw_fingerprints *all);

#endif

/* One round of training: a copy of the store, and all that the page wants from a model of it.
 * Taking the copy is quick. The rest needs no lock, and runs in the background. */
#ifndef SERVER_TEACH_ROUND_H
#define SERVER_TEACH_ROUND_H

#include "server/teach/store.h"

enum {
    ROUND_BATCH = 24,
    HALVES = 2,        /* of the items: the even and the odd */
    FEWEST_CHECKS = 10 /* with fewer, an estimate's margin is wider than it is worth */
};

#define ROUND_MAKER "teach" /* each model's BAGWISE_NOTE_MADE_BY */

/* The model never learns this category. Texts that say nothing are no topic, and it would look for
 * one among the unlabelled texts. */
#define NO_ANSWER "no answer"

typedef BW_ARRAY(char *) word_list;
typedef struct share_list {
    bagwise_share *items;
    size_t count;
} share_list;

typedef struct teach_round {
    uint64_t revision;
    const dataset *data;
    bool tags, has_partial;
    bw_arena memory;
    bagwise_text *names;              /* of the categories */
    size_t category_count, no_answer; /* the last may be BAGWISE_NONE */
    BW_ARRAY(entry) entries;
    const entry **answers; /* for each item; NULL if it has none, but it may be partial */
    BW_ARRAY(bagwise_document) keywords;
    size_t most_rejected; /* keywords, in one category */

    bagwise_model *model;   /* NULL until two categories have a label or a keyword */
    bagwise_scorer *scorer; /* for whoever holds the session's lock */
    bagwise_rule rule;
    bagwise_model *held_out[HALVES]; /* each has learnt no label of that half; may be NULL */
    word_list *suggested;            /* by class */
    size_t batch[ROUND_BATCH];       /* the items most worth labelling */
    size_t batch_count;
    size_t checks;     /* the items in the random sample, which are the first */
    share_list shares; /* of the whole input; none while it is too early */
} teach_round;

bagwise_status round_new(const label_store *from, teach_round **round);
void round_free(teach_round *self);

/* It sets `tags` in the options. */
bagwise_status round_train(teach_round *self, bagwise_options *options, unsigned threads,
                           bagwise_error *error);

typedef struct named_category {
    const char *name;
    double probability;
} named_category;

/* A text's categories: those in the person's entry and, unless that is whole, the model's. */
typedef struct verdict {
    BW_ARRAY(named_category) given;
    size_t own;      /* the first so many are the person's */
    bool is_guessed; /* the model has answered, if only with no tag */
} verdict;

#define SCOPED_VERDICT SCOPED(verdict_release) verdict
static inline void verdict_release(verdict *self) {
    BW_RELEASE(self->given);
}

/* `self` and `said` may be NULL. */
bagwise_status round_judge(const teach_round *self, const label_store *store, const entry *said,
                           bagwise_text text, verdict *found, bagwise_error *error);

static inline bool round_learns(const teach_round *self, const entry *given) {
    return given->state != SKIPPED && !category_set_has(&given->categories, self->no_answer);
}

static inline bool round_has_shares(const teach_round *self) {
    return self->checks >= bw_min(FEWEST_CHECKS, self->data->items.count);
}

/* An entry as the library takes it. `labels` has room for MAX_TAGS. */
bagwise_document round_document(const teach_round *self, const entry *given, bagwise_text *labels);

/* Topics among some of the items with no answer: all of them or, with a model, those new to it. */
typedef struct proposal {
    bagwise_topics *topics;
    size_t *items; /* of the topics' documents */
    size_t count;
} proposal;

bagwise_status round_propose(const teach_round *self, const bagwise_options *options,
                             unsigned threads, proposal *made, bagwise_error *error);
void proposal_release(proposal *self);

/* shares.c: each category's share of the whole input or, given a `column`, of each value in it;
 * the largest first. They lie in `memory`. */
bagwise_status round_shares(const teach_round *self, const char *column, unsigned threads,
                            share_list *shares, bw_arena *memory, bagwise_error *error);

#endif

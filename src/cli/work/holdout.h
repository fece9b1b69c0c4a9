/* Labels each training document with a model that has seen neither it nor any copy of it. */
#ifndef CLI_WORK_HOLDOUT_H
#define CLI_WORK_HOLDOUT_H

#include "input/corpus.h"

typedef struct verdict {
    bagwise_answer answer; /* the class is numbered as in the whole model */
    size_t given;          /* the likeliest of the document's own classes */
    double log_ratio;      /* ln(P(given) / P(best)); 0 if right, -inf if the class was unknown */
} verdict;

typedef struct holdout {
    bagwise_options *options;
    corpus corpus;
    bagwise_model *whole; /* trained on every document */
    verdict *verdicts;    /* one for each document */
    size_t folds;

    struct member *members; /* the documents, with copies of a text next to each other */
    struct group *groups;   /* each distinct text's stretch of `members` */
    size_t group_count;
} holdout;

/* Reads the input and trains the whole model. The caller frees `self` even after a failure. */
bool holdout_prepare(invocation *call, holdout *self);
void holdout_free(holdout *self);

/* Either fills in the verdicts. The second is quicker, and only for the auto method. */
bool holdout_by_folds(invocation *call, holdout *self);
bool holdout_one_by_one(invocation *call, holdout *self);

#endif

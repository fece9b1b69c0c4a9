/* How well each column of a table suits the job of text, and of label. */
#ifndef READ_RANKS_H
#define READ_RANKS_H

#include "read/table/labels.h"
#include "read/table/names.h"

typedef enum column_job { JOB_TEXT, JOB_LABEL } column_job;

/* 0 is for not at all, and a higher rank beats any lower one. */
enum {
    TEXT_LAST_RESORT = 1,
    TEXT_UNLIKELY,
    TEXT_BLANK,
    TEXT_BY_CONTENT,
    TEXT_BY_NAME,
    TEXT_ITSELF
};

enum {
    LABEL_LAST_RESORT = 1,
    LABEL_UNREPEATED,
    LABEL_BY_CONTENT,
    LABEL_BY_NAME,
    LABEL_EXPECTED,
    LABEL_ITSELF
};

typedef struct table_column {
    const char *name; /* "" if it has none */
    name_role role; /* that the file declares, or else that its name gives and content bears out */
    bool is_deep;   /* it lies deep in JSON, so only a usual name makes it a candidate */
    bool is_list;   /* its cells are the items of lists, joined */

    /* The rest is set by rank_columns. */
    const char *example;
    column_profile profile;
    label_form form;
    bool is_subject;     /* its name is a subject line's, and its values vary */
    bool is_body;        /* it is like the text under a subject line */
    bool is_prose;       /* it holds phrases that vary, and not classes, names or figures */
    bool holds_expected; /* most of its values are expected labels */
    int rank[2];         /* for each job */
    bool taken;
} table_column;

typedef struct column_set {
    table_column *all;
    size_t width;
    const grid *sample;
    size_t first; /* the sample's first row of data */
    bool named;
} column_set;

typedef BW_ARRAY(size_t) column_indices;

void rank_columns(column_set *self, const read_options *options);

/* The best rank among the columns that are not taken, and the wordiest two that have it. */
typedef struct top_rank {
    int rank;
    table_column *best, *second; /* may be NULL */
} top_rank;

top_rank top_rank_for(const column_set *self, column_job job);

/* Its mean number of words in a row. */
static inline double column_bulk(const table_column *self) {
    const column_profile *profile = &self->profile;
    return profile->words * (double)profile->filled / (double)bw_max(profile->rows, 1);
}

static inline bool column_is_sparse(const table_column *self) {
    return 2 * self->profile.filled < self->profile.rows;
}

#endif

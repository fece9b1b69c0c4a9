/* How well each column of a table suits the job of text, or of label. */
#ifndef READ_RANKS_H
#define READ_RANKS_H

#include "read/table/labels.h"
#include "read/table/names.h"

/* What the format says of a column. */
typedef enum column_standing {
    COLUMN_ORDINARY,
    COLUMN_CLASS, /* the file marks it as the label */
    COLUMN_DEEP   /* it lies deep in JSON, so only a usual name makes it a candidate */
} column_standing;

typedef struct table_column {
    const char *name; /* "" if it has none */
    column_standing standing;
    bool is_list; /* its cells are the items of lists, joined */

    /* The rest is set by lineup_profile. */
    const char *example;
    name_role role; /* that its name gives, if its content bears that out */
    column_profile profile;
    label_form form;
    bool is_subject;    /* its name is a subject line's, and its values vary */
    bool holds_classes; /* most of its values are classes of the model */
    bool taken;
} table_column;

typedef struct lineup {
    table_column *all;
    size_t width;
    const grid *sample;
    size_t first; /* the sample's first row of data */
    bool named;
} lineup;

void lineup_profile(lineup *self, const read_options *options);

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
    LABEL_BY_MODEL,
    LABEL_ITSELF
};

/* 0 for not at all, and a higher rank beats any lower one. */
typedef int ranking(const lineup *self, const table_column *candidate);
ranking rank_as_text, rank_as_label;

/* As for text, but a subject line is out of the running. */
ranking rank_as_body;

/* As for a label, but a usual name and an outcome such as "sentiment" are equals. */
ranking rank_as_rival;

/* As for a label, but 0/1 columns are out of the running. */
ranking rank_beside_flags;

typedef struct contest {
    int rank;
    size_t best, second; /* the wordiest two of that rank, among those not taken */
} contest;

contest hold_contest(const lineup *self, ranking *rank_of);

/* The column's rank, or 0 if it is out of the running. */
int rank_in_contest(const lineup *self, ranking *rank_of, const table_column *candidate);

/* Its mean number of words in a row. */
double column_bulk(const table_column *candidate);

/* Whether it holds phrases that vary, and not classes, names of one word or figures. */
bool column_is_prose(const table_column *candidate);

/* Whether it is a 0/1 column that may stand for a class. */
bool lineup_is_flag(const lineup *self, size_t index);

/* What the 0/1 columns hold, taken together. */
typedef struct flag_counts {
    size_t columns;
    size_t used;           /* those that have a 1 */
    size_t of_model;       /* those that are named for a class of the model */
    size_t of_label_names; /* those with a usual name for a label */
    size_t first, last;
    bool one_in_each_row;
} flag_counts;

flag_counts count_flags(const lineup *self, const read_options *options);

/* `named` is the contest for a single label column. */
bool flags_are_classes(flag_counts flags, contest named);

#endif

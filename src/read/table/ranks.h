/* How well each column of a table suits the job of text, or of label. */
#ifndef READ_RANKS_H
#define READ_RANKS_H

#include "read/table/columns.h"
#include "read/table/names.h"

typedef struct column {
    const char *name; /* "" if it has none */
    const char *example;
    name_role role;
    column_profile profile;
    bool is_subject;    /* its name is a subject line's, and its values vary */
    bool holds_classes; /* most of its values are classes of the model */
    bool taken;
} column;

typedef struct lineup {
    column *all;
    size_t width;
    bool complete; /* the profiles are of every row */
    bool named;
} lineup;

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
typedef int ranking(const lineup *self, const column *candidate);
ranking rank_as_text, rank_as_label;

/* As for text, but a subject line is out of the running. */
ranking rank_as_body;

typedef struct contest {
    int rank;
    size_t best, second; /* the wordiest two of that rank, among those not taken */
} contest;

contest hold_contest(const lineup *self, ranking *rank_of);

/* Its mean number of words in a row. */
double column_bulk(const column *candidate);
bool column_repeats(const column *candidate);

#endif

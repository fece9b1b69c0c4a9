/* The forms that labels take in a table's cells, and how a row's labels are read. */
#ifndef READ_LABELS_H
#define READ_LABELS_H

#include "read/input.h"
#include "read/table/grid.h"

#define NO_COLUMN SIZE_MAX

typedef enum label_form {
    FORM_NAMES,   /* billing, or ['billing', 'urgent'] */
    FORM_NUMBERS, /* [3, 17] */
    /* The rest are indicators, which say yes or no to each class. */
    FORM_FLAG,   /* 1, in the class's own column */
    FORM_PLACES, /* [0, 1, 0], for the classes 0, 1 and 2 */
    FORM_KEYS    /* {"billing": 1, "urgent": 0} */
} label_form;

typedef struct label_column {
    size_t index;
    label_form form;
    const char *name; /* a flag's class */
    bool is_list;     /* the format has parted its labels already */
    char separator;   /* between the labels in a cell, or 0 */
    bool is_unseen;   /* it may list several, but its first rows are all blank */
    bool blank_is_no; /* it has no zeros; else a blank leaves a class open */
    size_t classes;   /* the most that one of its cells speaks of */
} label_column;

typedef struct label_layout {
    label_column *columns;
    size_t count;
    size_t verdict;  /* where Prodigy says accept, reject or ignore of a label; or NO_COLUMN */
    size_t labeller; /* "labelled_by", or NO_COLUMN */
} label_layout;

typedef enum flag { FLAG_OTHER, FLAG_BLANK, FLAG_NO, FLAG_YES } flag;

/* 0, 1, true, false or a cross. With `loosely`, also yes, no, and -1 for a blank. */
flag flag_of(bagwise_text cell, bool loosely);

/* Whether a list of labels, each followed by a NUL, has this one in any case. */
bool labels_include(bagwise_text list, bagwise_text label);

/* The form of every filled cell from row `first` on. */
label_form labels_form(const grid *sample, size_t first, size_t column, bool loosely);

/* Works out from the sample how the columns, which have their first few fields set, are read. */
bool labels_settle(label_layout *self, input *source, const grid *sample, size_t first,
                   bagwise_error *error);

/* A row's cell as UTF-8 that lives with the batch. */
typedef bagwise_text cell_getter(const void *row, read_batch *batch, size_t column);

/* Adds the row's labels and then its record, unless the row is one to pass over. */
bool labels_add_record(const label_layout *self, read_batch *batch, cell_getter *cell_of,
                       const void *row, read_record *record, bagwise_error *error);

#endif

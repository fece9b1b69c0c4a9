/* The distinct texts of the input, and the input given back with their categories. */
#ifndef SERVER_TEACH_DATASET_H
#define SERVER_TEACH_DATASET_H

#include "base/error.h"
#include "base/hash.h"
#include "read/read.h"
#include "read/support/span.h"

#define DATASET_MAX_BYTES ((size_t)1 << 30)

enum { MOST_COMMON_ITEMS = 20 };

/* Texts that differ only in case, spacing or a full stop at the end are one item. */
typedef struct dataset_item {
    bw_wide_hash hash;
    bagwise_text text; /* as it first came */
    size_t rows;
    bool is_common; /* so many rows have it that it is asked about, and not left to an estimate */
} dataset_item;

/* Items are in the order of their hashes. That is a shuffle, and the same one at every start, so
 * any stretch of them is a random sample. */
typedef struct dataset {
    const char *path;
    read_options reading;
    BW_ARRAY(dataset_item) items;
    bagwise_text *texts;              /* the items' texts, as the library takes them */
    size_t rows;                      /* that are not blank */
    size_t common[MOST_COMMON_ITEMS]; /* the commonest first */
    size_t common_count;
    bool is_table;   /* it can be given back with more columns; else a list stands in for it */
    unsigned naming; /* from 2, a number that ends their names, as the input has the plain ones */
    char *layout, *doubt, *text_columns; /* as read_layout has them; may be NULL */
    bagwise_buffer columns;              /* those to group rows by, each followed by a NUL */
    bagwise_buffer bytes, download_name;
} dataset;

/* Close it even if this fails. */
bagwise_status dataset_open(dataset *self, const char *path, const read_options *options,
                            bagwise_error *error);
void dataset_close(dataset *self);

/* Sets `item` to the one that has this text, or BAGWISE_NONE. */
bagwise_status dataset_find(const dataset *self, bagwise_text text, size_t *item);

typedef bagwise_status record_visitor(void *context, const read_record *record,
                                      bagwise_error *error);

/* Reads any input from start to end. */
bagwise_status read_each_record(const char *path, const read_options *options,
                                record_visitor *visit, void *context, bagwise_error *error);

enum { CELL_CATEGORY, CELL_LABELLED_BY, CELL_CONFIDENCE, CELLS };

typedef struct download {
    /* Sets the cells of one row, which start empty. They need last only until the next call. */
    bagwise_status (*label)(void *context, bagwise_text text, bagwise_text cells[CELLS],
                            bagwise_error *error);
    void *context;
    bool tags;                 /* the category's cell is a READ_CELL_LIST */
    const read_sheet *summary; /* for a workbook; may be NULL */
} download;

/* Reads the input again, as it is now, and adds it to `out` with those cells. */
bagwise_status dataset_annotate(const dataset *self, const download *wanted, bagwise_buffer *out,
                                bagwise_error *error);

#endif

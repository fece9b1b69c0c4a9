/* The distinct texts of the input, and the input given back with their categories. */
#ifndef SERVER_TEACH_POOL_H
#define SERVER_TEACH_POOL_H

#include "base/buffer.h"
#include "read/read.h"

#define POOL_MAX_BYTES ((size_t)1 << 30)

typedef struct pool_item {
    uint64_t hash;
    bagwise_text text;
    size_t rows; /* that have this text */
} pool_item;

/* Items are in the order of their hashes. That is a shuffle, and the same one in every sitting, so
 * any stretch of them is a random sample. */
typedef struct text_pool {
    const char *path;
    read_options reading;
    BW_ARRAY(pool_item) items;
    bagwise_text *texts; /* the items' texts, as the library takes them */
    size_t rows;         /* that are not blank */
    bool is_table;       /* it can be given back with more columns; else a list stands in for it */
    unsigned naming; /* from 2, a number that ends their names, as the input has the plain ones */
    char *layout, *doubt, *text_columns; /* as read_layout has them; may be NULL */
    bagwise_buffer bytes, download_name;
} text_pool;

/* Close it even if this fails. */
bagwise_status pool_open(text_pool *self, const char *path, const read_options *options,
                         bagwise_error *error);
void pool_close(text_pool *self);

/* The item that has this text, or BAGWISE_NONE. */
size_t pool_find(const text_pool *self, bagwise_text text);

typedef bagwise_status record_visitor(void *context, const read_record *record,
                                      bagwise_error *error);

/* Reads any input from start to end. */
bagwise_status read_each_record(const char *path, const read_options *options,
                                record_visitor *visit, void *context, bagwise_error *error);

enum { CELL_CATEGORY, CELL_LABELLED_BY, CELL_CONFIDENCE, CELLS };

/* Sets the cells of one row, which start empty. They need last only until the next call. */
typedef bagwise_status row_labeller(void *context, bagwise_text text, bagwise_text cells[CELLS],
                                    bagwise_error *error);

/* Reads the input again, as it is now, and adds it to `out` with those cells. */
bagwise_status pool_annotate(const text_pool *self, row_labeller *label, void *context,
                             bagwise_buffer *out, bagwise_error *error);

#endif

/* A JSON record as a table's row. Each path of keys is a field, such as "fields.summary". A path
 * goes through lists as if they were not there, so a field may have several values. In a record
 * that is a list, the places are the keys 1, 2 and so on. The case of a key does not matter, unless
 * one object has it in two. */
#ifndef READ_JSON_FIELDS_H
#define READ_JSON_FIELDS_H

#include "read/read.h"
#include "read/support/span.h"

#include <json.h>

enum { MOST_KEYS = 1000 };

typedef struct field {
    const char *path;
    bool is_deep;          /* it lies in a list's objects, or under more than three keys */
    bool is_list;          /* in some record */
    bool is_map;           /* its value is an object with a 0/1 key for each class */
    bool has_twin;         /* another's path differs only in case, so its own must be exact */
    bool has_figures;      /* in this record, it is a list of nothing but numbers */
    bagwise_buffer values; /* each followed by a NUL */
} field;

typedef struct fields {
    BW_ARRAY(field) all;
    /* If this is set, new paths become fields. Otherwise only those in `all` are read. */
    const read_options *finding;
    bool only_given;    /* and only those that an option names */
    size_t plain_count; /* of the fields that are not deep; past MOST_KEYS, no more are added */
    size_t last_found;
    bagwise_buffer path;
    const struct path_key *last_key; /* of those in `path` that are an object's and have a value */
    text_store strings;
} fields;

/* Replaces each field's values with the record's. */
void fields_read(fields *self, json_object *record);
void fields_release(fields *self);

/* Appends the values with `separator` between them. */
void field_join(const field *self, const char *separator, bagwise_buffer *out);

#endif

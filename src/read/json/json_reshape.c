#include "read/json/json_reshape.h"

#include "read/table/names.h"

static bool is_array(json_object *value) {
    return json_object_is_type(value, json_type_array);
}

static bool is_object(json_object *value) {
    return json_object_is_type(value, json_type_object);
}

static size_t size_of(json_object *value) {
    if (is_array(value))
        return json_object_array_length(value);
    return is_object(value) ? (size_t)json_object_object_length(value) : 0;
}

static const char *first_key(json_object *value) {
    return is_object(value) && size_of(value)
               ? lh_entry_k(lh_table_head(json_object_get_object(value)))
               : "";
}

static void append_row(GString *lines, json_object *row) {
    g_string_append(lines, json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE));
    g_string_append_c(lines, '\n');
}

/* {"tickets": [{...}, {...}], "count": 2}. A short list beside a text or a label is only a part of
 * one record. */
static bool from_wrapped_list(json_object *whole, GString *lines) {
    enum { LONG_LIST = 10 };
    json_object *list = NULL;
    bool like_record = false;
    json_object_iter each;
    json_object_object_foreachC(whole, each) {
        if (!is_array(each.val) || !is_object(json_object_array_get_idx(each.val, 0))) {
            like_record |= name_role_of(each.key, true) >= NAME_LABEL;
            continue;
        }
        /* Of several lists, such as "train" and "test", none is the table. */
        if (list)
            return false;
        list = each.val;
    }
    if (like_record && size_of(list) < LONG_LIST)
        return false;
    for (size_t i = 0; i < size_of(list); i++)
        append_row(lines, json_object_array_get_idx(list, i));
    return list != NULL;
}

/* {"columns": ["text", "label"], "data": [["hi", "a"], ["ho", "b"]]} */
static bool from_named_rows(json_object *whole, GString *lines) {
    json_object *names = json_object_object_get(whole, "columns");
    json_object *rows = json_object_object_get(whole, "data");
    if (!is_array(names) || !is_array(rows))
        return false;
    for (size_t i = 0; i < size_of(rows); i++) {
        json_object *cells = json_object_array_get_idx(rows, i);
        if (!is_array(cells) || size_of(cells) != size_of(names))
            return false;
        g_autoptr(json_object) row = json_object_new_object();
        for (size_t j = 0; j < size_of(names); j++) {
            const char *name = json_object_get_string(json_object_array_get_idx(names, j));
            json_object_object_add(row, name ? name : "",
                                   json_object_get(json_object_array_get_idx(cells, j)));
        }
        append_row(lines, row);
    }
    return true;
}

static void append_across(json_object *whole, const char *key, size_t index, GString *lines) {
    g_autoptr(json_object) row = json_object_new_object();
    json_object_iter column;
    json_object_object_foreachC(whole, column) {
        json_object *cell = key ? json_object_object_get(column.val, key)
                                : json_object_array_get_idx(column.val, index);
        json_object_object_add(row, column.key, json_object_get(cell));
    }
    append_row(lines, row);
}

/* Columns, as {"text": ["hi", "ho"], ...} or {"text": {"0": "hi", "1": "ho"}, ...}; or rows under
 * their ids, as {"7": {"text": "hi"}, "8": {"text": "ho"}}. */
static bool from_parallel_values(json_object *whole, GString *lines) {
    json_object *first = json_object_object_get(whole, first_key(whole));
    bool named = false, even = size_of(first) > 1;
    json_object_iter each;
    json_object_object_foreachC(whole, each) {
        if (json_object_get_type(each.val) != json_object_get_type(first) ||
            strcmp(first_key(each.val), first_key(first)) != 0)
            return false;
        named |= name_role_of(each.key, true) >= NAME_MAYBE_TEXT;
        even &= size_of(each.val) == size_of(first);
    }
    if (is_array(first)) {
        for (size_t i = 0; even && i < size_of(first); i++)
            append_across(whole, NULL, i, lines);
        return even;
    }
    if (!is_object(first))
        return false;
    bool by_columns = named || (g_ascii_isdigit(*first_key(first)) && even);
    if (by_columns ? !even : size_of(whole) < 2)
        return false;
    json_object_object_foreachC(by_columns ? first : whole, each) {
        if (by_columns)
            append_across(whole, each.key, 0, lines);
        else
            append_row(lines, each.val);
    }
    return true;
}

bool json_reshape(json_object *whole, GString *lines) {
    return from_named_rows(whole, lines) || from_wrapped_list(whole, g_string_truncate(lines, 0)) ||
           from_parallel_values(whole, lines);
}

#include "read/json/reshape.h"

#include "base/json.h"
#include "read/table/grid.h"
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

static json_object *first_item(json_object *list) {
    return is_array(list) ? json_object_array_get_idx(list, 0) : NULL;
}

static const char *first_key(json_object *value) {
    return is_object(value) && size_of(value)
               ? lh_entry_k(lh_table_head(json_object_get_object(value)))
               : "";
}

/* `key` is NULL for a whole row. */
static void append_value(bagwise_buffer *lines, const char *key, json_object *value) {
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
    out_of_memory |= !text;
    if (key)
        bw_json_key(lines, bw_text_of(key));
    bw_put(lines, text ? text : "");
    bw_put(lines, key ? "" : "\n");
}

/* {"columns": ["text", "label"], "data": [["hi", "a"], ["ho", "b"]]} */
static bool from_named_rows(json_object *whole, bagwise_buffer *lines) {
    json_object *names = json_object_object_get(whole, "columns");
    json_object *rows = json_object_object_get(whole, "data");
    if (!is_array(names) || !is_array(first_item(rows)))
        return false;
    for (size_t i = 0; i < size_of(rows); i++) {
        json_object *cells = json_object_array_get_idx(rows, i);
        if (!is_array(cells) || size_of(cells) != size_of(names))
            return false;
        bw_put(lines, "{");
        for (size_t j = 0; j < size_of(names); j++) {
            const char *name = json_object_get_string(json_object_array_get_idx(names, j));
            append_value(lines, name ? name : "", json_object_array_get_idx(cells, j));
        }
        bw_put(lines, "}\n");
    }
    return true;
}

/* A list of objects, or of lists, at any depth of objects. */
typedef struct candidate {
    json_object *list;
    const char *key, *path;
    bool has_text; /* by the names in its first record */
} candidate;

typedef struct search {
    BW_ARRAY(candidate) found;
    text_store strings;
    bool like_record; /* a text or a label stands beside the lists */
} search;

static void release_search(search *self) {
    BW_RELEASE(self->found);
    store_release(&self->strings);
}

static bool names_text(json_object *record) {
    if (!is_object(record))
        return false;
    json_object_iter each;
    json_object_object_foreachC(record, each) {
        if (name_role_of(each.key, true) >= NAME_TEXT || names_text(each.val))
            return true;
    }
    return false;
}

static void find_lists(search *self, json_object *object, const char *outer, size_t depth) {
    enum { DEEPEST = 4 };
    json_object_iter each;
    json_object_object_foreachC(object, each) {
        json_object *first = first_item(each.val);
        bool is_list = is_object(first) || is_array(first);
        if (!is_list && !is_object(each.val)) {
            self->like_record |= name_role_of(each.key, true) >= NAME_LABEL;
            continue;
        }
        const char *path =
            store_format(&self->strings, "%s%s%s", outer, *outer ? "." : "", each.key);
        if (is_list)
            PUSH(self->found, (candidate){each.val, each.key, path, names_text(first)});
        else if (depth < DEEPEST)
            find_lists(self, each.val, path, depth + 1);
    }
}

static bool has_examples(json_object *record) {
    if (!is_object(record))
        return false;
    json_object_iter each;
    json_object_object_foreachC(record, each) {
        if (is_array(each.val) && name_is_examples(each.key))
            return true;
    }
    return false;
}

/* Such as "train" and "test". */
static bool are_alike(const candidate *one, const candidate *other) {
    json_object *first = first_item(one->list), *second = first_item(other->list);
    return one->has_text == other->has_text &&
           (is_array(first) ? is_array(second) && size_of(first) == size_of(second)
                            : strcmp(first_key(first), first_key(second)) == 0);
}

/* The records are the longest list that has texts, unless another is like it. */
static bool choose_list(const input *source, const search *all, const candidate **chosen,
                        bagwise_error *error) {
    enum { LONG_LIST = 10, LONGEST_SHOWN = 400 };
    const char *given = source->options->sheet;
    const candidate *best = all->found.items, *end = best + all->found.count;
    for (const candidate *each = best; each < end; each++) {
        if (option_is(given, each->key) || option_is(given, each->path)) {
            *chosen = each;
            return true;
        }
        if (each->has_text == best->has_text ? size_of(each->list) > size_of(best->list)
                                             : each->has_text)
            best = each;
    }
    /* A short list beside a text or a label is only a part of one record. */
    if (!given && all->like_record && size_of(best->list) < LONG_LIST &&
        !has_examples(first_item(best->list)))
        return true;
    SCOPED_BUFFER names = {0};
    size_t rivals = 0;
    for (const candidate *each = all->found.items; each < end && names.count < LONGEST_SHOWN;
         each++)
        if (given || are_alike(each, best))
            bw_format(&names, "%s\"%s\"", rivals++ ? ", " : "", each->path);
    *chosen = best;
    return (rivals == 1 && !given) ||
           fail(error, source->name, 0, "the table could be in any of %s; choose with `sheet`",
                bw_buffer_string(&names));
}

static void append_across(json_object *whole, const char *key, size_t index,
                          bagwise_buffer *lines) {
    json_object_iter column;
    bw_put(lines, "{");
    json_object_object_foreachC(whole, column) {
        append_value(lines, column.key,
                     key ? json_object_object_get(column.val, key)
                         : json_object_array_get_idx(column.val, index));
    }
    bw_put(lines, "}\n");
}

/* {"billing": ["a text", "another"], "repair": [...]} */
static void from_classes(json_object *whole, bagwise_buffer *lines) {
    json_object_iter each;
    json_object_object_foreachC(whole, each) {
        for (size_t i = 0; i < size_of(each.val); i++) {
            bw_put(lines, "{");
            bw_json_string(lines, "label", each.key);
            append_value(lines, "text", json_object_array_get_idx(each.val, i));
            bw_put(lines, "}\n");
        }
    }
}

/* Whether most of its items are strings of several words, and differ from the one before. */
static bool holds_texts(json_object *list) {
    size_t texts = 0;
    const char *before = "";
    for (size_t i = 0; is_array(list) && i < size_of(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        const char *text =
            json_object_is_type(item, json_type_string) ? json_object_get_string(item) : "";
        texts += cell_words(text) > 1 && strcmp(text, before) != 0;
        before = text;
    }
    return 2 * texts > size_of(list);
}

/* Columns, as {"text": ["hi", "ho"], ...} or {"text": {"0": "hi", "1": "ho"}, ...}; rows under
 * their ids, as {"7": {"text": "hi"}, "8": {"text": "ho"}}; or texts under their classes. */
static void from_parallel_values(json_object *whole, bagwise_buffer *lines) {
    json_object *first = json_object_object_get(whole, first_key(whole));
    size_t of_texts = 0;
    bool named = false, labelled = false, even = size_of(first) > 1;
    json_object_iter each;
    json_object_object_foreachC(whole, each) {
        if (json_object_get_type(each.val) != json_object_get_type(first) ||
            strcmp(first_key(each.val), first_key(first)) != 0)
            return;
        name_role role = name_role_of(each.key, true);
        named |= role >= NAME_MAYBE_TEXT;
        labelled |= role == NAME_LABEL || role == NAME_THE_LABEL || role == NAME_THE_TEXT;
        even &= size_of(each.val) == size_of(first);
        of_texts += holds_texts(each.val);
    }
    if (is_array(first)) {
        /* Lists of records are tables of their own, unless they are a column of labels. */
        if (!labelled && (is_array(first_item(first)) || is_object(first_item(first))))
            return;
        if (!labelled && !(named && even) && 2 * of_texts > size_of(whole) && of_texts > 1) {
            from_classes(whole, lines);
            return;
        }
        for (size_t i = 0; even && i < size_of(first); i++)
            append_across(whole, NULL, i, lines);
        return;
    }
    bool by_columns = named || (is_digit(*first_key(first)) && even);
    if (!is_object(first) ||
        is_object(first_item(json_object_object_get(first, first_key(first)))) ||
        (by_columns ? !even : size_of(whole) < 2))
        return;
    json_object_object_foreachC(by_columns ? first : whole, each) {
        if (by_columns)
            append_across(whole, each.key, 0, lines);
        else
            append_value(lines, NULL, each.val);
    }
}

bool json_reshape(const input *source, json_object *whole, bagwise_buffer *lines,
                  bagwise_error *error) {
    if (!from_named_rows(whole, lines)) {
        lines->count = 0;
        from_parallel_values(whole, lines);
    }
    SCOPED(release_search) search all = {0};
    const candidate *chosen = NULL;
    if (!lines->count)
        find_lists(&all, whole, "", 1);
    if (all.found.count && !choose_list(source, &all, &chosen, error))
        return false;
    for (size_t i = 0; chosen && i < size_of(chosen->list); i++)
        append_value(lines, NULL, json_object_array_get_idx(chosen->list, i));
    return !out_of_memory || fail_memory(error);
}

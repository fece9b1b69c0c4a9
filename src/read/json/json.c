/* JSON Lines, and JSON arrays of objects. Keys are columns; a nested one is named "outer.inner". */
#include "read/answer.h"
#include "read/json/json_reshape.h"
#include "read/json/json_split.h"
#include "read/table/columns.h"

#include <math.h>

enum { DEEPEST = 256, DEEPEST_COLUMN = 3, MOST_COLUMNS = 1000 };

typedef struct json_layout {
    bool by_lines, is_array;
    bool closed; /* the bytes so far end in "]"; for `fill` alone */
    GPtrArray *keys;
    columns chosen;
} json_layout;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

static json_tokener *new_tokener(void) {
    json_tokener *tokener = json_tokener_new_ex(DEEPEST);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    return tokener;
}

static json_object *parse(const input *self, json_tokener *tokener, read_text utf8, uint64_t line,
                          read_error *error) {
    json_tokener_reset(tokener);
    g_autoptr(json_object) object = json_tokener_parse_ex(tokener, utf8.data, (int)utf8.size);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    const char *cause = json_tokener_error_desc(status);
    if (*utf8.data != '{')
        cause = "it does not start with {";
    else if (status == json_tokener_continue)
        cause = "it is cut short";
    else if (object && json_tokener_get_parse_end(tokener) < utf8.size)
        cause = "more follows it on its line";
    else if (object)
        return g_steal_pointer(&object);
    fail(error, self->name, line,
         "this is not a JSON object (%s); give one object per line, or an array of objects", cause);
    return NULL;
}

/* Empty for null, NaN, and whatever holds other values. */
static read_text scalar_text(json_object *value) {
    switch (json_object_get_type(value)) {
    case json_type_string:
        return (read_text){json_object_get_string(value),
                           (size_t)json_object_get_string_len(value)};
    case json_type_double:
        return span_of(isnan(json_object_get_double(value)) ? "" : json_object_get_string(value));
    case json_type_int:
    case json_type_boolean:
        return span_of(json_object_get_string(value));
    default:
        return span_of("");
    }
}

/* A value stands for itself, and an array for its items. */
static size_t item_count(json_object *value) {
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 1;
}

/* An object in an array, such as an issue's label or a turn in a chat, stands for its wording. */
static read_text item_text(json_object *value, size_t index) {
    static const char *const wordings[] = {"text", "content", "body", "label", "name", "value"};
    if (!json_object_is_type(value, json_type_array))
        return scalar_text(value);
    json_object *item = json_object_array_get_idx(value, index), *wording = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(wordings); i++)
        if (json_object_object_get_ex(item, wordings[i], &wording))
            return scalar_text(wording);
    return scalar_text(item);
}

static void append_items(GString *out, json_object *value, const char *before) {
    for (size_t i = 0; i < item_count(value); i++) {
        read_text item = item_text(value, i);
        if (item.size && out->len)
            g_string_append(out, i ? " " : before);
        span_append(out, item);
    }
}

static gboolean same_key(const void *one, const void *other) {
    return g_ascii_strcasecmp(one, other) == 0;
}

static json_object *value_of(json_object *object, const char *key) {
    json_object *value = NULL;
    if (!json_object_is_type(object, json_type_object) ||
        json_object_object_get_ex(object, key, &value))
        return value;
    json_object_iter each;
    json_object_object_foreachC(object, each) {
        size_t size = strlen(each.key);
        if (same_key(each.key, key))
            return each.val;
        if (span_starts_caseless(span_of(key), each.key) && key[size] == '.')
            return value_of(each.val, key + size + 1);
    }
    return NULL;
}

static void add_cells(grid *rows, GPtrArray *keys, json_object *object, const char *outer,
                      int depth) {
    json_object_iter each;
    json_object_object_foreachC(object, each) {
        g_autofree char *key = g_strconcat(outer, *outer ? "." : "", each.key, NULL);
        if (json_object_is_type(each.val, json_type_object)) {
            if (depth < DEEPEST_COLUMN)
                add_cells(rows, keys, each.val, key, depth + 1);
            continue;
        }
        guint column = keys->len;
        if (!g_ptr_array_find_with_equal_func(keys, key, same_key, &column)) {
            if (keys->len == MOST_COLUMNS)
                continue;
            g_ptr_array_add(keys, g_steal_pointer(&key));
        }
        g_autoptr(GString) cell = g_string_new(NULL);
        append_items(cell, each.val, "");
        grid_set(rows, grid_height(rows) - 1, column, span_in(cell));
    }
}

static size_t cut_records(const input *self, read_text bytes) {
    const json_layout *layout = self->state;
    return layout->by_lines ? input_cut_lines(self, bytes) : json_whole_objects(bytes);
}

/* Records of some bytes, each with the line on which it starts. */
typedef struct cursor {
    read_text rest, record;
    uint64_t line;
} cursor;

static cursor cursor_at(read_text bytes, uint64_t line) {
    return (cursor){bytes, {bytes.data, 0}, line};
}

static bool advance(const json_layout *layout, cursor *self) {
    const char *previous = self->record.data;
    self->record = json_take_record(&self->rest, layout->by_lines);
    self->line += span_count(span_between(previous, self->record.data), '\n');
    return self->record.size > 0;
}

static bool read_sample(input *self, grid *rows, read_error *error) {
    json_layout *layout = self->state;
    read_text sample;
    if (!input_sample(self, cut_records, &sample, &rows->complete, error))
        return false;
    g_autoptr(json_tokener) tokener = new_tokener();
    g_autoptr(GString) utf8 = g_string_new(NULL);
    grid_add_row(rows);
    cursor at = cursor_at(sample, 1);
    while (grid_height(rows) < GRID_MAX_ROWS && advance(layout, &at)) {
        encoding_append(g_string_truncate(utf8, 0), at.record);
        g_autoptr(json_object) object = parse(self, tokener, span_in(utf8), at.line, error);
        if (!object)
            return false;
        grid_add_row(rows);
        add_cells(rows, layout->keys, object, "", 1);
    }
    rows->complete &= !at.rest.size;
    for (size_t i = 0; i < layout->keys->len; i++)
        grid_set(rows, 0, i, span_of(layout->keys->pdata[i]));
    return true;
}

static size_t cut_objects(const input *self, read_text bytes) {
    (void)self;
    return json_whole_objects(bytes);
}

/* If the whole input is one object that holds a table, its rows take the input's place. */
static bool unwrap(input *self, bool *unwrapped, read_error *error) {
    read_text sample;
    bool complete;
    if (word_in(self->extension, "jsonl ndjson"))
        return true;
    if (!input_sample(self, cut_objects, &sample, &complete, error))
        return false;
    read_text rest = sample, record = json_take_record(&rest, false);
    if (!complete || !span_starts(span_trim(sample), "{") || span_trim(rest).size)
        return true;
    g_autoptr(json_tokener) tokener = new_tokener();
    g_autoptr(GString) text = g_string_new(NULL);
    encoding_append(text, span_trim(record));
    uint64_t line = 1 + span_count(span_between(sample.data, record.data), '\n');
    g_autoptr(json_object) whole = parse(self, tokener, span_in(text), line, error);
    if (!whole)
        return false;
    *unwrapped = json_reshape(whole, g_string_truncate(text, 0));
    if (*unwrapped) {
        stream_skip(self->stream, sample.size);
        stream_unread(self->stream, span_in(text));
    }
    return true;
}

static bool open_json(input *self, read_error *error) {
    json_layout *layout = self->state = g_new0(json_layout, 1);
    layout->keys = g_ptr_array_new_with_free_func(g_free);
    read_text head;
    bool unwrapped = false;
    if (!unwrap(self, &unwrapped, error) || !stream_peek(self->stream, BATCH_SIZE, 0, &head, error))
        return false;
    layout->by_lines = unwrapped || json_is_by_lines(head);
    layout->is_array = span_starts(span_trim(head), "[");
    if (layout->is_array && self->options->annotate && !self->alone)
        return fail_usage(error, "--annotate writes one array back; give %s by itself", self->name);
    g_auto(grid) rows = grid_new();
    if (!read_sample(self, &rows, error))
        return false;
    if (grid_height(&rows) == 1)
        return true;
    const char *kind = layout->is_array ? "a JSON array" : "JSON Lines";
    return columns_choose(self, &rows, 0, layout->keys->len,
                          unwrapped ? "a table in a JSON object" : kind, &layout->chosen, error);
}

static read_status fill_json(input *self, read_batch *batch, read_error *error) {
    json_layout *layout = self->state;
    read_status status = input_fill(self, batch, cut_records, error);
    read_text content = span_trim(span_in(batch->raw));
    if (content.size)
        layout->closed = span_end(content)[-1] == ']';
    if (status != READ_END || !layout->is_array || layout->closed)
        return status;
    fail(error, self->name, self->line, "the array has no closing ], so the file is cut short");
    return READ_FAILED;
}

static void add_record(const json_layout *layout, json_object *object, uint64_t line,
                       read_batch *batch) {
    const columns *chosen = &layout->chosen;
    if (chosen->label != NO_COLUMN) {
        json_object *labels = value_of(object, layout->keys->pdata[chosen->label]);
        for (size_t i = 0; i < item_count(labels); i++)
            batch_add_label(batch, batch_utf8(batch, batch_keep(batch, item_text(labels, i))));
    }
    GString *text = g_string_truncate(batch->scratch, 0);
    for (size_t i = 0; i < chosen->text->len; i++) {
        const char *key = layout->keys->pdata[g_array_index(chosen->text, size_t, i)];
        append_items(text, value_of(object, key), "\n\n");
    }
    batch_add(batch, (read_record){.text = batch_utf8(batch, batch_keep(batch, span_in(text))),
                                   .line = line});
}

static bool decode_json(const input *self, read_batch *batch, read_error *error) {
    const json_layout *layout = self->state;
    g_autoptr(json_tokener) tokener = new_tokener();
    batch->is_utf8 = false; /* an escape may spell half of a character */
    for (cursor at = cursor_at(span_in(batch->raw), batch->line); advance(layout, &at);) {
        g_autoptr(json_object) object =
            parse(self, tokener, batch_utf8(batch, at.record), at.line, error);
        if (!object)
            return false;
        if (self->options->annotate && (json_object_object_get_ex(object, PREDICTED, NULL) ||
                                        json_object_object_get_ex(object, CONFIDENCE, NULL)))
            return fail(error, self->name, at.line,
                        "it already has \"" PREDICTED "\" or \"" CONFIDENCE
                        "\", which --annotate would add; rename or remove that");
        add_record(layout, object, at.line, batch);
    }
    return true;
}

static void append_answer(GString *out, const read_answer *answer) {
    g_autoptr(json_object) label =
        answer->label.size ? json_object_new_string_len(answer->label.data, (int)answer->label.size)
                           : NULL;
    g_string_append(out, "\"" PREDICTED "\": ");
    g_string_append(out, json_object_to_json_string_ext(label, JSON_C_TO_STRING_NOSLASHESCAPE));
    answer_append_confidence(g_string_append(out, ", \"" CONFIDENCE "\": "), answer->confidence);
}

/* The new keys go into the record's own bytes, after its last value. */
static bool annotate_json(const input *self, read_batch *batch, const read_answer *answers,
                          read_error *error) {
    (void)error;
    GString *out = batch->output;
    const char *copied = batch->raw->str;
    for (cursor at = cursor_at(span_in(batch->raw), 0); advance(self->state, &at);) {
        read_text open = span_trim((read_text){at.record.data, at.record.size - 1});
        span_append(out, span_between(copied, span_end(open)));
        append_answer(g_string_append(out, open.size > 1 ? ", " : ""), answers++);
        copied = span_end(open);
    }
    span_append(out, span_between(copied, span_end(span_in(batch->raw))));
    if (!self->alone && batch->is_last && out->str[out->len - 1] != '\n')
        g_string_append_c(out, '\n');
    return true;
}

static void release_json(void *state) {
    json_layout *layout = state;
    g_ptr_array_unref(layout->keys);
    if (layout->chosen.text)
        g_array_unref(layout->chosen.text);
    g_free(layout);
}

const format json_format = {.description = "JSON",
                            .open = open_json,
                            .fill = fill_json,
                            .decode = decode_json,
                            .annotate = annotate_json,
                            .release = release_json,
                            .is_text = true,
                            .has_labels = true,
                            .can_join = true};

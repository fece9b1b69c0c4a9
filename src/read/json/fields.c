#include "read/json/fields.h"

#include "read/table/labels.h"
#include "read/table/names.h"

#include <math.h>
#include <stdio.h>

enum { DEEPEST_PLAIN = 3, LONGEST_PATH = 1024 };

/* Where a value lies in its record. */
typedef struct position {
    size_t depth;
    bool in_list;
    bool is_detail; /* of a value that stands for it, so it is a field only if an option names it */
} position;

/* One of the keys that lead to a value. */
typedef struct path_key {
    json_object *object;
    size_t start, size; /* in the path */
    const struct path_key *outer;
} path_key;

static bool mentions(const char *option, const char *path) {
    return option && strstr(option, path);
}

static bool is_given(const fields *self, const char *path) {
    const read_options *options = self->finding;
    return mentions(options->text_columns, path) || mentions(options->label_column, path) ||
           mentions(options->extra_columns[0], path) || mentions(options->extra_columns[1], path) ||
           mentions(options->expected_text_columns, path) ||
           mentions(options->expected_label_column, path);
}

/* Whether `other`, which is the path in hand but for case, leads to a value of its own. */
static bool is_twin(const fields *self, const char *other) {
    for (const path_key *key = self->last_key; key; key = key->outer) {
        char spelling[LONGEST_PATH + 1];
        memcpy(spelling, other + key->start, key->size);
        spelling[key->size] = '\0';
        if (memcmp(spelling, self->path.items + key->start, key->size) != 0 &&
            json_object_object_get(key->object, spelling))
            return true;
    }
    return false;
}

/* Records mostly have their keys in one order, so the search starts after the last field found. */
static field *find_field(fields *self) {
    bagwise_text path = bw_buffer_text(&self->path);
    for (size_t i = 0, at = self->last_found; i < self->all.count; i++) {
        at = at + 1 < self->all.count ? at + 1 : 0;
        const field *each = &self->all.items[at];
        if (span_is_caseless(path, each->path) &&
            (span_is(path, each->path) || !(each->has_twin || is_twin(self, each->path))))
            return &self->all.items[self->last_found = at];
    }
    return NULL;
}

static field *field_here(fields *self, position here) {
    field *found = find_field(self);
    if (found || !self->finding)
        return found;
    field added = {.is_deep = here.in_list || here.depth > DEEPEST_PLAIN};
    size_t count = added.is_deep ? self->all.count - self->plain_count : self->plain_count;
    if ((here.is_detail || self->only_given || count > MOST_KEYS) &&
        (self->all.count > (size_t)3 * MOST_KEYS || !is_given(self, bw_buffer_string(&self->path))))
        return NULL;
    added.path = store_keep(&self->strings, bw_buffer_text(&self->path)).data;
    for (size_t i = 0; i < self->all.count; i++)
        if (span_is_caseless(bw_buffer_text(&self->path), self->all.items[i].path))
            added.has_twin = self->all.items[i].has_twin = true;
    if (!BW_PUSH(self->all, added))
        return NULL;
    self->plain_count += !added.is_deep;
    return &self->all.items[self->last_found = self->all.count - 1];
}

static bool leads_to_field(const fields *self) {
    bagwise_text path = bw_buffer_text(&self->path);
    for (size_t i = 0; i < self->all.count; i++) {
        const char *sought = self->all.items[i].path;
        size_t same = 0;
        while (same < path.size && sought[same] &&
               to_lower(sought[same]) == to_lower(path.data[same]))
            same++;
        if (same == path.size && (!same || sought[same] == '.'))
            return true;
    }
    return false;
}

static bool is_container(json_object *value) {
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

/* null and NaN are no value. */
static void add_value(field *to, json_object *value) {
    if (!to || !value ||
        (json_object_is_type(value, json_type_double) && isnan(json_object_get_double(value))))
        return;
    const char *text = json_object_get_string(value);
    bool is_string = json_object_is_type(value, json_type_string);
    out_of_memory |= !text;
    size_t size = !text ? 0 : is_string ? (size_t)json_object_get_string_len(value) : strlen(text);
    char *room = size ? bw_extend(&to->values, size + 1) : NULL;
    if (!room)
        return;
    memcpy(room, text, size);
    for (char *at = room; (at = memchr(at, '\0', (size_t)(room + size - at)));)
        *at = ' ';
    room[size] = '\0';
}

/* An object in a list, such as an issue's label or a turn in a chat, stands for its wording. */
static json_object *wording_of(json_object *item) {
    static const char *const keys[] = {"text", "content", "body", "label", "name", "value"};
    for (size_t i = 0; i < BW_LENGTH(keys); i++) {
        json_object *wording = json_object_object_get(item, keys[i]);
        if (wording && !is_container(wording))
            return wording;
    }
    return NULL;
}

/* As spaCy's "cats": {"billing": 1.0, "urgent": 0.0}; but not "label": {"id": 1}. */
static bool is_class_map(fields *self, json_object *object) {
    const char *path = bw_buffer_string(&self->path);
    json_object_iter each;
    json_object_object_foreachC(object, each) {
        const char *text =
            each.val && !is_container(each.val) ? json_object_get_string(each.val) : NULL;
        if ((each.val && (!text || flag_of(bw_text_of(text), false) == FLAG_OTHER)) ||
            word_in(each.key, "id value label"))
            return false;
    }
    name_role role = name_role_of(path, true);
    return (role >= NAME_MAYBE_LABEL && role <= NAME_THE_LABEL) ||
           option_is(self->finding->label_column, path) ||
           option_is(self->finding->expected_label_column, path);
}

static void walk(fields *self, json_object *value, position here);

static void walk_key(fields *self, const char *key, json_object *value, position here) {
    size_t outer = self->path.count;
    bw_put(&self->path, outer ? "." : "");
    bw_put(&self->path, key);
    here.depth++;
    if (self->path.count <= LONGEST_PATH && !self->path.failed)
        walk(self, value, here);
    self->path.count = outer;
}

static void walk_object(fields *self, json_object *object, position here) {
    /* Label Studio keeps the answers to all its questions in one list, each with the question's
     * name. In its short export, only several answers are wrapped as {"choices": [...]}. */
    json_object *question = here.in_list ? json_object_object_get(object, "from_name") : NULL;
    json_object *choices = here.depth == 1 ? json_object_object_get(object, "choices") : NULL;
    if (here.in_list && json_object_get_boolean(json_object_object_get(object, "was_cancelled")))
        return;
    if (json_object_is_type(question, json_type_string)) {
        walk_key(self, json_object_get_string(question), json_object_object_get(object, "value"),
                 here);
        return;
    }
    if (choices && json_object_object_length(object) == 1) {
        walk(self, choices, here);
        return;
    }
    field *map = self->finding && here.depth && is_class_map(self, object) ? field_here(self, here)
                                                                           : find_field(self);
    if (map && self->finding)
        map->is_map |= is_class_map(self, object);
    if (map && map->is_map) {
        add_value(map, object);
        here.is_detail = true;
    }
    if (!self->finding && !leads_to_field(self))
        return;
    json_object_iter each;
    json_object_object_foreachC(object, each) {
        path_key key = {object, self->path.count + (self->path.count > 0), strlen(each.key),
                        self->last_key};
        self->last_key = each.val ? &key : key.outer;
        walk_key(self, each.key, each.val, here);
        self->last_key = key.outer;
    }
}

static void walk_list(fields *self, json_object *list, position here) {
    size_t count = json_object_array_length(list);
    bool figures = true;
    for (size_t i = 0; i < count; i++) {
        json_object *item = json_object_array_get_idx(list, i), *wording = wording_of(item);
        figures &= !is_container(item) && !json_object_is_type(item, json_type_string);
        if (wording)
            add_value(field_here(self, here), wording);
        walk(self, item,
             (position){here.depth, here.in_list || is_container(item), here.is_detail || wording});
    }
    field *own = count ? find_field(self) : field_here(self, here);
    if (own) {
        own->has_figures = figures && count && !here.in_list;
        own->is_list = true;
    }
}

static void walk(fields *self, json_object *value, position here) {
    if (json_object_is_type(value, json_type_object))
        walk_object(self, value, here);
    else if (json_object_is_type(value, json_type_array))
        walk_list(self, value, here);
    else
        add_value(field_here(self, here), value);
}

void fields_read(fields *self, json_object *record) {
    for (size_t i = 0; i < self->all.count; i++) {
        self->all.items[i].values.count = 0;
        self->all.items[i].has_figures = false;
    }
    if (json_object_is_type(record, json_type_object))
        walk(self, record, (position){0});
    else if (!json_object_is_type(record, json_type_array))
        walk_key(self, "1", record, (position){0});
    else
        for (size_t i = 0; i < json_object_array_length(record); i++) {
            char key[24];
            (void)snprintf(key, sizeof key, "%zu", i + 1);
            walk_key(self, key, json_object_array_get_idx(record, i), (position){0});
        }
}

void fields_release(fields *self) {
    for (size_t i = 0; i < self->all.count; i++)
        bagwise_buffer_release(&self->all.items[i].values);
    BW_RELEASE(self->all);
    bagwise_buffer_release(&self->path);
    store_release(&self->strings);
}

void field_join(const field *self, const char *separator, bagwise_buffer *out) {
    for (bagwise_text rest = bw_buffer_text(&self->values); rest.size;) {
        bw_put_text(out, span_take_until(&rest, '\0'));
        bw_put(out, rest.size ? separator : "");
    }
}

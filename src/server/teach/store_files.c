/* The store on disk. Both files have a JSON object on each line.
 *
 *   NAME.labels.jsonl       {"label": name or [names], "text": ..., "labelled_by": ...}
 *   NAME.categories.jsonl   {"tags": true}
 *                           {"category": ..., "keywords": [...], "rejected": [...]}
 *                           {"skipped": text, "labelled_by": ...}
 *                           {"label": [names], "at_least": text, "labelled_by": ...}
 *
 * `train` reads the first. In place of `labelled_by`, 0.2.0 wrote "random": true or nothing.
 *
 * Each is replaced whole, the labels first. A crash between the two can then leave a category under
 * both its old name and its new, but loses no label.
 */
#include "server/teach/store.h"

#include "os/paths.h"
#include "server/http/http.h"

#include <errno.h>
#include <stdio.h>

static const char *const suffixes[STORE_FILES] = {".labels.jsonl", ".categories.jsonl"};
static const char *const text_keys[] = {
    [UNANSWERED] = "at_least", [SKIPPED] = "skipped", [LABELLED] = "text"};
static const bagwise_output_rules rules = {.what = "labels", .is_private = true};

static uint64_t hash_of(const bagwise_buffer *bytes) {
    return bytes->count ? bw_hash_bytes(bytes->items, bytes->count, 0) : 0;
}

/* ---- Writing ---- */

static void put_keywords(bagwise_buffer *out, const category *owner, bool rejected) {
    bw_json_array(out, rejected ? "rejected" : "keywords");
    for (size_t i = 0; i < owner->keywords.count; i++)
        if (owner->keywords.items[i].rejected == rejected)
            bw_json_string(out, NULL, owner->keywords.items[i].word);
    bw_json_close(out, "]");
}

static void put_entry(const label_store *self, const entry *each, size_t sample_size,
                      bagwise_buffer *out) {
    bool listed = self->tags && each->state != SKIPPED;
    bw_json_object(out, NULL);
    if (listed)
        bw_json_array(out, "label");
    for (size_t i = 0; i < each->categories.count; i++)
        bw_json_string(out, listed ? NULL : "label",
                       self->categories.items[each->categories.items[i]].name);
    bw_json_close(out, listed ? "]" : "");
    bw_json_text(out, text_keys[each->state], each->text);
    bw_json_string(out, "labelled_by", entry_labelled_by(each, sample_size));
    bw_json_close(out, "}\n");
}

static void put_store(const label_store *self, bagwise_buffer contents[STORE_FILES]) {
    bagwise_buffer *out = &contents[CATEGORIES_FILE];
    bw_put(out, self->tags ? "{\"tags\":true}\n" : "");
    for (size_t i = 0; i < self->categories.count; i++) {
        bw_json_object(out, NULL);
        bw_json_string(out, "category", self->categories.items[i].name);
        put_keywords(out, &self->categories.items[i], false);
        put_keywords(out, &self->categories.items[i], true);
        bw_json_close(out, "}\n");
    }
    size_t sample_size = store_sample_size(self);
    for (size_t i = 0; i < self->entries.count; i++) {
        const entry *each = &self->entries.items[i];
        if (each->state != UNANSWERED || entry_is_partial(each))
            put_entry(self, each, sample_size,
                      each->state == LABELLED ? &contents[LABELS_FILE] : out);
    }
}

/* `output` is NULL unless the file is open already. */
static bagwise_status save_file(label_store *self, store_file file, bagwise_output *output,
                                const bagwise_buffer *content, bagwise_error *error) {
    BW_NEED(!content->failed);
    uint64_t hash = hash_of(content);
    if (hash == self->hashes[file])
        return BAGWISE_OK;
    OWNED(bagwise_output) *opened = NULL;
    if (!output)
        BW_TRY(bagwise_output_open(self->paths[file].items, &rules, &opened, error));
    BW_TRY(bagwise_output_write(output ? output : opened, bw_buffer_text(content), error));
    BW_TRY(bagwise_output_commit(output ? output : opened, error));
    self->hashes[file] = hash;
    return BAGWISE_OK;
}

/* ---- Reading ---- */

static bagwise_status refuse_line(bagwise_error *error) {
    return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                   "this line is not as bagwise teach wrote it; mend it, or move the file away");
}

static bool string_at(json_object *line, const char *key, bagwise_text *text) {
    json_object *value = http_get(line, key);
    *text = http_text_of(value);
    return json_object_is_type(value, json_type_string);
}

static bagwise_status read_keywords(label_store *self, size_t index, json_object *list,
                                    bool rejected, bagwise_error *error) {
    if (!json_object_is_type(list, json_type_array))
        return refuse_line(error);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *word = json_object_array_get_idx(list, i);
        if (!json_object_is_type(word, json_type_string))
            return refuse_line(error);
        BW_TRY(store_set_keyword(self, index, http_text_of(word), rejected, error));
    }
    return BAGWISE_OK;
}

static bagwise_status read_categories(label_store *self, json_object *labels, category_set *given,
                                      bagwise_error *error) {
    bool listed = json_object_is_type(labels, json_type_array);
    self->tags |= listed;
    for (size_t i = 0, index; i < (listed ? json_object_array_length(labels) : 1); i++) {
        json_object *name = listed ? json_object_array_get_idx(labels, i) : labels;
        if (!json_object_is_type(name, json_type_string))
            return refuse_line(error);
        BW_TRY(store_add_category(self, http_text_of(name), &index, error));
        BW_TRY(category_set_add(given, index, error));
    }
    return BAGWISE_OK;
}

/* A line with other fields is refused, since the next save would drop them. */
static bagwise_status read_line(label_store *self, json_object *line, bagwise_error *error) {
    int fields = json_object_is_type(line, json_type_object) ? json_object_object_length(line) : 0;
    bagwise_text name;
    if (fields == 1 && json_object_get_boolean(http_get(line, "tags")))
        return store_set_tags(self, true, error);
    if (fields == 3 && string_at(line, "category", &name)) {
        size_t index;
        BW_TRY(store_add_category(self, name, &index, error));
        BW_TRY(read_keywords(self, index, http_get(line, "keywords"), false, error));
        return read_keywords(self, index, http_get(line, "rejected"), true, error);
    }
    json_object *random = http_get(line, "random");
    const char *by = json_object_get_string(http_get(line, "labelled_by"));
    fields -= (random != NULL) + (by && (!strcmp(by, "person") || !strcmp(by, "chosen")));
    entry added = {.random = by ? !strcmp(by, "person") : json_object_get_boolean(random)};
    while (added.state < LABELLED && !http_get(line, text_keys[added.state]))
        added.state++;
    if (fields != (added.state == SKIPPED ? 1 : 2) ||
        !string_at(line, text_keys[added.state], &added.text))
        return refuse_line(error);
    if (added.state != SKIPPED)
        BW_TRY(read_categories(self, http_get(line, "label"), &added.categories, error));
    return store_add_entry(self, added);
}

static bagwise_status read_lines(label_store *self, const char *path, bagwise_buffer *content,
                                 bagwise_error *error) {
    bw_put(content, "\n");
    BW_NEED(*bw_buffer_string(content));
    size_t number = 1;
    for (char *text = content->items, *end; (end = strchr(text, '\n')); text = end + 1, number++) {
        *end = '\0';
        if (!text[strspn(text, " \t\r")])
            continue;
        json_object *line = json_tokener_parse(text);
        bagwise_status status = read_line(self, line, error);
        json_object_put(line);
        if (status != BAGWISE_OK) {
            char place[512];
            (void)snprintf(place, sizeof place, "%s:%zu", path, number);
            return bw_locate(error, status, place);
        }
    }
    return BAGWISE_OK;
}

/* A file that has gone is written again by the next save, unless the store holds a failed edit. */
bagwise_status store_refresh(label_store *self, bagwise_error *error) {
    bagwise_buffer contents[STORE_FILES] = {0};
    bagwise_status status = BAGWISE_OK;
    bool changed = false;
    for (store_file file = 0; file < STORE_FILES && status == BAGWISE_OK; file++) {
        const char *path = self->paths[file].items;
        bool gone = bw_path_facts(path, &(bw_facts){0}) == ENOENT;
        status = gone ? BAGWISE_OK : read_text_file(path, &contents[file], error);
        changed |= !gone && hash_of(&contents[file]) != self->hashes[file];
        self->hashes[file] = hash_of(&contents[file]);
    }
    self->unsaved |= changed;
    if (status == BAGWISE_OK && self->unsaved) {
        store_clear(self);
        self->revision++;
        for (int file = STORE_FILES - 1; file >= 0 && status == BAGWISE_OK; file--)
            status = read_lines(self, self->paths[file].items, &contents[file], error);
        self->unsaved = status != BAGWISE_OK;
    }
    for (store_file file = 0; file < STORE_FILES; file++)
        bagwise_buffer_release(&contents[file]);
    return status;
}

/* ---- Edits ---- */

bagwise_status store_begin(label_store *self, bagwise_output **lock, bagwise_error *error) {
    const char *path = self->paths[CATEGORIES_FILE].items;
    BW_TRY(bw_locate(error, bagwise_output_open(path, &rules, lock, error), path));
    return store_refresh(self, error);
}

bagwise_status store_end(label_store *self, bagwise_output *lock, bagwise_status status,
                         bagwise_error *error) {
    bagwise_buffer contents[STORE_FILES] = {0};
    put_store(self, contents);
    for (store_file file = 0; file < STORE_FILES; file++) {
        if (status == BAGWISE_OK)
            status = bw_locate(error,
                               save_file(self, file, file == CATEGORIES_FILE ? lock : NULL,
                                         &contents[file], error),
                               self->paths[file].items);
        self->unsaved |= status != BAGWISE_OK && hash_of(&contents[file]) != self->hashes[file];
        bagwise_buffer_release(&contents[file]);
    }
    self->revision += status == BAGWISE_OK;
    if (self->unsaved)
        (void)store_refresh(self, &(bagwise_error){0});
    return bw_report(error, status);
}

bagwise_status store_open(label_store *self, const dataset *data, const char *model_path,
                          bagwise_error *error) {
    *self = (label_store){.data = data, .revision = 1};
    BW_NEED(self->entry_numbers = bw_allocate_zeroed(data->items.count, sizeof(uint32_t)));
    size_t stem = strlen(model_path);
    stem -= stem > 3 && strcmp(model_path + stem - 3, ".bw") == 0 ? 3 : 0;
    bool resumes = false;
    for (store_file file = 0; file < STORE_FILES; file++) {
        bw_format(&self->paths[file], "%.*s%s", (int)stem, model_path, suffixes[file]);
        const char *path = bw_buffer_string(&self->paths[file]);
        BW_NEED(*path);
        BW_TRY(bw_locate(error, bagwise_output_check(path, &rules, error), path));
        resumes |= bw_path_is(path, BW_PLAIN_FILE);
    }
    uint64_t checksum = 0;
    if (!resumes && bagwise_file_checksum(model_path, &checksum, NULL) == BAGWISE_OK && checksum)
        return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                       "%s: there is a model, but no %s to resume from, so it was left as it is; "
                       "choose another name",
                       model_path, self->paths[LABELS_FILE].items);
    return store_refresh(self, error);
}

void store_close(label_store *self) {
    store_clear(self);
    free(self->categories.items);
    free(self->entries.items);
    free(self->history.items);
    free(self->entry_numbers);
    for (store_file file = 0; file < STORE_FILES; file++)
        bagwise_buffer_release(&self->paths[file]);
}

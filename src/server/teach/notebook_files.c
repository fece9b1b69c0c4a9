/* The notebook on disk. Both files have a JSON object on each line.
 *
 *   NAME.labels.jsonl       {"label": ..., "text": ..., "random": true}    which `train` reads
 *   NAME.categories.jsonl   {"category": ..., "keywords": [...], "rejected": [...]}
 *                           {"skipped": text}
 *
 * Each is replaced whole, the labels first. A crash between the two can then leave a category under
 * both its old name and its new, but loses no label.
 */
#include "server/teach/notebook.h"

#include "base/error.h"
#include "base/hash.h"
#include "server/http/http.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static const char *const suffixes[NOTEBOOK_FILES] = {".labels.jsonl", ".categories.jsonl"};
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

static void put_notebook(const notebook *self, bagwise_buffer contents[NOTEBOOK_FILES]) {
    for (size_t i = 0; i < self->categories.count; i++) {
        bagwise_buffer *out = &contents[CATEGORIES_FILE];
        bw_json_object(out, NULL);
        bw_json_string(out, "category", self->categories.items[i].name);
        put_keywords(out, &self->categories.items[i], false);
        put_keywords(out, &self->categories.items[i], true);
        bw_json_close(out, "}\n");
    }
    for (size_t i = 0; i < self->entries.count; i++) {
        const entry *each = &self->entries.items[i];
        bool skipped = each->category == BAGWISE_NONE;
        bagwise_buffer *out = &contents[skipped ? CATEGORIES_FILE : LABELS_FILE];
        bw_json_object(out, NULL);
        if (!skipped)
            bw_json_string(out, "label", self->categories.items[each->category].name);
        bw_json_text(out, skipped ? "skipped" : "text", each->text);
        if (each->random && !skipped)
            bw_json_boolean(out, "random", true);
        bw_json_close(out, "}\n");
    }
}

/* `output` is NULL unless the file is open already. */
static bagwise_status save_file(notebook *self, notebook_file file, bagwise_output *output,
                                const bagwise_buffer *content, bagwise_error *error) {
    BW_NEED(!content->failed);
    uint64_t hash = hash_of(content);
    if (hash == self->hashes[file])
        return BAGWISE_OK;
    const char *path = self->paths[file].items;
    bagwise_output *opened = NULL;
    bagwise_status status = output ? BAGWISE_OK : bagwise_output_open(path, &rules, &opened, error);
    if (status == BAGWISE_OK)
        status = bagwise_output_write(output ? output : opened, bw_buffer_text(content), error);
    if (status == BAGWISE_OK)
        status = bagwise_output_commit(output ? output : opened, error);
    bagwise_output_free(opened);
    if (status == BAGWISE_OK)
        self->hashes[file] = hash;
    return bw_locate(error, status, path);
}

/* ---- Reading ---- */

static bagwise_status refuse_line(bagwise_error *error) {
    return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                   "this line is not as bagwise teach wrote it; mend it, or move the file away");
}

static bool string_at(json_object *line, const char *key, bagwise_text *text) {
    json_object *value = json_object_object_get(line, key);
    *text = http_text_of(value);
    return json_object_is_type(value, json_type_string);
}

static bagwise_status read_keywords(notebook *self, size_t index, json_object *list, bool rejected,
                                    bagwise_error *error) {
    if (!json_object_is_type(list, json_type_array))
        return refuse_line(error);
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *word = json_object_array_get_idx(list, i);
        if (!json_object_is_type(word, json_type_string))
            return refuse_line(error);
        BW_TRY(notebook_set_keyword(self, index, http_text_of(word), rejected, error));
    }
    return BAGWISE_OK;
}

/* A line with other fields is refused, since the next save would drop them. */
static bagwise_status read_line(notebook *self, json_object *line, bagwise_error *error) {
    int fields = json_object_is_type(line, json_type_object) ? json_object_object_length(line) : 0;
    entry added = {.category = BAGWISE_NONE};
    bagwise_text name;
    if (fields == 3 && string_at(line, "category", &name)) {
        size_t index;
        BW_TRY(notebook_add_category(self, name, &index, error));
        BW_TRY(read_keywords(self, index, json_object_object_get(line, "keywords"), false, error));
        return read_keywords(self, index, json_object_object_get(line, "rejected"), true, error);
    }
    json_object *random = json_object_object_get(line, "random");
    added.random = json_object_get_boolean(random);
    if (fields == 2 + (random != NULL) && string_at(line, "label", &name) &&
        string_at(line, "text", &added.text))
        BW_TRY(notebook_add_category(self, name, &added.category, error));
    else if (fields != 1 || !string_at(line, "skipped", &added.text))
        return refuse_line(error);
    return notebook_add_entry(self, added);
}

static bagwise_status read_lines(notebook *self, const char *path, bagwise_buffer *content,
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

/* Makes the notebook what the files hold, if it is not so already. A file that has gone is written
 * again by the next save, unless the notebook holds a failed edit. */
static bagwise_status follow_files(notebook *self, bagwise_error *error) {
    bagwise_buffer contents[NOTEBOOK_FILES] = {0};
    bagwise_status status = BAGWISE_OK;
    bool changed = false;
    for (notebook_file file = 0; file < NOTEBOOK_FILES && status == BAGWISE_OK; file++) {
        const char *path = self->paths[file].items;
        bool gone = access(path, F_OK) != 0 && errno == ENOENT;
        status = gone ? BAGWISE_OK : read_text_file(path, &contents[file], error);
        changed |= !gone && hash_of(&contents[file]) != self->hashes[file];
        self->hashes[file] = hash_of(&contents[file]);
    }
    self->unsaved |= changed;
    if (status == BAGWISE_OK && self->unsaved) {
        notebook_clear(self);
        self->revision++;
        for (int file = NOTEBOOK_FILES - 1; file >= 0 && status == BAGWISE_OK; file--)
            status = read_lines(self, self->paths[file].items, &contents[file], error);
        self->unsaved = status != BAGWISE_OK;
    }
    for (notebook_file file = 0; file < NOTEBOOK_FILES; file++)
        bagwise_buffer_release(&contents[file]);
    return status;
}

/* ---- Edits ---- */

bagwise_status notebook_begin(notebook *self, bagwise_output **lock, bagwise_error *error) {
    const char *path = self->paths[CATEGORIES_FILE].items;
    BW_TRY(bw_locate(error, bagwise_output_open(path, &rules, lock, error), path));
    bagwise_status status = follow_files(self, error);
    if (status != BAGWISE_OK)
        bagwise_output_free(*lock);
    return status;
}

bagwise_status notebook_end(notebook *self, bagwise_output *lock, bagwise_status status,
                            bagwise_error *error) {
    bagwise_buffer contents[NOTEBOOK_FILES] = {0};
    put_notebook(self, contents);
    for (notebook_file file = 0; file < NOTEBOOK_FILES; file++) {
        if (status == BAGWISE_OK)
            status = save_file(self, file, file == CATEGORIES_FILE ? lock : NULL, &contents[file],
                               error);
        self->unsaved |= status != BAGWISE_OK && hash_of(&contents[file]) != self->hashes[file];
        bagwise_buffer_release(&contents[file]);
    }
    self->revision += status == BAGWISE_OK;
    if (self->unsaved)
        (void)follow_files(self, &(bagwise_error){0});
    bagwise_output_free(lock);
    return bw_report(error, status);
}

bagwise_status notebook_open(notebook *self, const text_pool *pool, const char *model_path,
                             bagwise_error *error) {
    *self = (notebook){.pool = pool, .revision = 1};
    BW_NEED(self->entry_numbers = bw_allocate_zeroed(pool->items.count, sizeof(uint32_t)));
    size_t stem = strlen(model_path);
    stem -= stem > 3 && strcmp(model_path + stem - 3, ".bw") == 0 ? 3 : 0;
    bool resumes = false;
    for (notebook_file file = 0; file < NOTEBOOK_FILES; file++) {
        bw_format(&self->paths[file], "%.*s%s", (int)stem, model_path, suffixes[file]);
        const char *path = bw_buffer_string(&self->paths[file]);
        BW_NEED(*path);
        BW_TRY(bw_locate(error, bagwise_output_check(path, &rules, error), path));
        resumes |= access(path, F_OK) == 0;
    }
    uint64_t checksum = 0;
    if (!resumes && bagwise_file_checksum(model_path, &checksum, NULL) == BAGWISE_OK && checksum)
        return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                       "%s: there is a model, but no %s to resume from, so it was left as it is; "
                       "choose another name",
                       model_path, self->paths[LABELS_FILE].items);
    return follow_files(self, error);
}

void notebook_close(notebook *self) {
    notebook_clear(self);
    free(self->categories.items);
    free(self->entries.items);
    free(self->entry_numbers);
    for (notebook_file file = 0; file < NOTEBOOK_FILES; file++)
        bagwise_buffer_release(&self->paths[file]);
}

#include "server/serve/changes.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scope.h"
#include "os/paths.h"

static bool is_sound(const change *each) {
    return each->error.status == BAGWISE_OK;
}

static bool is_lesson(const change *each) {
    return each->kind == CHANGE_LEARN && is_sound(each);
}

static bool changes_classes(const change *each) {
    return each->kind == CHANGE_CLASSES;
}

static bool any(change *const *changes, size_t count, bool (*test)(const change *)) {
    for (size_t i = 0; i < count; i++)
        if (test(changes[i]))
            return true;
    return false;
}

/* A new class is often a slip of the keyboard, so each request is told of those that it named. */
static bagwise_status note_new_classes(const bagwise_model *before, const bagwise_model *after,
                                       change *lesson, bagwise_error *error) {
    SCOPED_BLOCK bool *noted =
        bw_allocate_zeroed(bagwise_model_summary(after).classes, sizeof *noted);
    BW_NEED(noted);
    lesson->new_classes.count = 0;
    for (const bagwise_document *at = lesson->documents; at < lesson->documents + lesson->count;
         at++)
        for (size_t i = 0, found = 0; i < at->label_count; i++) {
            BW_TRY(bagwise_model_find_class(after, at->labels[i], &found, error));
            if (found == BAGWISE_NONE || noted[found])
                continue;
            noted[found] = true;
            const char *label = bagwise_model_class(after, found).label;
            BW_TRY(bagwise_model_find_class(before, bw_text_of(label), &found, error));
            if (found == BAGWISE_NONE)
                bw_json_string(&lesson->new_classes, NULL, label);
        }
    return BAGWISE_OK;
}

/* One trainer's attempt. If a change is at fault, it gets the error and `*next` stays NULL. */
static bagwise_status attempt(const bagwise_model *model, change *const *changes, size_t count,
                              unsigned threads, bagwise_model **next, bagwise_error *error) {
    const change *first = changes[0];
    OWNED(bagwise_trainer) *trainer = NULL;
    BW_TRY(changes_classes(first)
               ? bagwise_trainer_relabel(model, first->from, first->to.data ? &first->to : NULL,
                                         &trainer, error)
               : bagwise_trainer_resume(model, &trainer, error));
    for (size_t i = 0; i < count; i++) {
        change *each = changes[i];
        if (is_sound(each) && !changes_classes(each) &&
            (is_lesson(each)
                 ? bagwise_trainer_correct(trainer, each->documents, each->count, NULL,
                                           &each->error)
                 : bagwise_trainer_forget(trainer, each->documents, each->count, &each->error)))
            return BAGWISE_OK;
    }
    BW_TRY(bagwise_trainer_finish(trainer, threads, next, error));
    for (size_t i = 0; i < count; i++)
        if (is_lesson(changes[i]))
            BW_TRY(bw_report(error, note_new_classes(model, *next, changes[i], error)));
    return BAGWISE_OK;
}

/* A failure spoils a trainer, so the rest start again without the change at fault or, if it cannot
 * be told which that is, in two halves. A change of classes goes alone. */
bagwise_model *changes_apply(const bagwise_model *model, change *const *changes, size_t count,
                             unsigned threads) {
    if (count == 1 || !any(changes, count, changes_classes)) {
        bagwise_model *next = NULL;
        bagwise_error error;
        bagwise_status status = BAGWISE_OK;
        while (status == BAGWISE_OK && !next && any(changes, count, is_sound))
            status = attempt(model, changes, count, threads, &next, &error);
        if (status == BAGWISE_OK)
            return next;
        bagwise_model_free(next);
        if (count == 1) {
            changes[0]->error = error;
            return NULL;
        }
    }
    bagwise_model *half = changes_apply(model, changes, count / 2, threads);
    bagwise_model *whole =
        changes_apply(half ? half : model, changes + count / 2, count - count / 2, threads);
    if (whole)
        bagwise_model_free(half);
    return whole ? whole : half;
}

/* ---- The record ---- */

static void put_correction(bagwise_buffer *out, const bagwise_document *document) {
    bw_json_object(out, NULL);
    bw_json_text(out, "text", document->text);
    bool single = document->label_count == 1;
    if (!single)
        bw_json_array(out, "label");
    for (size_t i = 0; i < document->label_count; i++)
        bw_json_text(out, single ? "label" : NULL, document->labels[i]);
    bw_json_close(out, single ? "" : "]");
    bw_json_string(out, "labelled_by", "correction");
    bw_json_close(out, "}\n");
}

static bool is_json_lines_or_empty(const char *path) {
    bw_file file;
    char first = '{';
    if (bw_file_open(path, &file, &(uint64_t){0}) == 0) { /* appending reports any failure */
        (void)bw_file_peek(file, &first, 1);
        bw_file_close(file);
    }
    return first == '{';
}

/* The file is opened each time, so that it can be moved away while the server runs. */
bagwise_status changes_record(const char *path, change *const *changes, size_t count,
                              bagwise_error *error) {
    if (bw_path_is(path, BW_PLAIN_FILE) && !is_json_lines_or_empty(path))
        return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                       "the file is not JSON Lines, so it was left as it is; choose another name "
                       "for the corrections");
    SCOPED_BUFFER lines = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; is_lesson(changes[i]) && j < changes[i]->count; j++)
            put_correction(&lines, &changes[i]->documents[j]);
    int code = lines.failed ? ENOMEM : bw_append_lines(path, lines.items, lines.count);
    return code ? BW_FAIL_SYSTEM(error, code, "cannot record the corrections") : BAGWISE_OK;
}

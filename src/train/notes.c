#include "train/notes.h"

#include "base/error.h"
#include "model/search.h"
#include "model/string_list.h"
#include "text/glyph.h"

static bagwise_status put(bw_notes *notes, const char *key, const char *value, bool replace,
                          bagwise_error *error) {
    const bw_strings old = notes->pairs;
    const char *held = bw_find_value(&old, key);
    size_t count = bw_string_count(&old), i = 0;
    if (held && !replace && strcmp(held, value) <= 0)
        return BAGWISE_OK;
    if (!held && count / 2 == BW_MAX_NOTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "a model holds at most %d notes", BW_MAX_NOTES);
    bw_string_list list = {0};
    for (; i < count && strcmp(bw_string_at(&old, i).data, key) < 0; i += 2)
        bw_string_list_add_pair(&list, bw_string_at(&old, i).data, bw_string_at(&old, i + 1).data);
    bw_string_list_add_pair(&list, key, value);
    for (i += held ? 2 : 0; i < count; i++)
        bw_string_list_add(&list, bw_string_at(&old, i), false);
    BW_TRY(bw_string_list_finish(&list, &notes->arena, &notes->pairs));
    bw_arena_drop(&notes->arena, old.starts.data);
    bw_arena_drop(&notes->arena, old.bytes.data);
    return BAGWISE_OK;
}

bagwise_status bw_notes_set(bw_notes *notes, const char *key, const char *value,
                            bagwise_error *error) {
    if (!bw_is_utf8((bagwise_text){key, strlen(key)}) ||
        !bw_is_utf8((bagwise_text){value, strlen(value)}))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a note is not valid UTF-8");
    return put(notes, key, value, true, error);
}

bagwise_status bw_notes_merge(bw_notes *notes, const bw_strings *pairs, bagwise_error *error) {
    for (size_t i = 0; i < bw_string_count(pairs); i += 2) {
        const char *key = bw_string_at(pairs, i).data;
        if (strcmp(key, BAGWISE_NOTE_MADE_BY) != 0)
            BW_TRY(put(notes, key, bw_string_at(pairs, i + 1).data, false, error));
    }
    return BAGWISE_OK;
}

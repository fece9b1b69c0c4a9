#include "harness.h"

#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static char *scratch;
static GString *result;

void check_has(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part))
        fail_msg("%s:%d: \"%s\" is not in \"%.2000s\"", file, line, part, text);
}

int enter_scratch(void **state G_GNUC_UNUSED) {
    result = g_string_new(NULL);
    scratch = g_dir_make_tmp("bagwise-XXXXXX", NULL);
    return scratch ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

int leave_scratch(void **state G_GNUC_UNUSED) {
    int status = nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_string_free(result, TRUE);
    g_free(scratch);
    return status;
}

const char *put_bytes(const char *name, const char *bytes, size_t size) {
    g_autofree char *folder = g_path_get_dirname(name);
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    FILE *file = fopen(name, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return name;
}

const char *put(const char *name, const char *text) {
    return put_bytes(name, text, strlen(text));
}

const char *put_buffer(const char *name, GString *bytes) {
    put_bytes(name, bytes->str, bytes->len);
    g_string_free(bytes, TRUE);
    return name;
}

const char *put_encoded(const char *name, const char *text, const char *charset) {
    gsize size = 0;
    g_autofree char *bytes = g_convert(text, -1, charset, "UTF-8", NULL, &size, NULL);
    assert_non_null(bytes);
    return put_bytes(name, bytes, size);
}

const char *piped(const char *name) {
    g_autofree char *bytes = NULL;
    gsize size = 0;
    int ends[2];
    assert_true(g_file_get_contents(name, &bytes, &size, NULL));
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], bytes, size), size);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
    return "-";
}

typedef void speller(const read_record *record);

static void spell_labels(const read_record *record) {
    for (size_t i = 0; i < record->label_count; i++)
        g_string_append_printf(result, "[%.*s]", (int)record->labels[i].size,
                               record->labels[i].data);
    if (record->unreadable)
        g_string_append_printf(result, "!%s", record->unreadable);
}

static void spell_record(const read_record *record) {
    spell_labels(record);
    g_string_append_len(result, record->text.data, (gssize)record->text.size);
    g_string_append_c(result, '|');
}

static void spell_words(const read_record *record) {
    spell_labels(record);
    g_autofree char *text = g_strndup(record->text.data, record->text.size);
    g_auto(GStrv) parts = g_strsplit_set(g_strstrip(text), " \t\r\n\f", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            g_string_append(g_string_append(result, part == parts ? "" : " "), *part);
    g_string_append_c(result, '|');
}

static void spell_place(const read_record *record) {
    if (record->source)
        g_string_append_printf(result, "%s|", record->source);
    else
        g_string_append_printf(result, "%" PRIu64 "|", record->line);
}

static bool take_batch(read_batch *batch, speller *spell, const char *label, bagwise_error *error) {
    const read_record *found;
    size_t count;
    if (read_batch_decode(batch, &found, &count, error) != BAGWISE_OK)
        return false;
    for (size_t i = 0; spell && i < count; i++)
        spell(&found[i]);
    if (!label)
        return true;
    bagwise_text *cells = g_new(bagwise_text, 2 * count), output;
    for (size_t i = 0; i < 2 * count; i++)
        cells[i] = i % 2 ? (bagwise_text){"0.7500", 6} : (bagwise_text){label, strlen(label)};
    bool ok = read_batch_annotate(batch, cells, &output, error) == BAGWISE_OK;
    g_free(cells);
    if (!ok)
        return false;
    g_string_append_len(result, output.data, (gssize)output.size);
    return true;
}

static const char *run(const char *path, const read_options *options, speller *spell,
                       const char *label) {
    g_string_truncate(result, 0);
    bagwise_error error;
    reader *source;
    read_batch *batch = read_batch_new();
    bool ok = reader_open(&path, path != NULL, options, &source, &error) == BAGWISE_OK;
    for (bool filled = true; ok && filled;)
        ok = reader_fill(source, batch, &filled, &error) == BAGWISE_OK &&
             take_batch(batch, spell, label, &error);
    if (!ok) {
        g_string_printf(result, "%s: %s", error.status == BAGWISE_ERROR_OPTION ? "usage" : "error",
                        error.message);
    } else if (!spell && !label) {
        size_t count;
        const read_layout *first = reader_layouts(source, &count);
        g_string_printf(result, "%s|%s|%s", first->description,
                        first->text_columns ? first->text_columns : "",
                        first->label_column ? first->label_column : "");
    }
    read_batch_free(batch);
    reader_close(source);
    return result->str;
}

const char *records(const char *path, const read_options *options) {
    return run(path, options, spell_record, NULL);
}

const char *words(const char *path, const read_options *options) {
    return run(path, options, spell_words, NULL);
}

const char *places(const char *path, const read_options *options) {
    return run(path, options, spell_place, NULL);
}

const char *layout(const char *path, const read_options *options) {
    return run(path, options, NULL, NULL);
}

const GString *annotated(const char *path, read_options *options, const char *label) {
    static const read_column added[] = {{"predicted", READ_CELL_TEXT},
                                        {"confidence", READ_CELL_NUMBER}};
    options->added = added;
    options->added_count = 2;
    run(path, options, NULL, label);
    return result;
}

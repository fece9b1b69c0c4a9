#include "read/office/zip.h"
#include "read/open/open.h"

/* To open each member of a zip file is to go through all of their names. */
enum { MOST_ZIPPED_TABLES = 1000 };

/* False if the file is neither a table nor one to pass over. */
static bool offer(const input *outer, const char *name, bagwise_buffer *names) {
    if (sniff_readme(name))
        input_omit(outer, OMIT_README, name, 0);
    else if (outer->options->format || sniff_table_name(name) ||
             word_in(sniff_extension(name).text, "xlsx xlsm xls ods"))
        bw_put_bytes(names, name, strlen(name) + 1);
    else
        return false;
    return true;
}

static read_status list_zip(const input *outer, bagwise_buffer *names, bagwise_error *error) {
    SCOPED_STREAM *members = zip_open(&(zip){outer->name, .path = outer->path}, error);
    size_t files = 0;
    for (packed_entry entry; unpack_next(members, &entry);)
        if (entry.is_file && sniff_hidden(entry.name, false))
            input_omit(outer, OMIT_HIDDEN, entry.name, 0);
        else if (entry.is_file &&
                 (++files > MOST_ZIPPED_TABLES || !offer(outer, entry.name, names)))
            return READ_MORE;
    return stream_check(members, error) ? READ_END : READ_FAILED;
}

/* A subfolder's name labels its documents, and may be meant to label its tables' rows too. */
static bool check_folders(const input *outer, bagwise_text names, bagwise_error *error) {
    bagwise_text first = span_take_until(&names, '\0'), folder = span_through_last(first, '/');
    while (names.size && input_needs_labels(outer) && !outer->options->label_column) {
        if (!span_equal(folder, span_through_last(span_take_until(&names, '\0'), '/')))
            return fail(error, outer->name, 0,
                        "it has tables, such as %s, in several folders; name their labels with "
                        "`label-column`, or give `format` document to label each whole file by "
                        "its folder",
                        first.data);
    }
    return true;
}

bool table_files_list(const input *outer, bagwise_buffer *names, bagwise_error *error) {
    const char *named = outer->options->format;
    bool is_folder = outer->path && bw_path_is(outer->path, BW_FOLDER);
    bool is_zip =
        strcmp(outer->extension.text, "zip") == 0 && bw_path_is(outer->path, BW_PLAIN_FILE);
    names->count = 0;
    if (!(is_folder || is_zip) || (named && word_in(named, "document mail mbox")))
        return true;
    /* Any other fault is met again, in its turn, when the files are read as documents. */
    if ((is_folder ? folder_visit(outer, offer, names, error) : list_zip(outer, names, error)) !=
        READ_END)
        names->count = 0;
    return check_folders(outer, bw_buffer_text(names), error);
}

bagwise_status read_list_tables(const char *path, const read_options *options,
                                bagwise_buffer *names, bagwise_error *error) {
    input outer = {.options = options, .path = path, .name = path};
    return STATUS_OF(table_files_list(&outer, names, error), error);
}

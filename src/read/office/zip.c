#include "read/office/zip.h"

bool zip_of_input(input *source, zip *package, bagwise_error *error) {
    bagwise_text head;
    if (!stream_peek(source->stream, SNIFF_SIZE, STREAM_WAIT, &head, error))
        return false;
    *package = (zip){.name = source->name, .kind = sniff_kind(head)};
    if (source->rereadable && !source->stream->below) {
        package->path = source->path;
        package->size = source->facts.size;
        return true;
    }
    do {
        if (package->bytes.size > RECORD_LIMIT)
            return fail(error, source->name, 0,
                        "a zip or office file on a pipe may be up to 256 MiB; give it by name");
        size_t size = bw_min(bw_max(2 * package->bytes.size, BATCH_SIZE), RECORD_LIMIT + 1);
        if (!stream_peek(source->stream, size, STREAM_WAIT, &package->bytes, error))
            return false;
    } while (!source->stream->drained);
    package->size = package->bytes.size;
    return stream_check(source->stream, error);
}

bool zip_identify(const zip *package, zip_content *content, bagwise_buffer *table_name,
                  bagwise_error *error) {
    *content = ZIP_OFFICE;
    if (package->kind == KIND_OFFICE)
        return true;
    SCOPED_STREAM *members = zip_open(package, error);
    size_t files = 0;
    for (packed_entry entry; unpack_next(members, &entry);) {
        if (span_in(bw_text_of(entry.name),
                    "_rels/.rels mimetype xl/workbook.xml word/document.xml"))
            return true;
        if (entry.is_file && !sniff_hidden(entry.name, false) && !files++)
            bw_put(table_name, entry.name);
    }
    *content =
        files == 1 && sniff_table_name(bw_buffer_string(table_name)) ? ZIP_TABLE : ZIP_FOLDER;
    return stream_check(members, error);
}

stream *zip_open_member(const zip *package, const char *name, bagwise_error *error) {
    stream *members = zip_open(package, error);
    for (packed_entry entry; unpack_next(members, &entry);)
        if (span_is_caseless(bw_text_of(entry.name), name))
            break;
    if (stream_check(members, error))
        return members;
    stream_close(members);
    return NULL;
}

#include "read/office/zip.h"

#include "read/document/document.h"
#include "read/libraries.h"
#include "read/stream/compress.h"
#include "read/stream/sniff.h"

bool zip_of_input(input *source, zip *package, read_error *error) {
    *package = (zip){.name = source->name};
    if (source->rereadable && !source->stream->below) {
        package->path = source->path;
        package->size = source->size;
        return true;
    }
    do {
        if (package->bytes.size > RECORD_LIMIT)
            return fail(error, source->name, 0,
                        "a zip file on a pipe may be up to 256 MiB; give it by name");
        size_t size = CLAMP(2 * package->bytes.size, BATCH_SIZE, RECORD_LIMIT + 1);
        if (!stream_peek(source->stream, size, STREAM_WAIT, &package->bytes, error))
            return false;
    } while (!source->stream->drained);
    package->size = package->bytes.size;
    return true;
}

struct archive *zip_open(const zip *package, read_error *error) {
    struct archive *unpacker = libarchive()->read_new();
    libarchive()->read_support_format_zip_seekable(unpacker);
    int status = package->path ? libarchive()->read_open_filename(unpacker, package->path, 64 << 10)
                               : libarchive()->read_open_memory(unpacker, package->bytes.data,
                                                                package->bytes.size);
    if (status == ARCHIVE_OK)
        return unpacker;
    feed_fail(NULL, unpacker, package->name, error);
    libarchive()->read_free(unpacker);
    return NULL;
}

static zip_content content_by_member(struct archive *unpacker, const char *name) {
    if (strcmp(name, "xl/workbook.xml") == 0)
        return ZIP_XLSX;
    if (word_in(name, "word/document.xml word/document2.xml"))
        return ZIP_DOCX;
    if (word_in(name, "ppt/presentation.xml xl/workbook.bin"))
        return ZIP_FOREIGN;
    if (strcmp(name, "mimetype") != 0)
        return ZIP_FOLDER;
    char type[64] = "";
    libarchive()->read_data(unpacker, type, sizeof type - 1);
    return g_str_has_prefix(type, "application/vnd.oasis.opendocument.text") ? ZIP_ODT
                                                                             : ZIP_FOREIGN;
}

bool zip_identify(const zip *package, zip_content *content, char **table_name, read_error *error) {
    struct archive *unpacker = zip_open(package, error);
    if (!unpacker)
        return false;
    struct archive_entry *entry;
    const char *name;
    size_t files = 0;
    int status = ARCHIVE_OK;
    g_autofree char *first = NULL;
    *content = ZIP_FOLDER;
    while (*content == ZIP_FOLDER &&
           (status = unpack_next(unpacker, &entry, &name)) == ARCHIVE_OK) {
        *content = content_by_member(unpacker, name);
        if (libarchive()->entry_filetype(entry) == AE_IFREG && !member_is_hidden(name) && !files++)
            first = g_strdup(name);
    }
    bool ok = status >= ARCHIVE_OK || feed_fail(NULL, unpacker, package->name, error);
    libarchive()->read_free(unpacker);
    g_autofree char *extension = sniff_extension(files == 1 ? first : "");
    if (*content == ZIP_FOLDER && word_in(extension, "csv tsv jsonl ndjson json")) {
        *content = ZIP_TABLE;
        *table_name = g_steal_pointer(&first);
    }
    return ok;
}

static ssize_t pull_member(stream *self, char *into, size_t size, read_error *error) {
    la_ssize_t got = libarchive()->read_data(self->state, into, size);
    if (got >= 0)
        return got;
    feed_fail(NULL, self->state, self->name, error);
    return -1;
}

static void release_member(void *unpacker) {
    libarchive()->read_free(unpacker);
}

stream *zip_open_member(const zip *package, const char *name, read_error *error) {
    static const stream_layer layer = {pull_member, release_member};
    struct archive *unpacker = zip_open(package, error);
    if (!unpacker)
        return NULL;
    g_autoptr(stream) inside = stream_new(&layer, unpacker, package->name);
    struct archive_entry *entry;
    const char *found;
    int status;
    do
        status = unpack_next(unpacker, &entry, &found);
    while (status == ARCHIVE_OK && g_ascii_strcasecmp(found, name) != 0);
    inside->drained = status == ARCHIVE_EOF;
    if (status < ARCHIVE_OK) {
        feed_fail(NULL, unpacker, package->name, error);
        return NULL;
    }
    return g_steal_pointer(&inside);
}

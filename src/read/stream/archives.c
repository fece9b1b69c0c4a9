#include "read/stream/archives.h"

#include "read/module/formats.h"

#include <errno.h>

bool fail_damaged(bagwise_error *error, const char *name, const char *detail) {
    return fail(error, name, 0, "it is damaged or cut short (%s); get a fresh copy",
                detail ? detail : "its end is missing");
}

bool check_growth(uint64_t packed, uint64_t unpacked, const char *name, bagwise_error *error) {
    return unpacked <= (uint64_t)1 << 30 || unpacked / 1000 <= packed ||
           fail_as(BAGWISE_ERROR_LIMIT, error, name, 0,
                   "it expands to over 1 GiB and over 1,000 times its size, which is the limit; "
                   "if you trust it, unpack it first");
}

typedef struct unpacker {
    struct archive *archive;
    stream *source; /* NULL for a zip file */
    int filter;
} unpacker;

static la_ssize_t feed(struct archive *archive, void *source, const void **buffer) {
    (void)archive;
    bagwise_text bytes;
    bagwise_error kept_by_source;
    bool ok = stream_next(source, &bytes, &kept_by_source);
    *buffer = bytes.data;
    return ok ? (la_ssize_t)bytes.size : -1;
}

static bool fail_unpacking(const stream *self, bagwise_error *error) {
    const unpacker *state = self->state;
    if (state->source && !stream_check(state->source, error))
        return false;
    return !state->archive || lib->archive_errno(state->archive) == ENOMEM
               ? fail_memory(error)
               : fail_damaged(error, self->name, lib->archive_error_string(state->archive));
}

static read_status pull_entry(stream *self, bagwise_buffer *out, size_t wanted,
                              bagwise_error *error) {
    const unpacker *state = self->state;
    la_ssize_t got = lib->archive_read_data(state->archive, out->items + out->count, wanted);
    if (got <= 0)
        return got ? fail_unpacking(self, error) : READ_END;
    out->count += (size_t)got;
    return !state->filter || check_growth(state->source->pulled, self->pulled, self->name, error);
}

static void release_unpacker(void *state) {
    lib->archive_read_free(((unpacker *)state)->archive);
}

static bool start_unpacking(const unpacker *self, const zip *package) {
    struct archive *archive = self->archive;
    if (package) {
        lib->archive_read_support_format_zip_seekable(archive);
        return !(package->path ? lib->archive_read_open_filename(archive, package->path, 64 << 10)
                               : lib->archive_read_open_memory(archive, package->bytes.data,
                                                               package->bytes.size));
    }
    if (!self->filter) {
        lib->archive_read_support_format_tar(archive);
        return !lib->archive_read_open(archive, self->source, NULL, feed, NULL);
    }
    lib->archive_read_support_format_raw(archive);
    lib->archive_read_support_format_empty(archive);
    /* A warning about the filter means that it would run another program. */
    return !lib->archive_read_support_filter_by_code(archive, self->filter) &&
           !lib->archive_read_open(archive, self->source, NULL, feed, NULL) &&
           lib->archive_filter_count(archive) > 1;
}

static stream *open_entries(const zip *package, stream *source, int filter, const char *name,
                            bagwise_error *error) {
    static const stream_layer layer = {pull_entry, sizeof(unpacker), release_unpacker};
    stream *self = formats_load(error) ? stream_new(&layer, name, error) : NULL;
    if (!self)
        return NULL;
    unpacker *state = self->state;
    *state = (unpacker){lib->archive_read_new(), source, filter};
    if (state->archive && start_unpacking(state, package))
        return self;
    fail_unpacking(self, error);
    stream_close(self);
    return NULL;
}

stream *zip_open(const zip *package, bagwise_error *error) {
    return open_entries(package, NULL, 0, package->name, error);
}

stream *unpack_open(stream *source, int filter, bagwise_error *error) {
    return open_entries(NULL, source, filter, source->name, error);
}

bool unpack_next(stream *entries, packed_entry *entry) {
    if (!entries || entries->broken)
        return false;
    const unpacker *state = entries->state;
    struct archive *archive = state->archive;
    struct archive_entry *found;
    *entry = (packed_entry){0};
    locale_t previous = uselocale(*lib->utf8_locale);
    int status = lib->archive_read_next_header(archive, &found);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        *entry = (packed_entry){.name = lib->archive_entry_pathname(found),
                                .is_file = lib->archive_entry_filetype(found) == AE_IFREG,
                                .is_link = lib->archive_entry_filetype(found) == AE_IFLNK ||
                                           lib->archive_entry_hardlink(found)};
    uselocale(previous);
    /* tar has no checksum, and libarchive does not insist on its end mark. */
    bool cut = state->source && !state->filter &&
               lib->archive_filter_bytes(archive, 0) == lib->archive_read_header_position(archive);
    entries->drained = !entry->name;
    if ((entries->broken = !entry->name && (status != ARCHIVE_EOF || cut)))
        fail_unpacking(entries, &entries->cause);
    return entry->name != NULL;
}

static la_ssize_t put_packed(struct archive *archive, void *out, const void *bytes, size_t size) {
    (void)archive;
    bw_put_bytes(out, bytes, size);
    return out_of_memory ? -1 : (la_ssize_t)size;
}

static bool choose_packing(packer *self, int filter) {
    if (filter)
        return !lib->archive_write_set_format_raw(self) &&
               !lib->archive_write_add_filter(self, filter);
    /* Office programs refuse Zip64. */
    return !lib->archive_write_set_format_zip(self) &&
           !lib->archive_write_set_options(self, "zip:!zip64");
}

packer *pack_open(int filter, bagwise_buffer *out, bagwise_error *error) {
    if (!formats_load(error))
        return NULL;
    packer *self = lib->archive_write_new();
    if (self && choose_packing(self, filter) &&
        !lib->archive_write_set_bytes_in_last_block(self, 1) && /* no padding */
        !lib->archive_write_open(self, out, NULL, put_packed, NULL))
        return self;
    lib->archive_write_free(self);
    fail_memory(error);
    return NULL;
}

bool pack_next(packer *self, const char *name) {
    struct archive_entry *entry = lib->archive_entry_new();
    if (!entry)
        return false;
    locale_t previous = uselocale(*lib->utf8_locale);
    lib->archive_entry_set_pathname(entry, name);
    lib->archive_entry_set_mode(entry, AE_IFREG | 0644);
    int status = lib->archive_write_header(self, entry);
    uselocale(previous);
    lib->archive_entry_free(entry);
    return status >= ARCHIVE_WARN;
}

bool pack_write(packer *self, bagwise_text bytes) {
    return !bytes.size ||
           lib->archive_write_data(self, bytes.data, bytes.size) == (la_ssize_t)bytes.size;
}

bool pack_close(packer *self) {
    bool whole = !lib->archive_write_close(self);
    lib->archive_write_free(self);
    return whole;
}

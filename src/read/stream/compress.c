#include "read/stream/compress.h"

#include "read/libraries.h"

#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <zlib.h>

static bool fail_damaged(read_error *error, const char *name, const char *detail) {
    return fail(error, name, 0, "it is damaged or cut short (%s); get a fresh copy",
                detail ? detail : "its end is missing");
}

bool compress_check_growth(uint64_t packed, uint64_t unpacked, const char *name,
                           read_error *error) {
    return unpacked <= (uint64_t)1 << 30 || unpacked / 1000 <= packed ||
           fail(error, name, 0,
                "it expands to over 1 GiB and over 1,000 times its size, which is the limit; "
                "if you trust it, unpack it first");
}

/* gzip goes through zlib, because libarchive does not check its CRC. */
typedef struct inflater {
    z_stream zlib;
    bool between_members;
    char buffer[64 << 10];
} inflater;

static ssize_t pull_gzip(stream *self, char *into, size_t size, read_error *error) {
    inflater *state = self->state;
    z_stream *zlib = &state->zlib;
    zlib->next_out = (Bytef *)into;
    zlib->avail_out = (uInt)MIN(size, UINT_MAX);
    while (zlib->next_out == (Bytef *)into) {
        /* Some writers pad the file with zeros. */
        for (; state->between_members && zlib->avail_in && !*zlib->next_in; zlib->avail_in--)
            zlib->next_in++;
        state->between_members &= !zlib->avail_in;
        int status = state->between_members ? Z_BUF_ERROR : inflate(zlib, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            state->between_members = true;
            inflateReset(zlib);
        } else if (status == Z_BUF_ERROR) {
            ssize_t got = stream_read(self->below, state->buffer, sizeof state->buffer, error);
            if (got == 0 && !state->between_members) {
                fail_damaged(error, self->name, NULL);
                return -1;
            }
            if (got <= 0)
                return got;
            zlib->next_in = (Bytef *)state->buffer;
            zlib->avail_in = (uInt)got;
        } else if (status != Z_OK) {
            fail_damaged(error, self->name, zlib->msg);
            return -1;
        }
    }
    if (!compress_check_growth(self->below->pulled, self->pulled, self->name, error))
        return -1;
    return (char *)zlib->next_out - into;
}

static void release_gzip(void *state) {
    inflateEnd(&((inflater *)state)->zlib);
    g_free(state);
}

static bool open_gzip(stream **source, read_error *error) {
    enum { GZIP_WRAPPER = 16 };
    static const stream_layer layer = {pull_gzip, release_gzip};
    inflater *state = g_new0(inflater, 1);
    *source = stream_stack(*source, &layer, state);
    return inflateInit2(&state->zlib, GZIP_WRAPPER + MAX_WBITS) == Z_OK ||
           fail(error, (*source)->name, 0, "out of memory");
}

static la_ssize_t feed_more(struct archive *unpacker, void *data, const void **buffer) {
    (void)unpacker;
    feed *self = data;
    *buffer = self->buffer;
    ssize_t got = stream_read(self->source, self->buffer, sizeof self->buffer, &self->error);
    self->failed |= got < 0;
    return got;
}

bool feed_open(feed *self, stream *source, struct archive *unpacker) {
    self->source = source;
    self->failed = false;
    return libarchive()->read_open(unpacker, self, NULL, feed_more, NULL) == ARCHIVE_OK;
}

static locale_t utf8_locale;

static void make_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

int unpack_next(struct archive *unpacker, struct archive_entry **entry, const char **name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    int status = libarchive()->read_next_header(unpacker, entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        *name = libarchive()->entry_pathname(*entry);
        status = *name ? ARCHIVE_OK : ARCHIVE_FATAL;
    }
    uselocale(previous);
    return status;
}

bool feed_fail(const feed *self, struct archive *unpacker, const char *name, read_error *error) {
    if (!self || !self->failed)
        return fail_damaged(error, name, libarchive()->error_string(unpacker));
    *error = self->error;
    return false;
}

typedef struct filter {
    struct archive *unpacker;
    feed feed;
} filter;

static ssize_t pull_filter(stream *self, char *into, size_t size, read_error *error) {
    filter *state = self->state;
    la_ssize_t got = libarchive()->read_data(state->unpacker, into, size);
    if (got < 0) {
        feed_fail(&state->feed, state->unpacker, self->name, error);
        return -1;
    }
    return compress_check_growth(self->below->pulled, self->pulled, self->name, error) ? got : -1;
}

static void release_filter(void *state) {
    libarchive()->read_free(((filter *)state)->unpacker);
    g_free(state);
}

typedef int filter_support(struct archive *);

static filter_support *filter_for(read_text head) {
    if (span_starts(head, "\x28\xB5\x2F\xFD") || span_starts(head, "\x50\x2A\x4D\x18"))
        return libarchive()->read_support_filter_zstd;
    if (span_starts(head, "\3757zXZ"))
        return libarchive()->read_support_filter_xz;
    if (span_starts(head, "BZh") && head.size >= 10 &&
        (memcmp(head.data + 4, "1AY&SY", 6) == 0 || memcmp(head.data + 4, "\x17rE8P\x90", 6) == 0))
        return libarchive()->read_support_filter_bzip2;
    return NULL;
}

static bool open_filter(stream **source, filter_support *support, read_error *error) {
    static const stream_layer layer = {pull_filter, release_filter};
    filter *state = g_new0(filter, 1);
    stream *packed = *source;
    struct archive *unpacker = state->unpacker = libarchive()->read_new();
    *source = stream_stack(packed, &layer, state);
    /* Anything but OK means that libarchive would run another program. */
    if (support(unpacker) != ARCHIVE_OK)
        return fail(error, packed->name, 0, "this libarchive cannot unpack it; unpack it first");
    libarchive()->read_support_format_raw(unpacker);
    libarchive()->read_support_format_empty(unpacker);
    struct archive_entry *entry;
    int status = feed_open(&state->feed, packed, unpacker)
                     ? libarchive()->read_next_header(unpacker, &entry)
                     : ARCHIVE_FATAL;
    (*source)->drained = status == ARCHIVE_EOF;
    return ((status == ARCHIVE_OK || status == ARCHIVE_EOF) &&
            libarchive()->filter_count(unpacker) > 1) ||
           feed_fail(&state->feed, unpacker, packed->name, error);
}

static bool is_gzip(read_text head) {
    return span_starts(head, "\x1F\x8B");
}

bool compress_is_packed(read_text head) {
    return is_gzip(head) || filter_for(head);
}

bool compress_open(stream **source, read_error *error) {
    read_text head;
    if (!stream_peek(*source, 16, 0, &head, error))
        return false;
    if (is_gzip(head))
        return open_gzip(source, error);
    filter_support *support = filter_for(head);
    return !support || open_filter(source, support, error);
}

#include "read/stream/compress.h"

#include <limits.h>
#include <zlib.h>

static bool fail_damaged(bagwise_error *error, const char *name, const char *detail) {
    return fail(error, name, 0, "it is damaged or cut short (%s); get a fresh copy",
                detail ? detail : "its end is missing");
}

bool compress_check_growth(uint64_t packed, uint64_t unpacked, const char *name,
                           bagwise_error *error) {
    return unpacked <= (uint64_t)1 << 30 || unpacked / 1000 <= packed ||
           fail_as(BAGWISE_ERROR_LIMIT, error, name, 0,
                   "it expands to over 1 GiB and over 1,000 times its size, which is the limit; "
                   "if you trust it, unpack it first");
}

/* gzip goes through zlib, because libarchive does not check its CRC. */
typedef struct inflater {
    z_stream zlib;
    bool between_members;
    char buffer[64 << 10];
} inflater;

static ssize_t pull_gzip(stream *self, char *into, size_t size, bagwise_error *error) {
    inflater *state = self->state;
    z_stream *zlib = &state->zlib;
    zlib->next_out = (Bytef *)into;
    zlib->avail_out = (uInt)bw_min(size, UINT_MAX);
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
        } else if (status != Z_OK && zlib->next_out == (Bytef *)into) {
            /* After giving what came before it, the next call meets the same fault. */
            if (status == Z_MEM_ERROR)
                fail_memory(error);
            else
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
    free(state);
}

static bool open_gzip(stream **source, bagwise_error *error) {
    enum { GZIP_WRAPPER = 16 };
    static const stream_layer layer = {pull_gzip, release_gzip};
    inflater *state = bw_allocate_zeroed(1, sizeof *state);
    return stream_stack(source, &layer, state, error) &&
           (inflateInit2(&state->zlib, GZIP_WRAPPER + MAX_WBITS) == Z_OK || fail_memory(error));
}

typedef struct unpacking {
    const formats_module *module;
    unpacker *unpacker;
    stream *source;
    bagwise_error cause; /* of the source's failure, if that has a status */
} unpacking;

static ssize_t feed(void *data, char *into, size_t size) {
    unpacking *state = data;
    return stream_read(state->source, into, size, &state->cause);
}

static void fail_unpacking(const stream *self, bagwise_error *error) {
    const unpacking *state = self->state;
    const char *fault = state->module->unpack_fault(state->unpacker);
    if (state->cause.status)
        *error = state->cause;
    else if (fault)
        fail_damaged(error, self->name, fault);
    else
        fail_memory(error);
}

static ssize_t pull_entry(stream *self, char *into, size_t size, bagwise_error *error) {
    const unpacking *state = self->state;
    ssize_t got = state->module->unpack_read(state->unpacker, into, size);
    if (got < 0)
        fail_unpacking(self, error);
    bool is_filter = state->source && self->below == state->source;
    return !is_filter || compress_check_growth(self->below->pulled, self->pulled, self->name, error)
               ? got
               : -1;
}

static void release_unpacking(void *data) {
    unpacking *state = data;
    state->module->unpack_close(state->unpacker);
    free(state);
}

stream *unpack_open(stream *source, packed_source package, const char *name, bagwise_error *error) {
    static const stream_layer layer = {pull_entry, release_unpacking};
    const formats_module *module = formats_load(error);
    unpacking *state = module ? bw_allocate(1, sizeof *state) : NULL;
    if (state) {
        *state = (unpacking){module, .source = source};
        package.pull = source ? feed : NULL;
        package.state = state;
        if (!(state->unpacker = module->unpack_open(&package))) {
            free(state);
            state = NULL;
        }
    }
    return module ? stream_new(&layer, state, name, error) : NULL;
}

read_status unpack_next(stream *entries, packed_entry *entry, bagwise_error *error) {
    const unpacking *state = entries->state;
    if (!stream_check(entries, error))
        return READ_FAILED;
    int found = state->module->unpack_next(state->unpacker, entry);
    if (found < 0)
        fail_unpacking(entries, error);
    entries->drained = found <= 0;
    return found < 0 ? READ_FAILED : found ? READ_MORE : READ_END;
}

/* Of the kinds that libarchive unpacks. */
static bool find_packing(bagwise_text head, packing *kind) {
    if (span_starts(head, "\x28\xB5\x2F\xFD") || span_starts(head, "\x50\x2A\x4D\x18"))
        *kind = PACKED_ZSTD;
    else if (span_starts(head, "\3757zXZ"))
        *kind = PACKED_XZ;
    else if (span_starts(head, "BZh") && head.size >= 10 &&
             (memcmp(head.data + 4, "1AY&SY", 6) == 0 ||
              memcmp(head.data + 4, "\x17rE8P\x90", 6) == 0))
        *kind = PACKED_BZIP2;
    else
        return false;
    return true;
}

static bool is_gzip(bagwise_text head) {
    return span_starts(head, "\x1F\x8B");
}

bool compress_is_packed(bagwise_text head) {
    packing kind;
    return is_gzip(head) || find_packing(head, &kind);
}

bool compress_open(stream **source, bagwise_error *error) {
    bagwise_text head;
    packed_source package = {0};
    if (!stream_peek(*source, 16, 0, &head, error))
        return false;
    if (is_gzip(head))
        return open_gzip(source, error);
    if (!find_packing(head, &package.packing))
        return true;
    stream *inside = unpack_open(*source, package, (*source)->name, error);
    if (!inside)
        return false;
    inside->below = *source;
    inside->live = inside->below->live;
    *source = inside;
    packed_entry entry;
    return unpack_next(inside, &entry, error) != READ_FAILED;
}

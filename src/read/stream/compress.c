#include "read/stream/compress.h"

#include "read/read.h"
#include "read/stream/archives.h"

#include <archive.h>
#include <isa-l/igzip_lib.h>

typedef struct compression {
    int filter;
    const char *ending, *mark;
    size_t mark_at;
} compression;

static const compression compressions[] = {{ARCHIVE_FILTER_GZIP, ".gz", "\x1F\x8B"},
                                           {ARCHIVE_FILTER_ZSTD, ".zst", "\x28\xB5\x2F\xFD"},
                                           {ARCHIVE_FILTER_ZSTD, ".zst", "\x50\x2A\x4D\x18"},
                                           {ARCHIVE_FILTER_XZ, ".xz", "\3757zXZ"},
                                           {ARCHIVE_FILTER_BZIP2, ".bz2", "1AY&SY", 4},
                                           {ARCHIVE_FILTER_BZIP2, ".bz2", "\x17rE8P\x90", 4}};

static int filter_by_content(bagwise_text head) {
    for (const compression *each = compressions; each < compressions + BW_LENGTH(compressions);
         each++)
        if (span_starts(span_after(head, bw_min(each->mark_at, head.size)), each->mark))
            return each->filter;
    return 0;
}

static int filter_by_name(const char *path) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < BW_LENGTH(compressions); i++)
        if (span_is_caseless(bw_text_of(dot), compressions[i].ending))
            return compressions[i].filter;
    return 0;
}

/* gzip goes through ISA-L. libarchive does not check its CRC, and zlib takes three times as long to
 * read it and ten times as long to write it. */
typedef struct inflater {
    struct inflate_state isal;
    struct isal_gzip_header header;
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_DATA } place;
} inflater;

/* Goes on until the input runs out, the output is full, or a member ends. False at damage. */
static bool inflate_some(inflater *state) {
    struct inflate_state *isal = &state->isal;
    /* Some writers pad the file with zeros. */
    for (; state->place == BETWEEN_MEMBERS && isal->avail_in && !*isal->next_in; isal->avail_in--)
        isal->next_in++;
    if (state->place == BETWEEN_MEMBERS && isal->avail_in) {
        isal_inflate_reset(isal);
        isal_gzip_header_init(&state->header);
        isal->crc_flag = ISAL_GZIP_NO_HDR_VER;
        state->place = IN_HEADER;
    }
    /* Left to isal_inflate, a header that comes in two pieces is misread. */
    int status = state->place == IN_HEADER ? isal_read_gzip_header(isal, &state->header) : 0;
    if (state->place != BETWEEN_MEMBERS && status == ISAL_DECOMP_OK) {
        status = isal_inflate(isal);
        state->place = isal->block_state == ISAL_BLOCK_FINISH ? BETWEEN_MEMBERS : IN_DATA;
    }
    return status >= 0;
}

static read_status pull_gzip(stream *self, bagwise_buffer *out, size_t wanted,
                             bagwise_error *error) {
    inflater *state = self->state;
    struct inflate_state *isal = &state->isal;
    uint8_t *start = isal->next_out = (uint8_t *)out->items + out->count;
    isal->avail_out = (uint32_t)bw_min(wanted, UINT32_MAX);
    bool is_sound = inflate_some(state);
    out->count += (size_t)(isal->next_out - start);
    if (!is_sound)
        return fail_damaged(error, self->name, "its data is not valid gzip");
    if (isal->next_out > start || isal->avail_in)
        return check_growth(self->below->pulled, self->pulled, self->name, error);
    bagwise_text more;
    if (!stream_next(self->below, &more, error))
        return READ_FAILED;
    if (!more.size)
        return state->place == BETWEEN_MEMBERS ? READ_END : fail_damaged(error, self->name, NULL);
    isal->next_in = (uint8_t *)more.data;
    isal->avail_in = (uint32_t)more.size;
    return READ_MORE;
}

bool compress_is_packed(bagwise_text head) {
    return filter_by_content(head);
}

bool compress_open(stream **source, bagwise_error *error) {
    static const stream_layer gzip = {pull_gzip, sizeof(inflater)};
    bagwise_text head;
    if (!stream_peek(*source, SNIFF_SIZE, 0, &head, error))
        return false;
    int filter = filter_by_content(head);
    if (filter != ARCHIVE_FILTER_GZIP)
        return !filter ||
               (stream_stack(source, unpack_open(*source, filter, error)) &&
                (unpack_next(*source, &(packed_entry){0}) || stream_check(*source, error)));
    if (!stream_stack(source, stream_new(&gzip, (*source)->name, error)))
        return false;
    isal_inflate_init(&((inflater *)(*source)->state)->isal);
    return true;
}

static bool append_gzip(bagwise_buffer *out, bagwise_text bytes) {
    enum { STEP = 64 << 10 };
    struct {
        struct isal_zstream isal;
        uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
    } *state = malloc(sizeof *state);
    if (!state)
        return false;
    struct isal_zstream *isal = &state->isal;
    isal_deflate_init(isal);
    isal->gzip_flag = IGZIP_GZIP;
    isal->level = 2;
    isal->level_buf = state->tables;
    isal->level_buf_size = sizeof state->tables;
    isal->next_in = (uint8_t *)bytes.data;
    isal->avail_in = (uint32_t)bytes.size;
    isal->end_of_stream = true;
    while (isal->internal_state.state != ZSTATE_END && (isal->next_out = bw_extend(out, STEP))) {
        isal->avail_out = STEP;
        isal_deflate(isal);
        out->count -= isal->avail_out;
    }
    free(state);
    return !out->failed;
}

static bool append_packed(bagwise_buffer *out, bagwise_text bytes, int filter,
                          bagwise_error *error) {
    if (filter == ARCHIVE_FILTER_GZIP)
        return append_gzip(out, bytes) || fail_memory(error);
    packer *writer = pack_open(filter, out, error);
    if (!writer)
        return false;
    bool ok = pack_next(writer, "") && pack_write(writer, bytes);
    return (pack_close(writer) && ok) || fail_memory(error);
}

static bool pack_tail(bagwise_buffer *bytes, size_t start, int filter, bagwise_error *error) {
    SCOPED_BUFFER packed = {0};
    bool ok = append_packed(&packed, span_after(bw_buffer_text(bytes), start), filter, error);
    bytes->count = start;
    bw_put_text(bytes, bw_buffer_text(&packed));
    return ok;
}

bool read_name_is_packed(const char *path) {
    return filter_by_name(path);
}

bagwise_status read_compress(const char *path, bagwise_buffer *bytes, size_t start,
                             bagwise_error *error) {
    int filter = filter_by_name(path);
    return STATUS_OF(!filter || pack_tail(bytes, start, filter, error), error);
}

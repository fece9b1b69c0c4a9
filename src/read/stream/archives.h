/* Zip and tar files, zstd, xz and bzip2, through libarchive. A `filter` is its code for one of the
 * last three. Such a file is like an archive of one entry, or of none if it is empty. */
#ifndef READ_ARCHIVES_H
#define READ_ARCHIVES_H

#include "read/stream/sniff.h"
#include "read/stream/stream.h"

typedef struct zip {
    const char *name;
    const char *path; /* where it is on disk, or NULL if it is in `bytes` */
    bagwise_text bytes;
    uint64_t size;
    file_kind kind; /* KIND_ZIP, or KIND_OFFICE for an office file that is yet to be made one */
} zip;

typedef struct packed_entry {
    const char *name; /* in UTF-8 where the archive says how it is spelt; lasts until the next */
    bool is_file, is_link;
} packed_entry;

/* Each gives a stream of the current entry's bytes, or NULL on failure. With no `filter`, `source`
 * is a tar file. The new stream does not own it. */
stream *zip_open(const zip *package, bagwise_error *error);
stream *unpack_open(stream *source, int filter, bagwise_error *error);

/* Moves to the next entry. If there is none, stream_check tells whether that is a fault. */
bool unpack_next(stream *entries, packed_entry *entry);

/* Refuses a decompression bomb: over 1 GiB, and over 1,000 times its packed size. */
bool check_growth(uint64_t packed, uint64_t unpacked, const char *name, bagwise_error *error);

/* With no `detail`, it is cut short. */
bool fail_damaged(bagwise_error *error, const char *name, const char *detail);

/* Appends a compressed file to `out` or, with no `filter`, a zip file. NULL on failure. Only a
 * `close` that gives true has made it whole. */
typedef struct archive packer;
packer *pack_open(int filter, bagwise_buffer *out, bagwise_error *error);
bool pack_next(packer *self, const char *name);
bool pack_write(packer *self, bagwise_text bytes);
bool pack_close(packer *self);

#endif

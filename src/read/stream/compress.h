/* gzip, zstd, xz and bzip2, and what tar and zip readers share with them. */
#ifndef READ_COMPRESS_H
#define READ_COMPRESS_H

#include "read/stream/stream.h"

struct archive;
struct archive_entry;

bool compress_is_packed(read_text head);

/* If the stream is compressed, makes it give the bytes inside. */
bool compress_open(stream **source, read_error *error);

/* Refuses a decompression bomb: over 1 GiB, and over 1,000 times its packed size. */
bool compress_check_growth(uint64_t packed, uint64_t unpacked, const char *name, read_error *error);

/* Lets libarchive read from a stream. */
typedef struct feed {
    stream *source;
    bool failed; /* the stream did, with `error` */
    read_error error;
    char buffer[64 << 10];
} feed;

bool feed_open(feed *self, stream *source, struct archive *unpacker);

/* archive_read_next_header, with names in UTF-8 whatever the locale. A name is never NULL. */
int unpack_next(struct archive *unpacker, struct archive_entry **entry, const char **name);

/* Reports why libarchive stopped. `self` is NULL if it had no feed. */
bool feed_fail(const feed *self, struct archive *unpacker, const char *name, read_error *error);

#endif

/* Compressed files: gzip, zstd, xz and bzip2. */
#ifndef READ_COMPRESS_H
#define READ_COMPRESS_H

#include "read/stream/stream.h"

bool compress_is_packed(bagwise_text head);

/* If the stream is compressed, makes it give the bytes inside. */
bool compress_open(stream **source, bagwise_error *error);

#endif

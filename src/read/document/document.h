/* Files that are one document each: alone, or as members of a folder or archive. */
#ifndef READ_DOCUMENT_H
#define READ_DOCUMENT_H

#include "read/input.h"

/* Whether the path has a part that is hidden, or is an operating system's clutter. */
bool member_is_hidden(const char *path);

/* Adds a member, with copies of its strings. */
void member_add(read_batch *batch, member file);

/* `size` is the members' bytes so far. */
bool member_batch_is_full(const read_batch *batch, size_t size);

bool member_decode_all(const input *self, read_batch *batch, read_error *error);

#endif

/* Files that are one document each: alone, or as members of a folder or archive. */
#ifndef READ_DOCUMENT_H
#define READ_DOCUMENT_H

#include "input.h"

/* Whether a file or folder of this name is passed over. */
bool member_is_hidden(const char *name);

/* Adds a member, with copies of its strings. */
void member_add(read_batch *batch, member file);

/* `size` is the members' bytes so far. */
bool member_batch_is_full(const read_batch *batch, size_t size);

bool member_decode_all(const input *self, read_batch *batch, read_error *error);

/* Puts all of the input in one batch. */
read_status document_fill(input *self, read_batch *batch, read_error *error);

#endif

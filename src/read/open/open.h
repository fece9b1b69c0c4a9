/* The steps by which reader.c goes from a path to an open input, and on to its records. */
#ifndef READ_OPEN_H
#define READ_OPEN_H

#include "read/input.h"

/* A folder or zip file may hold tables, such as shards, each of which is read as an INPUT of its
 * own. This sets `names` to their paths or to the members' names, each followed by a NUL. There are
 * none if `outer`, which need not be open, holds anything else or is anything else. */
bool table_files_list(const input *outer, bagwise_buffer *names, bagwise_error *error);

/* Shows each file of a folder that is not hidden. READ_MORE if `visit` stops that, with false. */
typedef bool file_visitor(const input *outer, const char *name, bagwise_buffer *names);
read_status folder_visit(const input *outer, file_visitor *visit, bagwise_buffer *names,
                         bagwise_error *error);

/* The format that a value of `format` stands for, or NULL. */
const format *detect_named(const char *name);

/* Sets the format of an input whose stream is open, and unpacks and decodes the stream for it. */
bool detect_format(input *self, bagwise_error *error);

/* Whether an open input, once annotated, may go where the options say. */
bool destination_check(const input *source, bagwise_error *error);

/* The `decode` of files that are one document each: alone, or in a folder or archive. */
bool member_decode_all(const input *self, read_batch *batch, bagwise_error *error);

#endif

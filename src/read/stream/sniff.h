/* What kind of file this is, by its first bytes and its name. */
#ifndef READ_SNIFF_H
#define READ_SNIFF_H

#include "read/span.h"

#define FASTTEXT_LABEL "__label__"

/* Enough of a file's start for all of these. */
enum { SNIFF_SIZE = 8 << 10 };

typedef enum file_kind {
    KIND_TEXT, /* or anything else with no signature */
    KIND_ZIP,
    KIND_TAR,
    KIND_PDF,
    KIND_IMAGE,
    KIND_FOREIGN /* known, but not a kind that we read */
} file_kind;

file_kind sniff_kind(read_text head);

/* Why a file that is foreign or binary cannot be read, and the cure. */
const char *sniff_refusal(read_text head);

bool sniff_html(read_text head, const char *extension);
bool sniff_mail(read_text head);
bool sniff_header_field(read_text line);
bool sniff_json(read_text head);
bool sniff_fasttext(read_text head);

/* Whether the text starts with an mbox's "From " line and then a header. */
bool sniff_mbox(read_text head);

/* In lower case, and from before any ".gz" or the like; "" if none. The caller frees it. */
char *sniff_extension(const char *name);

#endif

/* What a column's name says about it. */
#ifndef READ_NAMES_H
#define READ_NAMES_H

#include <stdbool.h>
#include <stddef.h>

typedef enum name_role {
    NAME_UNKNOWN,
    NAME_OURS,     /* a column that --annotate adds */
    NAME_METADATA, /* id, date, author */
    NAME_MAYBE_LABEL,
    NAME_LABEL,
    NAME_THE_LABEL, /* "label" itself */
    NAME_MAYBE_TEXT,
    NAME_TEXT,
    NAME_THE_TEXT /* "text" itself */
} name_role;

/* The role of the whole name or, with `by_last_word`, failing that of its last word. */
name_role name_role_of(const char *name, bool by_last_word);

/* Whether two names differ in no more than case, spaces and punctuation. */
bool names_match(const char *one, const char *other);

/* Whether it names the line that heads a text, as "Subject" and "review_title" do. */
bool name_is_subject(const char *name);

#endif

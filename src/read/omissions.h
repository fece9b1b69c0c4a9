/* The account of rows and files that gave no record, and of guessed encodings. Any thread may add
 * to it. */
#ifndef READ_OMISSIONS_H
#define READ_OMISSIONS_H

#include "os/threads.h"
#include "read/read.h"
#include "read/support/span.h"

typedef enum omission_kind {
    OMIT_TITLE,
    OMIT_NOTE, /* units, types or a rule under the header */
    OMIT_HEADER,
    OMIT_EMPTY,
    OMIT_TOTAL,
    OMIT_UNMARKED, /* its 0/1 cells are yet to be filled in */
    OMIT_REJECTED,
    OMIT_PREDICTED,
    OMIT_SHORT,
    OMIT_MALFORMED,
    OMIT_STRAY_CELL,
    OMIT_BAD_BYTES,
    OMIT_HIDDEN,
    OMIT_README,
    OMIT_SPECIAL,
    GUESSED_ENCODING,
    OMISSION_KINDS
} omission_kind;

enum { PLACES_SHOWN = 3 };

typedef struct omitted_place {
    size_t input;
    uint64_t line;
    const char *file;
} omitted_place;

/* Zero it, and set its `lock`. The owner releases its `strings`. */
typedef struct omissions {
    bw_mutex lock;
    uint64_t counts[OMISSION_KINDS];
    omitted_place first[OMISSION_KINDS][PLACES_SHOWN]; /* in order */
    read_omission list[OMISSION_KINDS];
    text_store strings;
} omissions;

/* `input` is the INPUT's place among them. The order of calls makes no difference. */
void omissions_add(omissions *self, omission_kind kind, size_t input, const char *file,
                   uint64_t line);

const read_omission *omissions_list(omissions *self, size_t *count);

#endif

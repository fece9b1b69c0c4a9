/* Which records a command uses, and an account of those that it does not. */
#ifndef CLI_INPUT_ACCOUNT_H
#define CLI_INPUT_ACCOUNT_H

#include "command.h"
#include "read/read.h"

#include <limits.h>

typedef enum selection {
    TAKE_ANY,       /* labels are not read */
    TAKE_ALL,       /* with their labels, if they have any */
    TAKE_LABELLED,  /* to be scored, even with no text */
    TAKE_TEXT,      /* with a text; labels are not read, unless this is for a tagger */
    TAKE_LEARNABLE, /* with a label and a text */
} selection;

typedef struct skipped {
    uint64_t count;
    bagwise_buffer places; /* of the first few */
} skipped;

typedef struct account {
    selection takes;
    const char *const *paths; /* none for standard input, or for --text */
    size_t path_count;
    const char *noun;
    bool is_argument; /* the one document is that of --text */
    bool may_be_empty;
    uint64_t records, taken, unreadable;
    skipped unlabelled, blank;
} account;

bool text_is_blank(bagwise_text text);
bool selection_takes(selection takes, const read_record *record);

/* Whether an account would have nothing to say of these records, so account_count_taken will do. */
bool selection_takes_all(selection takes, const read_record *records, size_t count);

/* Where a record came from, such as tickets.csv:17. */
typedef struct record_place {
    char text[PATH_MAX + 64];
} record_place;

record_place place_of(const read_record *record);

/* Puts the record's place before the message in `why`. Always false. */
bool record_failure(const read_record *record, bagwise_error *why);

/* Adds its source to the JSON object that ends `out`, and ends the line. */
void record_finish_json(bagwise_buffer *out, const read_record *record, bool with_text);

/* Counts records, and names at once the files that gave no text. */
void account_count(account *self, invocation *call, const read_record *records, size_t count);
void account_count_taken(account *self, size_t count);

/* Says what was read and skipped. Fails if the command needs documents and has none. */
bool account_conclude(account *self, invocation *call, reader *input);
void account_free(account *self);

#endif

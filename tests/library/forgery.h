/* Takes a model file apart and puts it together again under a valid checksum. */
#ifndef TESTS_LIBRARY_FORGERY_H
#define TESTS_LIBRARY_FORGERY_H

#include "bagwise.h"

enum { FORGERY_HEADER = 32, FORGERY_COLUMNS = 192, FORGERY_VALUES = 4096 };

typedef struct forged_column {
    size_t count;
    uint64_t values[FORGERY_VALUES];
} forged_column;

typedef struct forgery {
    char header[FORGERY_HEADER];
    size_t count;
    forged_column columns[FORGERY_COLUMNS];
} forgery;

/* False unless the file is a header and then small, whole columns. */
bool forgery_read(forgery *parts, bagwise_text file);

/* Returns the file's size, or 0 if `room` is too little. */
size_t forgery_write(const forgery *parts, char *file, size_t room);

/* Makes the header's size and checksum true. */
void forgery_seal(char *file, size_t size);

/* Opens a file and uses it in every way, aborting at anything unsound. False if it is refused. */
bool forgery_try(bagwise_text file);

#endif

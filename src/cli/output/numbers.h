/* Numbers as people read them. The results are values, so `percent(x).text` can be an argument. */
#ifndef CLI_OUTPUT_NUMBERS_H
#define CLI_OUTPUT_NUMBERS_H

#include "base/buffer.h"

typedef struct phrase {
    char text[96];
} phrase;

phrase phrase_of(const char *format, ...) BW_PRINTF(1);

phrase grouped(uint64_t number);                   /* 12,345 */
phrase counted(uint64_t number, const char *noun); /* 1 class, 12,345 documents */
phrase percent(double share);                      /* 93.1%, and 0% or 100% only when exact */
phrase byte_size(uint64_t bytes);                  /* 1.4 MB */
phrase bar(double share, size_t columns);          /* up to 24 columns of blocks */

/* What ends a list that names only some: " and 7 more", or nothing. */
phrase and_more(uint64_t count, uint64_t named);

static inline double ratio(uint64_t part, uint64_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

#endif

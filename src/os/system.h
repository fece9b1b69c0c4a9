/* Memory, time, randomness and numbers, as the system gives them. */
#ifndef BW_OS_SYSTEM_H
#define BW_OS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* From this size, a block is worth the system's attention. */
#define BW_LARGE_BLOCK ((size_t)4 << 20)
#define BW_HUGE_PAGE ((size_t)2 << 20)

/* As malloc, but on huge pages from its first byte, where the system has them. */
void *bw_allocate_huge(size_t bytes);

/* Asks for huge pages under a block from malloc, which may be NULL, and returns it. */
void *bw_prefer_huge_pages(void *block, size_t bytes);

/* As free, but a large block's pages go back to the system even if malloc keeps its addresses. */
void bw_free(void *block);

/* Gives the pages of small freed blocks back too. Call it after freeing very many. */
void bw_return_freed_pages(void);

/* Makes malloc map each large block on its own, so that free returns it and realloc moves it
 * without copying. This sets the whole process, so it is for programs and not for the library. */
void bw_map_large_blocks(void);

/* Puts the smaller blocks of this thread, and of any bw_thread that starts later, on huge pages
 * too, unless there are to be many threads. A short job would spend a sixth of its time on their
 * faults. This also sets the whole process. */
void bw_use_huge_heaps(unsigned threads);

/* From a clock that never goes back. */
double bw_seconds(void);
void bw_sleep(unsigned milliseconds);

bool bw_entropy(void *bytes, size_t size);

/* strtod, and snprintf's "%.*g", with a decimal point whatever the program's locale. They fail only
 * if memory runs out. */
bool bw_read_double(const char *text, double *value, char **end);
bool bw_write_double(char *text, size_t size, int digits, double value);

/* memrchr, which only Linux has. */
static inline char *bw_find_last(const char *bytes, char wanted, size_t size) {
#ifdef __linux__
    return memrchr(bytes, wanted, size);
#else
    while (size--)
        if (bytes[size] == wanted)
            return (char *)bytes + size;
    return NULL;
#endif
}

/* What an errno value means, in English. */
void bw_system_message(int code, char *text, size_t size);

#endif

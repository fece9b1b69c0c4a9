/* threads.h and system.h for Linux and macOS. */
#include "os/system.h"
#include "os/threads.h"

#ifndef _WIN32

#include <errno.h>
#include <locale.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* The default is 128 KiB on some systems, and follows `ulimit -s` on others. */
enum { STACK_BYTES = 4 << 20 };

void bw_mutex_lock(bw_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

bool bw_mutex_try_lock(bw_mutex *mutex) {
    return pthread_mutex_trylock(mutex) == 0;
}

void bw_mutex_unlock(bw_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void bw_condition_wait(bw_condition *condition, bw_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void bw_condition_wake_all(bw_condition *condition) {
    pthread_cond_broadcast(condition);
}

#ifdef __GLIBC__
/* Fixing one threshold fixes the other, at a size that has heaps shrink and grow all the time. */
static void map_blocks_from(int bytes) {
    (void)mallopt(M_MMAP_THRESHOLD, bytes);
    (void)mallopt(M_TRIM_THRESHOLD, 2 * bytes);
}
#endif

/* How far glibc's heaps reach past their last block; 0 unless they are to be on huge pages. */
static atomic_size_t heap_pad;

/* A block that is too large for the heap's gaps shows where it will grow. */
static void prefer_huge_heap(void) {
    void *volatile end = heap_pad ? malloc(BW_HUGE_PAGE / 4) : NULL;
    free(bw_prefer_huge_pages(end, heap_pad));
}

void bw_use_huge_heaps(unsigned threads) {
    enum { MOST_THREADS = 4 }; /* since each one's heap then keeps megabytes */
    if (threads > MOST_THREADS)
        return;
#ifdef __GLIBC__
    if (!atomic_exchange(&heap_pad, 8 * BW_LARGE_BLOCK) && mallopt(M_TOP_PAD, (int)heap_pad)) {
        map_blocks_from(BW_LARGE_BLOCK);
        prefer_huge_heap();
    }
#endif
}

static void *run_thread(void *argument) {
    bw_thread *thread = argument;
    prefer_huge_heap();
    thread->run(thread->context);
    return NULL;
}

bool bw_thread_start(bw_thread *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

void bw_thread_join(bw_thread *thread) {
    pthread_join(thread->handle, NULL);
}

uintptr_t bw_thread_id(void) {
    return (uintptr_t)pthread_self();
}

static size_t allowed_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t bw_quota_cores(const char *cpu_max) {
    char *end;
    size_t quota = strtoull(cpu_max, &end, 10), period = strtoull(end, NULL, 10);
    return quota && period ? (quota + period - 1) / period : SIZE_MAX;
}

/* A container may see all of a large machine's cores and have the time of two. */
size_t bw_core_count(void) {
    char cpu_max[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (file) {
        cpu_max[fread(cpu_max, 1, sizeof cpu_max - 1, file)] = '\0';
        (void)fclose(file);
    }
    size_t allowed = allowed_cores(), quota = bw_quota_cores(cpu_max);
    return allowed < quota ? allowed : quota;
}

/* The advice covers whole pages, since realloc cannot remap a block that it has split. */
void *bw_prefer_huge_pages(void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (block && bytes >= BW_HUGE_PAGE) {
        size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        (void)madvise((char *)block - lead, bytes + lead, MADV_HUGEPAGE);
    }
#else
    (void)bytes;
#endif
    return block;
}

void *bw_allocate_huge(size_t bytes) {
#ifdef MADV_HUGEPAGE
    /* A tail that would leave much of a huge page empty stays on small ones. */
    size_t whole = bytes + -bytes % BW_HUGE_PAGE;
    return bw_prefer_huge_pages(aligned_alloc(BW_HUGE_PAGE, whole),
                                (bytes + BW_HUGE_PAGE / 4) / BW_HUGE_PAGE * BW_HUGE_PAGE);
#else
    return malloc(bytes);
#endif
}

/* Once glibc has freed a block of up to 32 MiB, it serves that size from heaps that it keeps. */
void bw_free(void *block) {
#ifdef __GLIBC__
    size_t bytes = block ? malloc_usable_size(block) : 0;
    if (bytes >= BW_LARGE_BLOCK) {
        size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)block % page;
        (void)madvise((char *)block + lead, (bytes - lead) / page * page, MADV_DONTNEED);
    }
#endif
    free(block);
}

void bw_return_freed_pages(void) {
#ifdef __GLIBC__
    (void)malloc_trim(0);
#endif
}

void bw_map_large_blocks(void) {
#ifdef __GLIBC__
    map_blocks_from(BW_LARGE_BLOCK / 4); /* or each of many threads would keep its freed blocks */
#endif
}

double bw_seconds(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void bw_sleep(unsigned milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

bool bw_entropy(void *bytes, size_t size) {
    return getentropy(bytes, size) == 0;
}

/* Puts this thread in the C locale, and returns the one that it had, or 0. */
static locale_t enter_plain_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void leave_plain_locale(locale_t before) {
    if (before)
        freelocale(uselocale(before));
}

bool bw_read_double(const char *text, double *value, char **end) {
    locale_t before = enter_plain_locale();
    *value = strtod(text, end);
    leave_plain_locale(before);
    return before;
}

bool bw_write_double(char *text, size_t size, int digits, double value) {
    locale_t before = enter_plain_locale();
    (void)snprintf(text, size, "%.*g", digits, value);
    leave_plain_locale(before);
    return before;
}

void bw_system_message(int code, char *text, size_t size) {
    locale_t before = enter_plain_locale();
#if defined(__GLIBC__) && defined(_GNU_SOURCE)
    const char *message = strerror_r(code, text, size);
    if (message != text)
        (void)snprintf(text, size, "%s", message);
#else
    (void)strerror_r(code, text, size);
#endif
    leave_plain_locale(before);
}

#endif

/* threads.h and system.h for Windows. */
#include "os/system.h"
#include "os/threads.h"

#ifdef _WIN32

#include <locale.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <bcrypt.h>

enum { STACK_BYTES = 4 << 20 };

_Static_assert(sizeof(SRWLOCK) == sizeof(bw_mutex) &&
                   sizeof(CONDITION_VARIABLE) == sizeof(bw_condition),
               "threads.h stands in for these types");

void bw_mutex_lock(bw_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

bool bw_mutex_try_lock(bw_mutex *mutex) {
    return TryAcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void bw_mutex_unlock(bw_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void bw_condition_wait(bw_condition *condition, bw_mutex *mutex) {
    (void)SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void bw_condition_wake_all(bw_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

static unsigned __stdcall run_thread(void *argument) {
    bw_thread *thread = argument;
    thread->run(thread->context);
    return 0;
}

bool bw_thread_start(bw_thread *thread) {
    thread->handle = (HANDLE)_beginthreadex(NULL, STACK_BYTES, run_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle;
}

void bw_thread_join(bw_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

uintptr_t bw_thread_id(void) {
    return GetCurrentThreadId();
}

/* The mask is empty for a process that spans several groups of 64 cores. */
size_t bw_core_count(void) {
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed)
        return (size_t)__builtin_popcountll(allowed);
    DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count ? count : 1;
}

/* Huge pages need a privilege, and the heap maps and returns large blocks by itself. */
void *bw_allocate_huge(size_t bytes) {
    return malloc(bytes);
}

void *bw_prefer_huge_pages(void *block, size_t bytes) {
    (void)bytes;
    return block;
}

void bw_free(void *block) {
    free(block);
}

void bw_return_freed_pages(void) {
}

void bw_map_large_blocks(void) {
}

void bw_use_huge_heaps(unsigned threads) {
    (void)threads;
}

double bw_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

void bw_sleep(unsigned milliseconds) {
    Sleep(milliseconds);
}

bool bw_entropy(void *bytes, size_t size) {
    return BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}

/* Only mingw's own conversions round exactly, and they know only the program's locale. */
static void swap_point(char *text, char from, char to) {
    for (; *text; text++)
        *text = *text == from ? to : *text == to ? from : *text;
}

bool bw_read_double(const char *text, double *value, char **end) {
    char *local = _strdup(text), *local_end;
    if (!local)
        return false;
    swap_point(local, '.', *localeconv()->decimal_point);
    *value = strtod(local, &local_end);
    if (end)
        *end = (char *)text + (local_end - local);
    free(local);
    return true;
}

bool bw_write_double(char *text, size_t size, int digits, double value) {
    (void)snprintf(text, size, "%.*g", digits, value);
    swap_point(text, '.', *localeconv()->decimal_point);
    return true;
}

void bw_system_message(int code, char *text, size_t size) {
    (void)strerror_s(text, size, code);
}

#endif

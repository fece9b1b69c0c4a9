#include "base/sort.h"
#include "base/scope.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"

enum {
    MAX_DIGIT_BITS = 10,
    MAX_BUCKETS = 1 << MAX_DIGIT_BITS,
    INSERTION_LIMIT = 20,
    PARALLEL_LIMIT = 1 << 15,
    MAX_RECORD = 24
};

typedef struct digit {
    unsigned shift;
    size_t buckets; /* 0 when all the keys are equal */
} digit;

/* Fixed sizes let each memcpy be a move or two. */
static inline void copy_record(char *to, const char *from, size_t size) {
    if (size == 24)
        memcpy(to, from, 24);
    else if (size == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, 8);
}

/* `from` and `to` may be the same. */
static void insertion_sort(const char *from, char *to, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
        char held[MAX_RECORD], *place = to + i * size;
        copy_record(held, from + i * size, size);
        for (uint64_t key = bw_load64(held); place > to && bw_load64(place - size) > key;
             place -= size)
            copy_record(place, place - size, size);
        copy_record(place, held, size);
    }
}

/* The highest bits in which keys differ: about as many as tell `count` records apart. */
static digit choose_digit(const char *records, size_t count, size_t size) {
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= bw_load64(records + i * size) ^ bw_load64(records);
    if (!differing)
        return (digit){0, 0};
    unsigned top = bw_bits_in(differing);
    size_t bits = bw_min(bw_min(bw_bits_in(count), MAX_DIGIT_BITS), top);
    return (digit){top - (unsigned)bits, (size_t)1 << bits};
}

static inline size_t bucket_of(const char *record, digit by) {
    return (bw_load64(record) >> by.shift) & (by.buckets - 1);
}

/* Deals the records out to their buckets in `to`, and gives each bucket's end. */
static void scatter(const char *from, char *to, size_t count, size_t size, digit by, size_t *ends) {
    memset(ends, 0, by.buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[bucket_of(from + i * size, by)]++;
    for (size_t bucket = 0, start = 0; bucket < by.buckets; bucket++) {
        size_t members = ends[bucket];
        ends[bucket] = start;
        start += members;
    }
    for (const char *end = from + count * size; from < end; from += size)
        copy_record(to + ends[bucket_of(from, by)]++ * size, from, size);
}

/* Sorts `from` into `target`, which is either it or `spare`. Each level takes at least 5 bits. */
static void sort_into(char *from, char *spare, char *target, size_t count, size_t size) {
    digit by = count > INSERTION_LIMIT ? choose_digit(from, count, size) : (digit){0, 0};
    if (!by.buckets) {
        insertion_sort(from, target, count, size);
        return;
    }
    size_t places[MAX_BUCKETS];
    scatter(from, spare, count, size, by, places);
    /* One insertion sort finishes each run of small buckets. */
    size_t done = 0;
    for (size_t bucket = 0, start = 0; bucket < by.buckets; start = places[bucket++]) {
        if (places[bucket] - start <= INSERTION_LIMIT)
            continue;
        insertion_sort(spare + done * size, target + done * size, start - done, size);
        sort_into(spare + start * size, from + start * size, target + start * size,
                  places[bucket] - start, size);
        done = places[bucket];
    }
    insertion_sort(spare + done * size, target + done * size, count - done, size);
}

void bw_sort_with(void *records, void *scratch, size_t count, size_t size) {
    sort_into(records, scratch, records, count, size);
}

/* One thread deals out the first level, and all share its buckets. */
typedef struct shared_sort {
    char *records, *scratch;
    size_t size, ends[MAX_BUCKETS];
} shared_sort;

static bagwise_status sort_bucket(void *context, bw_task task) {
    const shared_sort *job = context;
    size_t start = task.number ? job->ends[task.number - 1] : 0, size = job->size;
    char *target = job->records + start * size;
    sort_into(job->scratch + start * size, target, target, job->ends[task.number] - start, size);
    return BAGWISE_OK;
}

bagwise_status bw_sort(void *records, size_t count, size_t size, unsigned threads) {
    if (count < 2)
        return BAGWISE_OK;
    SCOPED_BLOCK char *scratch = bw_allocate(count, size);
    BW_NEED(scratch);
    shared_sort job = {records, scratch, size};
    digit by = choose_digit(records, count, size);
    if (by.buckets)
        scatter(records, scratch, count, size, by, job.ends);
    return bw_parallel(count < PARALLEL_LIMIT ? 1 : threads, by.buckets, 1, sort_bucket, &job,
                       NULL);
}

/* From the lowest digit up. Each pass counts the next one's digits as it goes. */
uint64_t *bw_sort_by_bits(uint64_t *values, uint64_t *spare, size_t count, unsigned shift,
                          unsigned bits) {
    enum { WIDEST_DIGIT = 11, FEW = 128 };
    if (count <= FEW || count > UINT32_MAX || !bits) {
        bw_sort_with(values, spare, count, sizeof *values);
        return values;
    }
    unsigned widest = (unsigned)bw_min(bw_bits_in(count), WIDEST_DIGIT);
    unsigned passes = (bits + widest - 1) / widest, width = (bits + passes - 1) / passes;
    const size_t mask = ((size_t)1 << width) - 1;
    uint32_t sizes[1 << WIDEST_DIGIT], places[1 << WIDEST_DIGIT];
    memset(sizes, 0, (mask + 1) * sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[values[i] >> shift & mask]++;
    for (; passes--; shift += width) {
        for (uint32_t digit_value = 0, start = 0; digit_value <= mask; digit_value++) {
            places[digit_value] = start;
            start += sizes[digit_value];
            sizes[digit_value] = 0;
        }
        for (size_t i = 0; passes && i < count; i++) {
            uint64_t value = values[i], key = value >> shift;
            spare[places[key & mask]++] = value;
            sizes[key >> width & mask]++;
        }
        for (size_t i = 0; !passes && i < count; i++)
            spare[places[values[i] >> shift & mask]++] = values[i];
        uint64_t *emptied = values;
        values = spare;
        spare = emptied;
    }
    return values;
}

size_t bw_lower_bound(const uint64_t *values, size_t count, uint64_t value) {
    size_t first = 0;
    for (size_t left = count; left > 1; left -= left / 2)
        first += values[first + left / 2 - 1] < value ? left / 2 : 0;
    return first + (count && values[first] < value);
}

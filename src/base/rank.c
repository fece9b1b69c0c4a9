/* Sorting texts: by their first seven bytes, then each run of ties by the next seven. */
#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/sort.h"

enum { STRETCH = 1 << 13 };

typedef struct keyed_text {
    uint64_t key;
    uint32_t text;
    uint32_t repeats; /* it equals the text before it */
} keyed_text;

typedef struct ranking {
    const bagwise_text *texts;
    size_t count;
    keyed_text *keyed, *scratch;
    size_t *starts; /* of the stretches, moved so that none splits a run */
} ranking;

int bw_compare_texts(bagwise_text a, bagwise_text b) {
    size_t shared = bw_min(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static uint64_t key_at(bagwise_text text, size_t depth) {
    return bw_text_key((bagwise_text){text.data + depth, text.size - depth});
}

static size_t run_end(const keyed_text *keyed, size_t first, size_t end) {
    size_t past = first + 1;
    while (past < end && keyed[past].key == keyed[first].key)
        past++;
    return past;
}

static void break_ties(const ranking *job, size_t first, size_t end, size_t depth) {
    keyed_text *keyed = job->keyed;
    for (size_t past; first < end; first = past) {
        past = run_end(keyed, first, end);
        if (past - first == 1)
            continue;
        if ((keyed[first].key & 0xFF) <= BW_KEY_BYTES) {
            for (size_t i = first + 1; i < past; i++)
                keyed[i].repeats = true;
            continue;
        }
        for (size_t i = first; i < past; i++)
            keyed[i].key = key_at(job->texts[keyed[i].text], depth + BW_KEY_BYTES);
        bw_sort_with(keyed + first, job->scratch + first, past - first, sizeof *keyed);
        break_ties(job, first, past, depth + BW_KEY_BYTES);
    }
}

static bagwise_status key_stretch(void *context, size_t task, unsigned worker,
                                  bagwise_error *error) {
    (void)worker, (void)error;
    ranking *job = context;
    bw_range stretch = bw_stretch_at(job->count, STRETCH, task);
    for (size_t i = stretch.first; i < stretch.end; i++)
        job->keyed[i] = (keyed_text){key_at(job->texts[i], 0), (uint32_t)i, false};
    return BAGWISE_OK;
}

static bagwise_status finish_stretch(void *context, size_t task, unsigned worker,
                                     bagwise_error *error) {
    (void)worker, (void)error;
    ranking *job = context;
    break_ties(job, job->starts[task], job->starts[task + 1], 0);
    return BAGWISE_OK;
}

static bagwise_status sort_texts(ranking *job, unsigned threads) {
    size_t stretches = bw_stretch_count(job->count, STRETCH);
    BW_NEED(job->keyed = bw_allocate(job->count, sizeof *job->keyed));
    BW_NEED(job->starts = bw_allocate_zeroed(stretches + 1, sizeof *job->starts));
    BW_TRY(bw_parallel(threads, stretches, key_stretch, job, NULL));
    BW_TRY(bw_sort(job->keyed, job->count, sizeof *job->keyed, threads));
    for (size_t task = 0; task < stretches; task++) {
        size_t end = bw_max(bw_stretch_at(job->count, STRETCH, task).end, job->starts[task]);
        job->starts[task + 1] = run_end(job->keyed, end - 1, job->count);
    }
    BW_NEED(job->scratch = bw_allocate(job->count, sizeof *job->scratch));
    return bw_parallel(threads, stretches, finish_stretch, job, NULL);
}

bagwise_status bw_rank_texts(const bagwise_text *texts, size_t count, unsigned threads,
                             uint32_t *ranks, size_t *distinct) {
    ranking job = {.texts = texts, .count = count};
    bagwise_status status = sort_texts(&job, threads);
    *distinct = 0;
    for (size_t i = 0; status == BAGWISE_OK && i < count; i++) {
        *distinct += !job.keyed[i].repeats;
        ranks[job.keyed[i].text] = (uint32_t)*distinct - 1;
    }
    free(job.keyed);
    free(job.scratch);
    free(job.starts);
    return status;
}

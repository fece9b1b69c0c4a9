#include "model/index.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"

#include <pthread.h>
#include <stdatomic.h>

/* Scoring a byte of text without the index costs about as much as indexing this many cells. */
enum { CELLS_PER_BYTE = 2, STRETCH = 1 << 12, AHEAD = 64 };

struct bw_index_holder {
    pthread_mutex_t lock;
    uint64_t bytes_expected;
    bool too_large;
    bw_index index;
    atomic_bool ready;
};

typedef struct builder {
    const bagwise_model *model;
    bw_index *index;
    bw_pool pool;
    bw_term terms[BW_MAX_THREADS];
    unsigned level;
    size_t *stretch_words[BAGWISE_MAX_NGRAMS + 1]; /* each stretch's size, and then its offset */
    uint32_t *offsets[BAGWISE_MAX_NGRAMS + 1];     /* of each node's row, for its children */
} builder;

static size_t node_count(const builder *job) {
    return job->model->tables.level[job->level].documents.count;
}

static inline uint64_t phrase_hash(const bw_index *index, uint64_t key) {
    return bw_hash_words(index->seed, key, 0);
}

static uint64_t name_hash(const bw_index *index, bagwise_text name) {
    return bw_hash_bytes(name.data, name.size, index->seed.first);
}

static const bw_slots *name_slots(const bw_index *index, unsigned level) {
    return level ? &index->families.slots : &index->tokens.slots;
}

/* Names always have a row. A longer term needs one only to be scored or to lead to others. */
static size_t words_for(const builder *job, size_t node) {
    bw_range cells = bw_scored_cells(job->model, job->level, node);
    const bw_column *first_child = &job->model->tables.level[job->level].first_child;
    bool needed = cells.first < cells.end || bw_level_names(&job->model->tables, job->level) ||
                  (first_child->count && bw_at(first_child, node) < bw_at(first_child, node + 1));
    return needed ? bw_row_words(job->model, cells.end - cells.first) : 0;
}

static bagwise_status measure_stretch(void *context, size_t task, unsigned worker,
                                      bagwise_error *error) {
    (void)worker, (void)error;
    const builder *job = context;
    bw_stretch nodes = bw_stretch_at(node_count(job), STRETCH, task);
    size_t words = 0;
    for (size_t node = nodes.first; node < nodes.end; node++)
        words += words_for(job, node);
    job->stretch_words[job->level][task] = words;
    return BAGWISE_OK;
}

static bagwise_status fill_stretch(void *context, size_t task, unsigned worker,
                                   bagwise_error *error) {
    (void)error;
    const builder *job = context;
    const bw_tables *tables = &job->model->tables;
    const bw_index *index = job->index;
    unsigned level = job->level;
    const bw_strings *names = bw_level_names(tables, level);
    const bw_slots *slots = names ? name_slots(index, level) : &index->phrases;
    bw_term term = job->terms[worker];
    bw_stretch nodes = bw_stretch_at(node_count(job), STRETCH, task);
    size_t offset = job->stretch_words[level][task], waiting = 0;
    size_t parent = names ? 0 : bw_parent_of(tables, level, nodes.first);
    uint64_t hashes[AHEAD];
    uint32_t entries[AHEAD];
    for (size_t node = nodes.first; node < nodes.end; node++) {
        size_t words = words_for(job, node);
        if (words) {
            bw_row *row = (bw_row *)(index->rows + offset);
            bw_term_read(&term, job->model, level, (uint32_t)node);
            bw_pack_row(job->model, &term, row);
            if (!names) {
                while (bw_at(&tables->level[level - 1].first_child, parent + 1) <= node)
                    parent++;
                row->key = (uint64_t)job->offsets[level - 1][parent] << 32 |
                           bw_at(&tables->level[level].last_token, node);
            }
            hashes[waiting] =
                names ? name_hash(index, bw_string_at(names, node)) : phrase_hash(index, row->key);
            bw_slots_prefetch(slots, hashes[waiting]);
            entries[waiting++] = (uint32_t)(names ? node : offset);
        }
        if (job->offsets[level])
            job->offsets[level][node] = (uint32_t)offset;
        offset += words;
        if (waiting == AHEAD || node + 1 == nodes.end)
            for (; waiting; waiting--)
                bw_slots_add_shared(slots, hashes[waiting - 1], entries[waiting - 1]);
    }
    return BAGWISE_OK;
}

static bagwise_status measure(builder *job, unsigned threads, size_t *words, size_t *phrases) {
    for (job->level = 0; job->level <= job->model->tables.levels; job->level++) {
        size_t tasks = bw_stretch_count(node_count(job), STRETCH);
        size_t *sizes = bw_pool_zeroed(&job->pool, tasks, sizeof *sizes);
        BW_NEED(job->stretch_words[job->level] = sizes);
        BW_TRY(bw_parallel(threads, tasks, measure_stretch, job, NULL));
        for (size_t task = 0; task < tasks; task++) {
            *words += sizes[task];
            sizes[task] = *words - sizes[task];
        }
        *phrases += bw_level_names(&job->model->tables, job->level) ? 0 : node_count(job);
    }
    return *words < UINT32_MAX && *phrases < INT32_MAX ? BAGWISE_OK : BAGWISE_ERROR_LIMIT;
}

static bagwise_status make_name_index(bw_name_index *index, const bw_strings *names) {
    size_t count = bw_string_count(names);
    BW_NEED(index->rows = bw_allocate(count, sizeof *index->rows));
    BW_NEED(bw_slots_reset(&index->slots, 2 * count, count));
    return BAGWISE_OK;
}

static bagwise_status build(builder *job, unsigned threads) {
    const bw_tables *tables = &job->model->tables;
    bw_index *index = job->index;
    size_t words = bw_row_words(job->model, 0), phrases = 0;
    BW_TRY(measure(job, threads, &words, &phrases));
    index->seed = bw_random_seed();
    BW_NEED(index->rows = bw_allocate(words, sizeof *index->rows));
    *(bw_row *)index->rows = (bw_row){0};
    BW_TRY(make_name_index(&index->tokens, &tables->tokens));
    BW_TRY(make_name_index(&index->families, &tables->families));
    job->offsets[0] = index->tokens.rows;
    job->offsets[tables->levels] = index->families.rows;
    BW_NEED(bw_slots_reset(&index->phrases, 2 * phrases, words));
    for (unsigned worker = 0; worker < threads; worker++)
        BW_TRY(bw_term_init(&job->terms[worker], job->model, &job->pool));
    for (job->level = 0; job->level <= tables->levels; job->level++) {
        if (job->level && job->level + 1 < tables->levels)
            BW_NEED(job->offsets[job->level] =
                        bw_pool_zeroed(&job->pool, node_count(job), sizeof(uint32_t)));
        BW_TRY(bw_parallel(threads, bw_stretch_count(node_count(job), STRETCH), fill_stretch, job,
                           NULL));
    }
    return BAGWISE_OK;
}

static void release(bw_index *index) {
    free(index->rows);
    free(index->tokens.rows);
    free(index->tokens.slots.slots);
    free(index->families.rows);
    free(index->families.slots.slots);
    free(index->phrases.slots);
    *index = (bw_index){0};
}

static bagwise_status build_in(bw_index_holder *holder, const bagwise_model *model,
                               unsigned threads) {
    builder *job = bw_allocate_zeroed(1, sizeof *job);
    BW_NEED(job);
    job->model = model;
    job->index = &holder->index;
    bagwise_status status = build(job, bw_thread_count(threads));
    bw_pool_release(&job->pool);
    free(job);
    if (status != BAGWISE_OK)
        release(&holder->index);
    holder->ready = status == BAGWISE_OK;
    /* Past 32 GiB of rows, offsets do not fit; scoring goes on without the index. */
    holder->too_large = status == BAGWISE_ERROR_LIMIT;
    return holder->too_large ? BAGWISE_OK : status;
}

bagwise_status bagwise_model_expect(const bagwise_model *model, uint64_t bytes, unsigned threads,
                                    bagwise_error *error) {
    bw_index_holder *holder = model->index;
    if (holder->ready)
        return BAGWISE_OK;
    size_t cells = 0;
    for (unsigned level = 0; level < model->tables.levels; level++)
        cells += model->tables.level[level].cell_sum.count;
    bagwise_status status = BAGWISE_OK;
    pthread_mutex_lock(&holder->lock);
    holder->bytes_expected += bw_min(bytes, cells);
    if (!holder->ready && !holder->too_large && holder->bytes_expected * CELLS_PER_BYTE >= cells)
        status = build_in(holder, model, threads);
    pthread_mutex_unlock(&holder->lock);
    return bw_report(error, status);
}

const bw_index *bw_model_index(const bagwise_model *model) {
    return model->index && model->index->ready ? &model->index->index : NULL;
}

bagwise_status bw_index_holder_new(bw_index_holder **holder) {
    BW_NEED(*holder = bw_allocate_zeroed(1, sizeof **holder));
    (*holder)->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return BAGWISE_OK;
}

void bw_index_holder_free(bw_index_holder *holder) {
    if (!holder)
        return;
    release(&holder->index);
    pthread_mutex_destroy(&holder->lock);
    free(holder);
}

uint32_t bw_find_name(const bw_index *index, const bw_tables *tables, unsigned level,
                      bagwise_text name) {
    const bw_strings *names = bw_level_names(tables, level);
    if (!index)
        return bw_find_string(names, name);
    const bw_slots *slots = name_slots(index, level);
    bw_probe probe = bw_probe_start(slots, name_hash(index, name));
    uint32_t found;
    do
        found = bw_probe_next(slots, &probe);
    while (found != BW_NO_ID && bw_compare_texts(bw_string_at(names, found), name) != 0);
    return found;
}

void bw_index_find_phrases(const bw_index *index, const uint64_t *keys, size_t count,
                           uint32_t *restrict offsets) {
    const bw_slots slots = index->phrases;
    uint64_t hashes[BW_INDEX_RUN];
    bw_probe probes[BW_INDEX_RUN];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = phrase_hash(index, keys[i]);
        bw_slots_prefetch(&slots, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        probes[i] = bw_probe_start(&slots, hashes[i]);
        offsets[i] = bw_probe_next(&slots, &probes[i]);
        __builtin_prefetch(index->rows + (offsets[i] == BW_NO_ID ? 0 : offsets[i]));
    }
    for (size_t i = 0; i < count; i++) {
        while (offsets[i] != BW_NO_ID && bw_index_row(index, offsets[i])->key != keys[i])
            offsets[i] = bw_probe_next(&slots, &probes[i]);
        offsets[i] = offsets[i] == BW_NO_ID ? 0 : offsets[i];
    }
}

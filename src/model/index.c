#include "model/index.h"

#include "base/error.h"
#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

/* Scoring a byte of text without the index costs about as much as indexing this many cells. */
enum { CELLS_PER_BYTE = 2, STRETCH = 1 << 12, AHEAD = 64, KNOWN_ROW_BITS = 13, CACHE_LINE = 64 };

struct bw_index_holder {
    pthread_mutex_t lock;
    uint64_t bytes_expected;
    bool too_large;
    bw_index index;
    atomic_bool ready;
};

/* Most terms are in one document, and then have one of few rows. Those last packed are kept, each
 * under a key of its sum, class and view. */
typedef struct packer {
    bw_term term;
    uint64_t *known_rows;
} packer;

typedef struct builder {
    const bagwise_model *model;
    bw_index *index;
    bw_pool pool;
    packer packers[BW_MAX_THREADS];
    unsigned level;
    size_t *stretch_words[BAGWISE_MAX_NGRAMS + 1]; /* each stretch's size, and then its offset */
    uint32_t *offsets[BAGWISE_MAX_NGRAMS + 1];     /* of each node's row, for its children */
} builder;

static size_t node_count(const builder *job) {
    return job->model->tables.level[job->level].documents.count;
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

static void pack(const builder *job, packer *self, size_t node, uint64_t *row, size_t words) {
    const bagwise_model *model = job->model;
    const bw_level *own = &model->tables.level[job->level];
    bw_range cells = bw_scored_cells(model, job->level, node);
    uint64_t key = 0, *known = NULL;
    if (cells.end - cells.first == 1 && bw_at(&own->documents, node) == 1 &&
        bw_at(&own->cell_sum, cells.first) <= UINT32_MAX && job->level < model->tables.levels) {
        key = bw_at(&own->cell_sum, cells.first) << 32 | bw_at(&own->cell_class, cells.first) << 8 |
              (bw_view_of(model, job->level, node) + 1);
        known = self->known_rows + (key * BW_GOLDEN_RATIO >> (64 - KNOWN_ROW_BITS)) * words;
        if (((bw_row *)known)->key == key) {
            memcpy(row, known, words * sizeof *row);
            return;
        }
    }
    bw_term_read(&self->term, model, job->level, (uint32_t)node);
    bw_pack_row(model, &self->term, (bw_row *)row);
    if (known)
        ((bw_row *)memcpy(known, row, words * sizeof *row))->key = key;
}

/* `parent` follows the nodes, which must come in order. */
static bw_query query_for(const builder *job, size_t node, size_t *parent) {
    const bw_tables *tables = &job->model->tables;
    const bw_strings *names = bw_level_names(tables, job->level);
    if (names)
        return bw_name_query(job->index, job->level, bw_string_at(names, node));
    while (bw_at(&tables->level[job->level - 1].first_child, *parent + 1) <= node)
        ++*parent;
    return bw_phrase_query(job->index->seed, job->offsets[job->level - 1][*parent],
                           job->offsets[0][bw_at(&tables->level[job->level].last_token, node)]);
}

static bagwise_status fill_stretch(void *context, size_t task, unsigned worker,
                                   bagwise_error *error) {
    (void)error;
    const builder *job = context;
    const bw_tables *tables = &job->model->tables;
    const bw_index *index = job->index;
    unsigned level = job->level;
    packer self = job->packers[worker];
    bw_stretch nodes = bw_stretch_at(node_count(job), STRETCH, task);
    size_t offset = job->stretch_words[level][task], waiting = 0;
    size_t parent = bw_level_names(tables, level) ? 0 : bw_parent_of(tables, level, nodes.first);
    uint64_t hashes[AHEAD];
    uint32_t entries[AHEAD];
    for (size_t node = nodes.first; node < nodes.end; node++) {
        size_t words = words_for(job, node);
        if (words) {
            bw_query query = query_for(job, node, &parent);
            bw_slots_prefetch(&index->slots, query.hash);
            pack(job, &self, node, index->rows + offset, words);
            ((bw_row *)(index->rows + offset))->key = query.key;
            hashes[waiting] = query.hash;
            entries[waiting++] = (uint32_t)offset;
        }
        if (job->offsets[level])
            job->offsets[level][node] = (uint32_t)offset;
        offset += words;
        if (waiting == AHEAD || node + 1 == nodes.end)
            for (; waiting; waiting--)
                bw_slots_add_shared(&index->slots, hashes[waiting - 1], entries[waiting - 1]);
    }
    return BAGWISE_OK;
}

static bagwise_status measure(builder *job, unsigned threads, size_t *words, size_t *nodes) {
    for (job->level = 0; job->level <= job->model->tables.levels; job->level++) {
        size_t tasks = bw_stretch_count(node_count(job), STRETCH);
        size_t *sizes = bw_pool_zeroed(&job->pool, tasks, sizeof *sizes);
        BW_NEED(job->stretch_words[job->level] = sizes);
        BW_TRY(bw_parallel(threads, tasks, measure_stretch, job, NULL));
        for (size_t task = 0; task < tasks; task++) {
            *words += sizes[task];
            sizes[task] = *words - sizes[task];
        }
        *nodes += node_count(job);
    }
    return *words < UINT32_MAX && *nodes < INT32_MAX ? BAGWISE_OK : BAGWISE_ERROR_LIMIT;
}

static bagwise_status build(builder *job, unsigned threads) {
    unsigned levels = job->model->tables.levels;
    bw_index *index = job->index;
    size_t words = bw_row_words(job->model, 0), nodes = 0;
    BW_TRY(measure(job, threads, &words, &nodes));
    index->seed = bw_random_seed();
    BW_NEED(index->block = bw_allocate(words + CACHE_LINE / 8, sizeof *index->rows));
    index->rows = (uint64_t *)((char *)index->block + -(uintptr_t)index->block % CACHE_LINE);
    memset(index->rows, 0, bw_row_words(job->model, 0) * sizeof *index->rows);
    BW_NEED(bw_slots_reset(&index->slots, nodes + nodes / 2, words));
    for (packer *each = job->packers; each < job->packers + threads; each++) {
        BW_TRY(bw_term_init(&each->term, job->model, &job->pool));
        BW_NEED(each->known_rows = bw_pool_zeroed(&job->pool, bw_row_words(job->model, 1) << KNOWN_ROW_BITS, sizeof(uint64_t)));
    }
    for (job->level = 0; job->level <= levels; job->level++) {
        if (job->level + 1 < levels)
            BW_NEED(job->offsets[job->level] =
                        bw_pool_zeroed(&job->pool, node_count(job), sizeof(uint32_t)));
        BW_TRY(bw_parallel(threads, bw_stretch_count(node_count(job), STRETCH), fill_stretch, job,
                           NULL));
    }
    return BAGWISE_OK;
}

static void release(bw_index *index) {
    free(index->block);
    free(index->slots.slots);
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

BW_VECTORISED static void find(const bw_index *index, const bw_query *queries, size_t count,
                   uint32_t *restrict offsets) {
    const bw_slots slots = index->slots;
    for (size_t i = 0; i < count; i++)
        bw_slots_prefetch_widely(&slots, queries[i].hash);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = bw_slots_guess_widely(&slots, queries[i].hash);
        __builtin_prefetch(index->rows + offsets[i]);
        __builtin_prefetch(index->rows + offsets[i] + 3);
    }
    uint8_t missed[BW_ROW_RUN];
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        missed[misses] = (uint8_t)i;
        misses += bw_index_row(index, offsets[i])->key != queries[i].key;
    }
    for (size_t miss = 0; miss < misses; miss++) {
        bw_query query = queries[missed[miss]];
        bw_probe probe = bw_probe_start(&slots, query.hash);
        uint32_t found;
        do
            found = bw_probe_next(&slots, &probe);
        while (found != BW_NO_ID && bw_index_row(index, found)->key != query.key);
        offsets[missed[miss]] = found == BW_NO_ID ? 0 : found;
    }
}

void bw_index_find(const bw_index *index, const bw_query *queries, size_t count, uint32_t *offsets) {
    find(index, queries, count, offsets);
}

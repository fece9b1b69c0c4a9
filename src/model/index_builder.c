/* Packing every row, in the order of the tables, and placing each in the index. */
#include "base/error.h"
#include "base/parallel.h"
#include "model/index.h"

enum { STRETCH = 1 << 12, RUN = 128, KNOWN_ROW_BITS = 13, CACHE_LINE = 64 };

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

/* The rows of some consecutive nodes. Each step goes through them all, which keeps it tight. */
typedef struct run {
    size_t count;
    uint32_t nodes[RUN], offsets[RUN];
    uint64_t known_keys[RUN]; /* 0 for a term that is in several documents */
    bw_query queries[RUN];
} run;

static size_t node_count(const builder *job) {
    return job->model->tables.level[job->level].documents.count;
}

/* Names always have a row. A longer term needs one only to be scored or to lead to others. */
static inline size_t words_for(const bagwise_model *model, unsigned level, size_t node) {
    bw_range cells = bw_scored_cells(model, level, node);
    const bw_column *first_child = &model->tables.level[level].first_child;
    bool needed = cells.first < cells.end || bw_level_names(&model->tables, level) ||
                  (first_child->count && bw_at(first_child, node) < bw_at(first_child, node + 1));
    return needed ? bw_row_words(model, cells.end - cells.first) : 0;
}

static bagwise_status measure_stretch(void *context, size_t task, unsigned worker,
                                      bagwise_error *error) {
    (void)worker, (void)error;
    const builder *job = context;
    bw_stretch nodes = bw_stretch_at(node_count(job), STRETCH, task);
    size_t words = 0;
    for (size_t node = nodes.first; node < nodes.end; node++)
        words += words_for(job->model, job->level, node);
    job->stretch_words[job->level][task] = words;
    return BAGWISE_OK;
}

/* Returns the offset after the last row. */
static size_t lay_out(const bagwise_model *model, unsigned level, bw_range nodes, size_t offset,
                      run *restrict rows) {
    const bw_level *own = &model->tables.level[level];
    size_t count = 0;
    for (size_t node = nodes.first; node < nodes.end; node++) {
        size_t words = words_for(model, level, node);
        bw_range cells = bw_scored_cells(model, level, node);
        uint64_t sum = bw_at(&own->cell_sum, cells.first);
        bool single = (cells.end - cells.first == 1) & (bw_at(&own->documents, node) == 1) &
                      (sum <= UINT32_MAX) & (level < model->tables.levels);
        rows->known_keys[count] = -(uint64_t)single &
                                  (sum << 32 | bw_at(&own->cell_class, cells.first) << 8 |
                                   (bw_view_of(model, level, node) + 1));
        rows->nodes[count] = (uint32_t)node;
        rows->offsets[count] = (uint32_t)offset;
        count += words != 0;
        offset += words;
    }
    rows->count = count;
    return offset;
}

static void name_rows(const builder *job, run *restrict rows) {
    const bw_tables *tables = &job->model->tables;
    unsigned level = job->level;
    const bw_strings *names = bw_level_names(tables, level);
    for (size_t i = 0; names && i < rows->count; i++)
        rows->queries[i] = bw_name_query(job->index, level, bw_string_at(names, rows->nodes[i]));
    if (names || !rows->count)
        return;
    size_t parent = bw_parent_of(tables, level, rows->nodes[0]);
    for (size_t i = 0; i < rows->count; i++) {
        while (bw_at(&tables->level[level - 1].first_child, parent + 1) <= rows->nodes[i])
            parent++;
        size_t token = bw_at(&tables->level[level].last_token, rows->nodes[i]);
        rows->queries[i] = bw_phrase_query(job->index->seed, job->offsets[level - 1][parent],
                                           job->offsets[0][token]);
    }
}

/* A row of one cell has 3 to 8 words, too few to repay a general memcpy. */
_Static_assert(sizeof(bw_row) / 8 + BW_FEW_CLASSES <= 9, "three copies must cover a row");

static inline void copy_row(uint64_t *to, const uint64_t *from, size_t words) {
    memcpy(to, from, 3 * sizeof *to);
    memcpy(to + (words - 3) / 2, from + (words - 3) / 2, 3 * sizeof *to);
    memcpy(to + words - 3, from + words - 3, 3 * sizeof *to);
}

static void pack_rows(const builder *job, packer *self, const run *rows) {
    const bw_index index = *job->index;
    size_t words = bw_row_words(job->model, 1);
    uint8_t unknown[RUN];
    uint64_t *known[RUN];
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t key = rows->known_keys[i];
        known[i] = self->known_rows + (key * BW_GOLDEN_RATIO >> (64 - KNOWN_ROW_BITS)) * words;
        unknown[count] = (uint8_t)i;
        count += !key | (((bw_row *)known[i])->key != key);
        bw_slots_prefetch(&index.slots, rows->queries[i].hash);
    }
    for (size_t i = 0, next = 0; i < rows->count; i++) {
        if (next < count && unknown[next] == i)
            next++;
        else
            copy_row(index.rows + rows->offsets[i], known[i], words);
    }
    for (size_t next = 0; next < count; next++) {
        size_t i = unknown[next];
        bw_row *row = (bw_row *)(index.rows + rows->offsets[i]);
        bw_term_read(&self->term, job->model, job->level, rows->nodes[i]);
        bw_pack_row(job->model, &self->term, row);
        row->key = rows->known_keys[i];
        if (row->key)
            copy_row(known[i], index.rows + rows->offsets[i], words);
    }
}

static void place_rows(const builder *job, const run *rows) {
    const bw_index index = *job->index;
    for (size_t i = 0; i < rows->count; i++)
        ((bw_row *)(index.rows + rows->offsets[i]))->key = rows->queries[i].key;
    for (size_t i = 0; job->offsets[job->level] && i < rows->count; i++)
        job->offsets[job->level][rows->nodes[i]] = rows->offsets[i];
    for (size_t i = 0; i < rows->count; i++)
        bw_slots_add_shared(&index.slots, rows->queries[i].hash, rows->offsets[i]);
}

static bagwise_status fill_stretch(void *context, size_t task, unsigned worker,
                                   bagwise_error *error) {
    (void)error;
    const builder *job = context;
    packer self = job->packers[worker];
    bw_stretch nodes = bw_stretch_at(node_count(job), STRETCH, task);
    size_t offset = job->stretch_words[job->level][task];
    for (size_t first = nodes.first; first < nodes.end; first += RUN) {
        run rows;
        offset = lay_out(job->model, job->level, (bw_range){first, bw_min(first + RUN, nodes.end)},
                         offset, &rows);
        name_rows(job, &rows);
        pack_rows(job, &self, &rows);
        place_rows(job, &rows);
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

bagwise_status bw_index_build(bw_index *index, const bagwise_model *model, unsigned threads) {
    builder *job = bw_allocate_zeroed(1, sizeof *job);
    BW_NEED(job);
    job->model = model;
    job->index = index;
    bagwise_status status = build(job, bw_thread_count(threads));
    bw_pool_release(&job->pool);
    free(job);
    return status;
}

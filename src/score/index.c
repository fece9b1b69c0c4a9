/* The tables of tokens and families, and when to build an index. */
#include "score/index.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "text/glyph.h"

enum { STRETCH = 1 << 12, RUN = 64, CACHE_LINE = 64 };

static bagwise_status zero_stretch(void *context, bw_task task) {
    memset((char *)context + task.items.first, 0, task.items.end - task.items.first);
    return BAGWISE_OK;
}

/* Zeros from the system would be read before they are written, and each page would fault twice. */
void *bw_allocate_lines(bw_arena *arena, size_t bytes, size_t zeroed, unsigned threads) {
    char *block = bw_arena_allocate(arena, bytes + CACHE_LINE, 1);
    if (!block)
        return NULL;
    block += -(uintptr_t)block % CACHE_LINE;
    (void)bw_parallel(threads, zeroed, BW_HUGE_PAGE, zero_stretch, block, NULL);
    return block;
}

static bw_token_row *next_row(bw_token_table table, bw_token_row *row) {
    return row + 1 == table.rows + 2 * table.lines ? table.rows : row + 1;
}

static const bw_token_row *search(bw_token_table table, uint64_t key) {
    for (bw_token_row *row = bw_token_home(table, key); row->key; row = next_row(table, row))
        if (row->key == key)
            return row;
    return NULL;
}

static const bw_token_row *find_family(const bw_index *index, bagwise_text token) {
    const bw_token_row *found =
        index->families.rows
            ? search(index->families, bw_key_of(index->seed, bw_family_name(token)))
            : NULL;
    return found ? found : &index->unknown;
}

void bw_expect_token(const bw_index *index, uint64_t key, bagwise_text token) {
    __builtin_prefetch(bw_token_home(index->tokens, key) + 2);
    if (index->families.rows)
        __builtin_prefetch(
            bw_token_home(index->families, bw_key_of(index->seed, bw_family_name(token))));
}

const bw_token_row *bw_find_token(const bw_index *index, uint64_t key, bagwise_text token) {
    const bw_token_row *found = search(index->tokens, key);
    return found ? found : find_family(index, token);
}

/* Other threads may be adding too. */
static bw_token_row *take_row(bw_token_table table, uint64_t key) {
    bw_token_row *row = bw_token_home(table, key);
    while (__atomic_load_n(&row->key, __ATOMIC_RELAXED) ||
           !__atomic_compare_exchange_n(&row->key, &(uint64_t){0}, key, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        row = next_row(table, row);
    return row;
}

typedef struct placing {
    const bw_weights *weights;
    bw_index *index;
    unsigned level;
    uint64_t least, most; /* the documents of those to place now */
} placing;

static bw_token_row row_of(const placing *job, uint32_t node, bagwise_text name) {
    const bw_index_block *block = &job->index->block;
    if (job->level)
        return bw_family_row(job->weights, block->rows,
                             block->handles[job->index->unknown.node + node]);
    bw_token_row row = *find_family(job->index, name);
    bw_join_token(job->weights, block->rows, node, block->handles[node], block->norms[node], &row);
    if (job->index->unspaced)
        job->index->unspaced[node] = bw_is_unspaced(name);
    return row;
}

static bagwise_status place_stretch(void *context, bw_task task) {
    const placing *job = context;
    const bw_tables *tables = &job->weights->model->tables;
    const bw_strings names = *bw_level_names(tables, job->level);
    const bw_column documents = tables->level[job->level].documents;
    const bw_token_table table = job->level ? job->index->families : job->index->tokens;
    uint32_t nodes[STRETCH];
    size_t count = 0;
    for (bw_range all = task.items; all.first < all.end; all.first++) {
        nodes[count] = (uint32_t)all.first;
        count += bw_at(&documents, all.first) - job->least <= job->most - job->least;
    }
    for (size_t first = 0; first < count; first += RUN) {
        bw_token_row rows[RUN];
        size_t run = bw_min(RUN, count - first);
        for (size_t i = 0; i < run; i++) {
            bagwise_text name = bw_string_at(&names, nodes[first + i]);
            rows[i] = row_of(job, nodes[first + i], name);
            rows[i].key = bw_key_of(job->index->seed, name);
            __builtin_prefetch(bw_token_home(table, rows[i].key), 1);
        }
        for (size_t i = 0; i < run; i++)
            memcpy((char *)take_row(table, rows[i].key) + sizeof(uint64_t),
                   (char *)&rows[i] + sizeof(uint64_t), sizeof *rows - sizeof(uint64_t));
    }
    return BAGWISE_OK;
}

/* The commonest go first, so that they get the places where a search starts. */
static bagwise_status place_names(placing job, unsigned threads, bw_arena *arena,
                                  bw_token_table *table) {
    enum { ROOMY = 1 << 14 }; /* lines that a table can spare, to keep searches short */
    static const uint64_t least_documents[] = {64, 4, 0};
    size_t count = job.weights->model->tables.level[job.level].documents.count;
    table->lines = 1 + count - count / 4 + bw_min(count / 4, ROOMY);
    size_t bytes = table->lines * CACHE_LINE;
    BW_NEED(table->rows = bw_allocate_lines(arena, bytes, bytes, threads));
    job.most = UINT64_MAX;
    for (size_t i = job.level ? 2 : 0; i < 3; i++, job.most = job.least - 1) {
        job.least = least_documents[i];
        BW_TRY(bw_parallel(threads, count, STRETCH, place_stretch, &job, NULL));
    }
    return BAGWISE_OK;
}

static bagwise_status build(const bw_weights *weights, unsigned threads, bw_arena *arena) {
    const bagwise_model *model = weights->model;
    bw_index *index = bw_arena_zeroed(arena, 1, sizeof *index);
    BW_NEED(index);
    bagwise_status status = bw_open_block(model, &index->block);
    if (status == BAGWISE_ERROR_FORMAT)
        status = bw_build_block(weights, bw_random_seed().first, threads, arena, &index->block,
                                &(bagwise_text){0});
    BW_TRY(status);
    index->seed = bw_random_seed();
    index->unknown = bw_family_row(weights, index->block.rows, 0);
    if (model->settings.text.selective) {
        BW_NEED(index->unspaced =
                    bw_arena_zeroed(arena, (size_t)index->unknown.node + 1, sizeof(bool)));
        uint32_t edge = BW_EDGE, check;
        bw_phrases_hash(&index->block.phrases[1], &edge, &edge, 1, &index->lead_parent, &check);
        bw_phrases_find(&index->block.phrases[1], &check, 1, &index->lead_parent);
    }
    placing job = {.weights = weights, .index = index, .level = model->tables.levels};
    if (weights->method->has_families)
        BW_TRY(place_names(job, threads, arena, &index->families));
    job.level = 0;
    BW_TRY(place_names(job, threads, arena, &index->tokens));
    bw_arena *shared = &model->shared->arena;
    BW_NEED(BW_RESERVE(*shared, shared->count + arena->count));
    while (arena->count)
        bw_arena_keep(shared, arena->items[--arena->count]);
    model->shared->index = index;
    return BAGWISE_OK;
}

/* Scoring a byte of text without the index costs about as much as indexing this many cells. A
 * common word has a cell in most classes, and is weighed anew each time. */
static uint64_t cells_per_byte(const bagwise_model *model) {
    return 3 + model->classes / 32;
}

bagwise_status bagwise_model_expect(const bagwise_model *model, uint64_t bytes, unsigned threads,
                                    bagwise_error *error) {
    bw_model_shared *shared = model->shared;
    if (shared->index)
        return BAGWISE_OK;
    const bw_weights *weights;
    BW_TRY(bw_report(error, bw_model_weights(model, &weights, error)));
    size_t cells = 0;
    for (unsigned level = 0; level < (model->tables.index.count ? 1 : model->tables.levels);
         level++)
        cells += model->tables.level[level].cell_sum.count;
    SCOPED(bw_arena_release) bw_arena arena = {0};
    BW_HOLD(&shared->lock);
    shared->bytes_expected += bw_min(bytes, cells);
    if (shared->index || shared->bytes_expected * cells_per_byte(model) < cells)
        return BAGWISE_OK;
    bagwise_status status = build(weights, bw_thread_count(threads), &arena);
    /* Past 16 GiB of rows, handles do not fit; scoring goes on without the index. */
    return bw_report(error, status == BAGWISE_ERROR_LIMIT ? BAGWISE_OK : status);
}

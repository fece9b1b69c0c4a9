/* Packing every row and placing every phrase, or checking a block in which that has been done. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "model/format/format.h"
#include "model/search.h"
#include "score/index.h"

enum { STRETCH = 1 << 11, SHARED_BITS = 15, CACHE_LINE = 64, COMMON = 8 /* documents */ };

static size_t node_count(const bagwise_model *model, unsigned level) {
    return model->tables.level[level].documents.count;
}

/* Gives the words between a head and the rows, or SIZE_MAX if places would not fit 32 bits. It
 * raises the head's buckets to what exact checks need. The parts are set unless `words` is NULL. */
static size_t lay_out(const bagwise_model *model, bw_index_head *head, uint32_t *words,
                      bw_index_block *block) {
    size_t tokens = node_count(model, 0), parents = tokens, at = 0;
    for (unsigned level = 1; level < model->tables.levels; level++) {
        bw_phrases *table = &block->phrases[level];
        *table = bw_phrases_plan(parents, tokens, head->buckets[level], head->seed);
        if ((parents = bw_phrases_absent(table)) > UINT32_MAX - BW_BUCKET_WORDS)
            return SIZE_MAX;
        head->buckets[level] = (uint32_t)table->buckets;
        table->words = words ? words + at : NULL;
        at += parents + BW_BUCKET_WORDS;
    }
    size_t names = tokens + node_count(model, model->tables.levels);
    if (words) {
        block->handles = words + at;
        block->norms = (float *)(block->handles + names);
        block->rows = block->handles + names + tokens;
    }
    return at + names + tokens;
}

/* ---- Building ---- */

/* Most terms are in one document. Those with the same sum, class and view share a row, as far as a
 * packer remembers them. */
typedef struct shared_row {
    uint64_t key;
    uint32_t handle;
    float norm;
} shared_row;

typedef struct packer {
    bw_terms *terms;
    shared_row *shared;
    /* By place in a stretch. */
    uint32_t handles[STRETCH], parents[STRETCH], tokens[STRETCH], places[STRETCH];
    float norms[STRETCH];
    uint64_t keys[STRETCH];
    uint32_t nodes[STRETCH]; /* that need rows */
} packer;

typedef struct builder {
    const bw_weights *weights;
    bw_index_block *block;
    packer *packers;
    atomic_size_t row_words;
    unsigned level;
    bw_range documents;                   /* of the phrases to place now */
    uint32_t *places[BAGWISE_MAX_NGRAMS]; /* by level and node */
} builder;

static inline shared_row *shared_for(const packer *self, uint64_t key) {
    return &self->shared[key * BW_GOLDEN_RATIO >> (64 - SHARED_BITS)];
}

/* Gives each term the handle of a shared row if there is one, and lists the others. A key of 0
 * means that a row is a term's own. */
static size_t share_rows(const bagwise_model *model, unsigned level, bw_range nodes,
                         packer *restrict self) {
    const bw_level own = model->tables.level[level];
    size_t count = 0, all = nodes.end - nodes.first;
    bool families = level == model->tables.levels;
    for (size_t node = nodes.first; node < nodes.end; node++) {
        bw_range cells = bw_range_at(&own.first_cell, node);
        uint64_t sum = bw_at(&own.cell_sum, cells.first);
        size_t shares = (size_t)!families & (cells.end - cells.first == 1) &
                        (bw_at(&own.documents, node) == 1) & (sum <= UINT32_MAX) &
                        (size_t)bw_within_bounds(model->bounds, level, node, 1);
        uint64_t key = -shares & (sum << 32 | bw_at(&own.cell_class, cells.first) << 8 |
                                  (level + 1) << BW_VIEW_BITS | bw_view_of(model, level, node));
        __builtin_prefetch(shared_for(self, self->keys[node - nodes.first] = key));
    }
    for (size_t i = 0; i < all; i++) {
        const shared_row *shared = shared_for(self, self->keys[i]);
        self->handles[i] = shared->handle & -(uint32_t)(shared->key == self->keys[i]);
        self->norms[i] = shared->norm;
    }
    for (size_t i = 0; i < all; i++) {
        self->nodes[count] = (uint32_t)(nodes.first + i);
        count += !self->handles[i];
    }
    return count;
}

static void pack_rows(builder *job, bw_range nodes, packer *self) {
    const bagwise_model *model = job->weights->model;
    bw_terms *terms = self->terms;
    size_t count = share_rows(model, job->level, nodes, self);
    for (size_t first = 0, taken; first < count; first += taken) {
        uint32_t handles[STRETCH];
        taken = bw_terms_read(terms, model, job->level, self->nodes + first, count - first);
        bw_weigh(job->weights, terms);
        bw_pack_rows(model, terms, job->block->rows,
                     atomic_fetch_add(&job->row_words, bw_packed_words(model, terms)), handles);
        for (size_t term = 0; term < terms->count; term++) {
            size_t place = terms->places[term], at = terms->nodes[term] - nodes.first;
            shared_row row = {self->keys[at], handles[place], (float)terms->norms[term]};
            self->handles[at] = row.handle;
            self->norms[at] = row.norm;
            row.handle &= -(uint32_t)(row.key != 0);
            *shared_for(self, row.key) = row;
        }
    }
}

/* Each parent marks its first child, and the others take the mark before them. */
static void find_parents(const builder *job, bw_range nodes, uint32_t *restrict parents) {
    const bw_tables *tables = &job->weights->model->tables;
    const bw_column first_child = tables->level[job->level - 1].first_child;
    const uint32_t *places = job->places[job->level - 1];
    uint32_t parent = bw_parent_of(tables, job->level, nodes.first);
    memset(parents, 0, STRETCH * sizeof *parents);
    for (size_t next = parent + 1, child; (child = bw_at(&first_child, next)) < nodes.end; next++)
        parents[child - nodes.first] = (uint32_t)next;
    for (size_t i = 0; i < nodes.end - nodes.first; i++) {
        parent = parents[i] > parent ? parents[i] : parent;
        parents[i] = places ? places[parent] : parent;
    }
}

/* Places the phrases of a stretch whose documents are within the job's range. Their places replace
 * their handles, to be the next level's parents. */
static bagwise_status place_phrases(void *context, bw_task task) {
    const builder *job = context;
    const bw_level own = job->weights->model->tables.level[job->level];
    packer *restrict self = &job->packers[task.worker];
    bw_range nodes = task.items;
    uint32_t *held = job->places[job->level];
    size_t count = 0, least = job->documents.first, span = job->documents.end - least;
    find_parents(job, nodes, self->parents);
    for (size_t node = nodes.first; node < nodes.end; node++) {
        self->nodes[count] = (uint32_t)node;
        self->parents[count] = self->parents[node - nodes.first];
        self->tokens[count] = (uint32_t)bw_at(&own.last_token, node);
        self->handles[count] = held[node];
        count += bw_at(&own.documents, node) - least < span;
    }
    if (!bw_phrases_add(&job->block->phrases[job->level], self->parents, self->tokens,
                        self->handles, count, self->places))
        return BAGWISE_ERROR_LIMIT;
    for (size_t i = 0; i < count; i++)
        held[self->nodes[i]] = self->places[i];
    return BAGWISE_OK;
}

static bagwise_status index_stretch(void *context, bw_task task) {
    builder *job = context;
    const bagwise_model *model = job->weights->model;
    packer *self = &job->packers[task.worker];
    bw_range nodes = task.items;
    size_t count = nodes.end - nodes.first;
    pack_rows(job, nodes, self);
    bool named = bw_level_names(&model->tables, job->level);
    uint32_t *handles = named ? job->block->handles + (job->level ? node_count(model, 0) : 0)
                              : job->places[job->level];
    memcpy(handles + nodes.first, self->handles, count * sizeof *handles);
    for (size_t i = 0; !job->level && i < count; i++)
        job->block->norms[nodes.first + i] = self->handles[i] ? self->norms[i] : 0;
    return named ? BAGWISE_OK : place_phrases(job, task);
}

static bagwise_status fill(builder *job, unsigned threads) {
    SCOPED(bw_arena_release) bw_arena scratch = {0};
    const bagwise_model *model = job->weights->model;
    BW_NEED(job->packers = bw_arena_allocate(&scratch, threads, sizeof *job->packers));
    for (packer *each = job->packers; each < job->packers + threads; each++) {
        BW_TRY(bw_terms_new(model, &scratch, &each->terms));
        BW_NEED(each->shared = bw_arena_zeroed(&scratch, 1 << SHARED_BITS, sizeof *each->shared));
    }
    for (job->level = 0; job->level <= model->tables.levels; job->level++) {
        size_t nodes = node_count(model, job->level);
        bool named = bw_level_names(&model->tables, job->level);
        if (!named)
            BW_NEED(job->places[job->level] = bw_arena_allocate(&scratch, nodes, sizeof(uint32_t)));
        /* An export has the time to give its common phrases the first pick of the buckets. */
        job->documents = (bw_range){model->tables.exported.count ? COMMON : 0, SIZE_MAX};
        BW_TRY(bw_parallel(threads, nodes, STRETCH, index_stretch, job, NULL));
        job->documents = (bw_range){0, job->documents.first};
        if (!named && job->documents.end)
            BW_TRY(bw_parallel(threads, nodes, STRETCH, place_phrases, job, NULL));
    }
    return BAGWISE_OK;
}

/* There is room for no row to be shared after all. What is left unused is never touched. */
static bagwise_status try_block(const bw_weights *weights, bw_index_head head, unsigned threads,
                                bw_arena *arena, bw_index_block *block, bagwise_text *bytes) {
    const bagwise_model *model = weights->model;
    size_t before_rows = lay_out(model, &head, NULL, block), row_words = 1;
    for (unsigned level = 0; level <= model->tables.levels; level++)
        row_words += bw_most_row_words(model, node_count(model, level),
                                       model->tables.level[level].cell_sum.count);
    if (before_rows == SIZE_MAX || row_words > UINT32_MAX)
        return BAGWISE_ERROR_LIMIT;
    size_t fixed = CACHE_LINE + before_rows * sizeof(uint32_t);
    char *words = bw_allocate_lines(arena, fixed + row_words * sizeof(uint32_t),
                                    fixed + sizeof(uint32_t), threads);
    BW_NEED(words);
    words += CACHE_LINE;
    lay_out(model, &head, (uint32_t *)words, block);
    builder job = {.weights = weights, .block = block, .row_words = 1};
    bagwise_status status = fill(&job, threads);
    *bytes = (bagwise_text){memcpy(words - sizeof head, &head, sizeof head),
                            sizeof head + (before_rows + job.row_words) * sizeof(uint32_t)};
    if (status != BAGWISE_OK)
        bw_free(arena->items[--arena->count]);
    return status;
}

/* Now and then a seed crowds some stretch of buckets. Then another is tried, with more room. */
bagwise_status bw_build_block(const bw_weights *weights, uint64_t seed, unsigned threads,
                              bw_arena *arena, bw_index_block *block, bagwise_text *bytes) {
    enum { TRIES = 8 };
    const bagwise_model *model = weights->model;
    bagwise_status status = BAGWISE_ERROR_LIMIT;
    for (int tries = 0; tries < TRIES && status == BAGWISE_ERROR_LIMIT; tries++) {
        /* A file is worth keeping small. */
        double load = (model->tables.exported.count ? 0.76 : 0.68) - 0.02 * tries;
        bw_index_head head = {.seed = seed = bw_hash_chain(seed, BW_GOLDEN_RATIO)};
        for (unsigned level = 1; level < model->tables.levels; level++)
            head.buckets[level] =
                1 + (uint32_t)((double)node_count(model, level) / load / BW_BUCKET_SLOTS);
        status = try_block(weights, head, threads, arena, block, bytes);
    }
    return status;
}

/* ---- Storing ---- */

static bagwise_status encode_with_block(const bagwise_model *model, unsigned threads,
                                        bagwise_text *image, bagwise_error *error) {
    SCOPED(bw_arena_release) bw_arena arena = {0};
    const bw_weights *weights;
    BW_TRY(bw_model_weights(model, &weights, error));
    bw_tables tables = model->tables;
    bagwise_text bytes;
    BW_TRY(bw_build_block(weights, bagwise_model_checksum(model), 1, &arena, &(bw_index_block){0},
                          &bytes));
    tables.index = BW_COLUMN(bytes.data, bytes.size);
    return bw_encode(&tables, NULL, threads, image);
}

bagwise_status bw_store_index(bagwise_model **model, unsigned threads, bagwise_error *error) {
    bagwise_text image;
    bagwise_status status = encode_with_block(*model, threads, &image, error);
    if (status == BAGWISE_ERROR_LIMIT)
        return BAGWISE_OK;
    bagwise_model_free(bw_hand_over(model));
    return status == BAGWISE_OK ? bw_model_open(image, false, model, error) : status;
}

/* Sets a bit for the offset of each row. False if any is impossible. One with too many cells would
 * make each of its terms slow to add. */
static bool mark_rows(const bagwise_model *model, const uint32_t *rows, size_t words,
                      uint8_t *starts) {
    size_t real = bw_real_words(model), at = 1;
    for (size_t size; at < words; at += size) {
        size_t cells = bw_row_cells(rows + at);
        size = bw_row_words(model, cells);
        if (size > words - at || bw_row_view(rows + at) >= model->views ||
            4 * cells >= model->classes)
            return false;
        for (size_t cell = 0; cell < cells; cell++)
            if (rows[at + 1 + 2 * real + cell * (1 + real)] >= model->classes)
                return false;
        starts[at / 8] |= 1 << at % 8;
    }
    starts[0] |= 1;
    return true;
}

static bool lead_to_rows(const uint32_t *handles, size_t count, const uint8_t *starts,
                         size_t words) {
    for (size_t i = 0; i < count; i++)
        if (handles[i] >= words || !(starts[handles[i] / 8] >> handles[i] % 8 & 1))
            return false;
    return true;
}

/* A forged block may give any answers, as forged sums may. */
bagwise_status bw_open_block(const bagwise_model *model, bw_index_block *block) {
    const bw_column *stored = &model->tables.index;
    bw_index_head head;
    if (stored->width != 1 || stored->count < sizeof head)
        return BAGWISE_ERROR_FORMAT;
    memcpy(&head, stored->data, sizeof head);
    size_t all = (stored->count - sizeof head) / sizeof(uint32_t);
    if (lay_out(model, &head, NULL, block) >= all)
        return BAGWISE_ERROR_FORMAT;
    size_t words = all - lay_out(model, &head, (uint32_t *)(stored->data + sizeof head), block);
    if (bw_is_balanced(model))
        return BAGWISE_OK;
    SCOPED_BLOCK uint8_t *starts = bw_allocate_zeroed(words / 8 + 1, 1);
    BW_NEED(starts);
    size_t names = node_count(model, 0) + node_count(model, model->tables.levels);
    bool sound = mark_rows(model, block->rows, words, starts) &&
                 lead_to_rows(block->handles, names, starts, words);
    for (unsigned level = 1; level < model->tables.levels; level++)
        for (size_t at = 0; sound && at <= bw_phrases_absent(&block->phrases[level]);
             at += BW_BUCKET_WORDS)
            sound = lead_to_rows(block->phrases[level].words + at + BW_BUCKET_SLOTS,
                                 BW_BUCKET_SLOTS, starts, words);
    return sound ? BAGWISE_OK : BAGWISE_ERROR_FORMAT;
}

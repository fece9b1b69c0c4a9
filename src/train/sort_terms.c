/* From the counters' lists to a run's levels, a level at a time. Each block of a list is first
 * dealt out, in place, into stretches of parents. Each stretch is then gathered from all the
 * blocks, and sorted and added up within the cache. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"
#include "model/search.h"
#include "train/counter.h"
#include "train/packer.h"

/* How many terms a block has, and about how many a stretch has. */
enum { BLOCK = 1 << 17, STRETCH = 1 << 12 };

/* A dealt term ends in a code for what it adds. Most codes are plain: the documents, and below them
 * the sum, which saves a cache miss. The rest come after those, and are an addition's number << 1,
 * plus 1 for a prefix. Single tokens come partly added up, and their keys have bits to spare. */
enum { PLAIN_SUM_BITS = 16, TOKEN_DOCUMENT_BITS = 10, PHRASE_DOCUMENT_BITS = 1 };

typedef struct block {
    size_t counter;
    bw_range terms;
} block;

typedef struct sorter {
    bw_u64s terms, spare;
    bw_ids stretches;
} sorter;

typedef struct sorting {
    const bw_source *sources;
    size_t count;
    unsigned threads;
    bw_run *run;
    uint64_t *first_additions; /* by counter, among all of the level's */
    sorter *sorters;           /* by worker */
    uint32_t *first_nodes;     /* by stretch of the last level that was packed */

    /* The level in hand. Dealing makes each term its key, and then its code. */
    unsigned level;
    bw_arena scratch;
    bw_key_layout layout;
    unsigned code_bits, stretch_shift;
    uint64_t plain_codes;
    size_t parents, stretches;
    BW_ARRAY(block) blocks;
    uint32_t *places;         /* [block x (stretches + 1) + stretch] */
    uint32_t *first_children; /* by parent, within its stretch */
} sorting;

static bw_term_list *list_of(const sorting *job, size_t counter) {
    return &job->sources[counter].counter->level[job->level];
}

/* The first addition that ends after a term. */
static size_t addition_at(const bw_ids *ends, size_t term) {
    bw_column column = BW_COLUMN(ends->items, ends->count);
    return bw_column_lower_bound(&column, term + 1);
}

static uint64_t code_of(const sorting *job, size_t counter, size_t addition) {
    bw_addition own = list_of(job, counter)->additions.items[addition];
    uint64_t plain = (uint64_t)own.documents << PLAIN_SUM_BITS | own.sum;
    if (own.key != BW_PREFIX && !(own.sum >> PLAIN_SUM_BITS) && plain < job->plain_codes)
        return plain;
    return job->plain_codes + 2 * (job->first_additions[counter] + addition) +
           (own.key == BW_PREFIX);
}

static bw_addition *addition_of(const sorting *job, uint64_t code) {
    size_t number = (code - job->plain_codes) >> 1;
    size_t counter = bw_lower_bound(job->first_additions, job->count, number + 1) - 1;
    return &list_of(job, counter)->additions.items[number - job->first_additions[counter]];
}

static void make_keys(const sorting *job, block own, uint64_t *restrict keys,
                      uint32_t *restrict stretches, uint32_t *restrict sizes) {
    const bw_source *numbers = &job->sources[own.counter];
    const bw_term_list *list = list_of(job, own.counter);
    const uint64_t *terms = list->terms.items;
    const uint32_t *tokens = numbers->tokens, *first_nodes = job->first_nodes;
    const bw_addition *prefixes = job->level > 1 ? list[-1].additions.items : NULL;
    const unsigned shift = job->stretch_shift, low_bits = job->code_bits;
    const uint64_t token_unit = UINT64_C(1) << (job->layout.token_shift + low_bits);
    const uint64_t parent_unit = UINT64_C(1) << (job->layout.parent_shift + low_bits);
    const uint64_t parent_mask = (UINT64_C(1) << shift) - 1;
    for (size_t i = own.terms.first, addition = addition_at(&list->ends, i); i < own.terms.end;
         addition++) {
        uint32_t key = list->additions.items[addition].key;
        uint64_t low = (uint64_t)(key == BW_PREFIX ? 0 : numbers->classes[key]) << low_bits |
                       code_of(job, own.counter, addition);
        for (size_t end = bw_min(list->ends.items[addition], own.terms.end); i < end; i++) {
            uint64_t parent = terms[i] >> 32;
            parent = prefixes ? first_nodes[prefixes[parent].documents] + prefixes[parent].sum
                              : tokens[parent];
            *keys++ = (parent & parent_mask) * parent_unit +
                      tokens[(uint32_t)terms[i]] * token_unit + low;
            sizes[ *stretches++ = (uint32_t)(parent >> shift)]++;
        }
    }
}

static bagwise_status deal_block(void *context, bw_task task) {
    const sorting *job = context;
    sorter *self = &job->sorters[task.worker];
    block own = job->blocks.items[task.number];
    size_t count = own.terms.end - own.terms.first;
    BW_NEED(BW_RESERVE(self->terms, count) && BW_RESERVE(self->stretches, count));
    const uint64_t *keys = self->terms.items;
    const uint32_t *stretches = self->stretches.items;
    /* Each stretch's size becomes its start, and then its end, which is the next one's start. */
    uint32_t *places = job->places + task.number * (job->stretches + 1) + 1;
    make_keys(job, own, self->terms.items, self->stretches.items, places);
    for (uint32_t stretch = 0, start = 0; stretch < job->stretches; stretch++) {
        uint32_t size = places[stretch];
        places[stretch] = start;
        start += size;
    }
    uint64_t *dealt = list_of(job, own.counter)->terms.items + own.terms.first;
    for (size_t i = 0; i < count; i++)
        dealt[places[stretches[i]]++] = keys[i];
    return BAGWISE_OK;
}

static void release_sorter(sorter *self) {
    BW_RELEASE(self->terms);
    BW_RELEASE(self->spare);
    BW_RELEASE(self->stretches);
}

static bagwise_status gather(const sorting *job, size_t stretch, sorter *self) {
    const uint32_t *places = job->places + stretch;
    size_t step = job->stretches + 1, count = 0;
    for (size_t i = 0; i < job->blocks.count; i++) {
        block own = job->blocks.items[i];
        __builtin_prefetch(list_of(job, own.counter)->terms.items + own.terms.first +
                           places[i * step]);
        count += places[i * step + 1] - places[i * step];
    }
    if (count >= self->terms.capacity) /* growing would copy them */
        release_sorter(self);
    BW_NEED(BW_RESERVE(self->terms, count) && BW_RESERVE(self->spare, count));
    self->terms.count = 0;
    for (const block *own = job->blocks.items; self->terms.count < count; own++, places += step) {
        const uint64_t *dealt = list_of(job, own->counter)->terms.items + own->terms.first;
        memcpy(self->terms.items + self->terms.count, dealt + places[0],
               (places[1] - places[0]) * sizeof *dealt);
        self->terms.count += places[1] - places[0];
    }
    return BAGWISE_OK;
}

/* A total has its documents above its sum. A run's budget keeps both within their bits. */
enum { SUM_BITS = 40 };

/* Makes one term of each row of equal ones with plain codes, and returns how many are left. Most
 * terms are repeats, and this loop is far cheaper than the one that makes nodes. */
static size_t total_repeats(const sorting *job, uint64_t *restrict sorted, size_t count,
                            uint64_t *restrict totals) {
    const uint64_t code_mask = (UINT64_C(1) << job->code_bits) - 1, plain_codes = job->plain_codes;
    uint64_t last = UINT64_MAX, total = 0;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t term = sorted[i], code = term & code_mask;
        uint64_t repeats = -(uint64_t)(((term ^ last) | code) < plain_codes);
        kept += 1 + repeats;
        totals[kept - 1] = total =
            (total & repeats) + code % (1 << PLAIN_SUM_BITS) + (code >> PLAIN_SUM_BITS << SUM_BITS);
        sorted[kept - 1] = last = term;
    }
    return kept;
}

/* A prefix's addition gets its stretch in place of its documents, and its node there as its sum. */
static void add_up(const sorting *job, size_t stretch, const uint64_t *sorted,
                   const uint64_t *totals, size_t count, bw_level_part *part) {
    const unsigned low_bits = job->code_bits;
    const uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    for (size_t i = 0; i < count; i++)
        if ((sorted[i] & low_mask) >= job->plain_codes)
            __builtin_prefetch(addition_of(job, sorted[i] & low_mask));
    bw_part_writer adder = bw_part_writer_of(part, job->layout);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sorted[i] >> low_bits, code = sorted[i] & low_mask;
        if (code < job->plain_codes) {
            bw_part_writer_add(&adder, key, totals[i] % (UINT64_C(1) << SUM_BITS),
                               (uint32_t)(totals[i] >> SUM_BITS));
        } else if (code & 1) {
            bw_part_writer_add(&adder, key, 0, 0);
            *addition_of(job, code) =
                (bw_addition){adder.node_count - 1, (uint32_t)stretch, BW_PREFIX};
        } else {
            const bw_addition *addition = addition_of(job, code);
            bw_part_writer_add(&adder, key, addition->sum, addition->documents);
        }
    }
    bw_part_writer_finish(&adder, part);
}

/* At level 0 every token has a node, whether or not it has sums. */
static void add_bare_tokens(bw_level_part *part, size_t tokens) {
    bw_node *nodes = part->nodes.items, next = {.first_cell = (uint32_t)part->cells.count};
    for (size_t token = tokens, found = part->nodes.count; token--; nodes[token] = next)
        next = found && nodes[found - 1].first_child == token
                   ? nodes[--found]
                   : (bw_node){.first_cell = next.first_cell};
    part->nodes.count = tokens;
}

static bagwise_status sort_stretch(void *context, bw_task task, bw_level_part *parts) {
    const sorting *job = context;
    sorter *self = &job->sorters[task.worker];
    bw_level_part *part = &parts[job->level];
    bw_range parents = bw_stretch_at(job->parents, (size_t)1 << job->stretch_shift, task.number);
    BW_TRY(gather(job, task.number, self));
    size_t count = self->terms.count, parent_count = parents.end - parents.first;
    uint64_t *sorted = bw_sort_by_bits(self->terms.items, self->spare.items, count, job->code_bits,
                                       job->layout.parent_shift + job->stretch_shift);
    uint64_t *totals = sorted == self->terms.items ? self->spare.items : self->terms.items;
    size_t cells = total_repeats(job, sorted, count, totals);
    BW_NEED(BW_RESERVE(part->nodes, job->level ? cells : parent_count) &&
            BW_RESERVE(part->cells, cells));
    add_up(job, task.number, sorted, totals, cells, part);
    if (job->level)
        bw_find_first_children(part, job->first_children + parents.first, parent_count, 1);
    else
        add_bare_tokens(part, parent_count);
    /* Fresh pages are slow, but not every thread should hold the room for a very common word. */
    if (count > BLOCK && task.worker > 1)
        release_sorter(self);
    return BAGWISE_OK;
}

static bagwise_status cut_blocks(sorting *job, size_t *terms, uint64_t *sum_bound) {
    size_t additions = 0;
    job->blocks.count = 0;
    for (size_t i = 0; i < job->count; i++) {
        const bw_term_list *list = list_of(job, i);
        for (size_t task = 0; task < bw_stretch_count(list->terms.count, BLOCK); task++)
            BW_NEED(
                BW_PUSH(job->blocks, (block){i, bw_stretch_at(list->terms.count, BLOCK, task)}));
        job->first_additions[i] = additions;
        additions += list->additions.count;
        *terms += list->terms.count;
        *sum_bound += list->sum_bound;
    }
    /* Corrections can move more documents than a total of wide codes has the bits for. */
    bool wide =
        !job->level && !(bw_at(&job->run->tables.counts, BW_COUNT_DOCUMENTS) >> (64 - SUM_BITS));
    job->plain_codes = UINT64_C(1)
                       << (PLAIN_SUM_BITS + (wide ? TOKEN_DOCUMENT_BITS : PHRASE_DOCUMENT_BITS));
    job->code_bits = bw_bits_in(job->plain_codes + 2 * additions);
    return BAGWISE_OK;
}

static bagwise_status plan_level(sorting *job, bagwise_error *error) {
    bw_tables *tables = &job->run->tables;
    size_t tokens = bw_string_count(&tables->tokens), terms = 0;
    bw_level_bounds bounds = {.token = job->level ? tokens : 0,
                              .documents = bw_at(&tables->counts, BW_COUNT_DOCUMENTS),
                              .class_id = tables->class_hash.count};
    BW_TRY(cut_blocks(job, &terms, &bounds.sum));
    job->parents = job->level ? tables->level[job->level - 1].documents.count : tokens;
    job->layout.token_shift = bw_bits_in(bounds.class_id);
    job->layout.parent_shift = job->layout.token_shift + bw_bits_in(bounds.token);
    unsigned used_bits = job->code_bits + job->layout.parent_shift;
    if (used_bits > 63)
        return BW_FAIL_TOO_MANY_TERMS(error);
    job->stretch_shift =
        (unsigned)bw_min(bw_bits_in(job->parents / (terms / STRETCH + 1)), 63 - used_bits);
    job->stretches = bw_stretch_count(job->parents, (size_t)1 << job->stretch_shift);
    BW_NEED(job->places = bw_arena_zeroed(&job->scratch, job->blocks.count * (job->stretches + 1),
                                          sizeof(uint32_t)));
    BW_NEED(job->first_children =
                bw_arena_allocate(&job->scratch, job->level ? job->parents : 0, sizeof(uint32_t)));
    return bw_level_allocate(&tables->level[job->level],
                             (bw_level_size){job->level ? terms : tokens, terms, 0}, bounds,
                             &job->run->arena);
}

static bagwise_status link_children(const sorting *job) {
    bw_level *own = &job->run->tables.level[job->level], *above = own - 1;
    above->first_child = bw_plan_column(job->parents + 1, own->documents.count);
    BW_TRY(bw_allocate_columns(&above->first_child, 1, &job->run->arena));
    const bw_column first_child = above->first_child;
    const uint32_t *first_nodes = job->first_nodes, *within = job->first_children;
    for (size_t parent = 0, count = job->parents, shift = job->stretch_shift; parent < count;
         parent++)
        bw_set(first_child, parent, SIZE_MAX, first_nodes[parent >> shift] + within[parent]);
    bw_set(first_child, job->parents, SIZE_MAX, own->documents.count);
    return BAGWISE_OK;
}

static bagwise_status sort_level(sorting *job, bagwise_error *error) {
    bw_arena_release(&job->scratch);
    BW_TRY(plan_level(job, error));
    BW_TRY(bw_parallel(job->threads, job->blocks.count, 1, deal_block, job, error));
    for (size_t i = 0; job->level && i < job->count; i++)
        BW_RELEASE(list_of(job, i)[-1].additions);
    free(job->first_nodes);
    BW_NEED(job->first_nodes = bw_allocate(job->stretches, sizeof *job->first_nodes));
    bw_packing packing = {job->run,     job->level, job->level + 1,  job->stretches,
                          sort_stretch, job,        job->first_nodes};
    BW_TRY(bw_pack_levels(&packing, job->threads, error));
    for (size_t i = 0; i < job->count; i++) {
        BW_RELEASE(list_of(job, i)->terms);
        BW_RELEASE(list_of(job, i)->ends);
    }
    return job->level ? link_children(job) : BAGWISE_OK;
}

static void release(sorting *job) {
    for (unsigned worker = 0; job->sorters && worker < job->threads; worker++)
        release_sorter(&job->sorters[worker]);
    bw_arena_release(&job->scratch);
    free(job->sorters);
    free(job->first_additions);
    free(job->first_nodes);
    free(job->blocks.items);
}

bagwise_status bw_sort_terms(const bw_source *sources, size_t count, unsigned threads, bw_run *run,
                             bagwise_error *error) {
    SCOPED(release) sorting job = {sources, count, threads, run};
    BW_NEED(job.first_additions = bw_allocate(count, sizeof *job.first_additions));
    BW_NEED(job.sorters = bw_allocate_zeroed(threads, sizeof *job.sorters));
    for (; job.level < run->tables.levels; job.level++)
        BW_TRY(sort_level(&job, error));
    return BAGWISE_OK;
}

/* From a counter's lists to a run's levels, by counting sorts: the occurrences are taken in order
 * of class, dealt out by last token, and dealt out again by parent. Nothing is ever compared. */
#include "base/error.h"
#include "base/sort.h"
#include "train/counter.h"

/* An occurrence on its way. It has the same size, as do a node and a cell, so that each step can
 * write over what an earlier one has used up. */
typedef struct dealt {
    uint32_t other; /* its parent after the first deal, and its token after the second */
    uint32_t place; /* in the list */
    uint32_t value;
    uint32_t marked_class;
} dealt;

enum { COUNTS_DOCUMENT = 1, FIRST_CHILD = 2, CLASS_SHIFT = 2 };

/* A deal fetches the place of the occurrence this far ahead, since its writes would each wait. */
enum { AHEAD = 24 };

typedef struct sorting {
    bw_counter *counter;
    const bw_source *numbers;
    bw_run *run;
    size_t tokens;
    bw_pool scratch;
    uint32_t *token_places;
    const uint32_t *parent_nodes; /* by what the level in hand calls a parent */
} sorting;

/* Turns sizes into starts, and returns their total. */
static uint32_t accumulate(uint32_t *places, size_t count) {
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = places[i];
        places[i] = total;
        total += size;
    }
    return total;
}

static bagwise_status order_segments(const sorting *job, bw_occurrences *own) {
    for (size_t i = 0; i < own->segments.count; i++)
        own->segments.items[i].key = job->numbers->classes[own->segments.items[i].key];
    return bw_sort(own->segments.items, own->segments.count, sizeof(bw_segment), 1);
}

static bagwise_status store(const sorting *job, unsigned level, const bw_level_part *part) {
    bw_run *run = job->run;
    for (size_t i = 0; i < part->nodes.count; i++) {
        size_t end =
            i + 1 < part->nodes.count ? part->nodes.items[i + 1].first_cell : part->cells.count;
        run->bare_nodes += part->nodes.items[i].first_cell == end;
    }
    for (size_t i = 0; i < part->cells.count; i++)
        run->sum_bounds[level] |= part->cells.items[i].sum;
    return bw_level_store(&run->tables.level[level], part, level ? job->tokens : 0, &run->pool);
}

/* A dense row takes its turn among the classes as a segment that has no end. */
static bagwise_status measure_tokens(const sorting *job) {
    bw_counter *counter = job->counter;
    bw_occurrences *own = &counter->level[0];
    const uint32_t *ranks = job->numbers->tokens;
    for (size_t i = 0; i < own->list.count; i++)
        job->token_places[ranks[own->list.items[i].token]]++;
    for (uint32_t key = 0; key < counter->dense.count; key++) {
        const bw_dense_row row = counter->dense.items[key];
        for (size_t token = 0; token < row.count; token++)
            job->token_places[ranks[token]] += row.items[token].sum != 0;
        BW_NEED(!row.count || BW_PUSH(own->segments, (bw_segment){key, key, BW_NO_ID}));
    }
    return order_segments(job, own);
}

static void deal_tokens(const sorting *job, bw_segment segment, bw_cell *cells) {
    const uint32_t *ranks = job->numbers->tokens;
    uint32_t class_id = (uint32_t)segment.key, *places = job->token_places;
    if (segment.end != BW_NO_ID) {
        const bw_occurrence *list = job->counter->level[0].list.items;
        for (const bw_occurrence *at = list + segment.first; at < list + segment.end; at++)
            cells[places[ranks[at->token]]++] = (bw_cell){at->value, class_id, at->documents};
        return;
    }
    bw_dense_row *row = &job->counter->dense.items[segment.first];
    for (size_t token = 0; token < row->count; token++)
        if (row->items[token].sum)
            cells[places[ranks[token]]++] =
                (bw_cell){row->items[token].sum, class_id, row->items[token].documents};
    row->count = 0;
}

static bagwise_status sort_tokens(sorting *job) {
    bw_counter *counter = job->counter;
    BW_TRY(measure_tokens(job));
    size_t total = accumulate(job->token_places, job->tokens), kept = 0;
    BW_NEED(BW_RESERVE(counter->spare, total));
    bw_cell *cells = (bw_cell *)counter->spare.items;
    bw_node *nodes = bw_pool_allocate(&job->scratch, job->tokens, sizeof *nodes);
    BW_NEED(nodes);
    for (size_t i = 0; i < counter->level[0].segments.count; i++)
        deal_tokens(job, counter->level[0].segments.items[i], cells);
    for (size_t token = 0, i = 0; token < job->tokens; token++) {
        bw_node node = {.first_cell = (uint32_t)kept};
        for (bw_cell last = {.class_id = BW_NO_ID}; i < job->token_places[token]; i++) {
            bw_cell cell = cells[i];
            bool repeats = cell.class_id == last.class_id;
            cell.sum += repeats ? last.sum : 0;
            node.documents += cell.documents;
            kept += !repeats;
            cells[kept - 1] = last = cell;
        }
        nodes[token] = node;
    }
    return store(job, 0, &(bw_level_part){{nodes, job->tokens, 0}, {cells, kept, 0}});
}

/* Leaves the list sorted, and `parent_places` at the end of each parent's occurrences. */
static void deal_phrases(const sorting *job, bw_occurrences *own, uint32_t *parent_places,
                         size_t parents) {
    bw_occurrence *list = own->list.items;
    uint32_t *token_places = memset(job->token_places, 0, job->tokens * sizeof(uint32_t));
    const uint32_t *ranks = job->numbers->tokens, *parent_nodes = job->parent_nodes;
    for (bw_occurrence *at = list, *end = list + own->list.count; at < end; at++) {
        token_places[at->token = ranks[at->token]]++;
        parent_places[at->parent = parent_nodes[at->parent]]++;
    }
    accumulate(token_places, job->tokens);
    accumulate(parent_places, parents);
    dealt *by_token = (dealt *)job->counter->spare.items, *by_parent = (dealt *)list;
    memset(list + own->list.count, 0, AHEAD * sizeof *list);
    memset(by_token + own->list.count, 0, AHEAD * sizeof *by_token);
    for (size_t i = 0; i < own->segments.count; i++) {
        bw_segment segment = own->segments.items[i];
        uint32_t marked = (uint32_t)segment.key << CLASS_SHIFT;
        for (uint32_t place = segment.first; place < segment.end; place++) {
            bw_occurrence at = list[place];
            __builtin_prefetch(&by_token[token_places[list[place + AHEAD].token]], 1);
            by_token[token_places[at.token]++] =
                (dealt){at.parent, place, at.value, marked | at.documents};
        }
    }
    for (uint32_t token = 0, i = 0; token < job->tokens; token++)
        for (uint32_t end = token_places[token]; i < end; i++) {
            dealt at = by_token[i];
            __builtin_prefetch(&by_parent[parent_places[by_token[i + AHEAD].other]], 1);
            by_parent[parent_places[at.other]++] =
                (dealt){token, at.place, at.value, at.marked_class};
        }
    for (size_t parent = 0, first = 0; parent < parents; first = parent_places[parent++])
        if (first < parent_places[parent])
            by_parent[first].marked_class |= FIRST_CHILD;
}

/* Each step writes the node and the cell in hand, so that it need not branch on their ending. A
 * node's first_child says for now whether it is one. `nodes_of` gets each occurrence's node. */
static void add_up(const dealt *sorted, size_t count, bw_level_part *part, uint32_t *nodes_of) {
    bw_node *nodes = part->nodes.items, node = {0};
    bw_cell *cells = part->cells.items, cell = {0};
    uint32_t node_count = 0, cell_count = 0;
    for (size_t i = 0; i < count; i++) {
        dealt at;
        memcpy(&at, &sorted[i], sizeof at);
        uint32_t class_id = at.marked_class >> CLASS_SHIFT, first = at.marked_class & FIRST_CHILD;
        uint32_t same_node = -(uint32_t)((first | (at.other ^ node.token)) == 0);
        uint64_t same_cell = -(uint64_t)(same_node & (class_id == cell.class_id));
        cell_count += (cell.sum & ~same_cell) != 0;
        node_count += ~same_node & 1;
        cell = (bw_cell){(cell.sum & same_cell) + at.value, class_id, 0};
        node =
            (bw_node){at.other, (node.documents & same_node) + (at.marked_class & COUNTS_DOCUMENT),
                      (node.first_cell & same_node) | (cell_count & ~same_node),
                      (node.first_child & same_node) | first};
        cells[cell_count] = cell;
        memcpy(&nodes[node_count - 1], &node, sizeof node);
        if (nodes_of)
            nodes_of[at.place] = node_count - 1;
    }
    part->nodes.count = node_count;
    part->cells.count = cell_count + (cell.sum != 0);
}

static bagwise_status link_children(bw_run *run, unsigned level, const uint32_t *parent_places,
                                    const bw_level_part *part) {
    bw_level *above = &run->tables.level[level - 1];
    size_t parents = above->documents.count, node = 0;
    above->first_child = bw_plan_column(parents + 1, part->nodes.count);
    BW_TRY(bw_allocate_columns(&above->first_child, 1, &run->pool));
    const bw_column first_child = above->first_child;
    for (size_t parent = 0, first = 0; parent < parents; first = parent_places[parent++]) {
        bw_put(first_child, parent, SIZE_MAX, node);
        if (first < parent_places[parent])
            while (++node < part->nodes.count && !part->nodes.items[node].first_child)
                continue;
    }
    bw_put(first_child, parents, SIZE_MAX, node);
    return BAGWISE_OK;
}

static bagwise_status sort_phrases(sorting *job, unsigned level) {
    bw_counter *counter = job->counter;
    bw_occurrences *own = &counter->level[level];
    size_t count = own->list.count, parents = job->run->tables.level[level - 1].documents.count;
    bool has_children = level + 1 < job->run->tables.levels;
    bw_ids *nodes = &counter->nodes[level % 2];
    BW_NEED(BW_RESERVE(counter->numbers, parents) && BW_RESERVE(*nodes, has_children ? count : 0) &&
            BW_RESERVE(counter->spare, count + AHEAD) && BW_RESERVE(own->list, count + AHEAD));
    uint32_t *parent_places = memset(counter->numbers.items, 0, parents * sizeof(uint32_t));
    uint32_t *nodes_of = has_children ? nodes->items : NULL;
    BW_TRY(order_segments(job, own));
    deal_phrases(job, own, parent_places, parents);
    bw_level_part part = {{.items = (bw_node *)own->list.items},
                          {.items = (bw_cell *)counter->spare.items}};
    add_up((const dealt *)own->list.items, count, &part, nodes_of);
    job->parent_nodes = nodes_of;
    BW_TRY(link_children(job->run, level, parent_places, &part));
    return store(job, level, &part);
}

static bagwise_status sort_levels(sorting *job) {
    BW_NEED(job->token_places = bw_pool_zeroed(&job->scratch, job->tokens, sizeof(uint32_t)));
    for (unsigned level = 0; level < job->run->tables.levels; level++) {
        BW_TRY(level ? sort_phrases(job, level) : sort_tokens(job));
        job->counter->level[level].list.count = job->counter->level[level].segments.count = 0;
    }
    job->counter->occurrences = 0;
    return BAGWISE_OK;
}

bagwise_status bw_counter_sort(bw_counter *counter, const bw_source *numbers, bw_run *run) {
    sorting job = {.counter = counter,
                   .numbers = numbers,
                   .run = run,
                   .tokens = bw_string_count(&run->tables.tokens),
                   .parent_nodes = numbers->tokens};
    bagwise_status status = sort_levels(&job);
    bw_pool_release(&job.scratch);
    return status;
}

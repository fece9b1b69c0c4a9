/* How the input divides. The library estimates that from the random sample and a model's guesses.
 * Those must be no better in the sample than outside it, so each half of the items is guessed at by
 * a model of the other half's labels (cross-fitting). Common items are counted exactly, since one
 * of them would swamp any sample. */
#include "base/sort.h"
#include "base/wilson.h"
#include "server/teach/round.h"

enum { MAX_GROUPS = 60, ROWS_AT_ONCE = 4096 };

/* These count rows, but `checked` counts the items in the random sample. */
typedef struct group {
    const char *name; /* NULL for the whole input */
    size_t all, common, unanswered, checked;
} group;

typedef struct tally {
    size_t common, labelled, partial, checked;
} tally;

/* The rows of one item in one group. */
typedef struct cell {
    uint64_t key; /* item x MAX_GROUPS + group */
    uint64_t rows;
} cell;

typedef struct division {
    const teach_round *round;
    bw_arena *memory;
    group groups[MAX_GROUPS];
    size_t group_count;
    BW_ARRAY(cell) cells;
    tally *tallies; /* [group x categories + category], as the shares are */
    bagwise_shares *estimator;
} division;

static size_t find_group(const division *self, bagwise_text name) {
    size_t index = 0;
    while (index < self->group_count &&
           bw_compare_texts(bw_text_of(self->groups[index].name), name) != 0)
        index++;
    return index;
}

static bagwise_status add_row(void *context, const read_record *record, bagwise_error *error) {
    division *self = context;
    size_t item;
    BW_TRY(dataset_find(self->round->data, record->text, &item));
    if (item == BAGWISE_NONE)
        return BAGWISE_OK;
    bagwise_text name = record->extras[0];
    name.size = name.size ? strnlen(name.data, name.size) : 0;
    name = name.size ? name : bw_text_of("(blank)");
    size_t index = find_group(self, name);
    if (index == MAX_GROUPS)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "that column has over %d different values; choose one with a few, such as "
                       "a region or a month",
                       MAX_GROUPS);
    if (index == self->group_count)
        BW_NEED(self->groups[self->group_count++].name =
                    bw_arena_keep(self->memory, bw_copy_text(name.data, name.size)));
    BW_NEED(BW_PUSH(self->cells, (cell){item * MAX_GROUPS + index, 1}));
    return BAGWISE_OK;
}

static bagwise_status list_cells(division *self, const char *column, bagwise_error *error) {
    const dataset *data = self->round->data;
    if (!column) {
        self->group_count = 1;
        for (size_t item = 0; item < data->items.count; item++)
            BW_NEED(BW_PUSH(self->cells, (cell){item * MAX_GROUPS, data->items.items[item].rows}));
        return BAGWISE_OK;
    }
    read_options options = data->reading;
    options.text_columns = data->text_columns ? data->text_columns : options.text_columns;
    options.extra_columns[0] = column;
    BW_TRY(read_each_record(data->path, &options, add_row, self, error));
    BW_TRY(bw_sort(self->cells.items, self->cells.count, sizeof(cell), 1));
    size_t kept = 0;
    for (size_t i = 0; i < self->cells.count; i++) {
        if (kept && self->cells.items[kept - 1].key == self->cells.items[i].key)
            self->cells.items[kept - 1].rows++;
        else
            self->cells.items[kept++] = self->cells.items[i];
    }
    self->cells.count = kept;
    return BAGWISE_OK;
}

/* False if the cell is counted exactly, and so is no row for the library. */
static bool count_cell(division *self, cell each, bagwise_row *row, bagwise_text *labels) {
    const teach_round *round = self->round;
    size_t item = each.key / MAX_GROUPS, index = each.key % MAX_GROUPS;
    const entry *answer = round->answers[item];
    bool is_whole = answer && !entry_is_partial(answer);
    bool is_exact = is_whole && round->data->items.items[item].is_common;
    group *owner = &self->groups[index];
    owner->all += each.rows;
    owner->common += is_exact ? each.rows : 0;
    owner->unanswered += is_whole ? 0 : each.rows;
    bool is_checked = item < round->checks && !is_exact;
    owner->checked += is_checked;
    for (size_t i = 0; answer && i < answer->own; i++) {
        tally *own = &self->tallies[index * round->category_count + answer->categories.items[i]];
        own->labelled += each.rows;
        own->partial += is_whole ? 0 : each.rows;
        own->checked += is_checked;
        own->common += is_exact ? each.rows : 0;
    }
    *row = (bagwise_row){.document = answer ? round_document(round, answer, labels)
                                            : (bagwise_document){.text = round->data->texts[item]},
                         .group = owner->name ? bw_text_of(owner->name) : (bagwise_text){0},
                         .weight = (double)each.rows,
                         .checked = is_checked};
    return !is_exact;
}

static bagwise_status add_cells(division *self, size_t half, unsigned threads,
                                bagwise_error *error) {
    SCOPED_BLOCK bagwise_row *rows = bw_allocate(ROWS_AT_ONCE, sizeof *rows);
    SCOPED_BLOCK bagwise_text *labels = bw_allocate(ROWS_AT_ONCE, MAX_TAGS * sizeof *labels);
    BW_NEED(rows && labels);
    for (size_t next = 0, count; next < self->cells.count;) {
        for (count = 0; next < self->cells.count && count < ROWS_AT_ONCE; next++)
            if (self->cells.items[next].key / MAX_GROUPS % HALVES == half)
                count += count_cell(self, self->cells.items[next], &rows[count],
                                    &labels[count * MAX_TAGS]);
        if (self->estimator)
            BW_TRY(bagwise_shares_add_held_out(self->estimator, self->round->held_out[half], rows,
                                               count, threads, error));
    }
    return BAGWISE_OK;
}

/* Fills in the shares of the rows that are not common. That of a category which the model lacks
 * comes from the random sample alone. */
static bagwise_status estimate(division *self, bagwise_share *shares, bagwise_error *error) {
    const teach_round *round = self->round;
    size_t categories = round->category_count, count = 0, checks = 0;
    for (size_t i = 0; i < self->group_count * categories; i++) {
        const group *owner = &self->groups[i / categories];
        double found = (double)self->tallies[i].checked, checked = (double)owner->checked;
        bw_interval likely =
            owner->checked ? bw_wilson(found, checked, BW_Z_95) : (bw_interval){0, 1};
        shares[i] = (bagwise_share){.group = owner->name,
                                    .label = round->names[i % categories].data,
                                    .share = found / fmax(checked, 1),
                                    .low = likely.low,
                                    .high = likely.high};
        checks += owner->checked;
    }
    const bagwise_share *list = NULL;
    if (self->estimator && checks)
        BW_TRY(bagwise_shares_estimate(self->estimator, &list, &count, error));
    for (const bagwise_share *each = list; count--; each++) {
        if (!each->group != !self->groups[0].name)
            continue;
        size_t index = each->group ? find_group(self, bw_text_of(each->group)) : 0;
        for (bagwise_share *own = shares + index * categories;
             own < shares + (index + 1) * categories; own++)
            if (strcmp(own->label, each->label) == 0) {
                own->share = each->share;
                own->low = each->low;
                own->high = each->high;
            }
    }
    return BAGWISE_OK;
}

/* Adds the common rows, and keeps within what the person's labels leave possible. */
static double share_of_all(const group *owner, tally own, double share) {
    double rows = (double)own.common + share * (double)(owner->all - owner->common);
    return fmin(fmax(rows, (double)own.labelled),
                (double)(own.labelled - own.partial + owner->unanswered)) /
           (double)owner->all;
}

static int largest_first(const void *left, const void *right) {
    const bagwise_share *a = left, *b = right;
    return a->share != b->share ? BW_ORDER(b->share, a->share) : strcmp(a->label, b->label);
}

static bagwise_status divide(division *self, const char *column, unsigned threads,
                             share_list *shares, bagwise_error *error) {
    size_t categories = self->round->category_count;
    BW_TRY(list_cells(self, column, error));
    size_t count = self->group_count * categories;
    BW_NEED((self->tallies = bw_allocate_zeroed(count, sizeof(tally))) &&
            (shares->items = bw_arena_allocate(self->memory, count, sizeof *shares->items)));
    if (self->round->held_out[0] && self->round->held_out[1])
        BW_TRY(bagwise_shares_new(self->round->model, &self->estimator, error));
    for (size_t half = 0; half < HALVES; half++)
        BW_TRY(add_cells(self, half, threads, error));
    BW_TRY(estimate(self, shares->items, error));
    for (shares->count = 0; shares->count < count; shares->count++) {
        const group *owner = &self->groups[shares->count / categories];
        bagwise_share *each = &shares->items[shares->count];
        each->share = share_of_all(owner, self->tallies[shares->count], each->share);
        each->low = share_of_all(owner, self->tallies[shares->count], each->low);
        each->high = share_of_all(owner, self->tallies[shares->count], each->high);
        each->documents = owner->all;
        each->checked = owner->checked;
    }
    qsort(shares->items, count, sizeof *shares->items, largest_first);
    return BAGWISE_OK;
}

bagwise_status round_shares(const teach_round *self, const char *column, unsigned threads,
                            share_list *shares, bw_arena *memory, bagwise_error *error) {
    if (!round_has_shares(self))
        return BAGWISE_OK;
    division job = {.round = self, .memory = memory};
    bagwise_status status = divide(&job, column, threads, shares, error);
    bagwise_shares_free(job.estimator);
    free(job.cells.items);
    free(job.tallies);
    return status;
}

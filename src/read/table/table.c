#include "read/table/table.h"

#include "read/table/column_names.h"
#include "read/table/dialect.h"
#include "read/table/header.h"
#include "read/table/odd_rows.h"

size_t table_cut(const input *self, bagwise_text bytes) {
    const table *layout = self->state;
    return csv_whole_rows(&layout->dialect, bytes);
}

static size_t cut_any_lines(const input *self, bagwise_text bytes) {
    (void)self;
    return span_whole_lines(bytes, true);
}

/* Unnamed columns at the right count only if most rows fill them. Else they are overflow. */
static bool is_overflow(const grid *rows, size_t first, size_t column) {
    column_profile below = grid_profile(rows, first, column);
    return 2 * below.filled <= below.rows;
}

/* The name over a column, or "". Under one that heads several columns, the next row names each. */
static const char *name_of(const table *layout, const grid *rows, size_t header, size_t column) {
    if (header == NO_HEADER || column < layout->lacks_corner)
        return "";
    const char *name = grid_cell(rows, header, column - layout->lacks_corner);
    const char *lower = layout->notes_end ? grid_cell(rows, header + 1, column) : "";
    bool heads_several =
        !*grid_cell(rows, header, column + 1) && *grid_cell(rows, header + 1, column + 1);
    return *lower && (!*name || heads_several) ? lower : name;
}

/* A column asked for by number is a column, however seldom it is filled. */
static void widen_to(table *layout, const char *option) {
    for (bagwise_text list = bw_text_of(option ? option : ""); list.size;) {
        size_t number = column_places(span_take_until(&list, ',')).end;
        if (number <= layout->widest)
            layout->width = bw_max(layout->width, number);
    }
}

static void measure(table *layout, const grid *rows, size_t header, size_t first,
                    const read_options *options) {
    for (size_t row = first; row < grid_height(rows); row++)
        layout->widest = bw_max(layout->widest, grid_row_size(rows, row));
    if (header == NO_HEADER) {
        layout->width = layout->full_width = grid_usual_width(rows, first);
    } else {
        layout->width = layout->full_width = grid_row_size(rows, header) + layout->lacks_corner;
        while (layout->width > 1 && !*name_of(layout, rows, header, layout->width - 1) &&
               is_overflow(rows, first, layout->width - 1))
            layout->width--;
    }
    layout->widest = bw_max(layout->widest, layout->full_width);
    widen_to(layout, options->text_columns);
    widen_to(layout, options->label_column);
    layout->full_width = bw_max(layout->full_width, layout->width);
}

/* R writes row numbers with no name over them, so its header is one cell short. */
static bool lacks_corner(const grid *rows, size_t header) {
    column_profile first = grid_profile(rows, header + 1, 0);
    return first.rows > 1 && first.figures == first.rows && first.distinct == first.rows &&
           grid_usual_width(rows, header + 1) == grid_row_size(rows, header) + 1 &&
           name_role_of(grid_cell(rows, header, 0), true) != NAME_METADATA &&
           *grid_cell(rows, header, 0);
}

/* A title is wordier than the ids or classes under it. */
static bool heads_terse_column(const grid *rows, size_t row) {
    size_t first = row;
    while (grid_filled_cells(rows, first) == 1)
        first++;
    column_profile below = grid_profile(rows, first, 0);
    return (profile_is_classes(&below) || profile_is_figures(&below)) && below.words <= 2 &&
           cell_words(grid_cell(rows, row, 0)) > below.words + 0.5 && !grid_recurs(rows, row, 0);
}

/* With no header under them, lone cells may be texts that have lost their labels. They are titles
 * only if they are comments, a gap follows, or they stand where no text does. */
static size_t count_titles(const input *self, const grid *rows, const row_spans *spans) {
    size_t titles = 0, height = grid_usual_width(rows, 0) > 1 ? grid_height(rows) : 0;
    for (size_t row = 0; row + 1 < height && grid_filled_cells(rows, row) == 1; row++) {
        bagwise_text raw = spans->items[row];
        bagwise_text gap = span_between(span_end(raw), spans->items[row + 1].data);
        if (span_starts(raw, "# ") || span_starts(raw, CODE_FENCE) ||
            span_count(gap, table_line_mark(self)) > 1 ||
            (row < MOST_TITLE_ROWS && heads_terse_column(rows, row)))
            titles = row + 1;
    }
    return titles;
}

static const char *describe(input *self, const table *layout) {
    char delimiter = layout->dialect.delimiter;
    const char *header = layout->header_line ? "" : ", no header";
    return delimiter == '\t' || delimiter == ','
               ? store_format(&self->strings, "%s%s", delimiter == ',' ? "CSV" : "TSV", header)
               : store_format(&self->strings, "CSV with \"%c\"%s", delimiter, header);
}

static const csv_dialect our_dialect = {',', false, 2, ESCAPE_DOUBLED};

static bool find_dialect(input *self, table *layout, bagwise_error *error) {
    bagwise_text sample;
    bool complete;
    if (!layout->converted && !input_sample(self, cut_any_lines, &sample, &complete, error))
        return false;
    layout->dialect = layout->converted ? our_dialect : dialect_find(self, sample);
    self->cr_ends = layout->dialect.cr_ends || layout->converted;
    return true;
}

/* The first rows, and where each lies in the bytes. */
typedef struct table_start {
    bagwise_text bytes;
    grid rows;
    row_spans spans;
    size_t header, first; /* `first` is the first row of data */
} table_start;

static void release_start(table_start *self) {
    grid_release(&self->rows);
    BW_RELEASE(self->spans);
}

static uint64_t line_of(const input *self, const table_start *start, const char *at) {
    return 1 + span_count(span_between(start->bytes.data, at), table_line_mark(self));
}

static bool read_start(input *self, table *layout, table_start *start, bagwise_error *error) {
    grid *rows = &start->rows;
    if (!input_sample(self, table_cut, &start->bytes, &rows->complete, error))
        return false;
    char declared;
    layout->body_at = dialect_declaration(start->bytes, &declared);
    bagwise_text unread = dialect_read(&layout->dialect, span_after(start->bytes, layout->body_at),
                                       GRID_MAX_ROWS, rows, &start->spans);
    rows->complete &= !unread.size;
    return !out_of_memory || fail_memory(error);
}

/* Repeats of the header, rules and a last row of totals would blur what each column holds. */
static void drop_filler(const table *layout, table_start *start) {
    SCOPED(csv_row_release) csv_row row = {0};
    for (size_t at = start->spans.count; at-- > start->first;) {
        bagwise_text raw = start->spans.items[at];
        bool is_last = at + 1 == grid_height(&start->rows) && at > start->first + 1;
        if (csv_take_row(&layout->dialect, &raw, &row) && table_is_filler(layout, &row, is_last))
            grid_drop_row(&start->rows, at);
    }
}

static void find_body(input *self, table *layout, table_start *start) {
    const grid *rows = &start->rows;
    const bagwise_text *spans = start->spans.items;
    size_t header = start->header = header_find(rows, self->options);
    if (header != NO_HEADER) {
        size_t notes = header_count_notes(rows, header, self->options);
        /* Of a header that is said to have several rows, a lower one may have been found. */
        for (size_t up = 0; self->options->header_rows && up < notes && header &&
                            row_fits_below(rows, header + notes);
             up++)
            start->header = --header;
        start->first = header + 1 + notes;
        layout->header = store_keep(&self->strings, spans[header]);
        layout->header_line = line_of(self, start, spans[header].data);
        layout->body_at = (uint64_t)(spans[header].data - start->bytes.data);
        layout->lacks_corner = lacks_corner(rows, header);
        if (notes)
            layout->notes_end = (uint64_t)(span_end(spans[header + notes]) - start->bytes.data);
        drop_filler(layout, start);
    } else if (grid_height(rows)) {
        start->first = count_titles(self, rows, &start->spans);
        layout->body_at = (uint64_t)(spans[start->first].data - start->bytes.data);
    }
}

/* A column of words may have the figure of a total, and a stray number in every fifty rows. */
static void study_column(table *layout, const table_start *start, size_t column) {
    enum { ENOUGH_ROWS = 3 };
    size_t filled = 0, numbers = 0, with_digits = 0;
    for (size_t row = start->first; row < grid_height(&start->rows); row++) {
        const char *cell = grid_cell(&start->rows, row, column);
        if (!*cell || grid_row_size(&start->rows, row) < layout->least_whole)
            continue;
        filled++;
        numbers += cell_is_number(cell);
        with_digits += strpbrk(cell, "0123456789") != NULL;
    }
    layout->worded |= (uint64_t)(filled >= ENOUGH_ROWS && numbers <= 1 + filled / 50) << column;
    layout->with_digits |= (uint64_t)(filled >= ENOUGH_ROWS && with_digits == filled) << column;
}

static void study_whole_rows(input *self, table *layout, const table_start *start) {
    const grid *rows = &start->rows;
    const label_layout *labels = &layout->chosen.labels;
    SCOPED_BUFFER classes = {0};
    size_t short_rows = 0;
    layout->least_whole = layout->converted ? 0 : bw_min(layout->width, layout->dialect.width);
    for (size_t row = start->first; row < grid_height(rows); row++) {
        bool is_short = grid_row_size(rows, row) < layout->least_whole;
        short_rows += is_short;
        if (is_short || *grid_cell(rows, row, layout->width) ||
            grid_row_size(rows, row) > bw_max(layout->full_width, layout->dialect.width))
            continue;
        layout->may_end_in_blank |= !*grid_cell(rows, row, layout->width - 1);
        const char *label = labels->count ? grid_cell(rows, row, labels->columns->index) : "";
        if (*label && !labels_include(bw_buffer_text(&classes), bw_text_of(label)))
            bw_put_bytes(&classes, label, strlen(label) + 1);
    }
    layout->classes = store_take(&self->strings, &classes);
    layout->often_short = short_rows > 2 + (grid_height(rows) - start->first) / 10;
    for (size_t column = 0; column < bw_min(layout->width, MASKED_COLUMNS); column++)
        study_column(layout, start, column);
}

static bool choose_columns(input *self, table *layout, const table_start *start, const char *kind,
                           bagwise_error *error) {
    const grid *rows = &start->rows;
    SCOPED_BLOCK table_column *all = bw_allocate(layout->width, sizeof *all);
    size_t declared = layout->notes_end && start->first == start->header + 3
                          ? header_declared_class(rows, start->header)
                          : NO_COLUMN;
    for (size_t i = 0; all && i < layout->width; i++)
        all[i] = (table_column){name_of(layout, rows, start->header, i),
                                .role = i == declared ? NAME_THE_LABEL : NAME_UNKNOWN};
    const columns *chosen = &layout->chosen;
    column_set set = {all, layout->width, rows, start->first, start->header != NO_HEADER};
    if (!columns_choose(self, &set, kind, &layout->chosen, error))
        return false;
    for (size_t i = 0; i < chosen->text.count; i++)
        layout->ends_in_text |= chosen->text.items[i] + 1 == layout->width;
    study_whole_rows(self, layout, start);
    return true;
}

static bool settle_layout(input *self, table *layout, table_start *start,
                          const char *converted_from, bagwise_error *error) {
    find_body(self, layout, start);
    const grid *rows = &start->rows;
    /* With no rows there is nothing to choose by, and nothing to read but a header to write back.
     */
    if (start->first == grid_height(rows) && rows->complete && !self->options->added_count) {
        layout->width = layout->header_line ? grid_row_size(rows, start->header) : 0;
        return true;
    }
    if (!grid_height(rows))
        return rows->complete ||
               fail(error, self->name, 1, "it starts with too many empty rows; remove them");
    measure(layout, rows, start->header, start->first, self->options);
    if (layout->full_width > CSV_MAX_COLUMNS)
        return fail_as(BAGWISE_ERROR_LIMIT, error, self->name, 0,
                       "it has over 65,536 columns, which is the limit; keep only the text and the "
                       "labels, or check `delimiter`");
    return check_first_row(self, rows, start->header, start->first, error) &&
           choose_columns(self, layout, start,
                          converted_from ? converted_from : describe(self, layout), error);
}

static bool find_layout(input *self, table *layout, const char *converted_from,
                        bagwise_error *error) {
    *layout = (table){.header = bw_text_of(""), .converted = converted_from != NULL};
    SCOPED(release_start) table_start start = {0};
    return find_dialect(self, layout, error) && read_start(self, layout, &start, error) &&
           settle_layout(self, layout, &start, converted_from, error);
}

/* The first batch may hold too few long rows to show which column's values repeat. */
bool table_open(input *self, const char *converted_from, bagwise_error *error) {
    table *layout = input_new_state(self, sizeof *layout, error);
    if (!layout || find_layout(self, layout, converted_from, error))
        return layout != NULL;
    if (error->status != BAGWISE_ERROR_INPUT || !layout->width || self->stream->drained ||
        self->stream->live)
        return false;
    self->sample_lines = (size_t)2 * GRID_MAX_ROWS; /* a CRLF counts as two */
    return find_layout(self, layout, converted_from, error);
}

int table_likeness(bagwise_text csv, const read_options *options) {
    enum { ROWS = 50 };
    SCOPED(grid_release) grid rows = {0};
    dialect_read(&our_dialect, csv, ROWS, &rows, NULL);
    size_t header = header_find(&rows, options), height = grid_height(&rows);
    if (header != NO_HEADER && header + 1 < height &&
        header_known_names(&rows, header, options) >= 2)
        return 3;
    if (height > 1 && (grid_usual_width(&rows, 0) > 1 || height == ROWS))
        return 2;
    return height > 0;
}

/* Annotated tables follow one another under the first one's header. */
static bool open_table(input *self, bagwise_error *error) {
    if (!table_open(self, NULL, error))
        return false;
    table *layout = self->state;
    const table *before = self->number && self->options->added_count ? self[-1].state : NULL;
    const table *leader = layout->leader = !before                            ? NULL
                                           : before->leader || !before->width ? before->leader
                                                                              : before;
    if (!leader || !layout->width)
        return true;
    layout->widest = leader->widest;
    self->is_partial = layout->body_at || layout->notes_end; /* its titles and notes are left out */
    return (layout->width == leader->width &&
            layout->dialect.delimiter == leader->dialect.delimiter &&
            span_is(layout->header, leader->header.data)) ||
           fail_usage(error,
                      "`annotate` writes one table back, but the columns of %s differ from "
                      "those before it; give it by itself",
                      self->name);
}

const format table_format = {.description = "a table",
                             .open = open_table,
                             .cut = table_cut,
                             .decode = table_decode,
                             .annotate = table_annotate,
                             .is_text = true,
                             .has_labels = true,
                             .has_columns = true,
                             .can_join = true};

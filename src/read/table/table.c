#include "read/table/table.h"

#include "read/table/dialect.h"
#include "read/table/header.h"
#include "read/table/names.h"

static size_t cut_rows(const input *self, read_text bytes) {
    const table *layout = self->state;
    return csv_whole_rows(&layout->dialect, bytes);
}

static size_t cut_any_lines(const input *self, read_text bytes) {
    (void)self;
    return span_whole_lines(bytes, true);
}

/* Unnamed columns at the right count only if they are well filled. Else they are overflow. */
static bool is_overflow(const grid *rows, size_t header, size_t column) {
    if (*grid_cell(rows, header, column))
        return false;
    column_profile below = grid_profile(rows, header + 1, column);
    return 2 * below.filled <= below.rows;
}

/* A bit for each of the first columns that is words, so that a figure in it is out of place. */
static uint64_t find_worded(const grid *rows, size_t first, size_t width) {
    enum { ENOUGH_ROWS = 3 };
    uint64_t worded = 0;
    for (size_t column = 0; column < MIN(width, WORDED_COLUMNS); column++) {
        size_t filled = 0, numbers = 0;
        for (size_t row = first; row < grid_height(rows); row++) {
            filled += *grid_cell(rows, row, column) != '\0';
            numbers += cell_is_number(grid_cell(rows, row, column));
        }
        if (filled >= ENOUGH_ROWS && numbers <= 1 + filled / 50)
            worded |= (uint64_t)1 << column;
    }
    return worded;
}

static void measure(table *layout, const grid *rows, size_t header, const read_options *options) {
    size_t first = header == NO_HEADER ? 0 : header + 1;
    for (size_t row = first; row < grid_height(rows); row++)
        layout->widest = MAX(layout->widest, grid_row_size(rows, row));

    if (header == NO_HEADER) {
        layout->width = layout->full_width = grid_usual_width(rows, first);
    } else {
        layout->width = layout->full_width = grid_row_size(rows, header);
        while (layout->width > 1 && is_overflow(rows, header, layout->width - 1))
            layout->width--;
    }
    layout->widest = MAX(layout->widest, layout->full_width);
    layout->worded = find_worded(rows, first, layout->width);
    /* A column asked for by number is a column, however seldom it is filled. */
    g_autofree char *asked = g_strjoin(",", options->text_columns ? options->text_columns : "",
                                       options->label_column, NULL);
    g_auto(GStrv) names = g_strsplit(asked, ",", -1);
    guint64 number;
    for (char **name = names; *name; name++)
        if (g_ascii_string_to_unsigned(*name, 10, 1, MAX(layout->widest, 1), &number, NULL))
            layout->width = MAX(layout->width, (size_t)number);
    layout->full_width = MAX(layout->full_width, layout->width);
}

/* R writes row numbers with no name over them, so its header is one cell short. */
static bool lacks_corner(const grid *rows, size_t header) {
    column_profile first = grid_profile(rows, header + 1, 0);
    return first.rows > 1 && first.numbers == first.rows && first.distinct == first.rows &&
           grid_usual_width(rows, header + 1) == grid_row_size(rows, header) + 1 &&
           name_role_of(grid_cell(rows, header, 0), true) != NAME_METADATA &&
           *grid_cell(rows, header, 0);
}

/* A title is wordier than the ids or classes under it, in a table whose other rows are whole. */
static bool heads_terse_column(const grid *rows, size_t row) {
    enum { ENOUGH_ROWS = 3 };
    size_t first = row;
    while (first < grid_height(rows) && grid_filled_cells(rows, first) == 1)
        first++;
    for (size_t below = first; below < grid_height(rows); below++)
        if (grid_row_size(rows, below) == 1 ||
            strcmp(grid_cell(rows, below, 0), grid_cell(rows, row, 0)) == 0)
            return false;
    column_profile below = grid_profile(rows, first, 0);
    bool classes = 2 * below.distinct <= below.filled + 1;
    bool ids = below.numbers + below.dates + below.codes == below.filled;
    return below.filled >= ENOUGH_ROWS && (classes || ids) && below.words <= 2 &&
           cell_words(grid_cell(rows, row, 0)) > below.words + 0.5;
}

/* With no header under them, lone cells may be texts that have lost their labels. They are titles
 * only if they are comments, a gap follows, or they stand where no text does. */
static size_t count_titles(const input *self, const grid *rows, const GArray *spans) {
    size_t titles = 0, height = grid_usual_width(rows, 0) > 1 ? grid_height(rows) : 0;
    for (size_t row = 0; row + 1 < height && grid_filled_cells(rows, row) == 1; row++) {
        read_text raw = g_array_index(spans, read_text, row);
        read_text gap = span_between(span_end(raw), g_array_index(spans, read_text, row + 1).data);
        if (span_starts(raw, "# ") || span_starts(raw, CODE_FENCE) ||
            span_count(gap, table_line_mark(self)) > 1 ||
            (row < MOST_TITLE_ROWS && heads_terse_column(rows, row)))
            titles = row + 1;
    }
    return titles;
}

static char *describe(const input *self, const table *layout, bool has_header) {
    char delimiter = layout->dialect.delimiter;
    const char *charset = layout->legacy ? LEGACY_CHARSET : self->encoding.charset;
    GString *kind = g_string_new(delimiter == '\t' ? "TSV" : "CSV");
    if (delimiter != '\t' && delimiter != ',')
        g_string_append_printf(kind, " with \"%c\"", delimiter);
    if (charset)
        g_string_append_printf(kind, " in %s", charset);
    return g_string_free(g_string_append(kind, has_header ? "" : ", no header"), FALSE);
}

static bool find_dialect(input *self, table *layout, read_error *error) {
    read_text sample;
    bool complete;
    if (layout->converted)
        layout->dialect = (csv_dialect){',', false, 2};
    else if (input_sample(self, cut_any_lines, &sample, &complete, error))
        layout->dialect = dialect_find(self, sample);
    else
        return false;
    self->cr_ends = layout->dialect.cr_ends || layout->converted;
    return true;
}

static bool find_layout(input *self, const char *converted_from, read_error *error) {
    table *layout = self->state = g_new0(table, 1);
    layout->converted = converted_from != NULL;
    g_auto(grid) rows = grid_new();
    read_text sample;
    if (!find_dialect(self, layout, error) ||
        !input_sample(self, cut_rows, &sample, &rows.complete, error) ||
        !table_find_charset(self, layout, sample, error))
        return false;
    char declared;
    layout->body_at = dialect_declaration(sample, &declared);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(read_text));
    read_text body = span_between(sample.data + layout->body_at, span_end(sample));
    read_text unread = dialect_read(&layout->dialect, body, GRID_MAX_ROWS, &rows, spans);
    if (unread.size && grid_height(&rows) < GRID_MAX_ROWS)
        return table_refuse_open_quote(
            self, 1 + span_count(span_between(sample.data, unread.data), table_line_mark(self)),
            error);
    rows.complete &= !unread.size;

    size_t header = header_find(&rows, self->options);
    if (header != NO_HEADER) {
        read_text raw = g_array_index(spans, read_text, header);
        layout->header = g_string_new_len(raw.data, (gssize)raw.size);
        layout->body_at = (uint64_t)(raw.data - sample.data);
        layout->lacks_corner = lacks_corner(&rows, header);
        if (layout->lacks_corner)
            grid_shift_right(&rows, header);
        size_t notes = header_count_notes(&rows, header);
        if (notes) {
            layout->notes_end =
                (uint64_t)(span_end(g_array_index(spans, read_text, header + notes)) - sample.data);
            g_ptr_array_remove_range(rows.rows, (guint)header + 1, (guint)notes);
        }
    } else if (grid_height(&rows)) {
        size_t titles = count_titles(self, &rows, spans);
        layout->body_at = (uint64_t)(g_array_index(spans, read_text, titles).data - sample.data);
        g_ptr_array_remove_range(rows.rows, 0, (guint)titles);
    }
    if (grid_height(&rows) == (header == NO_HEADER ? 0 : header + 1) && rows.complete &&
        self->options->labels == READ_LABELS_REQUIRED && self->alone)
        return fail(error, self->name, 0, "it has no rows%s; each needs a label and a text",
                    layout->header ? " under its header" : "");
    if (!grid_height(&rows))
        return rows.complete ||
               fail(error, self->name, 1, "it starts with too many empty rows; remove them");
    measure(layout, &rows, header, self->options);
    g_autofree char *kind = describe(self, layout, header != NO_HEADER);
    return columns_choose(self, &rows, header, layout->width,
                          converted_from ? converted_from : kind, &layout->chosen, error);
}

/* The first batch may hold too few long rows to show which column's values repeat. */
bool table_open(input *self, const char *converted_from, read_error *error) {
    if (find_layout(self, converted_from, error))
        return true;
    const table *layout = self->state;
    bool columns_unclear = layout->chosen.text && !self->stream->drained;
    if (!columns_unclear || self->stream->live)
        return false;
    table_release(self->state);
    self->sample_lines = (size_t)2 * GRID_MAX_ROWS; /* a CRLF counts as two */
    return find_layout(self, converted_from, error);
}

void table_release(void *state) {
    table *layout = state;
    if (layout->chosen.text)
        g_array_unref(layout->chosen.text);
    if (layout->header)
        g_string_free(layout->header, TRUE);
    g_free(layout);
}

read_status table_fill(input *self, read_batch *batch, read_error *error) {
    return input_fill(self, batch, cut_rows, error);
}

static bool open_table(input *self, read_error *error) {
    return table_open(self, NULL, error);
}

const format table_format = {.description = "a table",
                             .open = open_table,
                             .fill = table_fill,
                             .decode = table_decode,
                             .annotate = table_annotate,
                             .release = table_release,
                             .is_text = true,
                             .has_labels = true};

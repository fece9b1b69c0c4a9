#include "table.h"

#include "dialect.h"
#include "header.h"
#include "names.h"

static size_t cut_rows(const input *self, read_text bytes) {
    const table *layout = self->state;
    return csv_whole_rows(&layout->dialect, bytes);
}

static size_t cut_any_lines(const input *self, read_text bytes) {
    (void)self;
    return span_whole_lines(bytes, true);
}

static bool refuse_open_quote(const input *self, uint64_t line, read_error *error) {
    return fail(error, self->name, line,
                "a quote opens here and is never closed; close it, or double it (\"\") inside "
                "a quoted cell");
}

static char line_mark(const input *self) {
    return self->cr_ends ? '\r' : '\n';
}

/* Unnamed columns at the right count only if they are well filled. Else they are overflow. */
static bool is_overflow(const grid *rows, size_t header, size_t column) {
    if (*grid_cell(rows, header, column))
        return false;
    column_profile below = grid_profile(rows, header + 1, column);
    return 2 * below.filled <= below.rows;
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

static bool is_code_fence(read_text line) {
    return span_starts(line, "```");
}

/* With no header under them, lone cells are titles only if they are comments, or a gap follows. */
static size_t count_titles(const input *self, const grid *rows, const GArray *spans) {
    size_t titles = 0, height = grid_usual_width(rows, 0) > 1 ? grid_height(rows) : 0;
    for (size_t row = 0; row + 1 < height && grid_filled_cells(rows, row) == 1; row++) {
        read_text raw = g_array_index(spans, read_text, row);
        read_text gap = span_between(span_end(raw), g_array_index(spans, read_text, row + 1).data);
        if (span_starts(raw, "# ") || is_code_fence(raw) || span_count(gap, line_mark(self)) > 1)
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
        return refuse_open_quote(
            self, 1 + span_count(span_between(sample.data, unread.data), line_mark(self)), error);
    rows.complete &= !unread.size;

    size_t header = header_find(&rows, self->options);
    if (header != NO_HEADER) {
        read_text raw = g_array_index(spans, read_text, header);
        layout->header = g_string_new_len(raw.data, (gssize)raw.size);
        layout->body_at = (uint64_t)(raw.data - sample.data);
        layout->lacks_corner = lacks_corner(&rows, header);
        if (layout->lacks_corner)
            grid_shift_right(&rows, header);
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

read_text table_take_titles(const table *layout, const read_batch *batch, read_text *rest) {
    size_t size = layout->body_at > batch->offset ? layout->body_at - batch->offset : 0;
    read_text titles = {rest->data, MIN(size, rest->size)};
    *rest = span_between(span_end(titles), span_end(*rest));
    return titles;
}

/* Markdown and database shells draw a line of dashes under each name. */
static bool is_rule(const csv_row *row, char delimiter) {
    for (size_t i = 0; i < row->raw.size; i++) {
        char byte = row->raw.data[i];
        if (byte != '-' && byte != ':' && byte != ' ' && byte != delimiter)
            return false;
    }
    size_t ruled = 0;
    for (size_t i = 0; i < row->count; i++)
        ruled += span_count(row->cells[i].raw, '-') >= 3;
    return ruled >= 2;
}

row_kind table_row_kind(const table *layout, const read_batch *batch, const csv_row *row) {
    if (dialect_row_is_empty(row, 0) || is_rule(row, layout->dialect.delimiter) ||
        (row->count == 1 && layout->width > 1 && is_code_fence(row->raw)))
        return ROW_FILLER;
    if (!layout->header)
        return ROW_DOCUMENT;
    if (layout->width == 1) {
        uint64_t offset = batch->offset + (uint64_t)(row->raw.data - batch->raw->str);
        return offset == layout->body_at ? ROW_HEADER : ROW_DOCUMENT;
    }
    /* Files that were joined end to end repeat their header, some after a byte-order mark. */
    read_text header = span_trim(span_in(layout->header)), raw = span_trim(row->raw);
    return raw.size == header.size && memcmp(raw.data, header.data, raw.size) == 0 ? ROW_HEADER
                                                                                   : ROW_DOCUMENT;
}

static read_text value_at(read_batch *batch, const csv_row *row, size_t index) {
    if (index >= row->count)
        return span_of("");
    read_text value = csv_value(row->cells[index], batch->scratch);
    return batch_utf8(batch, value.data == batch->scratch->str ? batch_keep(batch, value) : value);
}

/* Cells beyond the last column are more of its text, cut off by unquoted delimiters. */
static read_text joined_text(const table *layout, read_batch *batch, const csv_row *row,
                             bool overflows) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < layout->chosen.text->len; i++) {
        size_t index = g_array_index(layout->chosen.text, size_t, i);
        read_text value = value_at(batch, row, index);
        span_append(g_string_append(text, text->len && value.size ? "\n\n" : ""), value);
        if (!overflows || index + 1 != layout->width)
            continue;
        size_t end = row->count;
        while (!row->cells[end - 1].raw.size)
            end--;
        while (++index < end)
            span_append(g_string_append_c(text, layout->dialect.delimiter),
                        value_at(batch, row, index));
    }
    return batch_keep(batch, span_in(text));
}

static bool ends_in_text(const table *layout) {
    for (size_t i = 0; i < layout->chosen.text->len; i++)
        if (g_array_index(layout->chosen.text, size_t, i) + 1 == layout->width)
            return true;
    return false;
}

/* What a failed lookup leaves in a cell is no class. */
static bool is_spreadsheet_error(read_text cell) {
    if (!span_starts(cell, "#"))
        return false;
    g_autofree char *word = g_strndup(cell.data, cell.size);
    return word_in(word, "#N/A #REF! #VALUE! #NAME? #DIV/0! #NUM! #NULL!");
}

/* An unquoted ", " in a text pushes the later cells along, though all that spills may be empty. */
static bool is_shifted(const table *layout, const csv_row *row) {
    if (row->count <= MAX(layout->full_width, layout->dialect.width))
        return false;
    size_t text = g_array_index(layout->chosen.text, size_t, 0);
    return !row->cells[text].quoted && span_starts(row->cells[text + 1].raw, " ");
}

static bool add_row(const input *self, read_batch *batch, const csv_row *row, uint64_t line,
                    read_error *error) {
    const table *layout = self->state;
    const columns *chosen = &layout->chosen;
    bool overflows = row->count > layout->width && !dialect_row_is_empty(row, layout->width);
    if (row->count > layout->width && !ends_in_text(layout)) {
        if (!layout->converted &&
            (!dialect_row_is_empty(row, layout->full_width) || is_shifted(layout, row)))
            return fail(error, self->name, line,
                        "this row has %zu cells and the table has %zu; put quotes around text "
                        "that holds the delimiter",
                        row->count, layout->full_width);
        overflows = false;
    }
    read_record record = {.line = line};
    if (row->count == 1) {
        /* A line with no delimiter is text that has lost its row, and must not become a class. */
        record.text = value_at(batch, row, 0);
    } else {
        record.text = overflows || chosen->text->len > 1
                          ? joined_text(layout, batch, row, overflows)
                          : value_at(batch, row, g_array_index(chosen->text, size_t, 0));
        read_text label = value_at(batch, row, chosen->label);
        if (!is_spreadsheet_error(label))
            batch_add_label(batch, label);
    }
    batch_add(batch, record);
    return true;
}

bool table_decode(const input *self, read_batch *batch, read_error *error) {
    const table *layout = self->state;
    g_auto(csv_row) row = {0};
    read_text rest = span_in(batch->raw);
    uint64_t line =
        batch->line + span_count(table_take_titles(layout, batch, &rest), line_mark(self));
    while (rest.size) {
        if (!csv_take_row(&layout->dialect, &rest, &row))
            return refuse_open_quote(self, line, error);
        if (table_row_kind(layout, batch, &row) == ROW_DOCUMENT &&
            !add_row(self, batch, &row, line, error))
            return false;
        line += 1 + (row.multiline ? span_count(row.raw, line_mark(self)) : 0);
    }
    return true;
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

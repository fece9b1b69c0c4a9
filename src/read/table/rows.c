/* Turns the rows of a table, whose layout is known, into records, and writes them back. */
#include "read/table/table.h"

bool table_refuse_open_quote(const input *self, uint64_t line, bagwise_error *error) {
    return fail(error, self->name, line,
                "a quote opens here and is never closed; close it, or double it (\"\") inside "
                "a quoted cell");
}

/* Takes the batch's titles, if it has any, off the front of `rest`. */
static bagwise_text take_titles(const table *layout, const read_batch *batch, bagwise_text *rest) {
    size_t size = layout->body_at > batch->offset ? layout->body_at - batch->offset : 0;
    bagwise_text titles = {rest->data, bw_min(size, rest->size)};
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
    for (size_t i = 0; i < row->cells.count; i++)
        ruled += span_count(row->cells.items[i].raw, '-') >= 3;
    return ruled >= 2;
}

/* "Total" and then figures alone, in a row that has no text or has a figure where words belong. */
static bool is_total(const table *layout, const csv_row *row) {
    enum { LONGEST_CELL = 24 };
    size_t text = layout->chosen.text.count ? *layout->chosen.text.items : 0, filled = 0;
    if (text < row->cells.count && row->cells.items[text].raw.size >= LONGEST_CELL)
        return false;
    bool has_text = false, misplaced = false;
    for (size_t i = 0; i < row->cells.count; i++) {
        bagwise_text value = csv_inside(row->cells.items[i]);
        char cell[LONGEST_CELL] = "";
        if (!value.size)
            continue;
        if (value.size >= sizeof cell)
            return false;
        memcpy(cell, value.data, value.size);
        if (!(filled ? cell_is_number(cell) : cell_says_total(cell)))
            return false;
        has_text |= i == text;
        misplaced |= filled++ && i < WORDED_COLUMNS && (layout->worded >> i & 1);
    }
    return filled > 1 && (misplaced || !has_text);
}

/* Beside the kinds of row that are passed over. */
enum { ROW_DOCUMENT = OMISSION_KINDS, ROW_HEADER };

static int kind_of(const table *layout, const read_batch *batch, const csv_row *row) {
    if (csv_is_blank(row, 0))
        return OMIT_EMPTY;
    if (is_rule(row, layout->dialect.delimiter) ||
        (row->cells.count == 1 && layout->width > 1 && span_starts(row->raw, CODE_FENCE)))
        return OMIT_NOTE;
    if (is_total(layout, row))
        return OMIT_TOTAL;
    if (!layout->header_line)
        return ROW_DOCUMENT;
    uint64_t offset = batch->offset + (uint64_t)(row->raw.data - batch->raw.items);
    if (offset == layout->body_at)
        return ROW_HEADER;
    /* No columns were chosen if nothing under the header was data. */
    if (offset < layout->notes_end || !layout->chosen.text.count)
        return OMIT_NOTE;
    /* Files that were joined end to end repeat their header, some after a byte-order mark. */
    bagwise_text header = span_trim(layout->header), raw = span_trim(row->raw);
    return layout->width > 1 && raw.size == header.size &&
                   memcmp(raw.data, header.data, raw.size) == 0
               ? OMIT_HEADER
               : ROW_DOCUMENT;
}

static bagwise_text value_at(const void *cells, read_batch *batch, size_t index) {
    const csv_row *row = cells;
    if (index >= row->cells.count)
        return bw_text_of("");
    bagwise_text value = csv_value(row->cells.items[index], &batch->scratch);
    return batch_utf8(batch, value.data == batch->scratch.items ? batch_keep(batch, value) : value);
}

/* Cells beyond the last column are more of its text, cut off by unquoted delimiters. */
static bagwise_text value_with_overflow(const void *cells, read_batch *batch, size_t index) {
    const table *layout = batch->input->state;
    const csv_row *row = cells;
    if (index + 1 != layout->width)
        return value_at(row, batch, index);
    SCOPED_BUFFER text = {0};
    size_t end = row->cells.count;
    while (!row->cells.items[end - 1].raw.size)
        end--;
    for (size_t i = index; i < end; i++) {
        bw_put_bytes(&text, &layout->dialect.delimiter, i > index);
        bw_put_text(&text, value_at(row, batch, i));
    }
    batch->failed |= text.failed;
    return batch_keep(batch, bw_buffer_text(&text));
}

static bool is_known_class(const table *layout, const csv_row *row, size_t index) {
    for (size_t i = 0; i < CLASSES_KEPT && layout->classes[i] && index < row->cells.count; i++)
        if (span_is(csv_inside(row->cells.items[index]), layout->classes[i]))
            return true;
    return false;
}

/* An unquoted delimiter in a text pushes the later cells along, even if there is room for them or
 * all that spills is empty. Then a space follows it, or the label turns up further right. */
static bool is_shifted(const table *layout, const csv_row *row) {
    size_t text = *layout->chosen.text.items, count = row->cells.count;
    if (!layout->converted && count > bw_max(layout->full_width, layout->dialect.width) &&
        !row->cells.items[text].quoted && span_starts(row->cells.items[text + 1].raw, " "))
        return true;
    if (!*layout->classes || csv_is_blank(row, layout->width))
        return false;
    size_t label = layout->chosen.labels.columns.items->index;
    if (label < text || is_known_class(layout, row, label))
        return false;
    for (size_t shift = 1; shift <= count - layout->width; shift++)
        if (is_known_class(layout, row, label + shift))
            return true;
    return false;
}

static bool add_row(const input *self, read_batch *batch, const csv_row *row, uint64_t line,
                    bagwise_error *error) {
    const table *layout = self->state;
    size_t count = row->cells.count;
    /* A line with no delimiter is text that has lost its row, and must not become a class. */
    if (count == 1) {
        batch_add(batch, (read_record){.text = value_at(row, batch, 0), .line = line});
        return true;
    }
    bool overflows = count > layout->width && !csv_is_blank(row, layout->width);
    if (count > layout->width && !layout->ends_in_text) {
        if (is_shifted(layout, row) ||
            (!layout->converted && !csv_is_blank(row, layout->full_width)))
            return fail(error, self->name, line,
                        "this row has %zu cells and the table has %zu; put quotes around text "
                        "that holds the delimiter",
                        count, layout->width);
        if (overflows)
            input_omit(self, OMIT_STRAY_CELL, self->name, line);
        overflows = false;
    }
    read_record record = {.text = columns_text(&layout->chosen, batch,
                                               overflows ? value_with_overflow : value_at, row),
                          .line = line};
    return labels_add_record(&layout->chosen.labels, batch, value_at, row, record, error);
}

static void omit(const input *self, int kind, const csv_row *row, uint64_t line) {
    /* A sheet's missing rows come as empty lines, only so that lines are its rows' numbers. */
    if (kind < OMISSION_KINDS && (row->raw.size || !((const table *)self->state)->converted))
        input_omit(self, (omission_kind)kind, self->name, line);
}

static uint64_t lines_in(const input *self, const csv_row *row) {
    return 1 + (row->multiline ? span_count(row->raw, table_line_mark(self)) : 0);
}

bool table_decode(const input *self, read_batch *batch, bagwise_error *error) {
    const table *layout = self->state;
    SCOPED(csv_row_release) csv_row row = {0};
    bagwise_text rest = bw_buffer_text(&batch->raw), titles = take_titles(layout, batch, &rest);
    uint64_t line = batch->line, body_line = line + span_count(titles, table_line_mark(self));
    for (; titles.size && csv_take_row(&layout->dialect, &titles, &row);
         line += lines_in(self, &row))
        omit(self, csv_is_blank(&row, 0) ? OMIT_EMPTY : OMIT_TITLE, &row, line);
    for (line = body_line; rest.size; line += lines_in(self, &row)) {
        const char *start = rest.data;
        if (!csv_take_row(&layout->dialect, &rest, &row)) {
            batch->failed |= row.failed;
            table_refuse_open_quote(self, line, error);
            return batch_stop_at(batch, start);
        }
        int kind = kind_of(layout, batch, &row);
        if (kind != ROW_DOCUMENT)
            omit(self, kind, &row, line);
        else if (!add_row(self, batch, &row, line, error))
            return batch_stop_at(batch, start);
    }
    return true;
}

/* The user's own bytes go back as they came. Cells that we converted are guarded. */
static void append_cells(const table *layout, read_batch *batch, const csv_row *row, size_t first,
                         size_t end) {
    for (size_t i = first; i < end; i++) {
        bw_put_bytes(&batch->output, &layout->dialect.delimiter, i > 0);
        if (layout->converted)
            csv_append_guarded(&batch->output, csv_value(row->cells.items[i], &batch->scratch),
                               ',');
        else
            bw_put_text(&batch->output, row->cells.items[i].raw);
    }
}

void table_append_added(read_batch *batch, const bagwise_text *cells, char delimiter) {
    const read_options *options = batch->input->options;
    for (size_t i = 0; i < options->added_count; i++) {
        spell_cell(batch_scratch(batch), options->added[i].kind, cells[i]);
        bw_put_bytes(&batch->output, &delimiter, 1);
        csv_append_guarded(&batch->output, bw_buffer_text(&batch->scratch), delimiter);
    }
}

/* The added cells always stand in the same columns: a short row is padded, and what a long one has
 * beyond them follows. `cells` is NULL for a header. */
static void append_row(read_batch *batch, const csv_row *row, const bagwise_text *cells) {
    const table *layout = batch->input->state;
    const read_options *options = batch->input->options;
    const char *delimiter = &layout->dialect.delimiter;
    size_t before = bw_min(row->cells.count, layout->widest);
    append_cells(layout, batch, row, 0, before);
    for (size_t i = before + (!cells && layout->lacks_corner); i < layout->widest; i++)
        bw_put_bytes(&batch->output, delimiter, 1);
    if (cells)
        table_append_added(batch, cells, *delimiter);
    for (size_t i = 0; !cells && i < options->added_count; i++) {
        bw_put_bytes(&batch->output, delimiter, 1);
        csv_append_guarded(&batch->output, bw_text_of(options->added[i].name), *delimiter);
    }
    append_cells(layout, batch, row, before, row->cells.count);
}

bool table_annotate(const input *self, read_batch *batch, const bagwise_text *cells,
                    bagwise_error *error) {
    const table *layout = self->state;
    SCOPED(csv_row_release) csv_row row = {0};
    bagwise_text rest = bw_buffer_text(&batch->raw), titles = take_titles(layout, batch, &rest);
    while (layout->converted && titles.size && csv_take_row(&layout->dialect, &titles, &row)) {
        append_cells(layout, batch, &row, 0, row.cells.count);
        bw_put(&batch->output, "\r\n");
    }
    bw_put_text(&batch->output, titles);
    while (!row.failed && rest.size && csv_take_row(&layout->dialect, &rest, &row)) {
        int kind = kind_of(layout, batch, &row);
        if (kind == ROW_DOCUMENT) {
            append_row(batch, &row, cells);
            cells += self->options->added_count;
        } else if (kind == ROW_HEADER || kind == OMIT_HEADER) {
            append_row(batch, &row, NULL);
        } else {
            append_cells(layout, batch, &row, 0, row.cells.count);
        }
        bw_put_text(&batch->output, span_between(span_end(row.raw), rest.data));
    }
    return !row.failed || fail_memory(error);
}

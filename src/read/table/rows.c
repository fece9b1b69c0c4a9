/* Turns the rows of a table, whose layout is known, into records, and writes them back. */
#include "read/table/table.h"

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

static bool says_total(bagwise_text cell) {
    cell.size -= span_end(cell)[-1] == ':';
    return span_is_caseless(cell, "grand total") ||
           span_in(cell, "total totals subtotal sum summe gesamt totale totaal");
}

/* "Total" and then figures alone. */
static bool is_like_total(const csv_row *row) {
    enum { LONGEST_CELL = 24 };
    size_t filled = 0;
    for (size_t i = 0; i < row->cells.count; i++)
        if (row->cells.items[i].raw.size >= LONGEST_CELL)
            return false;
    for (size_t i = 0; i < row->cells.count; i++) {
        bagwise_text value = csv_inside(row->cells.items[i]);
        char cell[LONGEST_CELL] = "";
        memcpy(cell, value.data, value.size);
        if (value.size && !(filled++ ? cell_is_number(cell) : says_total(value)))
            return false;
    }
    return filled > 1;
}

static bool is_filled(const csv_row *row, size_t index) {
    return index < row->cells.count && csv_inside(row->cells.items[index]).size;
}

/* Of the first label column, if the sample showed any of its classes; else 0. */
static size_t label_index(const table *layout) {
    return layout->classes.size ? layout->chosen.labels.columns->index : 0;
}

/* Whether the cell that is `shift` places right of the label's has one of those classes. */
static bool has_class(const table *layout, const csv_row *row, size_t shift) {
    size_t index = label_index(layout) + shift;
    return is_filled(row, index) &&
           labels_include(layout->classes, csv_inside(row->cells.items[index]));
}

/* "Total" may be a text or a label, unless there is no text or a figure stands for words or a
 * class. */
static bool is_total(const table *layout, const csv_row *row) {
    size_t text = layout->chosen.text.count ? *layout->chosen.text.items : 0, filled = 0;
    if (!is_like_total(row))
        return false;
    for (size_t i = 0; i < bw_min(row->cells.count, MASKED_COLUMNS); i++)
        if (is_filled(row, i) && filled++ && (layout->worded >> i & 1))
            return true;
    return !is_filled(row, text) || (label_index(layout) && !has_class(layout, row, 0));
}

/* Files that were joined end to end repeat their header, with other quotes or a byte-order mark. */
static bool repeats_header(const table *layout, const csv_row *row) {
    bagwise_text header = span_trim(layout->header), raw = span_trim(row->raw);
    while (header.size || raw.size) {
        bool same = header.size && raw.size && *header.data == *raw.data;
        size_t in_header = same || span_starts(header, "\""),
               in_raw = same || span_starts(raw, "\"");
        if (!in_header && !in_raw)
            return false;
        header = span_after(header, in_header);
        raw = span_after(raw, in_raw);
    }
    return row->cells.count > 1;
}

bool table_is_filler(const table *layout, const csv_row *row, bool is_last) {
    return is_rule(row, layout->dialect.delimiter) || repeats_header(layout, row) ||
           (is_last && is_like_total(row));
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
    return repeats_header(layout, row) ? OMIT_HEADER : ROW_DOCUMENT;
}

static bagwise_text value_at(const void *cells, read_batch *batch, size_t index) {
    const csv_row *row = cells;
    if (index >= row->cells.count)
        return bw_text_of("");
    bagwise_text value = csv_value(row->cells.items[index], &batch->scratch);
    return batch_utf8(batch, value.data == batch->scratch.items ? batch_keep(batch, value) : value);
}

/* The cells from `first` on as the one text that they were, before delimiters cut it. */
static bagwise_text joined_from(read_batch *batch, const csv_row *row, size_t first) {
    const table *layout = batch->input->state;
    SCOPED_BUFFER text = {0};
    size_t end = row->cells.count;
    while (!row->cells.items[end - 1].raw.size)
        end--;
    for (size_t i = first; i < end; i++) {
        bw_put_bytes(&text, &layout->dialect.delimiter, i > first);
        bw_put_text(&text, value_at(row, batch, i));
    }
    return store_take(&batch->strings, &text);
}

static bagwise_text value_with_overflow(const void *row, read_batch *batch, size_t index) {
    const table *layout = batch->input->state;
    return index + 1 == layout->width ? joined_from(batch, row, index)
                                      : value_at(row, batch, index);
}

/* An unquoted delimiter pushes the later cells along, even if there is room for them or all that
 * spills is a blank. */
static bool is_too_long(const table *layout, const csv_row *row) {
    size_t text = *layout->chosen.text.items, count = row->cells.count;
    bool in_place = has_class(layout, row, 0) && label_index(layout) > text;
    if (label_index(layout) && !csv_is_blank(row, layout->width) && !has_class(layout, row, 0))
        for (size_t shift = 1; shift <= count - layout->width; shift++)
            if (has_class(layout, row, shift))
                return true;
    if (layout->ends_in_text || layout->converted)
        return false;
    if (!csv_is_blank(row, layout->full_width))
        return true;
    return count > bw_max(layout->full_width, layout->dialect.width) && !in_place &&
           !row->cells.items[text].quoted && is_filled(row, text + 1) &&
           (layout->may_end_in_blank || span_starts(row->cells.items[text + 1].raw, " "));
}

static bool has_digit(bagwise_text cell) {
    while (cell.size && !is_digit(*cell.data))
        cell = span_after(cell, 1);
    return cell.size > 0;
}

/* A short row may only lack the blanks at its end. It is read if it has its text, and no cell seems
 * to have moved into another's column. */
static bool is_too_short(const table *layout, const csv_row *row) {
    const columns *chosen = &layout->chosen;
    bool has_text = false;
    for (size_t i = 0; i < chosen->text.count; i++)
        has_text |= chosen->text.items[i] < row->cells.count;
    if (!has_text || row->cells.count >= layout->least_whole)
        return !has_text;
    for (size_t i = 0; i < bw_min(row->cells.count, MASKED_COLUMNS); i++)
        if ((layout->with_digits >> i & 1) && is_filled(row, i) &&
            !has_digit(row->cells.items[i].raw))
            return true;
    return layout->classes.size && !layout->often_short && is_filled(row, label_index(layout)) &&
           !has_class(layout, row, 0);
}

static bool add_row(const input *self, read_batch *batch, const csv_row *row, uint64_t line,
                    bagwise_error *error) {
    const table *layout = self->state;
    size_t count = row->cells.count;
    read_record record = {.text = bw_text_of(""), .line = line};
    if (count < layout->width && !layout->converted && is_too_short(layout, row)) {
        input_omit(self, OMIT_SHORT, self->name, line);
        if (self->options->labels != READ_LABELS_REQUIRED || self->options->added_count)
            batch_add(batch, record);
        return true;
    }
    if (count > layout->width && is_too_long(layout, row))
        return fail(error, self->name, line,
                    "this row has %zu cells and the table has %zu; put quotes around text that "
                    "holds the delimiter",
                    count, layout->width);
    bool overflows = !csv_is_blank(row, layout->width);
    if (overflows && !layout->ends_in_text)
        input_omit(self, OMIT_STRAY_CELL, self->name, line);
    record.text =
        columns_text(&layout->chosen, batch,
                     overflows && layout->ends_in_text ? value_with_overflow : value_at, row);
    return columns_add_record(&layout->chosen, batch, value_at, row, &record, error);
}

static void omit(const input *self, int kind, const csv_row *row, uint64_t line) {
    /* A sheet's missing rows come as empty lines, only so that lines are its rows' numbers. */
    if (kind < OMISSION_KINDS && (row->raw.size || !((const table *)self->state)->converted))
        input_omit(self, (omission_kind)kind, self->name, line);
}

static uint64_t lines_in(const input *self, const csv_row *row) {
    return 1 + (row->multiline ? span_count(row->raw, table_line_mark(self)) : 0);
}

static bool decode_rows(const input *self, read_batch *batch, bagwise_text rest, uint64_t line,
                        bool are_titles, bagwise_error *error) {
    const table *layout = self->state;
    SCOPED(csv_row_release) csv_row row = {0};
    for (; rest.size; line += lines_in(self, &row)) {
        bool ok = csv_take_row(&layout->dialect, &rest, &row);
        int kind = !ok || (are_titles && !csv_is_blank(&row, 0)) ? OMIT_TITLE
                                                                 : kind_of(layout, batch, &row);
        if (!ok)
            fail(error, self->name, line,
                 "a quote opens here and is never closed; close it, or double it (\"\") inside a "
                 "quoted cell");
        else if (kind == ROW_DOCUMENT)
            ok = add_row(self, batch, &row, line, error);
        else
            omit(self, kind, &row, line);
        if (!ok && !batch_skip_bad(batch, row.raw.data, line))
            return false;
    }
    return true;
}

bool table_decode(const input *self, read_batch *batch, bagwise_error *error) {
    bagwise_text rest = bw_buffer_text(&batch->raw),
                 titles = take_titles(self->state, batch, &rest);
    uint64_t body_line = batch->line + span_count(titles, table_line_mark(self));
    return decode_rows(self, batch, titles, batch->line, true, error) &&
           decode_rows(self, batch, rest, body_line, false, error);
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

/* The added cells always stand in the same columns. A short row is padded, and a text that has
 * spilt as far as them is quoted. Any other cells beyond follow. `cells` is NULL for a header. */
static void append_row(read_batch *batch, const csv_row *row, const bagwise_text *cells) {
    const table *layout = batch->input->state;
    const read_options *options = batch->input->options;
    const char *delimiter = &layout->dialect.delimiter;
    size_t before = bw_min(row->cells.count, layout->widest);
    bool spilt = layout->ends_in_text && !layout->converted && !csv_is_blank(row, before);
    append_cells(layout, batch, row, 0, before - spilt);
    if (spilt) {
        bw_put_bytes(&batch->output, delimiter, before > 1);
        csv_append(&batch->output, joined_from(batch, row, before - 1), *delimiter);
    }
    for (size_t i = before + (!cells && layout->lacks_corner); i < layout->widest; i++)
        bw_put_bytes(&batch->output, delimiter, 1);
    if (cells)
        table_append_added(batch, cells, *delimiter);
    for (size_t i = 0; !cells && i < options->added_count; i++) {
        bw_put_bytes(&batch->output, delimiter, 1);
        csv_append_guarded(&batch->output, bw_text_of(options->added[i].name), *delimiter);
    }
    append_cells(layout, batch, row, before, spilt ? before : row->cells.count);
}

bool table_annotate(const input *self, read_batch *batch, const bagwise_text *cells,
                    bagwise_error *error) {
    (void)error;
    const table *layout = self->state;
    SCOPED(csv_row_release) csv_row row = {0};
    bagwise_text rest = bw_buffer_text(&batch->raw), titles = take_titles(layout, batch, &rest);
    while (layout->converted && titles.size && csv_take_row(&layout->dialect, &titles, &row)) {
        append_cells(layout, batch, &row, 0, row.cells.count);
        bw_put(&batch->output, "\r\n");
    }
    if (!layout->leader)
        bw_put_text(&batch->output, titles);
    while (rest.size) {
        if (!csv_take_row(&layout->dialect, &rest, &row))
            continue;
        int kind = kind_of(layout, batch, &row);
        if (layout->leader && (kind == ROW_HEADER || kind == OMIT_NOTE))
            continue;
        if (kind == ROW_DOCUMENT) {
            const bagwise_text *own = batch_next_cells(batch, row.raw.data, cells);
            if (!own)
                continue;
            append_row(batch, &row, own);
        } else if (kind == ROW_HEADER || kind == OMIT_HEADER) {
            append_row(batch, &row, NULL);
        } else {
            append_cells(layout, batch, &row, 0, row.cells.count);
        }
        bagwise_text line_end = span_between(span_end(row.raw), rest.data);
        bw_put_text(&batch->output, line_end.size || self->alone ? line_end : bw_text_of("\n"));
    }
    return true;
}

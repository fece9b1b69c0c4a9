/* Turns the rows of a table, whose layout is known, into records. */
#include "read/table/dialect.h"
#include "read/table/table.h"

bool table_refuse_open_quote(const input *self, uint64_t line, read_error *error) {
    return fail(error, self->name, line,
                "a quote opens here and is never closed; close it, or double it (\"\") inside "
                "a quoted cell");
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

static bool says_total(const char *cell) {
    static const char *const words[] = {"total", "totals", "grand total", "subtotal", "sum",
                                        "summe", "gesamt", "totale",      "totaal"};
    size_t size = strcspn(cell, ":");
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (size == strlen(words[i]) && g_ascii_strncasecmp(cell, words[i], size) == 0)
            return !cell[size] || !cell[size + 1];
    return false;
}

/* "Total" and then figures alone, in a row that has no text or has a figure where words belong. */
static bool is_total(const table *layout, const csv_row *row) {
    enum { LONGEST_CELL = 24 };
    size_t text = g_array_index(layout->chosen.text, size_t, 0), filled = 0;
    if (text < row->count && row->cells[text].raw.size >= LONGEST_CELL)
        return false;
    bool has_text = false, misplaced = false;
    for (size_t i = 0; i < row->count; i++) {
        read_text value = csv_inside(row->cells[i]);
        char cell[LONGEST_CELL] = "";
        if (!value.size)
            continue;
        if (value.size >= sizeof cell)
            return false;
        memcpy(cell, value.data, value.size);
        if (!(filled ? cell_is_number(cell) : says_total(cell)))
            return false;
        has_text |= i == text;
        misplaced |= filled++ && i < WORDED_COLUMNS && (layout->worded >> i & 1);
    }
    return filled > 1 && (misplaced || !has_text);
}

row_kind table_row_kind(const table *layout, const read_batch *batch, const csv_row *row) {
    if (dialect_row_is_empty(row, 0) || is_rule(row, layout->dialect.delimiter) ||
        is_total(layout, row) ||
        (row->count == 1 && layout->width > 1 && span_starts(row->raw, CODE_FENCE)))
        return ROW_FILLER;
    if (!layout->header)
        return ROW_DOCUMENT;
    uint64_t offset = batch->offset + (uint64_t)(row->raw.data - batch->raw->str);
    if (offset < layout->notes_end && offset > layout->body_at)
        return ROW_FILLER;
    if (layout->width == 1)
        return offset == layout->body_at ? ROW_HEADER : ROW_DOCUMENT;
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

/* What a failed lookup, or a database's NULL, leaves in a cell is no class. */
static bool is_missing(read_text cell) {
    if (!span_starts(cell, "#"))
        return span_is(cell, "\\N") || span_is(cell, "<NA>");
    g_autofree char *word = g_strndup(cell.data, cell.size);
    return word_in(word, "#N/A #REF! #VALUE! #NAME? #DIV/0! #NUM! #NULL!");
}

/* Takes a quoted item, and the comma after it, off the front of a list's inside. */
static bool take_item(read_text *rest, read_text *item) {
    if (!span_starts(*rest, "'") && !span_starts(*rest, "\""))
        return false;
    const char *end = memchr(rest->data + 1, *rest->data, rest->size - 1);
    if (!end)
        return false;
    *item = span_between(rest->data + 1, end);
    end += 1 + (end + 1 < span_end(*rest) && end[1] == ',');
    *rest = span_trim(span_between(end, span_end(*rest)));
    return !memchr(item->data, '\\', item->size);
}

/* pandas and databases write several labels as ['a', 'b'] or ["a","b"]. */
static bool add_listed_labels(read_batch *batch, read_text cell) {
    if (cell.size < 2 || *cell.data != '[' || span_end(cell)[-1] != ']')
        return false;
    read_text inside = span_trim((read_text){cell.data + 1, cell.size - 2}), item;
    for (read_text rest = inside; rest.size;)
        if (!take_item(&rest, &item))
            return false;
    while (take_item(&inside, &item))
        batch_add_label(batch, item);
    return true;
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
        if (!is_missing(label) && !add_listed_labels(batch, label))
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
        batch->line + span_count(table_take_titles(layout, batch, &rest), table_line_mark(self));
    while (rest.size) {
        if (!csv_take_row(&layout->dialect, &rest, &row))
            return table_refuse_open_quote(self, line, error);
        if (table_row_kind(layout, batch, &row) == ROW_DOCUMENT &&
            !add_row(self, batch, &row, line, error))
            return false;
        line += 1 + (row.multiline ? span_count(row.raw, table_line_mark(self)) : 0);
    }
    return true;
}

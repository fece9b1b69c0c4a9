/* Weka's ARFF: a line for each column, and then rows of values that may be quoted. */
#include "read/table/columns.h"

typedef struct arff {
    columns chosen;
    size_t width;
    uint64_t data_line; /* that of "@data" */
} arff;

typedef BW_ARRAY(bagwise_text) arff_row;

/* Takes a value off the front of a line. Unless it is quoted, any of `ends` ends it. */
static bagwise_text take_value(bagwise_text *rest, const char *ends, text_store *strings) {
    *rest = span_trim(*rest);
    const char *start = rest->data, *at = start, *end = span_end(*rest);
    if (at == end || (*at != '\'' && *at != '"')) {
        while (at < end && (!*at || !strchr(ends, *at)))
            at++;
        *rest = span_between(at, end);
        bagwise_text value = span_trim(span_between(start, at));
        return span_is(value, "?") ? bw_text_of("") : value;
    }
    SCOPED_BUFFER value = {0};
    for (at++; at < end && *at != *start; at++) {
        bool escapes = *at == '\\' && at + 1 < end;
        at += escapes;
        bw_put_bytes(&value, escapes && *at && strchr("nrt", *at) ? (*at == 't' ? "\t" : "\n") : at,
                     1);
    }
    *rest = span_trim(span_between(at + (at < end), end));
    return store_take(strings, &value);
}

static bool holds_data(bagwise_text line) {
    return line.size && *line.data != '%';
}

static bool split_row(const input *self, bagwise_text rest, uint64_t line, arff_row *row,
                      text_store *strings, bagwise_error *error) {
    const arff *layout = self->state;
    if (span_starts(rest, "{"))
        return fail(error, self->name, line,
                    "this is sparse ARFF, which holds counts and not text; give the file from "
                    "before Weka's StringToWordVector");
    bool more = true;
    for (row->count = 0; more && row->count < layout->width;) {
        if (!BW_PUSH(*row, take_value(&rest, ",\t", strings)))
            return fail_memory(error);
        more = rest.size > 0;
        rest = span_after(rest, span_starts(rest, ","));
    }
    /* A weight in braces, or a comment, may follow. */
    rest = span_trim(rest);
    return (row->count == layout->width && (!holds_data(rest) || span_starts(rest, "{"))) ||
           fail(error, self->name, line,
                "this row does not have one value for each of the %zu attributes; in ARFF, put "
                "quotes around text, and write a quote within it as \\'",
                layout->width);
}

typedef BW_ARRAY(table_column) attributes;

static bool read_attributes(input *self, bagwise_text *rest, attributes *all, grid *rows,
                            bagwise_error *error) {
    arff *layout = self->state;
    while (rest->size) {
        bagwise_text line = span_trim(span_take_line(rest, self->cr_ends));
        layout->data_line++;
        if (span_starts_caseless(line, "@data") && (layout->width = all->count))
            return true;
        if (!span_starts_caseless(line, "@attribute"))
            continue;
        line = span_after(line, strlen("@attribute"));
        SCOPED_BUFFER name = {0};
        encoding_mend(&name, take_value(&line, " \t{", &rows->strings));
        PUSH(*all, (table_column){.name = store_take(&rows->strings, &name).data});
    }
    return fail(error, self->name, 0,
                "ARFF needs @attribute lines and then @data; if it has thousands of attributes, "
                "give the file from before Weka's StringToWordVector");
}

static bool open_arff(input *self, bagwise_error *error) {
    arff *layout = input_new_state(self, sizeof *layout, error);
    SCOPED(grid_release) grid rows = {0};
    SCOPED_BLOCK attributes all = {0};
    SCOPED_BLOCK arff_row row = {0};
    bagwise_text rest;
    self->sample_lines = GRID_MAX_ROWS;
    if (!layout || !input_open_lines(self, error) ||
        !input_sample(self, input_cut_lines, &rest, &rows.complete, error) ||
        !read_attributes(self, &rest, &all, &rows, error))
        return false;
    for (uint64_t line = layout->data_line + 1; rest.size && grid_height(&rows) < GRID_MAX_ROWS;
         line++) {
        bagwise_text values = span_trim(span_take_line(&rest, self->cr_ends));
        if (!holds_data(values))
            continue;
        if (!split_row(self, values, line, &row, &rows.strings, error)) {
            if (!self->options->skip_bad || span_starts(values, "{"))
                return false;
            continue;
        }
        grid_add_row(&rows);
        for (size_t i = 0; i < row.count; i++)
            grid_set(&rows, i, row.items[i]);
    }
    rows.complete &= !rest.size;
    return columns_choose(self, &(column_set){all.items, all.count, &rows, 0, true}, "ARFF",
                          &layout->chosen, error);
}

static bagwise_text value_at(const void *row, read_batch *batch, size_t index) {
    return batch_utf8(batch, ((const arff_row *)row)->items[index]);
}

static bool decode_arff(const input *self, read_batch *batch, bagwise_error *error) {
    const arff *layout = self->state;
    SCOPED_BLOCK arff_row row = {0};
    uint64_t line = batch->line;
    for (bagwise_text rest = bw_buffer_text(&batch->raw); rest.size; line++) {
        bagwise_text values = span_trim(span_take_line(&rest, self->cr_ends));
        if (line <= layout->data_line || !holds_data(values))
            continue;
        read_record record = {.line = line};
        bool ok = split_row(self, values, line, &row, &batch->strings, error);
        if (ok)
            record.text = columns_text(&layout->chosen, batch, value_at, &row);
        ok = ok && columns_add_record(&layout->chosen, batch, value_at, &row, &record, error);
        if (!ok && !batch_skip_bad(batch, values.data, line))
            return false;
    }
    return true;
}

const format arff_format = {.description = "ARFF",
                            .open = open_arff,
                            .cut = input_cut_lines,
                            .decode = decode_arff,
                            .is_text = true,
                            .has_labels = true,
                            .has_columns = true};

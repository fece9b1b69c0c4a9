/* Writes a table back with two more columns, in its own encoding, delimiter and line ends. */
#include "read/answer.h"
#include "read/stream/compress.h"
#include "read/table/table.h"

/* Judges by the first character outside ASCII. False if there is none, or it may be cut short. */
static bool judge_charset(read_text bytes, bool final, bool *legacy) {
    enum { LONGEST_CHARACTER = 4 };
    size_t at = encoding_ascii_prefix(bytes), left = bytes.size - at;
    if (!left || (left < LONGEST_CHARACTER && !final))
        return false;
    *legacy = !g_unichar_validate(g_utf8_get_char_validated(bytes.data + at, (gssize)left));
    return true;
}

bool table_find_charset(const input *self, table *layout, read_text sample, read_error *error) {
    if (layout->converted || self->encoding.marked || self->encoding.charset ||
        judge_charset(sample, true, &layout->legacy) || !self->options->annotate ||
        !self->rereadable)
        return true;
    g_autoptr(stream) again = stream_open(self->path, self->name, error);
    if (!again || !compress_open(&again, error))
        return false;
    for (read_text head; stream_peek(again, BATCH_SIZE, 0, &head, error);) {
        if (judge_charset(head, again->drained, &layout->legacy) || again->drained)
            return true;
        stream_skip(again, encoding_ascii_prefix(head));
    }
    return false;
}

/* The user's own bytes go back as they came. Cells that we converted are guarded. */
static void append_cells(const table *layout, read_batch *batch, const csv_row *row, size_t count) {
    if (!layout->converted) {
        span_append(batch->output,
                    span_between(row->raw.data, span_end(row->cells[count - 1].raw)));
        return;
    }
    for (size_t i = 0; i < count; i++)
        csv_append_guarded(g_string_append(batch->output, i ? "," : ""),
                           csv_value(row->cells[i], batch->scratch), ',');
}

static bool append_answer(const input *self, read_batch *batch, read_answer answer,
                          read_error *error) {
    const table *layout = self->state;
    if (layout->legacy && encoding_ascii_prefix(answer.label) < answer.label.size) {
        if (!encoding_append_as(g_string_truncate(batch->scratch, 0), answer.label, LEGACY_CHARSET))
            return fail(error, self->name, 0,
                        "the label \"%.*s\" cannot be written in %s; save the file as CSV UTF-8",
                        (int)answer.label.size, answer.label.data, LEGACY_CHARSET);
        answer.label = span_in(batch->scratch);
    }
    answer_append_cells(batch->output, &answer, layout->dialect.delimiter);
    return true;
}

static void append_titles(const table *layout, read_batch *batch, read_text titles, csv_row *row) {
    while (layout->converted && titles.size && csv_take_row(&layout->dialect, &titles, row)) {
        append_cells(layout, batch, row, row->count);
        g_string_append(batch->output, "\r\n");
    }
    span_append(batch->output, titles);
}

bool table_annotate(const input *self, read_batch *batch, const read_answer *answers,
                    read_error *error) {
    const table *layout = self->state;
    char delimiter = layout->dialect.delimiter;
    GString *out = batch->output;
    g_auto(csv_row) row = {0};
    read_text rest = span_in(batch->raw);
    append_titles(layout, batch, table_take_titles(layout, batch, &rest), &row);
    while (rest.size && csv_take_row(&layout->dialect, &rest, &row)) {
        row_kind kind = table_row_kind(layout, batch, &row);
        /* The answers always stand in the same two columns: a short row is padded, and what a
         * long one has beyond them follows. */
        size_t before = kind == ROW_FILLER ? row.count : MIN(row.count, layout->widest);
        append_cells(layout, batch, &row, before);
        size_t width = layout->widest - (kind == ROW_HEADER && layout->lacks_corner);
        for (size_t i = before; kind != ROW_FILLER && i < width; i++)
            g_string_append_c(out, delimiter);
        if (kind == ROW_HEADER)
            g_string_append_printf(out, "%c" PREDICTED "%c" CONFIDENCE, delimiter, delimiter);
        if (kind == ROW_DOCUMENT && !append_answer(self, batch, *answers++, error))
            return false;
        for (size_t i = before; i < row.count; i++) {
            g_string_append_c(out, delimiter);
            append_cells(layout, batch, &(csv_row){.raw = row.cells[i].raw, .cells = &row.cells[i]},
                         1);
        }
        span_append(out, span_between(span_end(row.raw), rest.data));
    }
    return true;
}

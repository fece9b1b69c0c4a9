/* One document per line: plain, or in fastText's form with __label__ words. */
#include "base/utf8.h"
#include "read/table/table.h"

/* Where labels are read, a blank line among fastText's is no record. */
static bool is_record(const input *self, bagwise_text line) {
    return self->format != &fasttext_format || self->options->labels == READ_LABELS_IGNORED ||
           span_trim(line).size;
}

/* Lines come back as TSV. */
static bool annotate_lines(const input *self, read_batch *batch, const bagwise_text *cells,
                           bagwise_error *error) {
    (void)error;
    for (bagwise_text rest = bw_buffer_text(&batch->raw); rest.size;) {
        bagwise_text line = span_take_line(&rest, self->cr_ends);
        bagwise_text line_end = span_between(span_end(line), rest.data);
        if (is_record(self, line)) {
            const bagwise_text *own = batch_next_cells(batch, line_end.data, cells);
            if (!own)
                continue;
            csv_append_guarded(&batch->output, line, '\t');
            table_append_added(batch, own, '\t');
        }
        bw_put_text(&batch->output, line_end.size ? line_end : bw_text_of("\n"));
    }
    return true;
}

static read_status fill_argument(input *self, read_batch *batch, bagwise_error *error) {
    (void)error;
    bw_put(&batch->raw, self->options->text);
    return self->offset++ ? READ_END : READ_MORE;
}

static bool decode_argument(const input *self, read_batch *batch, bagwise_error *error) {
    (void)self;
    (void)error;
    batch_add(batch, (read_record){.text = batch_utf8(batch, bw_buffer_text(&batch->raw))});
    return true;
}

const format argument_format = {
    .description = "one document", .fill = fill_argument, .decode = decode_argument};

static bool ends_label(const input *self, bagwise_text rest) {
    return (*rest.data == ',' && strcmp(self->extension.text, "csv") == 0) ||
           is_space(*rest.data) || span_starts(rest, NO_BREAK_SPACE) ||
           span_starts(rest, FASTTEXT_LABEL);
}

/* Takes the label with which `rest` starts, less its prefix and any comma after it. */
static bagwise_text take_label(const input *self, bagwise_text *rest) {
    *rest = span_after(*rest, strlen(FASTTEXT_LABEL));
    bagwise_text label = {rest->data, 0};
    for (; rest->size && !ends_label(self, *rest); label.size++)
        *rest = span_after(*rest, 1);
    *rest = span_after(*rest, span_starts(*rest, ","));
    label.size -= label.size > 1 && span_end(label)[-1] == ',';
    return label;
}

/* In "__label__a,my card", fastText itself would take "a,my" for the label. A label may hold a
 * comma, but not in most lines. */
static bool check_glue(const input *self, bagwise_text head, bagwise_error *error) {
    enum { LINES_TRIED = 50, LONGEST_SHOWN = 60 };
    size_t labelled = 0, glued = 0;
    bagwise_text example = {0};
    while (head.size && labelled < LINES_TRIED && !self->options->label_separator) {
        bagwise_text line = span_trim(span_take_line(&head, self->cr_ends)), label = {0};
        for (; span_starts(line, FASTTEXT_LABEL); line = span_trim(line))
            label = take_label(self, &line);
        labelled += label.size > 0;
        if (label.size &&
            (span_count(label, ',') || span_count(label, ';') || span_count(label, '|')))
            example = glued++ ? example : bw_text_cut(label, LONGEST_SHOWN);
    }
    return 2 * glued <= labelled ||
           fail(error, self->name, 0,
                "its labels run on past a comma or the like, as in \"%.*s\"; if the text starts "
                "there, give `format` csv, and if another label does, `label-separator`",
                (int)example.size, example.data);
}

static bool open_fasttext(input *self, bagwise_error *error) {
    bagwise_text head;
    if (self->options->label)
        return input_refuse_label_option(self, error);
    return input_open_lines(self, error) && stream_peek(self->stream, 0, 0, &head, error) &&
           check_glue(self, head, error);
}

/* Adds the line's labels, which may stand anywhere in it, and returns the rest. */
static bagwise_text take_labels(read_batch *batch, bagwise_text line) {
    /* pandas puts quotes around a line that has a comma. */
    if (span_starts(line, "\"" FASTTEXT_LABEL))
        line = (bagwise_text){line.data + 1, line.size - 1 - (span_end(line)[-1] == '"')};
    const char *end = span_end(line), *kept = line.data, *at = line.data;
    bagwise_buffer *text = batch_scratch(batch);
    while ((at = memchr(at, '_', (size_t)(end - at)))) {
        bagwise_text rest = span_between(at, end);
        if (!span_starts(rest, FASTTEXT_LABEL) || (at > kept && !is_space(at[-1]))) {
            at++;
            continue;
        }
        if (span_trim(span_between(kept, at)).size)
            bw_put_text(text, span_between(kept, at));
        batch_add_label(batch, take_label(batch->input, &rest));
        kept = at = rest.data;
    }
    if (!text->count)
        return span_trim(span_between(kept, end));
    bw_put_text(text, span_between(kept, end));
    return batch_keep(batch, span_trim(bw_buffer_text(text)));
}

static bool decode_lines(const input *self, read_batch *batch, bagwise_error *error) {
    (void)error;
    uint64_t line = batch->line;
    for (bagwise_text rest = bw_buffer_text(&batch->raw); rest.size; line++) {
        bagwise_text whole = batch_utf8(batch, span_take_line(&rest, self->cr_ends));
        bagwise_text text = self->format == &fasttext_format ? take_labels(batch, whole) : whole;
        if (is_record(self, whole))
            batch_add(batch, (read_record){.text = text, .line = line});
        else
            input_omit(self, OMIT_EMPTY, self->name, line);
    }
    return true;
}

const format lines_format = {.description = "one document per line",
                             .open = input_open_lines,
                             .cut = input_cut_lines,
                             .decode = decode_lines,
                             .annotate = annotate_lines,
                             .is_text = true,
                             .can_join = true};

const format fasttext_format = {.description = "fastText lines",
                                .open = open_fasttext,
                                .cut = input_cut_lines,
                                .decode = decode_lines,
                                .annotate = annotate_lines,
                                .is_text = true,
                                .has_labels = true,
                                .can_join = true};

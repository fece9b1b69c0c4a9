/* One document per line: plain, or in fastText's form with __label__ words. */
#include "read/answer.h"
#include "read/input.h"
#include "read/stream/sniff.h"
#include "read/table/csv.h"

static bool open_lines(input *self, read_error *error) {
    read_text head;
    if (!stream_peek(self->stream, BATCH_SIZE, 0, &head, error))
        return false;
    self->cr_ends = !memchr(head.data, '\n', head.size) && span_whole_lines(head, true);
    return true;
}

static bool decode_lines(const input *self, read_batch *batch, read_error *error) {
    (void)error;
    uint64_t line = batch->line;
    for (read_text rest = span_in(batch->raw); rest.size; line++) {
        read_text text = batch_utf8(batch, span_take_line(&rest, self->cr_ends));
        batch_add(batch, (read_record){.text = text, .line = line});
    }
    return true;
}

/* Lines come back as TSV. */
static bool annotate_lines(const input *self, read_batch *batch, const read_answer *answers,
                           read_error *error) {
    (void)error;
    for (read_text rest = span_in(batch->raw); rest.size; answers++) {
        read_text line = span_take_line(&rest, self->cr_ends);
        read_text line_end = span_between(span_end(line), rest.data);
        csv_append_guarded(batch->output, batch_utf8(batch, line), '\t');
        answer_append_cells(batch->output, answers, '\t');
        span_append(batch->output, line_end.size ? line_end : span_of("\n"));
    }
    return true;
}

const format lines_format = {.description = "one document per line",
                             .open = open_lines,
                             .fill = input_fill_lines,
                             .decode = decode_lines,
                             .annotate = annotate_lines,
                             .is_text = true,
                             .can_join = true};

static read_status fill_argument(input *self, read_batch *batch, read_error *error) {
    (void)error;
    g_string_append(batch->raw, self->options->text);
    return self->offset++ ? READ_END : READ_MORE;
}

static bool decode_argument(const input *self, read_batch *batch, read_error *error) {
    (void)self;
    (void)error;
    batch_add(batch, (read_record){.text = batch_utf8(batch, span_in(batch->raw))});
    return true;
}

const format argument_format = {
    .description = "one document", .fill = fill_argument, .decode = decode_argument};

static bool open_fasttext(input *self, read_error *error) {
    return self->options->label ? input_refuse_label_option(self, error) : open_lines(self, error);
}

/* Adds the line's labels, which may stand anywhere in it, and returns the rest. */
static read_text take_labels(read_batch *batch, read_text line) {
    const size_t prefix = strlen(FASTTEXT_LABEL);
    const char *end = span_end(line), *kept = line.data, *at = line.data;
    GString *text = g_string_truncate(batch->scratch, 0);
    while ((at = memchr(at, '_', (size_t)(end - at)))) {
        if (!span_starts(span_between(at, end), FASTTEXT_LABEL) ||
            (at > line.data && !g_ascii_isspace(at[-1]))) {
            at++;
            continue;
        }
        if (span_trim(span_between(kept, at)).size)
            span_append(text, span_between(kept, at));
        const char *label = at + prefix;
        for (at = label; at < end && !g_ascii_isspace(*at) &&
                         !span_starts(span_between(at, end), NO_BREAK_SPACE);)
            at++;
        batch_add_label(batch, span_between(label, at));
        kept = at;
    }
    if (!text->len)
        return span_trim(span_between(kept, end));
    span_append(text, span_between(kept, end));
    return batch_keep(batch, span_trim(span_in(text)));
}

static bool decode_fasttext(const input *self, read_batch *batch, read_error *error) {
    (void)error;
    uint64_t line = batch->line;
    for (read_text rest = span_in(batch->raw); rest.size; line++) {
        read_text whole = batch_utf8(batch, span_take_line(&rest, self->cr_ends));
        if (self->options->labels == READ_LABELS_IGNORED || span_trim(whole).size)
            batch_add(batch, (read_record){.text = take_labels(batch, whole), .line = line});
    }
    return true;
}

const format fasttext_format = {.description = "fastText lines",
                                .open = open_fasttext,
                                .fill = input_fill_lines,
                                .decode = decode_fasttext,
                                .annotate = annotate_lines,
                                .is_text = true,
                                .has_labels = true,
                                .can_join = true};

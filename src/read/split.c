#include "split.h"

#include "libraries.h"

#include <inttypes.h>

typedef struct splitter {
    read_batch *batch;
    UBreakIterator *sentences; /* NULL for paragraphs */
    const read_record *whole;
    size_t parts;
    const char *counted; /* `line` is the line of this place in the text */
    uint64_t line;
} splitter;

static void add_part(splitter *self, read_text text) {
    read_record part = *self->whole;
    part.text = span_trim(text);
    if (!part.text.size)
        return;
    self->line += span_count(span_between(self->counted, part.text.data), '\n');
    self->counted = part.text.data;
    if (!part.line && !part.extracted)
        part.line = self->line;
    self->parts++;
    part.source = part.line ? batch_printf(self->batch, "%s:%" PRIu64 "#%zu", part.file, part.line,
                                           self->parts)
                            : batch_printf(self->batch, "%s#%zu", part.file, self->parts);
    g_array_append_val(self->batch->records, part);
}

static bool add_sentences(splitter *self, read_text paragraph) {
    /* Unicode ends a sentence at every line end, but within a paragraph they are only wrapping. */
    GString *flowed = g_string_truncate(self->batch->scratch, 0);
    span_append(flowed, paragraph);
    for (size_t i = 0; i < flowed->len; i++)
        if (g_ascii_isspace(flowed->str[i]))
            flowed->str[i] = ' ';
    UErrorCode status = U_ZERO_ERROR;
    UText *text = icu()->utext_openUTF8(NULL, flowed->str, (int64_t)flowed->len, &status);
    icu()->ubrk_setUText(self->sentences, text, &status);
    for (int32_t start = 0, end;
         U_SUCCESS(status) && (end = icu()->ubrk_next(self->sentences)) != UBRK_DONE; start = end)
        add_part(self, span_between(paragraph.data + start, paragraph.data + end));
    icu()->utext_close(text);
    return U_SUCCESS(status);
}

/* Takes the lines up to the next blank one. */
static read_text take_paragraph(read_text *rest) {
    const char *start = rest->data, *end = start;
    while (rest->size) {
        read_text line = span_take_line(rest, true);
        if (!span_trim(line).size)
            break;
        end = span_end(line);
    }
    return span_between(start, end);
}

static bool add_parts(splitter *self, const read_record *whole) {
    self->whole = whole;
    self->parts = 0;
    self->counted = whole->text.data;
    self->line = 1;
    for (read_text rest = whole->text; rest.size;) {
        read_text paragraph = take_paragraph(&rest);
        if (!self->sentences)
            add_part(self, paragraph);
        else if (paragraph.size && !add_sentences(self, paragraph))
            return false;
    }
    /* A file that gave no text must still be reported. */
    if (whole->unreadable)
        g_array_append_vals(self->batch->records, whole, 1);
    return true;
}

bool split_records(read_batch *batch, const char *unit, read_error *error) {
    UErrorCode status = U_ZERO_ERROR;
    splitter self = {.batch = batch};
    /* "ss=standard" keeps abbreviations such as "Mr." from ending a sentence. */
    if (strcmp(unit, "sentences") == 0)
        self.sentences = icu()->ubrk_open(UBRK_SENTENCE, "en@ss=standard", NULL, 0, &status);
    g_autoptr(GArray) wholes = g_array_copy(batch->records);
    g_array_set_size(batch->records, 0);
    bool ok = U_SUCCESS(status);
    for (size_t i = 0; ok && i < wholes->len; i++)
        ok = add_parts(&self, &g_array_index(wholes, read_record, i));
    icu()->ubrk_close(self.sentences);
    return ok || fail(error, batch->input->name, 0, "ICU could not find the sentences");
}

#include "read/stream/split.h"

#include "read/document/pages.h"
#include "read/libraries.h"

#include <inttypes.h>

typedef struct splitter {
    read_batch *batch;
    UBreakIterator *sentences; /* NULL for paragraphs */
    const read_record *whole;
    size_t parts;
    const char *counted; /* `place` is the line, or page, of this point in the text */
    uint64_t place;
} splitter;

/* Where lines and pages end is the typesetter's doing, and no part of the text. */
static read_text unwrapped(read_batch *batch, read_text text) {
    g_autoptr(GString) flowed = g_string_sized_new(text.size);
    for (const char *at = text.data; at < span_end(text); at++)
        if (*at != '\n' && *at != '\f')
            g_string_append_c(flowed, *at);
        else if (flowed->len && flowed->str[flowed->len - 1] != ' ')
            g_string_append_c(flowed, ' ');
    return batch_keep(batch, span_in(flowed));
}

static void add_part(splitter *self, read_text text) {
    read_record part = *self->whole;
    part.text = span_trim(text);
    if (!part.text.size)
        return;
    self->place +=
        span_count(span_between(self->counted, part.text.data), part.paged ? '\f' : '\n');
    self->counted = part.text.data;
    if (!part.line && !part.extracted)
        part.line = self->place;
    self->parts++;
    part.text = part.paged ? unwrapped(self->batch, part.text) : part.text;
    if (part.paged)
        part.source =
            batch_printf(self->batch, "%s:p%" PRIu64 "#%zu", part.file, self->place, self->parts);
    else if (part.line)
        part.source =
            batch_printf(self->batch, "%s:%" PRIu64 "#%zu", part.file, part.line, self->parts);
    else
        part.source = batch_printf(self->batch, "%s#%zu", part.file, self->parts);
    g_array_append_val(self->batch->records, part);
}

/* The size of the bullet or number, such as "- " or "12. ", with which a list's item starts. */
static size_t item_mark(read_text line) {
    static const char *const bullets[] = {"- ",     "* ",     "\u2022", "\u25E6",
                                          "\u25AA", "\u25CF", "\uF0B7"};
    for (size_t i = 0; i < G_N_ELEMENTS(bullets); i++)
        if (span_starts(line, bullets[i]))
            return strlen(bullets[i]);
    size_t digits = 0;
    while (digits < MIN(line.size, 2) && g_ascii_isdigit(line.data[digits]))
        digits++;
    read_text rest = span_between(line.data + digits, span_end(line));
    return digits && (span_starts(rest, ". ") || span_starts(rest, ") ")) ? digits + 2 : 0;
}

/* ICU's list of abbreviations lacks these, which lead into a name or a number. */
static bool ends_in_abbreviation(read_text sentence) {
    sentence = span_trim(sentence);
    const char *end = span_end(sentence), *start = end;
    while (start > sentence.data && start[-1] != ' ' && start[-1] != '(')
        start--;
    g_autofree char *word = g_strndup(start, (size_t)(end - start));
    return word_in(word, "Dr. Drs. Prof. St. Sgt. Gov. Sen. Rev. Fig. Figs. Eq. Vol. Mme. cf. vs. "
                         "i.e. e.g.");
}

static bool add_sentences(splitter *self, read_text paragraph) {
    /* Unicode ends a sentence at every line end, but within a paragraph they are only wrapping. */
    GString *flowed = g_string_truncate(self->batch->scratch, 0);
    span_append(flowed, paragraph);
    size_t mark = item_mark(paragraph); /* whose point ends no sentence */
    for (size_t i = 0; i < flowed->len; i++)
        if (i < mark || g_ascii_isspace(flowed->str[i]))
            flowed->str[i] = ' ';
    UErrorCode status = U_ZERO_ERROR;
    UText *text = icu()->utext_openUTF8(NULL, flowed->str, (int64_t)flowed->len, &status);
    icu()->ubrk_setUText(self->sentences, text, &status);
    int32_t start = 0, last = 0, end;
    for (; U_SUCCESS(status) && (end = icu()->ubrk_next(self->sentences)) != UBRK_DONE;
         last = end) {
        if ((size_t)end < flowed->len &&
            ends_in_abbreviation(span_between(flowed->str + last, flowed->str + end)))
            continue;
        add_part(self, span_between(paragraph.data + start, paragraph.data + end));
        start = end;
    }
    icu()->utext_close(text);
    return U_SUCCESS(status);
}

/* Takes the lines up to the next blank one or, if `by_items`, to the next item of a list. */
static read_text take_paragraph(read_text *rest, bool by_items) {
    const char *start = rest->data, *end = start;
    while (rest->size) {
        read_text from_here = *rest, line = span_trim(span_take_line(rest, true));
        if (!line.size)
            break;
        if (by_items && end > start && item_mark(line)) {
            *rest = from_here;
            break;
        }
        end = span_end(line);
    }
    return span_trim(span_between(start, end));
}

static bool add_parts(splitter *self, const read_record *whole) {
    read_text rest = whole->text;
    if (whole->paged) {
        pages_reflow(rest, g_string_truncate(self->batch->scratch, 0));
        rest = batch_keep(self->batch, span_in(self->batch->scratch));
    }
    self->whole = whole;
    self->parts = 0;
    self->counted = rest.data;
    self->place = 1;
    while (rest.size) {
        read_text paragraph = take_paragraph(&rest, self->sentences != NULL);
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

/* Parts of a text as documents: sentences, paragraphs, or the keywords that a cell lists. */
#include "read/document/document.h"
#include "read/module/formats.h"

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
static bagwise_text unwrapped(read_batch *batch, bagwise_text text) {
    SCOPED_BUFFER flowed = {0};
    for (const char *at = text.data; at < span_end(text); at++)
        if (*at != '\n' && *at != '\f')
            bw_put_bytes(&flowed, at, 1);
        else if (flowed.count && flowed.items[flowed.count - 1] != ' ')
            bw_put(&flowed, " ");
    return batch_keep(batch, bw_buffer_text(&flowed));
}

static void add_part(splitter *self, bagwise_text text) {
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
        part.source = store_format(&self->batch->strings, "%s:p%" PRIu64 "#%zu", part.file,
                                   self->place, self->parts);
    else if (part.line)
        part.source = store_format(&self->batch->strings, "%s:%" PRIu64 "#%zu", part.file,
                                   part.line, self->parts);
    else
        part.source = store_format(&self->batch->strings, "%s#%zu", part.file, self->parts);
    PUSH(self->batch->records, part);
}

/* The size of the bullet or number, such as "- " or "12. ", with which a list's item starts. */
static size_t item_mark(bagwise_text line) {
    static const char *const bullets[] = {"- ",     "* ",     "\u2022", "\u25E6",
                                          "\u25AA", "\u25CF", "\uF0B7"};
    for (size_t i = 0; i < BW_LENGTH(bullets); i++)
        if (span_starts(line, bullets[i]))
            return strlen(bullets[i]);
    size_t digits = 0;
    while (digits < bw_min(line.size, 2) && is_digit(line.data[digits]))
        digits++;
    bagwise_text rest = span_between(line.data + digits, span_end(line));
    return digits && (span_starts(rest, ". ") || span_starts(rest, ") ")) ? digits + 2 : 0;
}

/* ICU's list of abbreviations lacks these, which lead into a name or a number. */
static bool ends_in_abbreviation(bagwise_text sentence) {
    sentence = span_trim(sentence);
    const char *end = span_end(sentence), *start = end;
    while (start > sentence.data && start[-1] != ' ' && start[-1] != '(')
        start--;
    char word[8] = "";
    return (size_t)(end - start) < sizeof word &&
           word_in(
               memcpy(word, start, (size_t)(end - start)),
               "Dr. Drs. Prof. St. Sgt. Gov. Sen. Rev. Fig. Figs. Eq. Vol. Mme. cf. vs. i.e. e.g.");
}

static void add_sentences(splitter *self, bagwise_text paragraph) {
    /* Unicode ends a sentence at every line end, but within a paragraph they are only wrapping. */
    bagwise_buffer *flowed = batch_scratch(self->batch);
    bw_put_text(flowed, paragraph);
    size_t mark = item_mark(paragraph); /* whose point ends no sentence */
    for (size_t i = 0; i < flowed->count; i++)
        if (i < mark || is_space(flowed->items[i]))
            flowed->items[i] = ' ';
    UErrorCode status = U_ZERO_ERROR;
    UText *view = lib->utext_openUTF8(NULL, flowed->items, (int64_t)flowed->count, &status);
    lib->ubrk_setUText(self->sentences, view, &status);
    lib->utext_close(view);
    out_of_memory |= U_FAILURE(status);
    for (size_t start = 0, last = 0, end; last < flowed->count && !out_of_memory; last = end) {
        end = bw_min((size_t)lib->ubrk_next(self->sentences), flowed->count);
        if (end < flowed->count &&
            ends_in_abbreviation((bagwise_text){flowed->items + last, end - last}))
            continue;
        add_part(self, (bagwise_text){paragraph.data + start, end - start});
        start = end;
    }
}

/* Takes the lines up to the next blank one or, if `by_items`, to the next item of a list. */
static bagwise_text take_paragraph(bagwise_text *rest, bool by_items) {
    const char *start = rest->data, *end = start;
    while (rest->size) {
        bagwise_text from_here = *rest, line = span_trim(span_take_line(rest, true));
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

static void add_parts(splitter *self, const read_record *whole) {
    bagwise_text rest = whole->text;
    if (whole->paged) {
        pages_reflow(rest, batch_scratch(self->batch));
        rest = batch_keep(self->batch, bw_buffer_text(&self->batch->scratch));
    }
    self->whole = whole;
    self->parts = 0;
    self->counted = rest.data;
    self->place = 1;
    while (rest.size) {
        bagwise_text paragraph = take_paragraph(&rest, self->sentences != NULL);
        if (!self->sentences)
            add_part(self, paragraph);
        else if (paragraph.size)
            add_sentences(self, paragraph);
    }
    if (whole->unreadable) /* which must still be reported */
        PUSH(self->batch->records, *whole);
}

/* The size of the separator at `at` in the rest of a list of keywords, or 0. The comma of 1,000
 * is none, nor is the semicolon of a wink. */
static size_t separator_at(bagwise_text list, const char *at) {
    static const char *const separators[] = {",", ";", "|", "\n", "\u060C", "\uFF0C", "\u3001"};
    bagwise_text rest = span_between(at, span_end(list));
    if (*at == ',' && at > list.data && rest.size > 1 && is_digit(at[-1]) && is_digit(at[1]))
        return 0;
    if (span_starts(rest, ";)") || span_starts(rest, ";-)"))
        return 0;
    for (size_t i = 0; i < BW_LENGTH(separators); i++)
        if (span_starts(rest, separators[i]))
            return strlen(separators[i]);
    return 0;
}

/* A record with no keyword stays, since it still names its label. */
static void add_keywords(read_batch *batch, const read_record *whole) {
    size_t before = batch->records.count;
    for (bagwise_text rest = whole->text; rest.size;) {
        size_t size = 0, separator = 0;
        while (size < rest.size && !(separator = separator_at(rest, rest.data + size)))
            size++;
        read_record part = *whole;
        part.text = span_trim((bagwise_text){rest.data, size});
        if (part.text.size)
            PUSH(batch->records, part);
        rest = span_after(rest, size + separator);
    }
    if (batch->records.count == before)
        PUSH(batch->records, *whole);
}

bool split_records(read_batch *batch, const char *unit, bagwise_error *error) {
    splitter self = {.batch = batch};
    if (option_is(unit, "sentences")) {
        UErrorCode status = U_ZERO_ERROR;
        if (!formats_load(error))
            return false;
        /* "ss=standard" keeps abbreviations such as "Mr." from ending a sentence. */
        if (!(self.sentences = lib->ubrk_open(UBRK_SENTENCE, "en@ss=standard", NULL, 0, &status)))
            return fail_memory(error);
    }
    SCOPED_BLOCK read_record *wholes = batch->records.items;
    size_t count = batch->records.count;
    memset(&batch->records, 0, sizeof batch->records);
    for (size_t i = 0; i < count; i++)
        if (option_is(unit, "keywords"))
            add_keywords(batch, &wholes[i]);
        else
            add_parts(&self, &wholes[i]);
    if (self.sentences)
        lib->ubrk_close(self.sentences);
    return true;
}

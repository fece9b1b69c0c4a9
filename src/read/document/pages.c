/* The paragraphs of text that was set in lines and pages: a PDF or a scan. */
#include "read/document/document.h"

#include <utf8proc.h>

/* Running heads and feet are looked for in this many lines at each end of a page. */
enum { MARGIN_LINES = 2 };

typedef struct printed_line {
    bagwise_text text;
    size_t page, length;
    size_t measure; /* the length of the longest line in its block */
    bool starts_block, in_margin;
} printed_line;

typedef BW_ARRAY(printed_line) printed_lines;

static size_t length_of(bagwise_text text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += (text.data[i] & 0xC0) != 0x80;
    return length;
}

static void add_page(printed_lines *lines, bagwise_text rest, size_t page) {
    size_t first = lines->count;
    for (bool gap = true; rest.size;) {
        bagwise_text text = span_trim(span_take_line(&rest, false));
        printed_line line = {text, page, length_of(text), .starts_block = gap};
        gap = !text.size;
        if (!gap)
            PUSH(*lines, line);
    }
    size_t count = lines->count - first;
    for (size_t i = 0; count > (size_t)2 * MARGIN_LINES && i < count; i++)
        lines->items[first + i].in_margin = i < MARGIN_LINES || count - i <= MARGIN_LINES;
}

static void measure_blocks(printed_lines *lines) {
    for (size_t start = 0, end; start < lines->count; start = end) {
        size_t measure = lines->items[start].length;
        for (end = start + 1; end < lines->count && !lines->items[end].starts_block; end++)
            measure = bw_max(measure, lines->items[end].length);
        for (size_t i = start; i < end; i++)
            lines->items[i].measure = measure;
    }
}

/* Orders lines by their text less its digits. */
static int compare_without_digits(const void *one, const void *other) {
    bagwise_text a = (*(printed_line *const *)one)->text, b = (*(printed_line *const *)other)->text;
    for (;; a = span_after(a, 1), b = span_after(b, 1)) {
        while (a.size && is_digit(*a.data))
            a = span_after(a, 1);
        while (b.size && is_digit(*b.data))
            b = span_after(b, 1);
        if (!a.size || !b.size || *a.data != *b.data)
            return a.size && b.size ? BW_ORDER(*a.data, *b.data) : BW_ORDER(a.size, b.size);
    }
}

/* A line is a running head or foot if it stands apart in the margin of most pages, whatever its
 * numbers. Such lines are emptied. */
static void drop_running_lines(printed_lines *lines, size_t pages) {
    SCOPED_BLOCK printed_line **apart =
        (printed_line **)bw_allocate(lines->count, sizeof(printed_line *));
    if (!apart || !lines->count)
        return;
    size_t count = 0;
    for (printed_line *line = lines->items, *end = line + lines->count; line < end; line++)
        if (line->in_margin && line->starts_block && (line + 1 == end || line[1].starts_block))
            apart[count++] = line;
    qsort((void *)apart, count, sizeof(printed_line *), compare_without_digits);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && !compare_without_digits((void *)&apart[start], (void *)&apart[end]))
            end++;
        for (size_t i = start; i < end && pages > 1 && 2 * (end - start) > pages; i++)
            apart[i]->text.size = 0;
    }
}

static utf8proc_category_t category_of_first(bagwise_text text) {
    utf8proc_int32_t character = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &character);
    return utf8proc_category(character);
}

static bool ends_sentence(bagwise_text text) {
    size_t last = text.size - 1;
    while (last && (text.data[last] & 0xC0) == 0x80)
        last--;
    utf8proc_category_t category = category_of_first(span_after(text, last));
    return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SO &&
           !strchr(",;-", text.data[last]);
}

/* A heading or a paragraph's last line stops well short, though the next word would have fitted.
 * A quarter of the measure is left for ragged edges and letters of uneven width. */
static bool stops_short(const printed_line *line, const printed_line *next) {
    const char *space = memchr(next->text.data, ' ', next->text.size);
    size_t word = space ? length_of(span_between(next->text.data, space)) : 1;
    size_t measure = bw_max(line->measure, next->measure);
    return 4 * (line->length + 1 + word) < 3 * measure;
}

static bool continues(const printed_line *line, const printed_line *next) {
    bool lower = category_of_first(next->text) == UTF8PROC_CATEGORY_LL;
    if (!next->starts_block)
        return lower || !stops_short(line, next);
    /* A paragraph may run on into the next column or page. */
    return !ends_sentence(line->text) && !stops_short(line, next) &&
           (lower || next->page != line->page);
}

void pages_reflow(bagwise_text pages, bagwise_buffer *out) {
    SCOPED_BLOCK printed_lines lines = {0};
    size_t count = 0;
    while (pages.size)
        add_page(&lines, span_take_until(&pages, '\f'), count++);
    measure_blocks(&lines);
    drop_running_lines(&lines, count);
    const printed_line *previous = NULL;
    for (size_t i = 0, page = 0; i < lines.count; i++) {
        const printed_line *line = &lines.items[i];
        if (!line->text.size)
            continue;
        if (previous)
            bw_put(out, continues(previous, line) ? "\n" : "\n\n");
        for (; page < line->page; page++)
            bw_put(out, "\f");
        bw_put_text(out, line->text);
        previous = line;
    }
}

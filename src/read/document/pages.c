#include "read/document/pages.h"

/* Running heads and feet are looked for in this many lines at each end of a page. */
enum { MARGIN_LINES = 2 };

typedef struct printed_line {
    read_text text;
    size_t page, length;
    size_t measure; /* the length of the longest line in its block */
    bool starts_block, in_margin;
} printed_line;

static size_t length_of(read_text text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += (text.data[i] & 0xC0) != 0x80;
    return length;
}

static printed_line *line_at(const GArray *lines, size_t index) {
    return &g_array_index(lines, printed_line, index);
}

static void add_page(GArray *lines, read_text rest, size_t page) {
    size_t first = lines->len;
    for (bool gap = true; rest.size;) {
        read_text text = span_trim(span_take_line(&rest, false));
        printed_line line = {text, page, length_of(text), .starts_block = gap};
        gap = !text.size;
        if (!gap)
            g_array_append_val(lines, line);
    }
    size_t count = lines->len - first;
    for (size_t i = 0; count > (size_t)2 * MARGIN_LINES && i < count; i++)
        line_at(lines, first + i)->in_margin = i < MARGIN_LINES || count - i <= MARGIN_LINES;
}

static void measure_blocks(GArray *lines) {
    for (size_t start = 0, end; start < lines->len; start = end) {
        size_t measure = line_at(lines, start)->length;
        for (end = start + 1; end < lines->len && !line_at(lines, end)->starts_block; end++)
            measure = MAX(measure, line_at(lines, end)->length);
        for (size_t i = start; i < end; i++)
            line_at(lines, i)->measure = measure;
    }
}

static char *without_digits(read_text text) {
    GString *rest = g_string_sized_new(text.size);
    for (size_t i = 0; i < text.size; i++)
        if (!g_ascii_isdigit(text.data[i]))
            g_string_append_c(rest, text.data[i]);
    return g_string_free(rest, FALSE);
}

/* A line is a running head or foot if it stands apart in the margin of most pages, whatever its
 * numbers. Such lines are emptied. */
static void drop_running_lines(GArray *lines, size_t pages) {
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new();
    for (size_t i = 0; i < lines->len; i++) {
        const printed_line *line = line_at(lines, i);
        bool ends_block = i + 1 == lines->len || line_at(lines, i + 1)->starts_block;
        size_t *count = NULL;
        if (line->in_margin && line->starts_block && ends_block) {
            g_autofree char *key = without_digits(line->text);
            if (!(count = g_hash_table_lookup(counts, key)))
                g_hash_table_insert(counts, g_steal_pointer(&key), count = g_new0(size_t, 1));
            ++*count;
        }
        g_ptr_array_add(tallies, count);
    }
    for (size_t i = 0; i < lines->len; i++) {
        const size_t *count = tallies->pdata[i];
        if (count && pages > 1 && 2 * *count > pages)
            line_at(lines, i)->text.size = 0;
    }
}

static bool ends_sentence(read_text text) {
    gunichar last = g_utf8_get_char(g_utf8_prev_char(span_end(text)));
    return g_unichar_ispunct(last) && last != ',' && last != ';' && last != '-';
}

/* A heading or a paragraph's last line stops well short, though the next word would have fitted. */
static bool stops_short(const printed_line *line, const printed_line *next) {
    const char *space = memchr(next->text.data, ' ', next->text.size);
    size_t word = space ? length_of(span_between(next->text.data, space)) : 1;
    size_t measure = MAX(line->measure, next->measure);
    return 4 * (line->length + 1 + word) < 3 * measure;
}

static bool continues(const printed_line *line, const printed_line *next) {
    bool lower = g_unichar_islower(g_utf8_get_char(next->text.data));
    if (!next->starts_block)
        return lower || !stops_short(line, next);
    /* A paragraph may run on into the next column or page. */
    return !ends_sentence(line->text) && !stops_short(line, next) &&
           (lower || next->page != line->page);
}

void pages_reflow(read_text pages, GString *out) {
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(printed_line));
    size_t count = 0;
    for (const char *at = pages.data, *end = span_end(pages); at < end; count++) {
        const char *feed = memchr(at, '\f', (size_t)(end - at));
        add_page(lines, span_between(at, feed ? feed : end), count);
        at = feed ? feed + 1 : end;
    }
    measure_blocks(lines);
    drop_running_lines(lines, count);
    const printed_line *previous = NULL;
    for (size_t i = 0, page = 0; i < lines->len; i++) {
        const printed_line *line = line_at(lines, i);
        if (!line->text.size)
            continue;
        if (previous)
            g_string_append(out, continues(previous, line) ? "\n" : "\n\n");
        for (; page < line->page; page++)
            g_string_append_c(out, '\f');
        span_append(out, line->text);
        previous = line;
    }
}

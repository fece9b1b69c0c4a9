#include "read/table/csv.h"

typedef enum quote_kind {
    QUOTE_TEXT,        /* an ordinary character */
    QUOTE_ENCLOSES,    /* "a whole, cell" */
    QUOTE_BACKSLASHED, /* "a \"whole\" cell", as Spark and MySQL write it */
    QUOTE_LEADS,       /* "a quotation, say" and then more of the cell */
    QUOTE_UNCLOSED,
    QUOTE_UNDECIDED /* more bytes would tell */
} quote_kind;

static bool is_line_end(const csv_dialect *dialect, char byte) {
    return byte == '\n' || (byte == '\r' && dialect->cr_ends);
}

static bool is_padding(const csv_dialect *dialect, char byte) {
    return byte == ' ' && dialect->delimiter != '\t' && dialect->delimiter != ' ';
}

static bool spans_lines(const csv_dialect *dialect, read_text text) {
    return memchr(text.data, '\n', text.size) ||
           (dialect->cr_ends && memchr(text.data, '\r', text.size));
}

/* The first quote that is not one of a pair, or NULL. */
static const char *closing_quote(const char *at, const char *end) {
    while ((at = memchr(at, '"', (size_t)(end - at))) && end - at >= 2 && at[1] == '"')
        at += 2;
    return at;
}

/* In TSV, a stray quote in one row and another further down look like one cell of many lines. They
 * are told apart by the lines between, which then have a row's tabs. The first few lines settle
 * it, so that a quote with no partner does not hold up the stream. */
static bool holds_rows(const csv_dialect *dialect, read_text inside, bool closed) {
    enum { ENOUGH_ROWS = 8 };
    size_t tabs = dialect->width - 1, rows = 0;
    read_text first = span_take_line(&inside, dialect->cr_ends);
    while (tabs && inside.size) {
        read_text line = span_take_line(&inside, dialect->cr_ends);
        size_t found = span_count(line, '\t');
        if (!inside.size)
            return closed && found + span_count(first, '\t') >= tabs;
        if (line.size && found < tabs)
            return false;
        if (line.size && ++rows == ENOUGH_ROWS)
            return true;
    }
    return false;
}

/* The first quote that has no backslash to escape it, or NULL. */
static const char *unescaped_quote(const char *at, const char *end) {
    for (; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at : NULL;
}

typedef struct ending {
    const char *next; /* past the quote and any padding */
    bool undecided, ends_cell;
} ending;

/* What follows a closing quote, which is NULL if none came. */
static ending judge_ending(const csv_dialect *dialect, const char *close, const char *end,
                           bool final) {
    const char *next = close ? close + 1 : end;
    while (next < end && is_padding(dialect, *next))
        next++;
    bool last = next == end || (*next == '\r' && next + 1 == end);
    return (ending){next, last && !final,
                    close && (last || *next == dialect->delimiter || is_line_end(dialect, *next) ||
                              (*next == '\r' && next[1] == '\n'))};
}

/* Judges the quote with which a cell starts. `after` is set to where plain reading goes on. */
static quote_kind judge_quote(const csv_dialect *dialect, const char *open, const char *end,
                              bool final, const char **after) {
    bool tabs = dialect->delimiter == '\t';
    const char *close = closing_quote(open + 1, end);
    read_text inside = span_between(open + 1, close ? close + 1 : end);
    ending usual = judge_ending(dialect, close, end, final);
    *after = open + 1;
    if (tabs && holds_rows(dialect, inside, close && !usual.undecided))
        return QUOTE_TEXT;
    if (usual.undecided)
        return QUOTE_UNDECIDED;
    if (tabs && !usual.ends_cell)
        return QUOTE_TEXT;
    *after = usual.next;
    if (usual.ends_cell)
        return QUOTE_ENCLOSES;
    if (memmem(inside.data, inside.size, "\\\"", 2)) {
        ending escaped = judge_ending(dialect, unescaped_quote(open + 1, end), end, final);
        if (escaped.undecided)
            return QUOTE_UNDECIDED;
        if (escaped.ends_cell) {
            *after = escaped.next;
            return QUOTE_BACKSLASHED;
        }
    }
    /* A quote left open meets one that opens a later row's cell, and that is no cell's end. */
    return !close || spans_lines(dialect, inside) ? QUOTE_UNCLOSED : QUOTE_LEADS;
}

void csv_row_clear(csv_row *row) {
    g_free(row->cells);
}

static void add_cell(csv_row *row, csv_cell cell) {
    if (row->count == row->capacity) {
        row->capacity = 2 * row->capacity + 8;
        row->cells = g_renew(csv_cell, row->cells, row->capacity);
    }
    row->cells[row->count++] = cell;
}

bool csv_take_row(const csv_dialect *dialect, read_text *rest, csv_row *row) {
    const char *start = rest->data, *end = span_end(*rest);
    const char *line_end = span_end(span_take_line(rest, dialect->cr_ends));
    row->count = 0;
    row->multiline = false;
    for (const char *cell = start;;) {
        const char *at = cell;
        while (at < line_end && is_padding(dialect, *at))
            at++;
        quote_kind kind = QUOTE_TEXT;
        if (at < line_end && *at == '"')
            kind = judge_quote(dialect, at, end, true, &at);
        if (kind == QUOTE_UNCLOSED)
            return false;
        if (at > line_end) {
            *rest = span_between(at, end);
            line_end = span_end(span_take_line(rest, dialect->cr_ends));
            row->multiline = true;
        }
        const char *stop = memchr(at, dialect->delimiter, (size_t)(line_end - at));
        const char *cell_end = stop ? stop : line_end;
        if (row->count < CSV_MAX_CELLS)
            add_cell(row, (csv_cell){span_between(cell, cell_end),
                                     kind == QUOTE_ENCLOSES || kind == QUOTE_BACKSLASHED,
                                     kind == QUOTE_BACKSLASHED});
        else
            row->cells[row->count - 1] =
                (csv_cell){.raw = span_between(row->cells[row->count - 1].raw.data, cell_end)};
        if (!stop)
            break;
        cell = stop + 1;
    }
    row->raw = span_between(start, line_end);
    return true;
}

static bool starts_cell(const csv_dialect *dialect, const char *start, const char *at) {
    while (at > start && is_padding(dialect, at[-1]))
        at--;
    return at == start || at[-1] == dialect->delimiter || is_line_end(dialect, at[-1]);
}

/* Only quotes that start cells can hide a line end, so this hops from quote to quote. */
size_t csv_whole_rows(const csv_dialect *dialect, read_text bytes) {
    const char *end = span_end(bytes), *whole = bytes.data, *plain = bytes.data, *at = bytes.data;
    for (;;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        if (quote && !starts_cell(dialect, bytes.data, quote)) {
            at = quote + 1;
            continue;
        }
        size_t lines =
            span_whole_lines(span_between(plain, quote ? quote + 1 : end), dialect->cr_ends);
        if (lines)
            whole = plain + lines;
        quote_kind kind = quote ? judge_quote(dialect, quote, end, false, &at) : QUOTE_UNDECIDED;
        if (kind == QUOTE_UNDECIDED)
            return (size_t)(whole - bytes.data);
        if (kind == QUOTE_UNCLOSED)
            return bytes.size; /* for csv_take_row to report */
        plain = at;
    }
}

read_text csv_value(csv_cell cell, GString *scratch) {
    if (!cell.quoted)
        return cell.raw;
    const char *at = (const char *)memchr(cell.raw.data, '"', cell.raw.size) + 1;
    const char *end = memrchr(cell.raw.data, '"', cell.raw.size);
    const char *quote = memchr(at, '"', (size_t)(end - at));
    if (!quote)
        return span_between(at, end);
    g_string_truncate(scratch, 0);
    if (cell.backslashed) {
        for (; at < end; at++) {
            at += *at == '\\' && (at[1] == '"' || at[1] == '\\');
            g_string_append_c(scratch, *at);
        }
        return span_in(scratch);
    }
    for (; quote; quote = memchr(at, '"', (size_t)(end - at))) {
        span_append(scratch, span_between(at, quote + 1));
        at = quote + 2;
    }
    span_append(scratch, span_between(at, end));
    return span_in(scratch);
}

static void append_cell(GString *out, const char *prefix, read_text value, char delimiter) {
    bool quote = false;
    for (size_t i = 0; i < value.size && !quote; i++) {
        char byte = value.data[i];
        quote = byte == delimiter || byte == '\n' || byte == '\r' ||
                (byte == '"' && (delimiter != '\t' || i == 0));
    }
    if (!quote) {
        span_append(g_string_append(out, prefix), value);
        return;
    }
    g_string_append(g_string_append_c(out, '"'), prefix);
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, value.data[i]);
    }
    g_string_append_c(out, '"');
}

void csv_append(GString *out, read_text value, char delimiter) {
    append_cell(out, "", value, delimiter);
}

static bool is_formula(read_text value) {
    value = span_trim(value);
    if (!value.size || !strchr("=+-@", value.data[0]))
        return false;
    g_autofree char *copy = g_strndup(value.data, value.size);
    char *end = NULL;
    g_ascii_strtod(copy, &end);
    return end != copy + value.size || strspn(copy, "0123456789+-.eE") != value.size;
}

void csv_append_guarded(GString *out, read_text value, char delimiter) {
    append_cell(out, is_formula(value) ? "'" : "", value, delimiter);
}

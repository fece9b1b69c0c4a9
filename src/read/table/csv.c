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

static bool spans_lines(const csv_dialect *dialect, bagwise_text text) {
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
static bool holds_rows(const csv_dialect *dialect, bagwise_text inside, bool closed) {
    enum { ENOUGH_ROWS = 8 };
    size_t tabs = dialect->width - 1, rows = 0;
    bagwise_text first = span_take_line(&inside, dialect->cr_ends);
    while (tabs && inside.size) {
        bagwise_text line = span_take_line(&inside, dialect->cr_ends);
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

static bool has_escaped_quote(bagwise_text inside) {
    return memchr(inside.data, '\\', inside.size) && span_find(inside, "\\\"");
}

/* Reads the cell as Spark writes it. That is QUOTE_TEXT if the cell does not then end well, or,
 * with `one_line`, does not end on its line. */
static quote_kind judge_backslashed(const csv_dialect *dialect, const char *open, const char *end,
                                    bool final, bool one_line, const char **after) {
    const char *close = find_unescaped('"', open + 1, end);
    if (one_line && spans_lines(dialect, span_between(open, close ? close : end)))
        return QUOTE_TEXT;
    ending escaped = judge_ending(dialect, close, end, final);
    if (escaped.undecided)
        return QUOTE_UNDECIDED;
    if (escaped.ends_cell)
        *after = escaped.next;
    return escaped.ends_cell ? QUOTE_BACKSLASHED : QUOTE_TEXT;
}

/* Judges the quote with which a cell starts. `after` is set to where plain reading goes on. */
static quote_kind judge_quote(const csv_dialect *dialect, const char *open, const char *end,
                              bool final, const char **after) {
    bool tabs = dialect->delimiter == '\t', backslashes = dialect->escape == ESCAPE_BACKSLASH;
    const char *close = closing_quote(open + 1, end);
    bagwise_text inside = span_between(open + 1, close ? close + 1 : end);
    ending usual = judge_ending(dialect, close, end, final);
    quote_kind kind;
    *after = open + 1;
    /* "C:\" is a whole cell too, and the next quote may be far away. So unless the file is known
     * to use backslashes, they are believed only within a line. */
    if ((backslashes || (dialect->escape == ESCAPE_EITHER && has_escaped_quote(inside))) &&
        (kind = judge_backslashed(dialect, open, end, final, tabs || !backslashes, after)))
        return kind;
    if (tabs && holds_rows(dialect, inside, close && !usual.undecided))
        return QUOTE_TEXT;
    if (usual.undecided)
        return QUOTE_UNDECIDED;
    if (tabs && !usual.ends_cell)
        return QUOTE_TEXT;
    *after = usual.next;
    if (usual.ends_cell)
        return QUOTE_ENCLOSES;
    if (has_escaped_quote(inside) &&
        (kind = judge_backslashed(dialect, open, end, final, false, after)))
        return kind;
    /* A quote left open meets one that opens a later row's cell, and that is no cell's end. */
    return !close || spans_lines(dialect, inside) ? QUOTE_UNCLOSED : QUOTE_LEADS;
}

void csv_row_release(csv_row *row) {
    BW_RELEASE(row->cells);
}

bool csv_is_blank(const csv_row *row, size_t first) {
    for (size_t i = first; i < row->cells.count; i++)
        if (csv_inside(row->cells.items[i]).size)
            return false;
    return true;
}

bool csv_take_row(const csv_dialect *dialect, bagwise_text *rest, csv_row *row) {
    const char *start = rest->data, *end = span_end(*rest);
    const char *line_end = span_end(span_take_line(rest, dialect->cr_ends));
    row->raw = span_between(start, line_end);
    row->cells.count = 0;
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
            row->raw = span_between(start, line_end);
            row->multiline = true;
        }
        const char *stop = memchr(at, dialect->delimiter, (size_t)(line_end - at));
        const char *cell_end = stop ? stop : line_end;
        csv_cell found = {span_between(cell, cell_end),
                          kind == QUOTE_ENCLOSES || kind == QUOTE_BACKSLASHED,
                          kind == QUOTE_BACKSLASHED};
        if (row->cells.count > CSV_MAX_COLUMNS) {
            csv_cell *last = &row->cells.items[CSV_MAX_COLUMNS];
            *last = (csv_cell){.raw = span_between(last->raw.data, cell_end)};
        } else if (!BW_PUSH(row->cells, found)) {
            return false;
        }
        if (!stop)
            return true;
        cell = stop + 1;
    }
}

static bool starts_cell(const csv_dialect *dialect, const char *start, const char *at) {
    while (at > start && is_padding(dialect, at[-1]))
        at--;
    return at == start || at[-1] == dialect->delimiter || is_line_end(dialect, at[-1]);
}

/* Only quotes that start cells can hide a line end, so this hops from quote to quote. */
size_t csv_whole_rows(const csv_dialect *dialect, bagwise_text bytes) {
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
            at = span_end(
                span_take_line(&(bagwise_text){quote, (size_t)(end - quote)}, dialect->cr_ends));
        plain = at;
    }
}

bagwise_text csv_value(csv_cell cell, bagwise_buffer *scratch) {
    if (!cell.quoted)
        return cell.raw;
    const char *at = (const char *)memchr(cell.raw.data, '"', cell.raw.size) + 1;
    const char *end = span_find_last(cell.raw, '"');
    const char *escape = memchr(at, cell.backslashed ? '\\' : '"', (size_t)(end - at));
    if (!escape)
        return span_between(at, end);
    for (scratch->count = 0; escape; escape = memchr(at, *escape, (size_t)(end - at))) {
        bool escapes = escape[1] == '"' || escape[1] == '\\';
        bw_put_text(scratch, span_between(at, escape));
        bw_put_bytes(scratch, escape + escapes, 1);
        at = escape + 1 + escapes;
    }
    bw_put_text(scratch, span_between(at, end));
    return bw_buffer_text(scratch);
}

static void append_cell(bagwise_buffer *out, const char *prefix, bagwise_text value,
                        char delimiter) {
    bool quote = false;
    for (size_t i = 0; i < value.size && !quote; i++) {
        char byte = value.data[i];
        quote = byte == delimiter || byte == '\n' || byte == '\r' ||
                (byte == '"' && (delimiter != '\t' || i == 0));
    }
    bw_put(out, quote ? "\"" : "");
    bw_put(out, prefix);
    for (const char *at; quote && (at = memchr(value.data, '"', value.size));) {
        bw_put_text(out, span_between(value.data, at));
        bw_put(out, "\"\"");
        value = span_between(at + 1, span_end(value));
    }
    bw_put_text(out, value);
    bw_put(out, quote ? "\"" : "");
}

void csv_append(bagwise_buffer *out, bagwise_text value, char delimiter) {
    append_cell(out, "", value, delimiter);
}

static size_t skip_any(bagwise_text *rest, const char *bytes, size_t most) {
    size_t size = 0;
    while (size < bw_min(rest->size, most) && rest->data[size] && strchr(bytes, rest->data[size]))
        size++;
    *rest = span_after(*rest, size);
    return size;
}

/* A signed number, such as -1 or +1.5e3, is safe. */
static bool is_formula(bagwise_text value) {
    static const char digit[] = "0123456789";
    value = span_trim(value);
    if (!skip_any(&value, "+-", 1))
        return skip_any(&value, "=@", 1);
    size_t digits = skip_any(&value, digit, SIZE_MAX);
    skip_any(&value, ".", 1);
    digits += skip_any(&value, digit, SIZE_MAX);
    if (digits && skip_any(&value, "eE", 1)) {
        skip_any(&value, "+-", 1);
        digits = skip_any(&value, digit, SIZE_MAX);
    }
    return !digits || value.size;
}

void csv_append_guarded(bagwise_buffer *out, bagwise_text value, char delimiter) {
    append_cell(out, is_formula(value) ? "'" : "", value, delimiter);
}

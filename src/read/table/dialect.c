#include "read/table/dialect.h"

#include "read/table/header.h"

enum { ROWS_TRIED = 60 };

char dialect_delimiter(const char *option) {
    static const char *const words[][2] = {{"tab", "\t"},      {"\\t", "\t"}, {"comma", ","},
                                           {"semicolon", ";"}, {"pipe", "|"}, {"space", " "}};
    for (size_t i = 0; i < BW_LENGTH(words); i++)
        if (span_is_caseless(bw_text_of(option), words[i][0]))
            return *words[i][1];
    bool usable = strlen(option) == 1 && (unsigned char)*option < 0x80 && !is_digit(*option) &&
                  !is_letter(*option) && !strchr("\"\r\n.", *option);
    return *(usable ? option : "");
}

size_t dialect_declaration(bagwise_text head, char *delimiter) {
    bagwise_text rest = head, line = span_take_line(&rest, true);
    size_t quoted = span_starts(line, "\"");
    line = span_between(line.data + quoted, span_end(line));
    if (!span_starts_caseless(line, "sep=") || line.size < 5)
        return 0;
    char declared = dialect_delimiter((char[]){line.data[4], '\0'});
    for (size_t i = 5 + quoted; i < line.size; i++)
        if (line.data[i] != declared && line.data[i] != ' ')
            return 0;
    if (!declared)
        return 0;
    *delimiter = declared;
    return head.size - rest.size;
}

bagwise_text dialect_read(const csv_dialect *dialect, bagwise_text sample, size_t limit, grid *rows,
                          row_spans *spans) {
    SCOPED(csv_row_release) csv_row row = {0};
    SCOPED_BUFFER scratch = {0};
    while (sample.size && grid_height(rows) < limit) {
        if (!csv_take_row(dialect, &sample, &row) || csv_is_blank(&row, 0))
            continue;
        grid_add_row(rows);
        for (size_t i = 0; i < row.cells.count; i++)
            grid_set(rows, i, csv_value(row.cells.items[i], &scratch));
        if (spans)
            PUSH(*spans, row.raw);
    }
    return sample;
}

/* How well a dialect reads the first rows. */
typedef struct reading {
    csv_dialect dialect;
    double split;   /* the share of rows with several cells */
    double regular; /* the share with the commonest number of cells */
    bool named;     /* an early row of several cells has names that we know */
    bool classes;   /* the first or last column is short and repeats itself */
} reading;

static bool holds_classes(const grid *rows, size_t column) {
    column_profile profile = grid_profile(rows, 0, column);
    return profile.words <= 2 && profile_is_classes(&profile) && profile.distinct > 1;
}

static reading try_dialect(const input *source, bagwise_text sample, char delimiter, bool cr_ends) {
    reading result = {.dialect = {delimiter, cr_ends, 2, ESCAPE_EITHER}};
    SCOPED(grid_release) grid rows = {0};
    dialect_read(&result.dialect, sample, ROWS_TRIED, &rows, NULL);
    size_t height = grid_height(&rows), split = 0, most = 0;
    result.dialect.width = 1;
    for (size_t row = 0; row < height; row++) {
        size_t size = grid_row_size(&rows, row), alike = 0;
        if (size < 2)
            continue;
        for (size_t other = 0; other < height; other++)
            alike += grid_row_size(&rows, other) == size;
        if (alike > most) {
            most = alike;
            result.dialect.width = size;
        }
        if (split++ < 5)
            result.named |= header_known_names(&rows, row, source->options) >= 2;
    }
    result.split = (double)split / (double)bw_max(height, 1);
    result.regular = (double)most / (double)bw_max(height, 1);
    result.classes =
        split && (holds_classes(&rows, 0) || holds_classes(&rows, result.dialect.width - 1));
    return result;
}

/* A column of classes only breaks ties. */
static double merit(const reading *result) {
    return result->split + result->regular + result->named + 0.25 * result->classes;
}

static size_t count_lone_crs(bagwise_text sample) {
    size_t count = 0;
    const char *end = span_end(sample);
    for (const char *at = sample.data; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        count += at + 1 == end || at[1] != '\n';
    return count;
}

/* A lone CR is a row's end in files from old Macs, and a stray within the text in others. */
static reading try_line_ends(const input *source, bagwise_text sample, char delimiter) {
    size_t lone_crs = count_lone_crs(sample);
    if (!lone_crs)
        return try_dialect(source, sample, delimiter, false);
    reading with = try_dialect(source, sample, delimiter, true);
    if (!memchr(sample.data, '\n', sample.size))
        return with;
    reading without = try_dialect(source, sample, delimiter, false);
    double gain = merit(&with) - merit(&without);
    return gain > 0 || (gain == 0 && lone_crs > span_count(sample, '\n')) ? with : without;
}

/* Prose puts a space after its commas and semicolons, and has none in some lines. So a mark is a
 * delimiter only if three lines in four have it with no space after. */
static bool is_punctuation(bagwise_text sample, char mark) {
    enum { ENOUGH_LINES = 4 };
    size_t lines = 0, tight = 0;
    while (sample.size && lines < ROWS_TRIED) {
        bagwise_text line = span_trim(span_take_line(&sample, true));
        const char *at = memchr(line.data, mark, line.size);
        lines += line.size > 0;
        tight += at && at + 1 < span_end(line) && at[1] != ' ';
    }
    return lines < ENOUGH_LINES || 4 * tight < 3 * lines;
}

static reading best_reading(const input *source, bagwise_text sample) {
    const read_options *options = source->options;
    char delimiter = 0;
    size_t declaration = dialect_declaration(sample, &delimiter);
    sample = span_between(sample.data + declaration, span_end(sample));
    if (options->delimiter)
        delimiter = dialect_delimiter(options->delimiter);
    else if (option_is(options->format, "tsv"))
        delimiter = '\t';
    if (delimiter)
        return try_line_ends(source, sample, delimiter);

    /* The usual delimiter stands unless another splits most rows alike. Where the whole line may
     * be the text, commas in a .tsv file that may be punctuation need a header to make them
     * delimiters. */
    bool tabs = !options->format && strcmp(source->extension.text, "csv") != 0;
    reading best = try_line_ends(source, sample, tabs ? '\t' : ',');
    bool whole_lines = word_in(source->extension.text, "tsv tab") && !input_needs_labels(source);
    const double least_merit = 1.2; /* three rows in five are split, and alike */
    double to_beat = merit(&best) > least_merit ? merit(&best) : least_merit;
    if (tabs && best.regular == 1)
        return best;
    for (const char *other = tabs ? ",;|" : "\t;|"; *other; other++) {
        if (!memchr(sample.data, *other, sample.size))
            continue;
        reading next = try_line_ends(source, sample, *other);
        if (whole_lines && !next.named && is_punctuation(sample, *other))
            continue;
        if (merit(&next) > to_beat || (merit(&next) == to_beat && *other == '\t')) {
            best = next;
            to_beat = merit(&next);
        }
    }
    return best;
}

static bool has_quote_after(bagwise_text sample, char escape) {
    const char *end = span_end(sample);
    for (const char *at = sample.data; (at = memchr(at, escape, (size_t)(end - at))) && ++at < end;)
        if (*at == '"')
            return true;
    return false;
}

/* By which of the two more of the sample's cells use. */
static csv_escape find_escape(const csv_dialect *dialect, bagwise_text sample) {
    SCOPED(csv_row_release) csv_row row = {0};
    enum { ENOUGH_CELLS = 32 };
    size_t doubled = 0, backslashed = 0;
    if (!has_quote_after(sample, '\\') && !has_quote_after(sample, '"'))
        return ESCAPE_EITHER;
    for (size_t i = 0; i < GRID_MAX_ROWS && doubled + backslashed < ENOUGH_CELLS && sample.size &&
                       csv_take_row(dialect, &sample, &row);
         i++)
        for (const csv_cell *cell = row.cells.items; cell < row.cells.items + row.cells.count;
             cell++) {
            backslashed += cell->backslashed;
            doubled += cell->quoted && !cell->backslashed && span_count(cell->raw, '"') > 2;
        }
    if (doubled == backslashed)
        return ESCAPE_EITHER;
    return doubled > backslashed ? ESCAPE_DOUBLED : ESCAPE_BACKSLASH;
}

csv_dialect dialect_find(const input *source, bagwise_text sample) {
    csv_dialect dialect = best_reading(source, sample).dialect;
    dialect.escape = find_escape(&dialect, sample);
    return dialect;
}

/* Nine rows in ten, since a table may have titles or a few ragged rows. */
bool dialect_is_table(const input *source, bagwise_text sample) {
    reading best = best_reading(source, sample);
    return best.named || (best.regular >= 0.9 && (best.dialect.delimiter == '\t' || best.classes));
}

bool dialect_starts_with_names(const input *source, bagwise_text sample) {
    enum { LONGEST_HEADER = 4096 };
    bagwise_text line = span_take_line(&sample, true);
    return line.size <= LONGEST_HEADER && best_reading(source, line).named;
}

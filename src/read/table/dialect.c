#include "read/table/dialect.h"

#include "read/table/header.h"

enum { TRIAL_ROWS = 60 };

char dialect_delimiter(const char *option) {
    static const char *const words[][2] = {{"tab", "\t"},      {"\\t", "\t"}, {"comma", ","},
                                           {"semicolon", ";"}, {"pipe", "|"}, {"space", " "}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(option, words[i][0]) == 0)
            return *words[i][1];
    bool usable = strlen(option) == 1 && (unsigned char)*option < 0x80 &&
                  !g_ascii_isalnum(*option) && !strchr("\"\r\n.", *option);
    return *(usable ? option : "");
}

size_t dialect_declaration(read_text head, char *delimiter) {
    read_text rest = head, line = span_take_line(&rest, true);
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

bool dialect_row_is_empty(const csv_row *row, size_t first) {
    for (size_t i = first; i < row->count; i++)
        if (csv_inside(row->cells[i]).size)
            return false;
    return true;
}

read_text dialect_read(const csv_dialect *dialect, read_text sample, size_t limit, grid *rows,
                       GArray *spans) {
    g_auto(csv_row) row = {0};
    g_autoptr(GString) scratch = g_string_new(NULL);
    for (read_text rest = sample; rest.size && grid_height(rows) < limit; sample = rest) {
        if (!csv_take_row(dialect, &rest, &row))
            break;
        if (dialect_row_is_empty(&row, 0))
            continue;
        grid_add_row(rows);
        for (size_t i = 0; i < row.count; i++)
            grid_set(rows, grid_height(rows) - 1, i, csv_value(row.cells[i], scratch));
        if (spans)
            g_array_append_val(spans, row.raw);
    }
    return sample;
}

typedef struct trial {
    csv_dialect dialect;
    double split,
        regular;  /* the shares of rows with several cells, and with the commonest number */
    bool named;   /* an early row of several cells has names that we know */
    bool classes; /* the first or last column is short and repeats itself */
} trial;

static bool holds_classes(const grid *rows, size_t column) {
    column_profile profile = grid_profile(rows, 0, column);
    return profile.words <= 2 && 2 * profile.distinct <= profile.filled && profile.distinct > 1;
}

static trial try_dialect(const input *source, read_text sample, char delimiter, bool cr_ends) {
    trial result = {.dialect = {delimiter, cr_ends, 2}};
    g_auto(grid) rows = grid_new();
    dialect_read(&result.dialect, sample, TRIAL_ROWS, &rows, NULL);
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
    result.split = (double)split / (double)MAX(height, 1);
    result.regular = (double)most / (double)MAX(height, 1);
    result.classes =
        split && (holds_classes(&rows, 0) || holds_classes(&rows, result.dialect.width - 1));
    return result;
}

static double merit(const trial *result) {
    return result->split + result->regular + result->named + 0.25 * result->classes;
}

static size_t count_lone_crs(read_text sample) {
    size_t count = 0;
    const char *end = span_end(sample);
    for (const char *at = sample.data; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        count += at + 1 == end || at[1] != '\n';
    return count;
}

/* A lone CR is a row's end in files from old Macs, and a stray within the text in others. */
static trial try_line_ends(const input *source, read_text sample, char delimiter) {
    size_t lone_crs = count_lone_crs(sample);
    if (!lone_crs)
        return try_dialect(source, sample, delimiter, false);
    trial with = try_dialect(source, sample, delimiter, true);
    if (!memchr(sample.data, '\n', sample.size))
        return with;
    trial without = try_dialect(source, sample, delimiter, false);
    double gain = merit(&with) - merit(&without);
    return gain > 0 || (gain == 0 && lone_crs > span_count(sample, '\n')) ? with : without;
}

/* Prose puts a space after its commas and semicolons, and has none in some lines. */
static bool is_punctuation(read_text sample, char mark) {
    enum { ENOUGH_LINES = 4 };
    size_t lines = 0, tight = 0;
    while (sample.size && lines < TRIAL_ROWS) {
        read_text line = span_trim(span_take_line(&sample, true));
        const char *at = memchr(line.data, mark, line.size);
        lines += line.size > 0;
        tight += at && at + 1 < span_end(line) && at[1] != ' ';
    }
    return lines < ENOUGH_LINES || 4 * tight < 3 * lines;
}

static trial best_trial(const input *source, read_text sample) {
    const read_options *options = source->options;
    char delimiter = 0;
    size_t declaration = dialect_declaration(sample, &delimiter);
    sample = span_between(sample.data + declaration, span_end(sample));
    if (options->delimiter)
        delimiter = dialect_delimiter(options->delimiter);
    else if (g_strcmp0(options->format, "tsv") == 0)
        delimiter = '\t';
    if (delimiter)
        return try_line_ends(source, sample, delimiter);

    /* The usual delimiter stands unless another splits most rows alike. Where the whole line may
     * be the text, commas in a .tsv file that may be punctuation need a header to make them
     * delimiters. */
    bool tabs = !options->format && strcmp(source->extension, "csv") != 0;
    trial best = try_line_ends(source, sample, tabs ? '\t' : ',');
    bool whole_lines = word_in(source->extension, "tsv tab") && !input_needs_labels(source);
    double to_beat = MAX(merit(&best), 1.2);
    if (tabs && best.regular == 1)
        return best;
    for (const char *other = tabs ? ",;|" : "\t;|"; *other; other++) {
        if (!memchr(sample.data, *other, sample.size))
            continue;
        trial next = try_line_ends(source, sample, *other);
        if (whole_lines && !next.named && is_punctuation(sample, *other))
            continue;
        if (merit(&next) > to_beat || (merit(&next) == to_beat && *other == '\t')) {
            best = next;
            to_beat = merit(&next);
        }
    }
    return best;
}

csv_dialect dialect_find(const input *source, read_text sample) {
    return best_trial(source, sample).dialect;
}

bool dialect_is_table(const input *source, read_text sample) {
    trial best = best_trial(source, sample);
    return best.named || (best.regular >= 0.9 && (best.dialect.delimiter == '\t' || best.classes));
}

bool dialect_starts_with_names(const input *source, read_text sample) {
    enum { LONGEST_HEADER = 4096 };
    read_text line = span_take_line(&sample, true);
    return line.size <= LONGEST_HEADER && best_trial(source, line).named;
}

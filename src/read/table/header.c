#include "read/table/header.h"

#include "read/table/names.h"

static bool list_names(const char *list, const char *cell) {
    if (!list)
        return false;
    if (!cell_is_number(list) && (strcmp(list, cell) == 0 || names_match(list, cell)))
        return true;
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++)
        if (!cell_is_number(*name) && names_match(*name, cell))
            return true;
    return false;
}

static bool is_expected(const char *cell, const read_options *options) {
    return list_names(options->text_columns, cell) || list_names(options->label_column, cell) ||
           list_names(options->remembered_text_columns, cell) ||
           list_names(options->remembered_label_column, cell);
}

/* "ticket_text" and "Issue Type" are names by their last words, but "great review" is not. */
static name_role role_in_header(const char *cell) {
    const char *space = strrchr(cell, ' ');
    return name_role_of(cell, !space || (g_ascii_isupper(space[1]) && cell_words(cell) <= 3));
}

size_t header_known_names(const grid *sample, size_t row, const read_options *options) {
    size_t known = 0;
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        const char *cell = grid_cell(sample, row, column);
        known += *cell && (role_in_header(cell) != NAME_UNKNOWN || is_expected(cell, options));
    }
    return known;
}

static bool could_be_name(const char *cell) {
    return strlen(cell) <= 64 && cell_words(cell) <= 4 && !cell_is_number(cell) &&
           !cell_is_date(cell);
}

/* One word, or a few that start with a capital; and not a sentence. */
static bool is_heading(const char *cell) {
    return *cell && !strchr(".!?", cell[strlen(cell) - 1]) &&
           (!strchr(cell, ' ') ||
            (g_unichar_isupper(g_utf8_get_char(cell)) && cell_words(cell) <= 3));
}

/* Whether the cell's value comes again below, other than in a copy of its row. */
static bool recurs(const grid *sample, size_t row, size_t column) {
    size_t other = column ? 0 : 1;
    const char *cell = grid_cell(sample, row, column), *beside = grid_cell(sample, row, other);
    for (size_t below = row + 1; *cell && below < grid_height(sample); below++)
        if (g_ascii_strcasecmp(cell, grid_cell(sample, below, column)) == 0 &&
            strcmp(beside, grid_cell(sample, below, other)) != 0)
            return true;
    return false;
}

/* pandas names columns 0, 1, 2 when it has no names. */
static bool is_numbering(const grid *sample, size_t row) {
    guint64 next = 0;
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        const char *cell = grid_cell(sample, row, column);
        if (*cell && !g_ascii_string_to_unsigned(cell, 10, next, next, NULL, NULL))
            return false;
        next += *cell != '\0';
    }
    return next >= 2;
}

/* Over a column of classes: a form's question, or a name such as "assigned team". */
static bool heads_classes(const char *cell, const column_profile *below) {
    name_role role = name_role_of(cell, true);
    bool asks = g_str_has_suffix(cell, "?") || (role >= NAME_MAYBE_LABEL && role <= NAME_THE_LABEL);
    return below->filled >= 4 && 2 * below->distinct <= below->filled && below->words <= 3 &&
           asks && cell_words(cell) >= below->words + 1;
}

/* Whether the row stands out from those below it, as a header does. */
static bool stands_out(const grid *sample, size_t row, const read_options *options) {
    bool all_names = true, over_figures = false, over_classes = false, known = false;
    bool text_name = false;
    column_profile wordiest = {0};
    const char *over_wordiest = "";
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        const char *cell = grid_cell(sample, row, column);
        if (!*cell)
            continue;
        if (cell_is_number(cell) || cell_is_date(cell) || recurs(sample, row, column))
            return false;
        if (is_expected(cell, options))
            return true;
        column_profile below = grid_profile(sample, row + 1, column);
        name_role role = role_in_header(cell);
        if (role == NAME_THE_TEXT || role == NAME_THE_LABEL || heads_classes(cell, &below) ||
            (role == NAME_METADATA && name_role_of(cell, false) == role && below.numbers))
            return true;
        all_names &= could_be_name(cell);
        over_figures |= below.filled >= 2 && below.numbers + below.dates == below.filled;
        over_classes |= below.filled >= 4 && 2 * below.distinct <= below.filled;
        known |= role == NAME_LABEL || role == NAME_METADATA;
        if (below.words >= wordiest.words) {
            wordiest = below;
            over_wordiest = cell;
            text_name = role >= NAME_MAYBE_TEXT && (below.rows || grid_row_size(sample, row) == 1);
        }
    }
    if (over_figures || text_name)
        return true;
    double words = cell_words(over_wordiest);
    bool terse = is_heading(over_wordiest) && wordiest.filled >= 3 &&
                 grid_filled_cells(sample, row) > 1 &&
                 wordiest.words >= (over_classes ? 2 : 4) * words;
    return all_names && (known || terse);
}

static bool is_title(const grid *sample, size_t row, size_t width) {
    return (width > 1 && grid_filled_cells(sample, row) == 1) ||
           span_starts(span_of(grid_cell(sample, row, 0)), "# ");
}

static bool is_mostly_names(const grid *sample, size_t row, const read_options *options) {
    size_t known = header_known_names(sample, row, options);
    if (known < 2 || 3 * known < grid_filled_cells(sample, row))
        return false;
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        const char *cell = grid_cell(sample, row, column);
        if (cell_is_number(cell) || cell_is_date(cell))
            return false;
        /* A class may well be called "question" or "spam", but then it comes again. */
        if (name_role_of(cell, true) != NAME_UNKNOWN && recurs(sample, row, column) && --known < 2)
            return false;
    }
    return true;
}

size_t header_find(const grid *sample, const read_options *options) {
    size_t rows = MIN(grid_height(sample), MOST_TITLE_ROWS);
    if (options->no_header || !rows)
        return NO_HEADER;
    size_t width = grid_usual_width(sample, 0), first = 0;
    while (first + 1 < rows && is_title(sample, first, width))
        first++;
    for (size_t row = 0; row < rows; row++) {
        if (!is_mostly_names(sample, row, options))
            continue;
        /* Of two such rows, the upper names groups of columns. */
        bool grouped = row + 1 < rows &&
                       grid_filled_cells(sample, row + 1) > grid_filled_cells(sample, row) &&
                       is_mostly_names(sample, row + 1, options);
        return row + grouped;
    }
    /* A lone "text" heads one column, whatever commas the lines below it hold. */
    const char *corner = grid_cell(sample, 0, 0);
    if (first && grid_row_size(sample, 0) == 1 && !stands_out(sample, first, options) &&
        (name_role_of(corner, false) >= NAME_TEXT || is_expected(corner, options)))
        return 0;
    if (options->header || is_numbering(sample, first) || stands_out(sample, first, options))
        return first;
    /* Details such as "Exported,2024-03-01" fill fewer cells than the header under them. */
    size_t full = first;
    while (full + 1 < rows && grid_filled_cells(sample, full) < width)
        full++;
    return full > first && stands_out(sample, full, options) ? full : NO_HEADER;
}

static bool is_bracketed(const char *cell) {
    size_t size = strlen(cell);
    return size > 2 &&
           ((*cell == '(' && cell[size - 1] == ')') || (*cell == '[' && cell[size - 1] == ']'));
}

static bool is_units(const grid *sample, size_t row) {
    for (size_t column = 0; column < grid_row_size(sample, row); column++)
        if (*grid_cell(sample, row, column) && !is_bracketed(grid_cell(sample, row, column)))
            return false;
    return grid_filled_cells(sample, row) > 1;
}

size_t header_count_notes(const grid *sample, size_t header) {
    if (header + 2 >= grid_height(sample))
        return 0;
    /* Qualtrics puts each question's wording, and then its id, under the header. */
    if (g_str_has_prefix(grid_cell(sample, header + 2, 0), "{\"ImportId\""))
        return 2;
    return is_units(sample, header + 1) && !is_units(sample, header + 2);
}

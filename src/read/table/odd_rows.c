#include "read/table/odd_rows.h"

#include "base/utf8.h"
#include "read/table/header.h"
#include "read/table/labels.h"
#include "read/table/names.h"

#include <math.h>

/* A bit for each of the ways in which a cell that is not blank may be written. */
static unsigned manner_of(const char *cell) {
    return (cell_has_capital(cell) ? 1U : 2U) | (cell_words(cell) > 1 ? 4U : 8U) |
           (cell[strlen(cell) - 1] == '?' ? 16U : 0U);
}

/* Whether the cell is written as none is from the row `rest` on. */
static bool has_own_manner(const grid *sample, const char *cell, size_t rest, size_t column) {
    unsigned seen = 0;
    for (; rest < grid_height(sample); rest++)
        if (*grid_cell(sample, rest, column))
            seen |= manner_of(grid_cell(sample, rest, column));
    return manner_of(cell) & ~seen;
}

/* A class may come again with other accents or widths, which takes too long to try for texts. */
static bool comes_again(const grid *sample, size_t row, size_t column, bool is_class) {
    bagwise_text cell = bw_text_of(grid_cell(sample, row, column));
    while (++row < grid_height(sample))
        if (span_is_caseless(cell, grid_cell(sample, row, column)) ||
            (is_class && names_match(cell, grid_cell(sample, row, column))))
            return true;
    return false;
}

/* Whether the cell is of a kind with those below it. Under a question with several answers, each
 * column holds only its own name, which says nothing. */
static bool fits_column(const grid *sample, size_t row, size_t column,
                        const column_profile *below) {
    const char *cell = grid_cell(sample, row, column);
    if (comes_again(sample, row, column, below->repeats))
        return below->filled == below->rows || below->distinct > 1;
    if (2 * below->figures > below->filled)
        return cell_is_figure(cell);
    return profile_is_figures(below) && strpbrk(cell, "0123456789") &&
           2 * (double)strlen(cell) > below->bytes;
}

/* One in how many rows would have as few words as this cell. */
static double odds_of_brevity(const grid *sample, const char *cell, size_t rest, size_t column) {
    double filled = 1, as_brief = 1, words = cell_words(cell);
    for (; rest < grid_height(sample); rest++) {
        const char *other = grid_cell(sample, rest, column);
        filled += *other != '\0';
        as_brief += *other && cell_words(other) <= words;
    }
    return filled / as_brief;
}

/* Odds, as one row in so many. */
static const double UNUSUAL = 20, SELDOM = 100, VERY_SELDOM = 600;

/* The odds against a cell that does not fit its column: against a value that no other row has (by
 * Good and Turing's estimate), and against one so brief or written as no other is. Sorting
 * may well put a rare class first, so the former are bounded. */
static double odds_against(const grid *sample, const char *cell, size_t rest, size_t column,
                           const column_profile *below) {
    double all = (double)below->filled + 1;
    bool is_strange = below->codes == below->filled || has_own_manner(sample, cell, rest, column);
    return fmin(all / (double)(below->singles + 1), below->singles ? UNUSUAL : SELDOM) *
           (is_strange ? all : odds_of_brevity(sample, cell, rest, column));
}

/* Whether no cell of the row fits its column, and a row of data would seldom be so odd. Words over
 * figures settle it, and so may a class. Any text may be odd and any figure missing, so those count
 * for only so much. A table with a "label" was most likely written by a program, so there the odds
 * must be longer. */
static bool is_unlike_data(const grid *sample, size_t header, size_t row) {
    enum { FEW = 3, MANY = 24, MORE_HEADER_ROWS = 2, NAME_WORDS = 4 };
    size_t rest = row + 1 + (grid_height(sample) > row + MANY ? MORE_HEADER_ROWS : 0);
    double odds = 1, enough = header == NO_HEADER ? VERY_SELDOM : SELDOM;
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        const char *cell = grid_cell(sample, row, column);
        column_profile below = grid_profile(sample, rest, column);
        if (header != NO_HEADER && !strcmp(grid_cell(sample, header, column), "label"))
            enough = VERY_SELDOM;
        if (below.filled < FEW)
            continue;
        if (flag_of(bw_text_of(cell), false) == FLAG_BLANK)
            odds *= below.filled == below.rows && !below.repeats && profile_is_figures(&below)
                        ? fmin((double)below.filled, UNUSUAL)
                        : 1;
        else if (fits_column(sample, row, column, &below))
            return false;
        else if (below.figures == below.filled)
            odds *= VERY_SELDOM;
        else
            odds *= fmin(odds_against(sample, cell, rest, column, &below),
                         below.repeats && below.words <= NAME_WORDS ? VERY_SELDOM : UNUSUAL);
    }
    return grid_row_size(sample, row) > 1 && odds >= enough;
}

/* Columns may be named by codes or years. Then some number is none of those below it, or a word
 * stands over figures or sentences. */
static bool has_numbers_for_names(const grid *sample, size_t row) {
    enum { SENTENCE = 5 };
    size_t numbers = 0;
    bool foreign = false;
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        const char *cell = grid_cell(sample, row, column);
        column_profile below = grid_profile(sample, row + 1, column);
        bool is_number = cell_is_number(cell);
        numbers += is_number;
        if (is_number)
            foreign |= profile_is_classes(&below) && (below.distinct <= 2 || !below.figures) &&
                       !comes_again(sample, row, column, false);
        else
            foreign |= below.filled > 2 && is_letter(*cell) && !cell_is_figure(cell) &&
                       (below.figures == below.filled ||
                        (below.words > SENTENCE && has_own_manner(sample, cell, row + 1, column) &&
                         cell_words(cell) <= 1));
    }
    return numbers >= 2 && foreign;
}

bool row_fits_below(const grid *sample, size_t row) {
    for (size_t column = 0; column < grid_row_size(sample, row); column++) {
        column_profile below = grid_profile(sample, row + 1, column);
        if (*grid_cell(sample, row, column) && below.filled &&
            fits_column(sample, row, column, &below))
            return true;
    }
    return false;
}

bool check_first_row(const input *source, const grid *sample, size_t header, size_t first,
                     bagwise_error *error) {
    enum { LONGEST_SHOWN = 40 };
    const read_options *options = source->options;
    if (options->no_header || options->header_rows || options->keywords ||
        options->trusts_first_row || first >= grid_height(sample) ||
        !(is_unlike_data(sample, header, first) ||
          (header == NO_HEADER && has_numbers_for_names(sample, first))))
        return true;
    size_t column = 0;
    while (!*grid_cell(sample, first, column) && column < grid_row_size(sample, first))
        column++;
    bagwise_text start = bw_text_cut(bw_text_of(grid_cell(sample, first, column)), LONGEST_SHOWN);
    if (header == NO_HEADER)
        return fail(error, source->name, 0,
                    "the row that starts with \"%.*s\" may name the columns; give `header` if it "
                    "does, or `no-header`",
                    (int)start.size, start.data);
    return fail(error, source->name, 0,
                "the row that starts with \"%.*s\" may be a part of the header; give `header-rows` "
                "%zu if it is, or %zu if it is a document",
                (int)start.size, start.data, first - header + 1, first - header);
}

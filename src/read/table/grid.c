#include "read/table/grid.h"

#include "read/stream/encoding.h"

#include <utf8proc.h>

/* A long cell is judged by its size and this much of its start. */
enum { CELL_START = 160 };

void grid_release(grid *self) {
    BW_RELEASE(self->cells);
    BW_RELEASE(self->starts);
    store_release(&self->strings);
}

void grid_add_row(grid *self) {
    PUSH(self->starts, self->cells.count);
}

void grid_set(grid *self, size_t column, bagwise_text bytes) {
    if (out_of_memory)
        return;
    size_t at = self->starts.items[self->starts.count - 1] + column;
    while (self->cells.count <= at)
        if (!BW_PUSH(self->cells, ""))
            return;
    SCOPED_BUFFER mended = {0};
    if (!bw_is_utf8(bytes)) {
        encoding_mend(&mended, bytes);
        bytes = bw_buffer_text(&mended);
    }
    self->cells.items[at] = store_keep(&self->strings, span_trim(bytes)).data;
}

void grid_drop_row(grid *self, size_t row) {
    size_t size = grid_row_size(self, row), start = self->starts.items[row];
    self->cells.count -= size;
    memmove(self->cells.items + start, self->cells.items + start + size,
            (self->cells.count - start) * sizeof *self->cells.items);
    for (self->starts.count--; row < self->starts.count; row++)
        self->starts.items[row] = self->starts.items[row + 1] - size;
}

size_t grid_row_size(const grid *self, size_t row) {
    if (row >= self->starts.count)
        return 0;
    size_t end = row + 1 < self->starts.count ? self->starts.items[row + 1] : self->cells.count;
    return end - self->starts.items[row];
}

const char *grid_cell(const grid *self, size_t row, size_t column) {
    return column < grid_row_size(self, row) ? self->cells.items[self->starts.items[row] + column]
                                             : "";
}

bool grid_recurs(const grid *self, size_t row, size_t column) {
    size_t other = column ? 0 : 1;
    bagwise_text cell = bw_text_of(grid_cell(self, row, column));
    for (size_t below = row + 1; cell.size && below < grid_height(self); below++)
        if (span_is_caseless(cell, grid_cell(self, below, column)) &&
            strcmp(grid_cell(self, row, other), grid_cell(self, below, other)) != 0)
            return true;
    return false;
}

size_t grid_filled_cells(const grid *self, size_t row) {
    size_t filled = 0;
    for (size_t column = 0; column < grid_row_size(self, row); column++)
        filled += *grid_cell(self, row, column) != '\0';
    return filled;
}

static int compare_sizes(const void *one, const void *other) {
    return BW_ORDER(*(const size_t *)one, *(const size_t *)other);
}

size_t grid_usual_width(const grid *self, size_t first) {
    size_t rows = grid_height(self) - first, split = 0;
    size_t sizes[GRID_MAX_ROWS];
    for (size_t row = first; row < grid_height(self) && split < GRID_MAX_ROWS; row++)
        if (grid_row_size(self, row) > 1)
            sizes[split++] = grid_row_size(self, row);
    /* Lines of prose have a delimiter now and then; a table has one in two rows of three. */
    if (!split || 3 * split < 2 * rows)
        return 1;
    qsort(sizes, split, sizeof *sizes, compare_sizes);
    size_t median = sizes[split / 2], alike = 0;
    for (size_t i = 0; i < split; i++)
        alike += sizes[i] == median;
    /* Where over a quarter of the rows differ, unquoted delimiters have added cells, and the true
     * width is the least, but for the one row in fifty that may be cut short. */
    size_t width = 4 * alike >= 3 * split ? median : sizes[split / 50];
    for (; width > 1; width--) {
        size_t filled = 0;
        for (size_t row = first; row < grid_height(self); row++)
            filled += *grid_cell(self, row, width - 1) != '\0';
        /* A column that under one row in twenty fills is only where text has spilt. */
        if (20 * filled > rows)
            break;
    }
    return width;
}

double cell_words(const char *cell) {
    const unsigned char *bytes = (const unsigned char *)cell;
    size_t spaces = 0, wide = 0, size = strlen(cell), seen = bw_min(size, CELL_START);
    for (size_t i = 0; i < seen; i++) {
        spaces += (bytes[i] <= ' ') & (bytes[i + 1] > ' ');
        wide += (bytes[i] >= 0xE0) & (bytes[i] != 0xE2); /* 0xE2 leads punctuation */
    }
    double words = (double)bw_max(2 + 2 * spaces, wide) / 2;
    return size > seen ? words * (double)size / (double)seen : words;
}

bool cell_has_capital(const char *cell) {
    return utf8proc_category(bw_character_at(bw_text_of(cell), 0).code) == UTF8PROC_CATEGORY_LU;
}

bool cell_is_number(const char *cell) {
    return !cell[strspn(cell, "0123456789+-.,%$ ")] && strpbrk(cell, "0123456789");
}

static bool is_fraction(const char *number) {
    const char *point = strpbrk(number, ".,");
    return point && strpbrk(point, "123456789");
}

static bool is_year(const char *digits) {
    return memcmp(digits, "19", 2) == 0 || memcmp(digits, "20", 2) == 0;
}

/* Such as 2024-03-01, 1/3/24 09:30 and 1 March 2024: short, and mostly groups of digits, of which
 * one is a year or three are joined by punctuation. */
static bool is_date(const char *cell) {
    enum { LONGEST_DATE = 40, MOST_LETTERS = 12 };
    size_t groups = 0, joins = 0, digits = 0, letters = 0, size = strnlen(cell, LONGEST_DATE);
    bool has_year = false;
    if (size == LONGEST_DATE)
        return false;
    for (const char *at = cell; *at;) {
        size_t run = strspn(at, "0123456789");
        letters += is_letter(*at) || (unsigned char)*at >= 0x80;
        groups += run > 0;
        digits += run;
        has_year |= run == 4 && is_year(at);
        at += bw_max(run, 1);
        joins += run && *at && strchr("-/.:", *at) && (is_digit(at[1]) || is_letter(at[1]));
    }
    if (letters > MOST_LETTERS)
        return false;
    if (groups >= 3)
        return digits >= 4 && (has_year || joins >= 2);
    return groups == 2 && has_year && letters >= 3 && letters <= 9;
}

/* A year or a part of one, such as 2024, 2024-03 or 2024Q1. */
static bool is_period(const char *cell) {
    enum { LONGEST_PERIOD = 7 };
    return strspn(cell, "0123456789") == 4 && is_year(cell) && strlen(cell) <= LONGEST_PERIOD;
}

bool cell_is_figure(const char *cell) {
    return cell_is_number(cell) || is_date(cell);
}

enum { SET_SLOTS = 4096 };
_Static_assert(SET_SLOTS >= 2 * GRID_MAX_ROWS, "the set of a column's values must have room");

/* The cell's slot in an open-addressed set, where it is put if it was not there. */
static size_t slot_of(const char **slots, size_t slot_count, const char *cell, size_t size) {
    uint64_t hash = size;
    for (size_t i = 0; i < bw_min(size, CELL_START); i++)
        hash = hash * 33 + (unsigned char)cell[i];
    size_t at = (size_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 40) % slot_count;
    while (slots[at] && strcmp(slots[at], cell) != 0)
        at = (at + 1) % slot_count;
    slots[at] = cell;
    return at;
}

column_profile grid_profile(const grid *self, size_t first, size_t column) {
    column_profile profile = {.rows = grid_height(self) - first};
    const char *seen[SET_SLOTS];
    uint16_t times[SET_SLOTS];
    size_t slot_count = bw_min(2 * profile.rows + 1, SET_SLOTS);
    memset(seen, 0, slot_count * sizeof *seen);
    memset(times, 0, slot_count * sizeof *times);
    for (size_t row = first; row < grid_height(self); row++) {
        const char *cell = grid_cell(self, row, column);
        if (!*cell)
            continue;
        profile.filled++;
        size_t size = strlen(cell);
        size_t before = times[slot_of(seen, slot_count, cell, size)]++;
        profile.distinct += before == 0;
        profile.singles = profile.singles + (before == 0) - (before == 1);
        profile.bytes += (double)size;
        profile.words += cell_words(cell);
        if (is_date(cell) || is_period(cell)) {
            profile.figures++;
            profile.dates++;
        } else if (cell_is_number(cell)) {
            profile.figures++;
            profile.fractions += is_fraction(cell);
        } else if (!strchr(cell, ' ') && strpbrk(cell, "0123456789@")) {
            profile.codes += bw_ascii_prefix(bw_text_of(cell)) == size;
        }
    }
    profile.bytes /= (double)bw_max(profile.filled, 1);
    profile.words /= (double)bw_max(profile.filled, 1);
    /* In a few rows, any repeat is telling. In more, texts repeat too ("thanks"), but seldom in one
     * row of three. */
    profile.repeats = profile.filled < GRID_FEW_ROWS ? profile.distinct < profile.filled
                                                     : 3 * profile.distinct <= 2 * profile.filled;
    return profile;
}

bool profile_is_classes(const column_profile *profile) {
    return profile->filled >= 4 && 2 * profile->distinct <= profile->filled;
}

bool profile_is_figures(const column_profile *profile) {
    return 2 * (profile->figures + profile->codes) > profile->filled;
}

#include "read/office/grid.h"

#include "read/stream/encoding.h"

#include <stdlib.h>

/* A long cell is judged by its size and this much of its start. */
enum { CELL_START = 160 };

static void free_row(void *row) {
    g_ptr_array_unref(row);
}

grid grid_new(void) {
    return (grid){g_ptr_array_new_with_free_func(free_row), g_string_chunk_new(32 << 10), false};
}

void grid_clear(grid *self) {
    g_ptr_array_unref(self->rows);
    g_string_chunk_free(self->strings);
}

void grid_add_row(grid *self) {
    g_ptr_array_add(self->rows, g_ptr_array_new());
}

void grid_set(grid *self, size_t row, size_t column, read_text bytes) {
    GPtrArray *cells = self->rows->pdata[row];
    if (column >= cells->len)
        g_ptr_array_set_size(cells, (int)column + 1);
    g_autoptr(GString) text = g_string_sized_new(bytes.size);
    encoding_append(text, bytes);
    read_text cell = span_trim(span_in(text));
    if (cell.size)
        cells->pdata[column] =
            g_string_chunk_insert_len(self->strings, cell.data, (gssize)cell.size);
}

void grid_shift_right(grid *self, size_t row) {
    g_ptr_array_insert(self->rows->pdata[row], 0, NULL);
}

size_t grid_height(const grid *self) {
    return self->rows->len;
}

size_t grid_row_size(const grid *self, size_t row) {
    return ((const GPtrArray *)self->rows->pdata[row])->len;
}

const char *grid_cell(const grid *self, size_t row, size_t column) {
    const GPtrArray *cells = self->rows->pdata[row];
    return column < cells->len && cells->pdata[column] ? cells->pdata[column] : "";
}

size_t grid_filled_cells(const grid *self, size_t row) {
    size_t filled = 0;
    for (size_t column = 0; column < grid_row_size(self, row); column++)
        filled += *grid_cell(self, row, column) != '\0';
    return filled;
}

static int compare_sizes(const void *one, const void *other) {
    size_t first = *(const size_t *)one, second = *(const size_t *)other;
    return (first > second) - (first < second);
}

size_t grid_usual_width(const grid *self, size_t first) {
    size_t rows = grid_height(self) - first, split = 0;
    size_t sizes[GRID_MAX_ROWS];
    for (size_t row = first; row < grid_height(self) && split < GRID_MAX_ROWS; row++)
        if (grid_row_size(self, row) > 1)
            sizes[split++] = grid_row_size(self, row);
    if (!split || 3 * split < 2 * rows)
        return 1;
    qsort(sizes, split, sizeof *sizes, compare_sizes);
    size_t median = sizes[split / 2], alike = 0;
    for (size_t i = 0; i < split; i++)
        alike += sizes[i] == median;
    /* Where rows differ, unquoted delimiters have added cells, and the true width is the least. */
    size_t width = 4 * alike >= 3 * split ? median : sizes[split / 50];
    for (; width > 1; width--) {
        size_t filled = 0;
        for (size_t row = first; row < grid_height(self); row++)
            filled += *grid_cell(self, row, width - 1) != '\0';
        if (20 * filled > rows)
            break;
    }
    return width;
}

double cell_words(const char *cell) {
    const unsigned char *bytes = (const unsigned char *)cell;
    size_t spaces = 0, wide = 0, size = strlen(cell), seen = MIN(size, CELL_START);
    for (size_t i = 0; i < seen; i++) {
        spaces += (bytes[i] <= ' ') & (bytes[i + 1] > ' ');
        wide += (bytes[i] >= 0xE0) & (bytes[i] != 0xE2); /* 0xE2 leads punctuation */
    }
    double words = MAX(1 + (double)spaces, (double)wide / 2);
    return size > seen ? words * (double)size / (double)seen : words;
}

bool cell_is_number(const char *cell) {
    return !cell[strspn(cell, "0123456789+-.,%$ ")] && strpbrk(cell, "0123456789");
}

static bool is_fraction(const char *number) {
    const char *point = strpbrk(number, ".,");
    return point && strpbrk(point, "123456789");
}

/* Such as 2024-03-01, 1/3/24 09:30 and 1 March 2024: short, and mostly groups of digits, of which
 * one is a year or three are joined by punctuation. */
bool cell_is_date(const char *cell) {
    enum { LONGEST_DATE = 40, MOST_LETTERS = 12 };
    size_t groups = 0, joins = 0, digits = 0, letters = 0, size = strnlen(cell, LONGEST_DATE);
    bool has_year = false;
    if (size == LONGEST_DATE)
        return false;
    for (const char *at = cell; *at;) {
        size_t run = strspn(at, "0123456789");
        letters += g_ascii_isalpha(*at) || (unsigned char)*at >= 0x80;
        groups += run > 0;
        digits += run;
        has_year |= run == 4 && (g_str_has_prefix(at, "19") || g_str_has_prefix(at, "20"));
        at += MAX(run, 1);
        joins += run && *at && strchr("-/.:", *at) && g_ascii_isalnum(at[1]);
    }
    if (letters > MOST_LETTERS)
        return false;
    if (groups >= 3)
        return digits >= 4 && (has_year || joins >= 2);
    return groups == 2 && has_year && letters >= 3 && letters <= 9;
}

static guint hash_cell(const void *cell) {
    char start[CELL_START];
    guint size = (guint)strlen(cell), kept = MIN(size, sizeof start - 1);
    memcpy(start, cell, kept);
    start[kept] = 0;
    return g_str_hash(start) + size;
}

column_profile grid_profile(const grid *self, size_t first, size_t column) {
    column_profile profile = {.rows = grid_height(self) - first};
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_cell, g_str_equal);
    for (size_t row = first; row < grid_height(self); row++) {
        const char *cell = grid_cell(self, row, column);
        if (!*cell)
            continue;
        profile.filled++;
        profile.distinct += g_hash_table_add(seen, (char *)cell) != FALSE;
        profile.bytes += (double)strlen(cell);
        profile.words += cell_words(cell);
        if (cell_is_date(cell)) {
            profile.dates++;
        } else if (cell_is_number(cell)) {
            profile.numbers++;
            profile.fractions += is_fraction(cell);
        } else if (!strchr(cell, ' ') && strpbrk(cell, "0123456789@")) {
            profile.codes += encoding_ascii_prefix(span_of(cell)) == strlen(cell);
        }
    }
    profile.bytes /= (double)MAX(profile.filled, 1);
    profile.words /= (double)MAX(profile.filled, 1);
    return profile;
}

#include "output/table.h"

#include "output/text.h"

enum { GAP = 2, NARROWEST_TEXT = 6, LONGEST_WORD = 14 };

typedef struct cell {
    size_t offset, size, width;
    style look;
} cell;

static size_t cell_count(const table *self) {
    return self->cells.count / sizeof(cell);
}

void table_columns(table *self, column_kind kind, const char **titles) {
    for (; *titles; titles++) {
        self->kinds[self->columns++] = kind;
        table_text(self, STYLE_BOLD, bw_text_of(*titles));
    }
}

table table_of(const char *title) {
    table self = {0};
    TABLE_COLUMNS(&self, COLUMN_TEXT, title);
    return self;
}

void table_text(table *self, style look, bagwise_text text) {
    cell added = {.offset = self->text.count, .look = look};
    text_escape(&self->text, text);
    added.size = self->text.count - added.offset;
    added.width =
        text_width((bagwise_text){bw_buffer_text(&self->text).data + added.offset, added.size});
    bw_put_bytes(&self->cells, &added, sizeof added);
}

void table_cell(table *self, style look, const char *format, ...) {
    SCOPED_BUFFER text = {0};
    va_list values;
    va_start(values, format);
    bw_vformat(&text, format, values);
    va_end(values);
    table_text(self, look, bw_buffer_text(&text));
    self->text.failed |= text.failed;
}

void table_rule(table *self) {
    self->rule_before = cell_count(self);
}

static bagwise_text text_in(const table *self, const cell *each) {
    return (bagwise_text){bw_buffer_text(&self->text).data + each->offset, each->size};
}

static bool ends_word(char byte) {
    return byte == ' ' || byte == '_' || byte == '-' || byte == '/';
}

static size_t widest_word(bagwise_text text) {
    size_t widest = 0;
    for (size_t start = 0, at = 0; at < text.size; at++) {
        if (!ends_word(text.data[at]) && at + 1 < text.size)
            continue;
        size_t size = at - start + (text.data[at] != ' ');
        widest = bw_max(widest, text_width((bagwise_text){text.data + start, size}));
        start = at + 1;
    }
    return widest;
}

/* Takes from the widest column that is above its floor, until `excess` is gone or none is. */
static size_t narrow(size_t columns, size_t *widths, const size_t *floors, size_t excess) {
    for (; excess > 0; excess--) {
        size_t *widest = NULL;
        for (size_t column = 0; column < columns; column++)
            if (widths[column] > floors[column] && (!widest || widths[column] >= *widest))
                widest = &widths[column];
        if (!widest)
            break;
        --*widest;
    }
    return excess;
}

/* Where the natural widths are too much, the titles over numbers wrap first, then text between its
 * words, and only then within them. */
static void choose_widths(const table *self, size_t limit, size_t *widths) {
    const cell *cells = (void *)self->cells.items;
    size_t total = GAP * (self->columns - 1);
    for (size_t column = 0; column < self->columns; column++) {
        for (size_t i = column; i < cell_count(self); i += self->columns)
            widths[column] = bw_max(widths[column], cells[i].width);
        total += widths[column];
    }
    if (total <= limit)
        return;
    size_t floors[3][TABLE_MAX_COLUMNS] = {{0}};
    for (size_t column = 0; column < self->columns; column++) {
        bool numbers = self->kinds[column] == COLUMN_NUMBER;
        size_t least = NARROWEST_TEXT;
        size_t word = 0;
        for (size_t i = column; i < cell_count(self); i += self->columns) {
            if (numbers && i != column)
                least = bw_max(least, cells[i].width);
            else
                word = bw_max(word, widest_word(text_in(self, &cells[i])));
        }
        word = bw_max(least, bw_min(word, LONGEST_WORD));
        floors[0][column] = numbers ? word : SIZE_MAX;
        floors[1][column] = word;
        floors[2][column] = least;
    }
    for (size_t step = 0, excess = total - limit; step < BW_LENGTH(floors); step++)
        excess = narrow(self->columns, widths, floors[step], excess);
}

/* Takes the next line off a cell's text. */
static bagwise_text take_line(bagwise_text *rest, size_t width) {
    bagwise_text line = text_fit(*rest, width);
    if (line.size < rest->size && rest->data[line.size] != ' ') {
        size_t size = line.size;
        while (size > 1 && !ends_word(line.data[size - 1]))
            size--;
        line.size = size > 1 ? size - (line.data[size - 1] == ' ') : line.size;
    }
    size_t used = line.size + (line.size < rest->size && rest->data[line.size] == ' ');
    *rest = (bagwise_text){rest->data + used, rest->size - used};
    return line;
}

static size_t count_lines(bagwise_text text, size_t width) {
    size_t lines = 0;
    for (; text.size > 0; lines++)
        take_line(&text, width);
    return lines;
}

static void print_rule(const table *self, const size_t *widths, screen *out) {
    SCOPED_BUFFER rule = {0};
    for (size_t column = 0; column < self->columns; column++)
        bw_repeat(&rule, "─", widths[column] + (column > 0 ? GAP : 0));
    screen_styled(out, STYLE_FAINT, bw_buffer_text(&rule));
    screen_newline(out);
}

static void print_line(const table *self, const cell *row, const bagwise_text *parts,
                       const size_t *widths, screen *out) {
    size_t spaces = 0; /* held back, so that no line ends in any */
    for (size_t column = 0; column < self->columns; column++) {
        size_t slack = widths[column] - text_width(parts[column]);
        size_t before = self->kinds[column] == COLUMN_NUMBER ? slack : 0;
        spaces += before;
        if (parts[column].size > 0) {
            bw_repeat(&out->text, " ", spaces);
            screen_styled(out, row[column].look, parts[column]);
            /* A left-to-right mark, or a terminal would reverse the columns that follow as well. */
            if (out->terminal && text_has_right_to_left(parts[column]))
                bw_put(&out->text, "\u200e");
            spaces = 0;
        }
        spaces += slack - before + GAP;
    }
    screen_newline(out);
}

/* Titles sit on their row's last line, and other cells hang from its first. */
static void print_row(const table *self, const cell *row, const size_t *widths, screen *out) {
    bagwise_text rests[TABLE_MAX_COLUMNS];
    size_t lines[TABLE_MAX_COLUMNS];
    size_t height = 1;
    for (size_t column = 0; column < self->columns; column++) {
        rests[column] = text_in(self, &row[column]);
        lines[column] = count_lines(rests[column], widths[column]);
        height = bw_max(height, lines[column]);
    }
    for (; height > 0; height--) {
        bagwise_text parts[TABLE_MAX_COLUMNS] = {{0}};
        for (size_t column = 0; column < self->columns; column++)
            if (row != (void *)self->cells.items || height <= lines[column])
                parts[column] = take_line(&rests[column], widths[column]);
        print_line(self, row, parts, widths, out);
    }
}

static void print_rows(const table *self, screen *out) {
    const cell *cells = (void *)self->cells.items;
    size_t widths[TABLE_MAX_COLUMNS] = {0};
    choose_widths(self, out->width, widths);
    const cell *last_title = &cells[self->columns - 1];
    bool headed = last_title->offset + last_title->size > 0;
    for (size_t i = headed ? 0 : self->columns; i < cell_count(self); i += self->columns) {
        if (i > 0 && ((headed && i == self->columns) || i == self->rule_before))
            print_rule(self, widths, out);
        print_row(self, cells + i, widths, out);
    }
}

void table_print(table *self, screen *out) {
    if (self->cells.failed || self->text.failed)
        out->text.failed = true;
    else
        print_rows(self, out);
    bagwise_buffer_release(&self->cells);
    bagwise_buffer_release(&self->text);
}

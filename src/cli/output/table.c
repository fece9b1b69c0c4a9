#include "output/table.h"

#include "output/text.h"

enum { GAP = 2, NARROWEST_TEXT = 6 };

typedef struct cell {
    size_t offset, size, width;
    style look;
} cell;

static size_t cell_count(const table *self) {
    return self->cells.size / sizeof(cell);
}

void table_column(table *self, column_kind kind, const char *title) {
    self->kinds[self->columns++] = kind;
    table_text(self, STYLE_BOLD, text_of(title));
}

void table_text(table *self, style look, bagwise_text text) {
    cell added = {.offset = self->text.size, .look = look};
    text_escape(&self->text, text);
    added.size = self->text.size - added.offset;
    added.width =
        text_width((bagwise_text){buffer_text(&self->text).data + added.offset, added.size});
    buffer_add(&self->cells, &added, sizeof added);
}

void table_cell(table *self, style look, const char *format, ...) {
    buffer text = {0};
    va_list values;
    va_start(values, format);
    buffer_vformat(&text, format, values);
    va_end(values);
    table_text(self, look, buffer_text(&text));
    self->text.failed |= text.failed;
    buffer_free(&text);
}

void table_rule(table *self) {
    self->rule_before = cell_count(self);
}

/* Gives each column its natural width, then takes from the widest that can give until all fit. */
static void choose_widths(const table *self, size_t limit, size_t *widths) {
    const cell *cells = self->cells.data;
    size_t least[TABLE_MAX_COLUMNS] = {0};
    size_t total = GAP * (self->columns - 1);
    for (size_t column = 0; column < self->columns; column++) {
        least[column] = NARROWEST_TEXT;
        for (size_t i = column; i < cell_count(self); i += self->columns) {
            widths[column] = larger(widths[column], cells[i].width);
            if (self->kinds[column] == COLUMN_NUMBER && i != column)
                least[column] = larger(least[column], cells[i].width);
        }
        total += widths[column];
    }
    for (; total > limit; total--) {
        size_t giver = 0;
        size_t most = 0;
        for (size_t column = 0; column < self->columns; column++) {
            /* A long title over numbers is missed less than text is. */
            size_t claim = widths[column] * (self->kinds[column] == COLUMN_NUMBER ? 3 : 2);
            if (widths[column] > least[column] && claim >= most) {
                giver = column;
                most = claim;
            }
        }
        if (most == 0)
            return;
        widths[giver]--;
    }
}

static void print_rule(const table *self, const size_t *widths, screen *out) {
    buffer rule = {0};
    for (size_t column = 0; column < self->columns; column++)
        buffer_repeat(&rule, "─", widths[column] + (column > 0 ? GAP : 0));
    screen_styled(out, STYLE_FAINT, buffer_text(&rule));
    screen_newline(out);
    buffer_free(&rule);
}

static void print_row(const table *self, const cell *row, const size_t *widths, screen *out) {
    size_t start = 0;
    size_t spaces = 0; /* held back, so that no line ends in any */
    for (size_t column = 0; column < self->columns; column++) {
        bagwise_text text = {buffer_text(&self->text).data + row[column].offset, row[column].size};
        if (self->wraps && column + 1 == self->columns && text.size > 0 &&
            start + NARROWEST_TEXT <= out->width) {
            buffer_repeat(&out->text, " ", spaces);
            out->column = out->indent = start;
            screen_say(out, row[column].look, text);
            out->indent = 0;
            break;
        }
        start += widths[column] + GAP;
        size_t width = row[column].width;
        bool cut = width > widths[column];
        if (cut) {
            text = text_fit(text, widths[column] - 1);
            width = text_width(text) + 1;
        }
        size_t slack = widths[column] - width;
        size_t before = self->kinds[column] == COLUMN_NUMBER ? slack : 0;
        spaces += before;
        if (text.size > 0) {
            buffer_repeat(&out->text, " ", spaces);
            screen_styled(out, row[column].look, text);
            screen_styled(out, STYLE_FAINT, text_of(cut ? "…" : ""));
            spaces = 0;
        }
        spaces += slack - before + GAP;
    }
    screen_newline(out);
}

static void print_rows(const table *self, screen *out) {
    const cell *cells = self->cells.data;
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
    buffer_free(&self->cells);
    buffer_free(&self->text);
}

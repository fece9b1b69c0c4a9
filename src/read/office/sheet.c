#include "read/office/sheet.h"

#include "read/stream/compress.h"
#include "read/table/csv.h"

enum { LAST_ROW = 1 << 20, LAST_COLUMN = 1 << 14 };

typedef enum cell_type { CELL_NUMBER, CELL_SHARED, CELL_BOOLEAN, CELL_TEXT } cell_type;

typedef struct converter {
    const workbook *book;
    xml_parser *parser;
    GString *csv, *stored, *shown;
    size_t csv_at;
    size_t rows, commas; /* written so far, the latter in this row */
    size_t width;        /* of the widest row so far */
    size_t column;       /* from 1 */
    size_t style;
    cell_type type;
    bool in_value, in_phonetics, damaged;
} converter;

/* From a reference such as "AB12"; 0 if it has no letters. */
static size_t column_of(read_text reference) {
    size_t column = 0;
    for (size_t i = 0; i < MIN(reference.size, 4) && g_ascii_isupper(reference.data[i]); i++)
        column = 26 * column + (size_t)(reference.data[i] - 'A' + 1);
    return column;
}

static void start_cell(converter *self, const xml_element *element) {
    size_t column = column_of(xml_attribute(element, "r"));
    self->damaged |= (column && column <= self->column) || MAX(column, self->column) > LAST_COLUMN;
    self->column = column ? column : self->column + 1;
    self->style = workbook_index(xml_attribute(element, "s"));
    read_text type = xml_attribute(element, "t");
    if (!type.size || span_is(type, "n"))
        self->type = CELL_NUMBER;
    else if (span_is(type, "s"))
        self->type = CELL_SHARED;
    else
        self->type = span_is(type, "b") ? CELL_BOOLEAN : CELL_TEXT;
    g_string_truncate(self->stored, 0);
}

static void on_start(void *state, const xml_element *element) {
    converter *self = state;
    if (xml_is(element, "c")) {
        start_cell(self, element);
    } else if (xml_is(element, "row")) {
        size_t row = workbook_index(xml_attribute(element, "r"));
        self->damaged |= row > LAST_ROW;
        for (; !self->damaged && self->rows + 1 < row; self->rows++)
            g_string_append(self->csv, "\r\n");
        self->column = self->commas = 0;
    }
    self->in_phonetics |= xml_is(element, "rPh");
    self->in_value = !self->in_phonetics && (xml_is(element, "v") || xml_is(element, "t"));
}

/* The character that an escape such as "_x000D_" stands for, or 0 if `text` starts with none. */
static gunichar escaped_character(read_text text) {
    if (text.size < 7 || !span_starts(text, "_x") || text.data[6] != '_')
        return 0;
    gunichar character = 0;
    for (size_t i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(text.data[i]))
            return 0;
        character = 16 * character + (gunichar)g_ascii_xdigit_value(text.data[i]);
    }
    return g_unichar_validate(character) ? character : 0;
}

static void append_text(GString *out, read_text text) {
    bool after_cr = false;
    for (const char *at = text.data, *end = span_end(text); at < end;) {
        gunichar escaped = *at == '_' ? escaped_character(span_between(at, end)) : 0;
        gunichar character = escaped ? escaped : (unsigned char)*at;
        if (escaped >= 0x80)
            g_string_append_unichar(out, escaped);
        else if (character != '\n' || !after_cr)
            g_string_append_c(out, character == '\r' ? '\n' : (char)character);
        after_cr = character == '\r';
        at += escaped ? strlen("_x000D_") : 1;
    }
}

static void pad_row(converter *self, size_t columns) {
    for (; self->commas + 1 < columns; self->commas++)
        g_string_append_c(self->csv, ',');
}

static void end_cell(converter *self) {
    GString *shown = g_string_truncate(self->shown, 0);
    read_text text = span_in(self->stored);
    if (!text.size || self->damaged || self->csv->len > RECORD_LIMIT)
        return;
    if (self->type == CELL_SHARED)
        self->damaged = !workbook_string(self->book, workbook_index(span_trim(text)), &text);
    if (self->type == CELL_NUMBER && strspn(text.data, "0123456789+-.eE") == text.size)
        workbook_append_number(self->book, text.data, self->style, shown);
    else if (self->type == CELL_BOOLEAN)
        g_string_append(shown, span_is(text, "0") ? "FALSE" : "TRUE");
    else
        append_text(shown, text);
    pad_row(self, self->column);
    csv_append(self->csv, span_in(shown), ',');
    self->width = MAX(self->width, self->column);
}

static void on_end(void *state, const char *name) {
    converter *self = state;
    self->in_value = false;
    if (strcmp(name, "c") == 0) {
        end_cell(self);
    } else if (strcmp(name, "row") == 0) {
        pad_row(self, self->width);
        g_string_append(self->csv, "\r\n");
        self->rows++;
    } else if (strcmp(name, "rPh") == 0) {
        self->in_phonetics = false;
    }
}

static void on_text(void *state, read_text text) {
    converter *self = state;
    if (self->in_value)
        span_append(self->stored, text);
}

static bool check(const stream *self, read_error *error) {
    const converter *state = self->state;
    if (state->damaged)
        return fail(error, self->name, 0, "a sheet is damaged; open it and save it again");
    if (MAX(state->csv->len, state->stored->len) > RECORD_LIMIT)
        return fail_too_large(error, self->name, 0);
    return compress_check_growth(state->book->package.size, self->pulled, self->name, error);
}

static ssize_t pull_sheet(stream *self, char *into, size_t size, read_error *error) {
    converter *state = self->state;
    while (state->csv_at == state->csv->len) {
        g_string_truncate(state->csv, state->csv_at = 0);
        read_status status = xml_step(state->parser, error);
        if (status == READ_FAILED || !check(self, error))
            return -1;
        if (status == READ_END)
            return 0;
    }
    size = MIN(size, state->csv->len - state->csv_at);
    memcpy(into, state->csv->str + state->csv_at, size);
    state->csv_at += size;
    return (ssize_t)size;
}

static void release_sheet(void *data) {
    converter *state = data;
    xml_close(state->parser);
    g_string_free(state->csv, TRUE);
    g_string_free(state->stored, TRUE);
    g_string_free(state->shown, TRUE);
    g_free(state);
}

stream *sheet_open(const workbook *book, const sheet_entry *sheet, read_error *error) {
    static const stream_layer layer = {pull_sheet, release_sheet};
    static const xml_handler handler = {on_start, on_end, on_text};
    converter *state = g_new(converter, 1);
    *state = (converter){.book = book,
                         .csv = g_string_new(NULL),
                         .stored = g_string_new(NULL),
                         .shown = g_string_new(NULL)};
    g_autoptr(stream) csv = stream_new(&layer, state, book->package.name);
    state->parser = xml_open(&book->package, sheet->path, &handler, state, error);
    return state->parser ? g_steal_pointer(&csv) : NULL;
}

#include "read/office/sheet.h"

#include "read/table/csv.h"

/* From a reference such as "AB12". A part that is missing is 0. */
static cell_place place_of(bagwise_text reference) {
    size_t column = 0, letters = 0;
    for (; letters < bw_min(reference.size, 4) && is_letter(reference.data[letters]); letters++)
        column = 26 * column + (size_t)(to_lower(reference.data[letters]) - 'a' + 1);
    return (cell_place){workbook_index(span_after(reference, letters)), column};
}

cell_range sheet_range(bagwise_text reference) {
    cell_place first = place_of(span_take_until(&reference, ':'));
    return (cell_range){first, reference.size ? place_of(reference) : first};
}

sheet_item sheet_enter(sheet_cursor *self, const xml_element *element) {
    if (element->depth == 2)
        self->row_depth = xml_is(element, "sheetData") ? 3 : xml_is(element, "row") ? 2 : 0;
    sheet_item item = sheet_item_of(self, element);
    if (item == SHEET_ROW_NOTES) /* which no cell may follow */
        self->at.column = SHEET_LAST_COLUMN;
    if (item != SHEET_ROW && item != SHEET_CELL)
        return item;
    /* One with no reference follows the last. */
    cell_place given = place_of(xml_value(element, "r"));
    size_t *at = item == SHEET_ROW ? &self->at.row : &self->at.column;
    size_t next = item == SHEET_ROW ? given.row : given.column;
    self->damaged |= item == SHEET_CELL && next && next <= *at;
    *at = bw_max(next, *at + 1);
    self->at.column *= item == SHEET_CELL;
    self->damaged |= self->at.row > SHEET_LAST_ROW || self->at.column > SHEET_LAST_COLUMN;
    return item;
}

/* Merged cells */

static void on_merge(void *state, const xml_element *element) {
    cell_ranges *merges = state;
    if (xml_is(element, "mergeCell"))
        PUSH(*merges, sheet_range(xml_value(element, "ref")));
}

static int compare_ranges(const void *one, const void *other) {
    cell_place a = ((const cell_range *)one)->first, b = ((const cell_range *)other)->first;
    return a.row != b.row ? BW_ORDER(a.row, b.row) : BW_ORDER(a.column, b.column);
}

/* Merges are listed after all the rows. Most sheets have none, and searching for the word takes a
 * small part of the time that parsing would. */
static bool mentions_merges(const zip *package, const char *part, bool *found,
                            bagwise_error *error) {
    static const char word[] = "mergeCell";
    SCOPED_STREAM *source = zip_open_member(package, part, error);
    for (bagwise_text head; source && stream_peek(source, 64 << 10, STREAM_WAIT, &head, error);) {
        *found = span_find(head, word) || memchr(head.data, 0, head.size); /* as in UTF-16 */
        if (*found || source->drained)
            return true;
        if (!check_growth(package->size, source->pulled, package->name, error))
            break;
        stream_skip(source, head.size - bw_min(head.size - 1, sizeof word));
    }
    return false;
}

bool sheet_find_merges(const workbook *book, const sheet_entry *sheet, cell_ranges *merges,
                       bagwise_error *error) {
    const zip *package = &book->file.package;
    bool found;
    if (!mentions_merges(package, sheet->member, &found, error) ||
        (found && !xml_parse(package, sheet->member, (xml_handler){on_merge}, merges, NULL, error)))
        return false;
    if (merges->count)
        qsort(merges->items, merges->count, sizeof(cell_range), compare_ranges);
    return true;
}

/* Cells as CSV */

typedef enum cell_type { CELL_NUMBER, CELL_SHARED, CELL_BOOLEAN, CELL_TEXT } cell_type;

/* A merged cell's value, for the rows below it. */
typedef struct carried_value {
    size_t last_row;
    bagwise_buffer text;
} carried_value;

typedef struct converter {
    const workbook *book;
    xml_part xml;
    sheet_cursor cursor;
    bagwise_buffer csv, stored, shown;
    size_t rows, cells; /* written so far, the latter in this row */
    size_t width;       /* of the widest row so far */
    size_t style;
    cell_type type;
    bool in_value;
    const cell_range *merge, *merges_end; /* those still to come */
    BW_ARRAY(carried_value) carried;      /* by column, from 0 */
    size_t carried_bytes;
} converter;

static void on_start(void *state, const xml_element *element) {
    converter *self = state;
    sheet_item item = sheet_enter(&self->cursor, element);
    if (item == SHEET_CELL) {
        bagwise_text type = xml_value(element, "t");
        self->type = !type.size || span_is(type, "n") ? CELL_NUMBER
                     : span_is(type, "s")             ? CELL_SHARED
                     : span_is(type, "b")             ? CELL_BOOLEAN
                                                      : CELL_TEXT;
        self->style = workbook_index(xml_value(element, "s"));
        self->stored.count = 0;
    } else if (item == SHEET_ROW) {
        for (; !self->cursor.damaged && self->rows + 1 < self->cursor.at.row; self->rows++)
            bw_put(&self->csv, "\r\n");
        self->cells = 0;
    }
    if (xml_is(element, "rPh")) /* how to say it */
        xml_skip(element);
    self->in_value = item == SHEET_IN_CELL && (xml_is(element, "v") || xml_is(element, "t"));
}

static void append_text(bagwise_buffer *out, bagwise_text text) {
    for (bool after_cr = false; text.size;) {
        size_t plain = 0;
        while (plain < text.size && text.data[plain] != '_' &&
               (unsigned char)text.data[plain] > '\r')
            plain++;
        uint32_t unit = plain ? 0 : span_take_escape(&text, "_x", "_");
        bw_put_bytes(out, text.data, plain);
        if (!plain && !unit)
            unit = (unsigned char)text.data[plain++];
        text = span_after(text, plain);
        if (unit && (unit != '\n' || !after_cr))
            put_character(out, unit == '\r' ? '\n' : unit);
        after_cr = unit == '\r';
    }
}

/* Writes the row's cells up to that column, which are empty unless a merge reaches down to them. */
static void pad_row(converter *self, size_t columns, bool with_merges) {
    for (; self->cells < columns && self->csv.count <= RECORD_LIMIT; self->cells++) {
        bw_put(&self->csv, self->cells ? "," : "");
        const carried_value *above = with_merges && self->cells < self->carried.count
                                         ? &self->carried.items[self->cells]
                                         : NULL;
        if (above && above->last_row >= self->cursor.at.row)
            csv_append(&self->csv, bw_buffer_text(&above->text), ',');
    }
}

static void carry_if_merged(converter *self, bagwise_text value) {
    cell_range here = {.first = self->cursor.at};
    while (self->merge < self->merges_end && compare_ranges(self->merge, &here) < 0)
        self->merge++;
    if (self->merge == self->merges_end || compare_ranges(self->merge, &here) != 0)
        return;
    while (self->carried.count < here.first.column)
        if (!BW_PUSH(self->carried, (carried_value){0}))
            return;
    carried_value *carried = &self->carried.items[here.first.column - 1];
    self->carried_bytes += value.size - carried->text.count;
    bagwise_buffer_release(&carried->text);
    carried->last_row = self->merge->last.row;
    bw_put_text(&carried->text, value);
}

static void end_cell(converter *self) {
    bagwise_buffer *shown = &self->shown;
    const char *stored = bw_buffer_string(&self->stored);
    bagwise_text text = bw_buffer_text(&self->stored);
    if (!text.size || self->cursor.damaged || self->csv.count > RECORD_LIMIT)
        return;
    shown->count = 0;
    if (self->type == CELL_SHARED)
        self->cursor.damaged = !workbook_string(self->book, workbook_index(span_trim(text)), &text);
    if (self->type == CELL_NUMBER && strspn(stored, "0123456789+-.eE") == text.size)
        workbook_append_number(self->book, stored, self->style, shown);
    else if (self->type == CELL_BOOLEAN)
        bw_put(shown, span_in(text, "0 false") ? "FALSE" : "TRUE");
    else
        append_text(shown, text);
    if (!shown->count)
        return;
    pad_row(self, self->cursor.at.column - 1, true);
    pad_row(self, self->cursor.at.column, false);
    csv_append(&self->csv, bw_buffer_text(shown), ',');
    carry_if_merged(self, bw_buffer_text(shown));
    self->width = bw_max(self->width, self->cells);
}

static void on_end(void *state, const xml_element *element) {
    converter *self = state;
    sheet_item item = sheet_item_of(&self->cursor, element);
    self->in_value = false;
    if (item == SHEET_CELL) {
        end_cell(self);
    } else if (item == SHEET_ROW) {
        /* A row with nothing of its own only makes the one above taller. */
        pad_row(self, self->width, self->cells > 0);
        bw_put(&self->csv, "\r\n");
        self->rows++;
    }
}

static void on_text(void *state, bagwise_text text) {
    converter *self = state;
    if (self->in_value)
        bw_put_text(&self->stored, text);
}

static read_status pull_sheet(stream *self, bagwise_buffer *out, size_t wanted,
                              bagwise_error *error) {
    (void)wanted;
    converter *state = self->state;
    state->csv.count = 0;
    read_status status = xml_step(&state->xml, error);
    if (status == READ_FAILED ||
        !check_growth(state->book->file.package.size, self->pulled, self->name, error))
        return READ_FAILED;
    if (state->cursor.damaged)
        return fail(error, self->name, 0, "a sheet is damaged; open it and save it again");
    if (bw_max(state->csv.count, bw_max(state->stored.count, state->carried_bytes)) > RECORD_LIMIT)
        return fail_too_large(error, self->name, 0);
    bw_put_text(out, bw_buffer_text(&state->csv));
    return status;
}

static void release_sheet(void *data) {
    converter *state = data;
    xml_close(&state->xml);
    bagwise_buffer_release(&state->csv);
    bagwise_buffer_release(&state->stored);
    bagwise_buffer_release(&state->shown);
    for (size_t i = 0; i < state->carried.count; i++)
        bagwise_buffer_release(&state->carried.items[i].text);
    BW_RELEASE(state->carried);
}

stream *sheet_open(const workbook *book, const sheet_entry *sheet, const cell_ranges *merges,
                   size_t header_row, bagwise_error *error) {
    static const stream_layer layer = {pull_sheet, sizeof(converter), release_sheet};
    static const xml_handler handler = {on_start, on_end, on_text};
    stream *csv = stream_new(&layer, book->file.package.name, error);
    if (!csv)
        return NULL;
    converter *state = csv->state;
    state->book = book;
    if (merges && merges->count)
        state->merges_end = (state->merge = merges->items) + merges->count;
    while (state->merge < state->merges_end && state->merge->first.row <= header_row)
        state->merge++;
    if (xml_open(&state->xml, &book->file.package, sheet->member, handler, state, error))
        return csv;
    stream_close(csv);
    return NULL;
}

/* Our cells go at the end of a sheet's rows. A table or filter over those rows is widened, or
 * sorting would part them from their answers. */
#include "read/office/markup.h"

#include <stdio.h>

typedef struct placement {
    const added_cells *added;
    const added_row *next, *end; /* the rows that are not yet written */
    const char *sheet_name;
    size_t sheet_number; /* from 0 */
    sheet_cursor cursor;
    bool used[SHEET_LAST_COLUMN + 1]; /* the columns that have a value or a formula */
    size_t first, last;               /* our columns */
    size_t header_style, cell_style;  /* of the header's last name, and of the cell in hand */
    cell_range filter, table;         /* those that hold the records; else zero */
    size_t tables;                    /* how many do */
    bool table_is_ours, table_is_odd; /* the one in hand */
    size_t last_column_id;            /* in the table */
} placement;

/* ---- Finding the place ---- */

static bool holds_records(const placement *self, cell_range range) {
    const added_cells *added = self->added;
    return range.first.column <= added->text_column && added->text_column <= range.last.column &&
           range.first.row <= self->end[-1].row && range.last.row >= added->rows.items->row;
}

static cell_range range_of(const xml_element *element) {
    return sheet_range(xml_value(element, "ref"));
}

static void mark_used(placement *self, size_t first, size_t last) {
    for (size_t column = first; column <= bw_min(last, SHEET_LAST_COLUMN); column++)
        self->used[column] = true;
}

static void measure_sheet(void *state, const xml_element *element) {
    placement *self = state;
    sheet_item item = sheet_enter(&self->cursor, element);
    if (item == SHEET_CELL)
        self->cell_style = workbook_index(xml_value(element, "s"));
    if (item == SHEET_IN_CELL && word_in(element->name, "v f is")) {
        mark_used(self, self->cursor.at.column, self->cursor.at.column);
        if (self->cursor.at.row == self->added->header_row)
            self->header_style = self->cell_style;
    }
    /* A merge would hide a cell of ours, but a title's is above them all. */
    if (xml_is(element, "mergeCell") && range_of(element).last.row >= self->next->row)
        mark_used(self, range_of(element).first.column, range_of(element).last.column);
    if (element->depth == 2 && xml_is(element, "autoFilter") &&
        holds_records(self, range_of(element)))
        self->filter = range_of(element);
}

static void measure_table(void *state, const xml_element *element) {
    placement *self = state;
    if (element->depth == 1) {
        cell_range range = range_of(element);
        mark_used(self, range.first.column, range.last.column);
        if (!(self->table_is_ours = holds_records(self, range)))
            return;
        self->table = range;
        self->tables++;
        /* A header's cells must spell the table's names, and a query would refill it. */
        bagwise_text type = xml_value(element, "tableType");
        self->table_is_odd = (type.size && !span_is(type, "worksheet")) ||
                             (range.first.row != self->added->header_row &&
                              !span_is(xml_value(element, "headerRowCount"), "0"));
    } else if (self->table_is_ours && xml_is(element, "tableColumn")) {
        self->last_column_id =
            bw_max(self->last_column_id, workbook_index(xml_value(element, "id")));
    }
}

/* Beside the table, or else beyond all else. Gives why there is no place, or NULL. */
static const char *choose_columns(placement *self) {
    size_t taken = SHEET_LAST_COLUMN;
    while (taken && !self->used[taken])
        taken--;
    self->first = 1 + (self->tables ? self->table.last.column : taken);
    self->last = self->first + self->added->width - 1;
    if (self->tables > 1 || self->table_is_odd)
        return "has a table that cannot be given more columns; convert that to a range, or";
    if (self->last > SHEET_LAST_COLUMN || memchr(self->used + self->first, 1, self->added->width))
        return "has no free columns beside its table; make room there, or";
    return NULL;
}

/* ---- Writing ---- */

static spelt spell_number(size_t number) {
    spelt out;
    snprintf(out.text, sizeof out.text, "%zu", number);
    return out;
}

static spelt spell_widened(const placement *self, cell_range range, const char *anchor) {
    range.last.column = bw_max(range.last.column, self->last);
    spelt out;
    snprintf(out.text, sizeof out.text, "%.30s:%.30s", spell_place(range.first, anchor).text,
             spell_place(range.last, anchor).text);
    return out;
}

static void widen(part_writer *writer, const xml_element *element, cell_range range) {
    part_change_start(writer, element, "ref", spell_widened(writer->context, range, "").text);
}

static void copy_or_widen(part_writer *writer, const xml_element *element) {
    if (word_in(element->name, "table autoFilter sortState") &&
        holds_records(writer->context, range_of(element)))
        widen(writer, element, range_of(element));
    else
        part_copy_start(writer, element);
}

static bool row_awaits_cells(const placement *self) {
    return self->next < self->end && self->next->row == self->cursor.at.row;
}

static void put_cells(part_writer *writer, const xml_element *beside) {
    placement *self = writer->context;
    const added_cells *added = self->added;
    const char *text = added->texts.items + self->next++->at;
    size_t row = self->cursor.at.row;
    bool is_header = row == added->header_row;
    SCOPED_BUFFER cells = {0};
    for (size_t i = 0; i < added->width; i++, text += strlen(text) + 1)
        if (*text)
            put_cell(&cells, (cell_place){row, self->first + i}, is_header ? self->header_style : 0,
                     !is_header && added->columns[i].kind == READ_CELL_NUMBER, text);
    part_put(writer, beside, bw_buffer_string(&cells));
}

/* A run of hidden columns is cut into those before ours, ours, and those after. */
static void copy_columns(part_writer *writer, const xml_element *element) {
    const placement *self = writer->context;
    size_t first = workbook_index(xml_value(element, "min"));
    size_t last = workbook_index(xml_value(element, "max"));
    bool is_hidden = span_in(xml_value(element, "hidden"), "1 true") ||
                     span_in(xml_value(element, "width"), "0 0.0");
    if (!is_hidden || first > self->last || last < self->first) {
        part_copy_start(writer, element);
        return;
    }
    if (first < self->first) {
        part_change_start(writer, element, "max", spell_number(self->first - 1).text);
        part_copy_end(writer, element);
    }
    SCOPED_BUFFER ours = {0};
    bw_format(&ours, "<col min=\"%zu\" max=\"%zu\" width=\"14\" customWidth=\"1\"/>",
              bw_max(first, self->first), bw_min(last, self->last));
    part_put(writer, element, bw_buffer_string(&ours));
    if (last > self->last)
        part_change_start(writer, element, "min", spell_number(self->last + 1).text);
    else
        xml_skip(element);
}

static void start_in_sheet(void *state, const xml_element *element) {
    part_writer *writer = state;
    placement *self = writer->context;
    sheet_item item = sheet_enter(&self->cursor, element);
    if (row_awaits_cells(self) &&
        (item == SHEET_ROW_NOTES || (item == SHEET_CELL && self->cursor.at.column > self->last)))
        put_cells(writer, element);
    if (item == SHEET_CELL && row_awaits_cells(self) && self->cursor.at.column >= self->first) {
        xml_skip(element);          /* it is empty, and gives way to one of ours */
    } else if (item == SHEET_ROW) { /* its spans are a hint of its width */
        part_change_start(writer, element, "spans", "");
    } else if (item != SHEET_OTHER) {
        part_copy_start(writer, element);
    } else if (element->depth == 2 && xml_is(element, "dimension")) {
        cell_range range = range_of(element); /* beyond which some readers do not look */
        range.last.row = bw_max(range.last.row, self->end[-1].row);
        widen(writer, element, range);
    } else if (element->depth == 3 && xml_is(element, "col")) {
        copy_columns(writer, element);
    } else {
        copy_or_widen(writer, element);
    }
}

static void end_in_sheet(void *state, const xml_element *element) {
    placement *self = ((part_writer *)state)->context;
    if (sheet_item_of(&self->cursor, element) == SHEET_ROW && row_awaits_cells(self))
        put_cells(state, element);
    part_copy_end(state, element);
}

static void start_in_table(void *state, const xml_element *element) {
    const placement *self = ((part_writer *)state)->context;
    spelt count = spell_number(self->last - self->table.first.column + 1);
    if (xml_is(element, "tableColumns"))
        part_change_start(state, element, "count", count.text);
    else
        copy_or_widen(state, element);
}

static const char *list_table_columns(const placement *self, bagwise_buffer *out) {
    for (size_t i = 0; i < self->added->width; i++) {
        bw_format(out, "<tableColumn id=\"%zu\" name=\"", self->last_column_id + 1 + i);
        put_cell_text(out, self->added->columns[i].name, true);
        bw_put(out, "\"/>");
    }
    return bw_buffer_string(out);
}

/* The workbook has the filter's range too, under a name, and LibreOffice goes by that. */
static void start_in_workbook(void *state, const xml_element *element) {
    const placement *self = ((part_writer *)state)->context;
    part_copy_start(state, element);
    if (!self->filter.last.column ||
        !span_is(xml_value(element, "name"), "_xlnm._FilterDatabase") ||
        span_number(xml_value(element, "localSheetId")) != self->sheet_number)
        return;
    SCOPED_BUFFER range = {0};
    bw_put(&range, "'");
    for (const char *at = self->sheet_name; *at; at++)
        xml_put_escaped(&range, *at == '\'' ? bw_text_of("''") : (bagwise_text){at, 1}, false);
    bw_format(&range, "'!%s", spell_widened(self, self->filter, "$").text);
    part_put(state, element, bw_buffer_string(&range));
    part_copy_end(state, element);
    xml_skip(element);
}

/* Excel will not open a template under a workbook's name. */
static const char *const template_types[][2] = {
    {"application/vnd.openxmlformats-officedocument.spreadsheetml.template.main+xml",
     "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"},
    {"application/vnd.ms-excel.template.macroEnabled.main+xml",
     "application/vnd.ms-excel.sheet.macroEnabled.main+xml"}};

static const char *workbook_type_for(const xml_element *element) {
    for (size_t i = 0; i < BW_LENGTH(template_types); i++)
        if (span_is(xml_value(element, "ContentType"), template_types[i][0]))
            return template_types[i][1];
    return NULL;
}

static void find_template(void *found, const xml_element *element) {
    *(bool *)found |= workbook_type_for(element) != NULL;
}

static void start_in_types(void *state, const xml_element *element) {
    const char *type = workbook_type_for(element);
    part_change_start(state, element, type ? "ContentType" : NULL, type ? type : "");
}

/* ---- The whole workbook ---- */

static int compare_rows(const void *one, const void *other) {
    return BW_ORDER(((const added_row *)one)->row, ((const added_row *)other)->row);
}

/* Sets `table` to the part of any table that holds the records. */
static bool find_place(placement *self, const zip *package, const char *part,
                       relationships *related, const char **table, bagwise_error *error) {
    if (part && !(xml_parse(package, part, (xml_handler){measure_sheet}, self, NULL, error) &&
                  relationships_read(related, package, part, error)))
        return false;
    for (size_t i = 0; i < related->all.count; i++) {
        const relationship *each = &related->all.items[i];
        if (strcmp(each->type, "table") != 0)
            continue;
        if (!xml_parse(package, each->member, (xml_handler){measure_table}, self, NULL, error))
            return false;
        *table = self->table_is_ours ? each->member : *table;
    }
    const char *obstacle = choose_columns(self);
    self->cursor = (sheet_cursor){0};
    return !obstacle || fail(error, package->name, 0, "the sheet \"%s\" %s write CSV instead",
                             self->sheet_name, obstacle);
}

bool sheet_write_back(const workbook *book, const sheet_entry *sheet, added_cells *added,
                      bagwise_buffer *out, bagwise_error *error) {
    static const char types[] = "[Content_Types].xml";
    const zip *package = &book->file.package;
    placement self = {.added = added,
                      .sheet_name = sheet->name,
                      .sheet_number = (size_t)(sheet - book->sheets.items)};
    const char *part = added->rows.count ? sheet->member : NULL, *table = NULL;
    if (part) {
        qsort(added->rows.items, added->rows.count, sizeof(added_row), compare_rows);
        self.end = (self.next = added->rows.items) + added->rows.count;
    }
    SCOPED(relationships_release) relationships related = {0};
    bool is_template = false;
    if (!xml_parse(package, types, (xml_handler){find_template}, &is_template, NULL, error) ||
        !find_place(&self, package, part, &related, &table, error))
        return false;
    SCOPED_BUFFER names = {0};
    new_sheet extra = new_sheet_of(book, added->sheet, &related.strings);
    part_writer writers[] = {
        {part, {start_in_sheet, end_in_sheet}, &self},
        {table, {start_in_table}, &self, "tableColumns", list_table_columns(&self, &names)},
        {self.filter.last.column || extra.xml ? book->file.main_part.items : NULL,
         {start_in_workbook},
         &self,
         "sheets",
         extra.in_sheets},
        {is_template || extra.xml ? types : NULL, {start_in_types}, NULL, "Types", extra.in_types},
        {extra.list_member, .list = "Relationships", .entry = extra.in_relationships},
        {extra.member, .if_absent = extra.xml}};
    return package_rewrite(package, writers, BW_LENGTH(writers), out, error);
}

/* Copies a workbook part by part. One sheet's XML is written anew as it is parsed, with our cells
 * at the end of its rows. They are inline strings or numbers, so no other part changes and none
 * is a formula. */
#include "read/office/sheet.h"

#include "read/stream/compress.h"

typedef struct writer {
    const added_cells *added;
    const added_row *next; /* the first that is not yet written */
    sheet_cursor cursor;
    size_t taken;         /* the last column with a value or a formula; ours follow it */
    size_t header_style;  /* of the header's last name */
    size_t cell_style;    /* of the cell in hand */
    size_t skipped_depth; /* of an empty cell that gives way to one of ours; else 0 */
    bool in_tag;          /* the last start tag lacks its ">" */
    bagwise_buffer xml;
} writer;

static void measure(void *state, const xml_element *element) {
    writer *self = state;
    sheet_item item = sheet_enter(&self->cursor, element);
    if (item == SHEET_CELL)
        self->cell_style = workbook_index(xml_value(element, "s"));
    if (item == SHEET_IN_CELL && word_in(element->name, "v f is")) {
        self->taken = bw_max(self->taken, self->cursor.at.column);
        if (self->cursor.at.row == self->added->header_row)
            self->header_style = self->cell_style;
    }
    /* A merge would hide a cell of ours, but a title's is above them all. */
    if (xml_is(element, "mergeCell")) {
        cell_place last = sheet_range(xml_value(element, "ref")).last;
        if (last.row >= self->next->row)
            self->taken = bw_max(self->taken, last.column);
    }
}

static void put_escaped(bagwise_buffer *out, bagwise_text text, bool in_attribute) {
    const char *plain = text.data;
    for (const char *at = plain; at < span_end(text); at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        if (!entity && *at != '\r' && !(in_attribute && (*at == '"' || *at == '\n' || *at == '\t')))
            continue;
        bw_put_text(out, span_between(plain, at));
        if (entity)
            bw_put(out, entity);
        else
            bw_format(out, "&#%d;", *at);
        plain = at + 1;
    }
    bw_put_text(out, span_between(plain, span_end(text)));
}

/* What XML cannot hold is spelt as _x0001_, and so is an underscore that could start such a thing.
 */
static void put_cell_text(bagwise_buffer *out, bagwise_text text) {
    while (text.size) {
        unsigned first = (unsigned char)*text.data;
        bool is_last_two = span_starts(text, "\xEF\xBF\xBE") || span_starts(text, "\xEF\xBF\xBF");
        bool is_escape = text.size > 6 && span_starts(text, "_x") && text.data[6] == '_';
        if (is_last_two)
            bw_put(out, text.data[2] == '\xBE' ? "_xFFFE_" : "_xFFFF_");
        else if (is_escape || (first < ' ' && first != '\n' && first != '\t'))
            bw_format(out, "_x%04X_", first);
        else
            put_escaped(out, (bagwise_text){text.data, 1}, false);
        text = span_after(text, is_last_two ? 3 : 1);
    }
}

static void put_name(bagwise_buffer *out, const char *before, const char *prefix,
                     const char *name) {
    bw_put(out, before);
    if (prefix) {
        bw_put(out, prefix);
        bw_put(out, ":");
    }
    bw_put(out, name);
}

static void put_place(bagwise_buffer *out, cell_place place) {
    char letters[8], *first = letters + sizeof letters;
    for (size_t column = place.column; column; column = (column - 1) / 26)
        *--first = (char)('A' + (column - 1) % 26);
    bw_put_text(out, span_between(first, letters + sizeof letters));
    bw_put_integer(out, place.row);
}

static void close_tag(writer *self) {
    bw_put(&self->xml, self->in_tag ? ">" : "");
    self->in_tag = false;
}

static bool row_awaits_cells(const writer *self) {
    const added_cells *added = self->added;
    return self->next < added->rows.items + added->rows.count &&
           self->next->row == self->cursor.at.row;
}

static void put_cells(writer *self, const char *prefix) {
    bagwise_buffer *out = &self->xml;
    const char *text = self->added->texts.items + self->next++->at;
    close_tag(self);
    for (size_t i = 1; i <= self->added->width; i++, text += strlen(text) + 1) {
        if (!*text)
            continue;
        put_name(out, "<", prefix, "c r=\"");
        put_place(out, (cell_place){self->cursor.at.row, self->taken + i});
        bool is_header = self->cursor.at.row == self->added->header_row;
        if (is_header)
            bw_format(out, "\" s=\"%zu", self->header_style);
        if (!is_header && self->added->columns[i - 1].kind == READ_CELL_NUMBER) {
            put_name(out, "\"><", prefix, "v>");
            bw_put(out, text);
            put_name(out, "</", prefix, "v>");
        } else {
            put_name(out, "\" t=\"inlineStr\"><", prefix, "is");
            put_name(out, "><", prefix, "t xml:space=\"preserve\">");
            put_cell_text(out, bw_text_of(text));
            put_name(out, "</", prefix, "t>");
            put_name(out, "</", prefix, "is>");
        }
        put_name(out, "</", prefix, "c>");
    }
}

/* Some readers look no further than a sheet's stated dimension. */
static void put_dimension(writer *self, bagwise_text reference) {
    cell_range range = sheet_range(reference);
    const added_cells *added = self->added;
    put_place(&self->xml, (cell_place){bw_max(range.first.row, 1), bw_max(range.first.column, 1)});
    bw_put(&self->xml, ":");
    put_place(&self->xml,
              (cell_place){bw_max(range.last.row, added->rows.items[added->rows.count - 1].row),
                           bw_max(range.last.column, self->taken + added->width)});
}

static void on_start(void *state, const xml_element *element) {
    writer *self = state;
    sheet_item item = sheet_enter(&self->cursor, element);
    bool is_after_cells = item == SHEET_ROW_NOTES;
    if (row_awaits_cells(self) && item == SHEET_CELL && self->cursor.at.column > self->taken) {
        if (self->cursor.at.column <= self->taken + self->added->width)
            self->skipped_depth = element->depth;
        else
            is_after_cells = true;
    }
    if (row_awaits_cells(self) && is_after_cells)
        put_cells(self, element->prefix);
    if (self->skipped_depth)
        return;
    close_tag(self);
    put_name(&self->xml, "<", element->prefix, element->name);
    for (size_t i = 0; i < element->attribute_count; i++) {
        const xml_attribute *each = &element->attributes[i];
        if (item == SHEET_ROW && strcmp(each->name, "spans") == 0)
            continue; /* a hint of the row's width */
        put_name(&self->xml, " ", each->prefix, each->name);
        bw_put(&self->xml, "=\"");
        if (element->depth == 2 && xml_is(element, "dimension") && strcmp(each->name, "ref") == 0)
            put_dimension(self, each->value);
        else
            put_escaped(&self->xml, each->value, true);
        bw_put(&self->xml, "\"");
    }
    self->in_tag = true;
}

static void on_end(void *state, const xml_element *element) {
    writer *self = state;
    if (self->skipped_depth) {
        self->skipped_depth *= self->skipped_depth != element->depth;
        return;
    }
    if (sheet_item_of(&self->cursor, element) == SHEET_ROW && row_awaits_cells(self))
        put_cells(self, element->prefix);
    if (!self->in_tag)
        put_name(&self->xml, "</", element->prefix, element->name);
    bw_put(&self->xml, self->in_tag ? "/>" : ">");
    self->in_tag = false;
}

static void on_text(void *state, bagwise_text text) {
    writer *self = state;
    if (self->skipped_depth)
        return;
    close_tag(self);
    put_escaped(&self->xml, text, false);
}

typedef struct copier {
    const zip *package;
    const formats_module *module;
    packer *packer;
    bagwise_buffer *out;
    uint64_t copied;
    bagwise_error *error;
} copier;

static bool check_packed(const copier *self, bool ok) {
    return ok || (self->out->failed ? fail_memory(self->error)
                                    : fail(self->error, self->package->name, 0,
                                           "it is too large to write back; write CSV instead"));
}

static bool write_sheet(copier *self, const char *part, writer *sheet) {
    static const xml_handler handler = {on_start, on_end, on_text};
    SCOPED(xml_close) xml_part xml = {0};
    bool opened = xml_open(&xml, self->package, part, &handler, sheet, self->error);
    bw_put(&sheet->xml, "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\r\n");
    read_status status = opened ? READ_MORE : READ_FAILED;
    while (status == READ_MORE && (status = xml_step(&xml, self->error)) != READ_FAILED) {
        if (sheet->xml.failed)
            return fail_memory(self->error);
        if (!check_packed(self,
                          self->module->pack_write(self->packer, bw_buffer_text(&sheet->xml))))
            return false;
        sheet->xml.count = 0;
    }
    return status == READ_END;
}

static bool copy_member(copier *self, stream *members) {
    char chunk[32 << 10];
    for (ssize_t got; (got = stream_read(members, chunk, sizeof chunk, self->error));)
        if (got < 0 ||
            !compress_check_growth(self->package->size, members->pulled, members->name,
                                   self->error) ||
            !check_packed(
                self, self->module->pack_write(self->packer, (bagwise_text){chunk, (size_t)got})))
            return false;
    return true;
}

static bool copy_members(copier *self, const char *part, writer *sheet) {
    SCOPED_STREAM *members = zip_open(self->package, self->error);
    read_status status = READ_FAILED;
    for (packed_entry entry;
         members && (status = unpack_next(members, &entry, self->error)) == READ_MORE;) {
        bool is_sheet = part && span_is_caseless(bw_text_of(entry.name), part);
        if (entry.is_file &&
            !(check_packed(self, self->module->pack_next(self->packer, entry.name)) &&
              (is_sheet ? write_sheet(self, part, sheet) : copy_member(self, members))))
            return false;
        part = is_sheet ? NULL : part;
    }
    return status == READ_END;
}

static bool put_packed(void *out, bagwise_text bytes) {
    bw_put_text(out, bytes);
    return !((bagwise_buffer *)out)->failed;
}

static int compare_rows(const void *one, const void *other) {
    return BW_ORDER(((const added_row *)one)->row, ((const added_row *)other)->row);
}

bool sheet_write_back(const workbook *book, const sheet_entry *sheet, added_cells *added,
                      bagwise_buffer *out, bagwise_error *error) {
    static const xml_handler measurer = {.start = measure};
    const zip *package = &book->file.package;
    const char *part = added->rows.count ? sheet->member : NULL;
    writer state = {.added = added, .next = added->rows.items};
    if (part) {
        qsort(added->rows.items, added->rows.count, sizeof(added_row), compare_rows);
        if (!xml_parse(package, part, &measurer, &state, NULL, error))
            return false;
    }
    if (state.taken + added->width > SHEET_LAST_COLUMN)
        return fail(error, package->name, 0,
                    "the sheet \"%s\" has no free columns; write CSV instead", sheet->name);
    state.cursor = (sheet_cursor){0};
    copier copy = {package, formats_load(error), .out = out, .error = error};
    if (!copy.module)
        return false;
    copy.packer = copy.module->pack_open(put_packed, out);
    bool ok = copy.packer ? copy_members(&copy, part, &state) : fail_memory(error);
    bool whole = copy.module->pack_close(copy.packer);
    bagwise_buffer_release(&state.xml);
    return ok && check_packed(&copy, whole);
}

#include "read/office/markup.h"

#include <stdio.h>

static const char *const cell_namespaces[] = {
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://purl.oclc.org/ooxml/spreadsheetml/main"};
static const char *const relationship_namespaces[] = {
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    "http://purl.oclc.org/ooxml/officeDocument/relationships"};

spelt spell_place(cell_place place, const char *anchor) {
    char letters[8] = "", *first = letters + sizeof letters - 1;
    for (size_t column = bw_max(place.column, 1); column; column = (column - 1) / 26)
        *--first = (char)('A' + (column - 1) % 26);
    spelt out;
    snprintf(out.text, sizeof out.text, "%s%s%s%zu", anchor, first, anchor, bw_max(place.row, 1));
    return out;
}

void put_cell_text(bagwise_buffer *out, const char *text, bool in_attribute) {
    for (; *text; text++) {
        unsigned first = (unsigned char)*text;
        bool is_escape = strncmp(text, "_x", 2) == 0 && strspn(text + 2, HEXADECIMAL_DIGITS) == 4 &&
                         text[6] == '_';
        if (strncmp(text, "\xEF\xBF\xBE", 3) == 0 || strncmp(text, "\xEF\xBF\xBF", 3) == 0)
            bw_put(out, *(text += 2) == '\xBE' ? "_xFFFE_" : "_xFFFF_");
        else if (is_escape || (first < ' ' && first != '\n' && first != '\t'))
            bw_format(out, "_x%04X_", first);
        else
            xml_put_escaped(out, (bagwise_text){text, 1}, in_attribute);
    }
}

void put_cell(bagwise_buffer *out, cell_place place, size_t style, bool is_number,
              const char *text) {
    bw_format(out, style ? "<c r=\"%s\" s=\"%zu\"" : "<c r=\"%s\"", spell_place(place, "").text,
              style);
    bw_put(out, is_number ? "><v>" : " t=\"inlineStr\"><is><t xml:space=\"preserve\">");
    put_cell_text(out, text, false);
    bw_put(out, is_number ? "</v></c>" : "</t></is></c>");
}

static bool is_taken(const workbook *book, const char *name) {
    for (size_t i = 0; i < book->sheets.count; i++)
        if (span_is_caseless(bw_text_of(book->sheets.items[i].name), name))
            return true;
    return false;
}

static void put_rows(bagwise_buffer *out, const read_sheet *content) {
    const char *next = content->cells;
    for (size_t row = 1; row <= content->rows + 1; row++) {
        bw_format(out, "<row r=\"%zu\">", row);
        for (size_t column = 0; column < content->width; column++) {
            const char *text = row == 1 ? content->columns[column].name : next;
            bool is_number = row > 1 && content->columns[column].kind == READ_CELL_NUMBER;
            next += row == 1 ? 0 : strlen(text) + 1;
            put_cell(out, (cell_place){row, column + 1}, 0, is_number, text);
        }
        bw_put(out, "</row>");
    }
}

new_sheet new_sheet_of(const workbook *book, const read_sheet *content, text_store *strings) {
    if (!content)
        return (new_sheet){0};
    const char *main_part = book->file.main_part.items, *name = content->name;
    const char *space = relationship_namespaces[book->is_strict];
    int folder = (int)span_through_last(bw_text_of(main_part), '/').size;
    size_t id = book->last_sheet_id + 1;
    for (size_t number = 2; is_taken(book, name) && !out_of_memory; number++)
        name = store_format(strings, "%s %zu", content->name, number);
    const char *part = store_format(strings, "%.*sadded%zu.xml", folder, main_part, id);
    SCOPED_BUFFER rows = {0}, escaped_part = {0};
    put_rows(&rows, content);
    xml_put_escaped(&escaped_part, bw_text_of(part), true);
    return (new_sheet){
        part,
        store_format(strings,
                     "<worksheet xmlns=\"%s\"><cols><col min=\"1\" max=\"%zu\" width=\"20\" "
                     "customWidth=\"1\"/></cols><sheetData>%s</sheetData></worksheet>",
                     cell_namespaces[book->is_strict], content->width, bw_buffer_string(&rows)),
        store_format(strings, "%.*s_rels/%s.rels", folder, main_part, main_part + folder),
        store_format(strings,
                     "<sheet xmlns:r=\"%s\" name=\"%s\" sheetId=\"%zu\" r:id=\"added%zu\"/>", space,
                     name, id, id),
        store_format(
            strings,
            "<Relationship Id=\"added%zu\" Type=\"%s/worksheet\" Target=\"added%zu.xml\"/>", id,
            space, id),
        store_format(strings,
                     "<Override PartName=\"/%s\" ContentType=\"application/vnd.openxmlformats-"
                     "officedocument.spreadsheetml.worksheet+xml\"/>",
                     bw_buffer_string(&escaped_part))};
}

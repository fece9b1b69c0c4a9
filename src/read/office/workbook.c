#include "read/office/workbook.h"

typedef struct loader {
    workbook *book;
    char *strings_path;
    GHashTable *places;  /* a relation's id to its member's name */
    GHashTable *formats; /* a number format's id to its style */
    bool in_text, in_phonetics, in_cell_styles;
} loader;

size_t workbook_index(read_text digits) {
    size_t value = 0;
    for (size_t i = 0; i < MIN(digits.size, 9) && g_ascii_isdigit(digits.data[i]); i++)
        value = 10 * value + (size_t)(digits.data[i] - '0');
    return value;
}

static void start_in_relations(void *state, const xml_element *element) {
    loader *self = state;
    if (!xml_is(element, "Relationship"))
        return;
    g_autofree char *target = xml_attribute_copy(element, "Target");
    g_autofree char *type = xml_attribute_copy(element, "Type");
    char *path = *target == '/' ? g_strdup(target + 1) : g_strconcat("xl/", target, NULL);
    if (g_str_has_suffix(type, "/sharedStrings") && !self->strings_path)
        self->strings_path = g_strdup(path);
    g_hash_table_insert(self->places, xml_attribute_copy(element, "Id"), path);
}

static void start_in_workbook(void *state, const xml_element *element) {
    enum { MOST_SHEETS = 10000 };
    loader *self = state;
    GArray *sheets = self->book->sheets;
    if (xml_is(element, "workbookPr")) {
        read_text value = xml_attribute(element, "date1904");
        self->book->from_1904 |= span_is(value, "1") || span_is(value, "true");
    } else if (xml_is(element, "sheet") && sheets->len < MOST_SHEETS) {
        g_autofree char *relation = xml_attribute_copy(element, "id");
        const char *path = g_hash_table_lookup(self->places, relation);
        read_text visibility = xml_attribute(element, "state");
        sheet_entry sheet = {
            .name = xml_attribute_copy(element, "name"),
            .path = path ? g_strdup(path)
                         : g_strdup_printf("xl/worksheets/sheet%u.xml", sheets->len + 1),
            .hidden = visibility.size && !span_is(visibility, "visible")};
        g_array_append_val(sheets, sheet);
    }
}

static void start_in_strings(void *state, const xml_element *element) {
    loader *self = state;
    self->in_phonetics |= xml_is(element, "rPh");
    self->in_text = xml_is(element, "t") && !self->in_phonetics;
}

static void end_in_strings(void *state, const char *name) {
    loader *self = state;
    self->in_text = false;
    self->in_phonetics &= strcmp(name, "rPh") != 0;
    if (strcmp(name, "si") == 0) {
        uint32_t end = (uint32_t)self->book->strings->len;
        g_array_append_val(self->book->string_ends, end);
    }
}

static void text_in_strings(void *state, read_text text) {
    loader *self = state;
    if (self->in_text)
        span_append(self->book->strings, text);
}

static guint8 style_of_code(const char *code) {
    size_t zeros = strspn(code, "0");
    if (!code[zeros])
        return (guint8)MIN(zeros, 30);
    for (const char *at = code; *at; at++) {
        if (*at == '"' || *at == '[')
            at = strchr(at + 1, *at == '[' ? ']' : '"');
        else if (strchr("\\_*", *at))
            at++;
        else if (strchr("ymdhs", g_ascii_tolower(*at)))
            return STYLE_DATE;
        if (!at || !*at)
            break;
    }
    return 0;
}

/* The built-in formats for dates and times are listed in ECMA-376, part 1, 18.8.30. */
static bool is_builtin_date(size_t id) {
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || id == 45 || id == 47 ||
           (id >= 50 && id <= 58);
}

static void start_in_styles(void *state, const xml_element *element) {
    loader *self = state;
    g_autofree char *id = xml_attribute_copy(element, "numFmtId");
    if (xml_is(element, "cellXfs")) {
        self->in_cell_styles = true;
    } else if (xml_is(element, "numFmt") && !self->in_cell_styles) {
        g_hash_table_insert(self->formats, g_steal_pointer(&id),
                            xml_attribute_copy(element, "formatCode"));
    } else if (xml_is(element, "xf") && self->in_cell_styles) {
        const char *code = g_hash_table_lookup(self->formats, id);
        guint8 style = is_builtin_date(workbook_index(span_of(id))) ? STYLE_DATE : 0;
        if (code)
            style = style_of_code(code);
        g_byte_array_append(self->book->styles, &style, 1);
    }
}

static void clear_sheet(void *data) {
    sheet_entry *sheet = data;
    g_free(sheet->name);
    g_free(sheet->path);
}

bool workbook_load(workbook *self, const zip *package, read_error *error) {
    static const xml_handler relations = {.start = start_in_relations},
                             sheets = {.start = start_in_workbook},
                             styles = {.start = start_in_styles},
                             strings = {start_in_strings, end_in_strings, text_in_strings};
    *self = (workbook){.package = *package,
                       .sheets = g_array_new(FALSE, FALSE, sizeof(sheet_entry)),
                       .strings = g_string_new(NULL),
                       .string_ends = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                       .styles = g_byte_array_new()};
    g_array_set_clear_func(self->sheets, clear_sheet);
    loader state = {.book = self,
                    .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    .formats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    bool ok = xml_parse(package, "xl/_rels/workbook.xml.rels", &relations, &state, NULL, error) &&
              xml_parse(package, "xl/workbook.xml", &sheets, &state, NULL, error) &&
              xml_parse(package, "xl/styles.xml", &styles, &state, NULL, error) &&
              xml_parse(package, state.strings_path ? state.strings_path : "xl/sharedStrings.xml",
                        &strings, &state, self->strings, error);
    g_free(state.strings_path);
    g_hash_table_unref(state.places);
    g_hash_table_unref(state.formats);
    return ok;
}

void workbook_clear(workbook *self) {
    g_array_unref(self->sheets);
    g_string_free(self->strings, TRUE);
    g_array_unref(self->string_ends);
    g_byte_array_unref(self->styles);
}

bool workbook_string(const workbook *self, size_t index, read_text *string) {
    if (index >= self->string_ends->len)
        return false;
    size_t start = index ? g_array_index(self->string_ends, uint32_t, index - 1) : 0;
    *string = (read_text){self->strings->str + start,
                          g_array_index(self->string_ends, uint32_t, index) - start};
    return true;
}

static bool append_date(const workbook *self, double days, GString *out) {
    enum { DAY = 86400, LAST_DAY = 2958465, UNIX_DAY = 25569, UNIX_DAY_FROM_1904 = 24107 };
    if (!(days >= 0 && days < LAST_DAY))
        return false;
    gint64 seconds = (gint64)(days * DAY + 0.5);
    gint64 epoch = self->from_1904 ? UNIX_DAY_FROM_1904 : UNIX_DAY;
    if (!self->from_1904 && days < 60)
        epoch--; /* Excel counts a 29 February 1900 */
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(seconds - epoch * DAY);
    if (!moment)
        return false;
    const char *dated = seconds % DAY ? "%F %T" : "%F";
    g_autofree char *text = g_date_time_format(moment, days < 1 ? "%T" : dated);
    g_string_append(out, text);
    return true;
}

void workbook_append_number(const workbook *self, const char *stored, size_t style, GString *out) {
    guint8 shown = style < self->styles->len ? self->styles->data[style] : 0;
    char *end = NULL, digits[G_ASCII_DTOSTR_BUF_SIZE];
    double value = g_ascii_strtod(stored, &end);
    if (end != stored && shown == STYLE_DATE && append_date(self, value, out))
        return;
    size_t size = strlen(stored);
    bool whole = size && strspn(stored, "0123456789") == size;
    for (; whole && shown != STYLE_DATE && size < shown; size++)
        g_string_append_c(out, '0');
    /* Excel stores 0.1 as 0.10000000000000001, and shows 15 digits. */
    bool as_stored = whole || end == stored || *end;
    g_string_append(out,
                    as_stored ? stored : g_ascii_formatd(digits, sizeof digits, "%.15g", value));
}

#include "read/office/workbook.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

/* A style below these is the number of digits to which zeros pad a number. */
enum { MOST_ZEROS = 30, STYLE_DATE, STYLE_TIME, STYLE_DURATION };

typedef struct loader {
    workbook *book;
    relationships related;
    char formats[1 << 16]; /* by a number format's id: its style plus 1, or 0 if it is built in */
    bool in_text, in_formats, in_cell_styles;
} loader;

size_t workbook_index(bagwise_text digits) {
    size_t value = 0;
    for (size_t i = 0; i < bw_min(digits.size, 9) && is_digit(digits.data[i]); i++)
        value = 10 * value + (size_t)(digits.data[i] - '0');
    return value;
}

static void start_in_workbook(void *state, const xml_element *element) {
    enum { MOST_SHEETS = 10000, LONGEST_NAME = 1024 };
    loader *self = state;
    workbook *book = self->book;
    if (element->depth == 1) {
        book->is_strict = span_is(xml_value(element, "conformance"), "strict");
    } else if (xml_is(element, "workbookPr")) {
        book->from_1904 |= span_in(xml_value(element, "date1904"), "1 true");
    } else if (xml_is(element, "sheet") && book->sheets.count < MOST_SHEETS) {
        bagwise_text name = xml_value(element, "name"), visibility = xml_value(element, "state");
        const char *usual =
            store_format(&book->names, "xl/worksheets/sheet%zu.xml", book->sheets.count + 1);
        const char *part = related_by_id(&self->related, element, usual);
        sheet_entry sheet = {name.size < LONGEST_NAME ? store_keep(&book->names, name).data : "",
                             store_keep(&book->names, bw_text_of(part)).data,
                             visibility.size && !span_is(visibility, "visible")};
        PUSH(book->sheets, sheet);
        book->last_sheet_id =
            bw_max(book->last_sheet_id, workbook_index(xml_value(element, "sheetId")));
    }
}

static void start_in_strings(void *state, const xml_element *element) {
    loader *self = state;
    if (xml_is(element, "rPh")) /* how to say it */
        xml_skip(element);
    self->in_text = xml_is(element, "t");
}

static void end_in_strings(void *state, const xml_element *element) {
    loader *self = state;
    self->in_text = false;
    if (xml_is(element, "si"))
        PUSH(self->book->string_ends, (uint32_t)self->book->strings.count);
}

static void text_in_strings(void *state, bagwise_text text) {
    loader *self = state;
    if (self->in_text)
        bw_put_text(&self->book->strings, text);
}

/* In a format's code, y and d show a date, h and s a time, and m either. In brackets they count on
 * past a day's end. */
static char style_of_code(bagwise_text code) {
    if (span_count(code, '0') == code.size)
        return (char)bw_min(code.size, MOST_ZEROS);
    bool date = false, time = false, either = false;
    while (code.size) {
        char letter = to_lower(*code.data);
        code = span_after(code, 1);
        if (letter == '[' && span_in(span_take_until(&code, ']'), "h hh m mm s ss"))
            return STYLE_DURATION;
        if (letter == '"')
            span_take_until(&code, '"');
        if (letter == '\\' || letter == '_' || letter == '*')
            code = span_after(code, code.size > 0);
        date |= letter == 'y' || letter == 'd';
        time |= letter == 'h' || letter == 's';
        either |= letter == 'm';
    }
    return (char)(time && !date ? STYLE_TIME : date || either ? STYLE_DATE : 0);
}

/* The built-in formats are listed in ECMA-376, part 1, 18.8.30. */
static char style_of_builtin(size_t id) {
    if (id == 46)
        return STYLE_DURATION;
    if ((id >= 18 && id <= 21) || id == 45 || id == 47)
        return STYLE_TIME;
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? STYLE_DATE
                                                                                      : 0;
}

static void start_in_styles(void *state, const xml_element *element) {
    loader *self = state;
    size_t id = workbook_index(xml_value(element, "numFmtId"));
    if (element->depth == 2) {
        self->in_formats = xml_is(element, "numFmts");
        self->in_cell_styles = xml_is(element, "cellXfs");
    } else if (self->in_formats && xml_is(element, "numFmt") && id < sizeof self->formats) {
        self->formats[id] = (char)(style_of_code(xml_value(element, "formatCode")) + 1);
    } else if (self->in_cell_styles && xml_is(element, "xf")) {
        bool is_own = id < sizeof self->formats && self->formats[id];
        char style = (char)(is_own ? self->formats[id] - 1 : style_of_builtin(id));
        bw_put_bytes(&self->book->styles, &style, 1);
    }
}

bool workbook_load(workbook *self, const zip *package, bagwise_error *error) {
    static const xml_handler sheets = {.start = start_in_workbook},
                             styles = {.start = start_in_styles},
                             strings = {start_in_strings, end_in_strings, text_in_strings};
    if (!office_identify(&self->file, package, error) || !office_convert(&self->file, error))
        return false;
    package = &self->file.package;
    const char *main_part = bw_buffer_string(&self->file.main_part);
    loader state = {.book = self};
    const relationships *related = &state.related;
    bool ok = relationships_read(&state.related, package, main_part, error) &&
              xml_parse(package, main_part, sheets, &state, NULL, error) &&
              xml_parse(package, related_by_type(related, "styles", "xl/styles.xml"), styles,
                        &state, &self->styles, error) &&
              xml_parse(package, related_by_type(related, "sharedStrings", "xl/sharedStrings.xml"),
                        strings, &state, &self->strings, error);
    relationships_release(&state.related);
    return ok;
}

void workbook_release(workbook *self) {
    office_release(&self->file);
    BW_RELEASE(self->sheets);
    store_release(&self->names);
    bagwise_buffer_release(&self->strings);
    BW_RELEASE(self->string_ends);
    bagwise_buffer_release(&self->styles);
}

bool workbook_string(const workbook *self, size_t index, bagwise_text *string) {
    if (index >= self->string_ends.count)
        return false;
    size_t start = index ? self->string_ends.items[index - 1] : 0;
    *string = (bagwise_text){bw_buffer_text(&self->strings).data + start,
                             self->string_ends.items[index] - start};
    return true;
}

static bool append_moment(const workbook *self, double days, char style, bagwise_buffer *out) {
    enum { DAY = 86400, YEAR = 366, LAST_DAY = 2958465, UNIX_DAY = 25569, UNIX_DAY_1904 = 24107 };
    if (!(fabs(days) < LAST_DAY))
        return false;
    int64_t seconds = (int64_t)(fabs(days) * DAY + 0.5);
    /* A time of day that lies in the calendar's first year was meant as a length of time. */
    if (style == STYLE_DURATION || (style == STYLE_TIME && days < YEAR) ||
        (days >= 0 && days < 1)) {
        bw_format(out, "%s%02" PRId64 ":%02d:%02d", days < 0 ? "-" : "", seconds / 3600,
                  (int)(seconds / 60 % 60), (int)(seconds % 60));
        return true;
    }
    /* Excel counts a 29 February 1900. */
    int64_t epoch = self->from_1904 ? UNIX_DAY_1904 : UNIX_DAY - (days < 60);
    struct tm moment;
    if (days < 0 || !gmtime_r(&(time_t){seconds - epoch * DAY}, &moment))
        return false;
    char text[32];
    bw_put_bytes(out, text, strftime(text, sizeof text, seconds % DAY ? "%F %T" : "%F", &moment));
    return true;
}

void workbook_append_number(const workbook *self, const char *stored, size_t style,
                            bagwise_buffer *out) {
    char shown = (char)(style < self->styles.count ? self->styles.items[style] : 0);
    size_t size = strlen(stored);
    bool whole = strspn(stored, "0123456789") == size;
    char *end = NULL, digits[32];
    double value = 0;
    bool is_number =
        (!whole || shown > MOST_ZEROS) && bw_read_double(stored, &value, &end) && !*end;
    if (is_number && shown > MOST_ZEROS && append_moment(self, value, shown, out))
        return;
    for (; whole && shown <= MOST_ZEROS && size < (size_t)shown; size++)
        bw_put(out, "0");
    /* Excel stores 0.1 as 0.10000000000000001, and shows 15 digits. */
    bw_put(out, is_number && !whole && bw_write_double(digits, sizeof digits, 15, value) ? digits
                                                                                         : stored);
}

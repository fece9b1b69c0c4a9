/* Chooses a workbook's sheet, and reads it as a table. */
#include "read/office/sheet.h"
#include "read/table/dialect.h"
#include "read/table/header.h"
#include "read/table/table.h"

typedef enum sheet_rank { SHEET_EMPTY, SHEET_NOTES, SHEET_GRID, SHEET_KNOWN_NAMES } sheet_rank;

static const sheet_entry *sheet_at(const workbook *book, size_t index) {
    return &g_array_index(book->sheets, sheet_entry, index);
}

static void list_sheet(GString *list, const sheet_entry *sheet) {
    g_string_append_printf(list, "%s\"%s\"", list->len ? ", " : "", sheet->name);
}

static const sheet_entry *find_given(const input *self, const workbook *book, read_error *error) {
    const char *given = self->options->sheet;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < book->sheets->len; i++) {
        if (g_ascii_strcasecmp(given, sheet_at(book, i)->name) == 0)
            return sheet_at(book, i);
        list_sheet(list, sheet_at(book, i));
    }
    guint64 number;
    if (g_ascii_string_to_unsigned(given, 10, 1, book->sheets->len, &number, NULL))
        return sheet_at(book, number - 1);
    fail(error, self->name, 0, "there is no sheet \"%s\"; --sheet takes one of %s", given,
         list->str);
    return NULL;
}

static bool rank_sheet(const input *self, const workbook *book, const sheet_entry *sheet,
                       sheet_rank *rank, read_error *error) {
    enum { ROWS = 50 };
    g_autoptr(stream) csv = sheet_open(book, sheet, error);
    read_text head;
    if (!csv || !stream_peek(csv, BATCH_SIZE, 0, &head, error))
        return false;
    g_auto(grid) rows = grid_new();
    dialect_read(&(csv_dialect){',', false, 2}, head, ROWS, &rows, NULL);
    size_t header = header_find(&rows, self->options), height = grid_height(&rows);
    if (header != NO_HEADER && header + 1 < height &&
        header_known_names(&rows, header, self->options) >= 2)
        *rank = SHEET_KNOWN_NAMES;
    else if (height > 1 && (grid_usual_width(&rows, 0) > 1 || height == ROWS))
        *rank = SHEET_GRID;
    else
        *rank = height ? SHEET_NOTES : SHEET_EMPTY;
    return true;
}

static const sheet_entry *find_obvious(const input *self, const workbook *book, read_error *error) {
    const sheet_entry *best = sheet_at(book, 0);
    sheet_rank top = SHEET_EMPTY;
    size_t rivals = 0;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; book->sheets->len > 1 && i < book->sheets->len; i++) {
        const sheet_entry *sheet = sheet_at(book, i);
        sheet_rank rank = SHEET_EMPTY;
        if (!sheet->hidden && !rank_sheet(self, book, sheet, &rank, error))
            return NULL;
        if (rank > top) {
            top = rank;
            best = sheet;
            rivals = 0;
            g_string_truncate(list, 0);
        }
        if (rank == top && rank != SHEET_EMPTY) {
            rivals++;
            list_sheet(list, sheet);
        }
    }
    if (rivals <= 1)
        return best;
    fail(error, self->name, 0, "the table could be on any of the sheets %s; choose with --sheet",
         list->str);
    return NULL;
}

static void release_workbook(void *book) {
    workbook_clear(book);
    g_free(book);
}

static bool open_xlsx(input *self, read_error *error) {
    /* The workbook lies under its sheet in the stack of streams, so that they close together. */
    static const stream_layer holder = {.release = release_workbook};
    zip package;
    if (!zip_of_input(self, &package, error))
        return false;
    workbook *book = g_new(workbook, 1);
    self->stream = stream_stack(self->stream, &holder, book);
    if (!workbook_load(book, &package, error))
        return false;
    if (!book->sheets->len)
        return fail(error, self->name, 0, "it has no sheets; open it and save it again");
    const sheet_entry *sheet =
        self->options->sheet ? find_given(self, book, error) : find_obvious(self, book, error);
    stream *csv = sheet ? sheet_open(book, sheet, error) : NULL;
    if (!csv)
        return false;
    csv->below = self->stream;
    self->stream = csv;
    self->encoding.marked = true; /* without which Excel would misread the CSV's accents */
    g_autofree char *kind = g_strdup_printf("xlsx sheet \"%s\"", sheet->name);
    return table_open(self, kind, error);
}

const format xlsx_format = {.description = "a workbook",
                            .open = open_xlsx,
                            .fill = table_fill,
                            .decode = table_decode,
                            .annotate = table_annotate,
                            .release = table_release,
                            .has_labels = true};

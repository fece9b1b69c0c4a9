/* Chooses a workbook's sheet, and reads it as a table. */
#include "os/threads.h"
#include "read/office/sheet.h"
#include "read/table/table.h"

/* It lies under its sheet in the stack of streams, so that they close together. */
typedef struct opened_workbook {
    workbook book;
    const sheet_entry *sheet;
    cell_ranges merges;
    bw_mutex lock; /* over `added` */
    added_cells added;
} opened_workbook;

static void release_workbook(void *data) {
    opened_workbook *self = data;
    workbook_release(&self->book);
    BW_RELEASE(self->merges);
    BW_RELEASE(self->added.rows);
    bagwise_buffer_release(&self->added.texts);
}

static const stream_layer holder = {NULL, sizeof(opened_workbook), release_workbook};

static opened_workbook *workbook_of(const input *self) {
    const stream *each = self->stream;
    while (each->layer != &holder)
        each = each->below;
    return each->state;
}

static void list_sheet(bagwise_buffer *list, const sheet_entry *sheet) {
    bw_format(list, "%s\"%s\"", list->count ? ", " : "", sheet->name);
}

static const sheet_entry *find_given(const input *self, const workbook *book,
                                     bagwise_error *error) {
    const char *given = self->options->sheet;
    SCOPED_BUFFER list = {0};
    for (size_t i = 0; i < book->sheets.count; i++) {
        if (span_is_caseless(bw_text_of(given), book->sheets.items[i].name))
            return &book->sheets.items[i];
        list_sheet(&list, &book->sheets.items[i]);
    }
    size_t number = span_number(bw_text_of(given));
    if (number >= 1 && number <= book->sheets.count)
        return &book->sheets.items[number - 1];
    fail(error, self->name, 0, "there is no sheet \"%s\"; `sheet` takes one of %s", given,
         bw_buffer_string(&list));
    return NULL;
}

/* The one visible sheet that is most like a table. */
static const sheet_entry *find_obvious(const input *self, const workbook *book,
                                       bagwise_error *error) {
    const sheet_entry *best = book->sheets.items;
    int top = 0;
    size_t rivals = 0;
    SCOPED_BUFFER list = {0};
    for (size_t i = 0; book->sheets.count > 1 && i < book->sheets.count; i++) {
        const sheet_entry *sheet = &book->sheets.items[i];
        if (sheet->hidden)
            continue;
        SCOPED_STREAM *csv = sheet_open(book, sheet, NULL, 0, error);
        bagwise_text head;
        if (!csv || !stream_peek(csv, BATCH_SIZE, 0, &head, error) || !stream_check(csv, error))
            return NULL;
        int likeness = (int)table_likeness(head, self->options);
        if (likeness > top) {
            top = likeness;
            best = sheet;
            rivals = list.count = 0;
        }
        if (likeness == top && top > 0) {
            rivals++;
            list_sheet(&list, sheet);
        }
    }
    if (rivals <= 1)
        return best;
    fail(error, self->name, 0, "the table could be on any of the sheets %s; choose with `sheet`",
         bw_buffer_string(&list));
    return NULL;
}

/* A name that is merged down over a second row of the header must not be repeated as a label. So
 * the header is first looked for with no merges filled in. 0 if none is found. */
static size_t find_header_row(const input *self, const opened_workbook *opened) {
    bagwise_error ignored; /* a fault that matters is met again */
    input plain = {.options = self->options, .name = self->name, .format = self->format, .line = 1};
    plain.stream = sheet_open(&opened->book, opened->sheet, NULL, 0, &ignored);
    if (plain.stream)
        table_open(&plain, "", &ignored);
    size_t row = plain.state ? ((const table *)plain.state)->header_line : 0;
    stream_close(plain.stream);
    store_release(&plain.strings);
    return row;
}

static bool open_xlsx(input *self, bagwise_error *error) {
    zip package;
    if (!zip_of_input(self, &package, error) ||
        !stream_stack(&self->stream, stream_new(&holder, self->name, error)))
        return false;
    opened_workbook *opened = workbook_of(self);
    workbook *book = &opened->book;
    opened->lock = BW_MUTEX_INIT;
    if (!workbook_load(book, &package, error))
        return false;
    if (!book->sheets.count)
        return fail(error, self->name, 0, "it has no sheets; open it and save it again");
    opened->sheet =
        self->options->sheet ? find_given(self, book, error) : find_obvious(self, book, error);
    if (!opened->sheet || !sheet_find_merges(book, opened->sheet, &opened->merges, error))
        return false;
    size_t header_row = opened->merges.count ? find_header_row(self, opened) : 0;
    if (!stream_stack(&self->stream,
                      sheet_open(book, opened->sheet, &opened->merges, header_row, error)))
        return false;
    self->stream->live = false;
    /* Without a byte-order mark, Excel would misread the accents of a CSV file. */
    self->encoding.marked = !self->options->as_workbook;
    self->layout.is_workbook = true;
    self->is_partial = !self->options->as_workbook || book->file.conversion;
    const char *kind = book->file.conversion ? book->file.conversion->from : "xlsx";
    return table_open(
        self, store_format(&self->strings, "%s sheet \"%s\"", kind, opened->sheet->name), error);
}

static void add_row(added_cells *added, size_t row) {
    PUSH(added->rows, (added_row){row, added->texts.count});
}

static bool annotate_xlsx(const input *self, read_batch *batch, const bagwise_text *cells,
                          bagwise_error *error) {
    const read_options *options = self->options;
    if (!options->as_workbook)
        return table_annotate(self, batch, cells, error);
    if (batch->left_out)
        return fail_usage(error, "rows cannot be taken out of a workbook without breaking its "
                                 "formulas; with `keep`, write CSV");
    opened_workbook *opened = workbook_of(self);
    bagwise_buffer *texts = &opened->added.texts;
    bw_mutex_lock(&opened->lock);
    for (size_t i = 0; i < batch->records.count; i++) {
        add_row(&opened->added, batch->records.items[i].line);
        for (size_t column = 0; column < options->added_count; column++) {
            size_t at = texts->count;
            for (spell_cell(texts, options->added[column].kind, *cells++); at < texts->count; at++)
                if (!texts->items[at])
                    texts->items[at] = ' ';
            bw_put_bytes(texts, "", 1);
        }
    }
    bw_mutex_unlock(&opened->lock);
    return true;
}

static bool finish_xlsx(input *self, bagwise_buffer *out, bagwise_error *error) {
    const read_options *options = self->options;
    opened_workbook *opened = workbook_of(self);
    added_cells *added = &opened->added;
    if (!options->as_workbook || added->columns)
        return true;
    added->columns = options->added;
    added->width = options->added_count;
    added->sheet = options->added_sheet;
    const table *layout = self->state;
    added->text_column = layout->chosen.text.count ? 1 + *layout->chosen.text.items : 0;
    if ((added->header_row = layout->header_line)) {
        add_row(added, added->header_row);
        for (size_t i = 0; i < options->added_count; i++)
            bw_put_bytes(&added->texts, options->added[i].name, strlen(options->added[i].name) + 1);
    }
    return out_of_memory || added->texts.failed
               ? fail_memory(error)
               : sheet_write_back(&opened->book, opened->sheet, added, out, error);
}

const format xlsx_format = {.description = "a workbook",
                            .open = open_xlsx,
                            .cut = table_cut,
                            .decode = table_decode,
                            .annotate = annotate_xlsx,
                            .finish = finish_xlsx,
                            .has_labels = true,
                            .has_columns = true};

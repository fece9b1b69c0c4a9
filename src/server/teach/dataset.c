#include "server/teach/dataset.h"

#include "base/utf8.h"
#include "os/paths.h"
#include "read/table/csv.h"

#include <stdio.h>
#include <utf8proc.h>

enum {
    MOST_NAMINGS = 5,
    LISTED_BYTES = 2000,
    /* A common item has at least so many rows, and one in so many of them all. */
    COMMON_ROWS = 3,
    COMMON_ONE_IN = 500
};

static bagwise_status plan_download(dataset *self);

/* ---- Reading ---- */

typedef struct reading {
    reader *input;
    read_batch *batch;
    const read_record *records;
    size_t count;
} reading;

static bagwise_status start_reading(reading *self, const char *const *path,
                                    const read_options *options, bagwise_error *error) {
    BW_NEED(self->batch = read_batch_new());
    return reader_open(path, 1, options, &self->input, error);
}

/* False at the end, or once `*status` is a failure. */
static bool read_on(reading *self, bagwise_status *status, bagwise_error *error) {
    bool filled = false;
    return *status == BAGWISE_OK &&
           (*status = reader_fill(self->input, self->batch, &filled, error)) == BAGWISE_OK &&
           filled &&
           (*status = read_batch_decode(self->batch, &self->records, &self->count, error)) ==
               BAGWISE_OK;
}

static void end_reading(reading *self) {
    read_batch_free(self->batch);
    reader_close(self->input);
}

static bagwise_status visit_records(reading *from, record_visitor *visit, void *context,
                                    bagwise_error *error) {
    bagwise_status status = BAGWISE_OK;
    while (read_on(from, &status, error))
        for (size_t i = 0; i < from->count && status == BAGWISE_OK; i++)
            status = visit(context, &from->records[i], error);
    return status;
}

bagwise_status read_each_record(const char *path, const read_options *options,
                                record_visitor *visit, void *context, bagwise_error *error) {
    SCOPED(end_reading) reading from = {0};
    BW_TRY(start_reading(&from, &path, options, error));
    return visit_records(&from, visit, context, error);
}

/* ---- The items ---- */

/* Of the text in one case and one normal form, with single spaces and no full stop at the end. */
static bagwise_status hash_text(bagwise_text text, bw_wide_hash *hash) {
    utf8proc_uint8_t *folded = NULL;
    if (bw_ascii_prefix(text) == text.size) {
        BW_NEED(folded = malloc(text.size + 1));
        for (size_t i = 0; i < text.size; i++)
            folded[i] = (utf8proc_uint8_t)(text.data[i] |
                                           (text.data[i] >= 'A' && text.data[i] <= 'Z' ? ' ' : 0));
    } else {
        utf8proc_ssize_t size =
            utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size, &folded,
                         UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
        BW_NEED(size >= 0);
        text.size = (size_t)size;
    }
    size_t kept = 0;
    for (size_t i = 0; i < text.size; i++) {
        bool is_space = bw_is_ascii_space((char)folded[i]);
        if (!is_space || (kept && folded[kept - 1] != ' '))
            folded[kept++] = is_space ? ' ' : folded[i];
    }
    while (kept && (folded[kept - 1] == ' ' || folded[kept - 1] == '.'))
        kept--;
    *hash = bw_hash_bytes_wide(folded, kept, 0);
    free(folded);
    return BAGWISE_OK;
}

static int by_hash(const void *one, const void *other) {
    bw_wide_hash a = ((const dataset_item *)one)->hash, b = ((const dataset_item *)other)->hash;
    return a.low != b.low ? BW_ORDER(a.low, b.low) : BW_ORDER(a.high, b.high);
}

static int by_hash_and_place(const void *one, const void *other) {
    const dataset_item *a = one, *b = other;
    return by_hash(a, b) ? by_hash(a, b) : BW_ORDER(a->text.data, b->text.data);
}

bagwise_status dataset_find(const dataset *self, bagwise_text text, size_t *item) {
    dataset_item wanted = {.text = span_trim(text)};
    BW_TRY(hash_text(wanted.text, &wanted.hash));
    const dataset_item *found =
        bsearch(&wanted, self->items.items, self->items.count, sizeof wanted, by_hash);
    *item = found && wanted.text.size ? (size_t)(found - self->items.items) : BAGWISE_NONE;
    return BAGWISE_OK;
}

static bagwise_status add_record(void *context, const read_record *record, bagwise_error *error) {
    dataset *self = context;
    dataset_item item = {.text = span_trim(record->text), .rows = 1};
    self->is_table &= !record->source;
    if (item.text.size == 0)
        return BAGWISE_OK;
    if (self->bytes.count + item.text.size + self->rows * sizeof item > DATASET_MAX_BYTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "%s: it has over 1 GiB of text; teach on a part of it, and label the whole "
                       "with bagwise predict",
                       self->path);
    BW_TRY(hash_text(item.text, &item.hash));
    bw_put_text(&self->bytes, item.text);
    BW_NEED(!self->bytes.failed && BW_PUSH(self->items, item));
    self->rows++;
    return BAGWISE_OK;
}

static bagwise_status merge_copies(dataset *self) {
    dataset_item *items = self->items.items;
    for (size_t i = 0, at = 0; i < self->rows; at += items[i++].text.size)
        items[i].text.data = self->bytes.items + at;
    qsort(items, self->rows, sizeof *items, by_hash_and_place);
    size_t count = 1;
    for (size_t i = 1; i < self->rows; i++) {
        if (by_hash(&items[count - 1], &items[i]) == 0)
            items[count - 1].rows++;
        else
            items[count++] = items[i];
    }
    self->items.count = count;
    BW_NEED(self->texts = bw_allocate(count, sizeof *self->texts));
    for (size_t i = 0; i < count; i++)
        self->texts[i] = items[i].text;
    return BAGWISE_OK;
}

static void find_common_items(dataset *self) {
    dataset_item *items = self->items.items;
    while (self->common_count < MOST_COMMON_ITEMS) {
        dataset_item *best = NULL;
        for (dataset_item *each = items; each < items + self->items.count; each++)
            if (!each->is_common && (!best || each->rows > best->rows))
                best = each;
        if (!best || best->rows < bw_max(COMMON_ROWS, self->rows / COMMON_ONE_IN))
            return;
        best->is_common = true;
        self->common[self->common_count++] = (size_t)(best - items);
    }
}

/* What comes back is never compressed, and a workbook of any kind comes back as .xlsx. */
static void name_download(dataset *self, const read_layout *layout) {
    static const char *const kept[] = {".csv", ".tsv", ".jsonl", ".ndjson", ".json"};
    size_t end = strlen(self->path);
    while (end > 1 && self->path[end - 1] == '/')
        end--;
    const char *name = self->path + end;
    while (name > self->path && name[-1] != '/')
        name--;
    const char *stem_end = self->path + end, *extension = NULL;
    for (const char *dot = stem_end - 1; dot > name && !extension; dot--) {
        for (size_t i = 0; i < BW_LENGTH(kept); i++)
            if (span_is_caseless((bagwise_text){dot, 1 + strcspn(dot + 1, ".")}, kept[i]))
                extension = kept[i];
        if (*dot == '.' && (extension || stem_end == self->path + end))
            stem_end = dot;
    }
    bw_format(&self->download_name, "%.*s-labelled%s", (int)(stem_end - name), name,
              !self->is_table       ? ".csv"
              : layout->is_workbook ? ".xlsx"
              : layout->is_parquet  ? ".parquet"
              : extension           ? extension
                                    : ".txt");
}

static char *copy_of(const char *string) {
    return string ? bw_copy_text(string, strlen(string)) : NULL;
}

bagwise_status dataset_open(dataset *self, const char *path, const read_options *options,
                            bagwise_error *error) {
    *self = (dataset){.path = path, .reading = *options, .is_table = !options->split};
    if (strcmp(path, "-") == 0 || bw_path_is(path, BW_PIPE) || bw_path_is(path, BW_DEVICE))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "the download reads the input again, so it must be a file or a folder");
    SCOPED(end_reading) reading from = {0};
    BW_TRY(start_reading(&from, &self->path, &self->reading, error));
    BW_TRY(visit_records(&from, add_record, self, error));
    if (self->rows == 0)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "%s: it has no text to label", self->path);
    const read_layout *layout = reader_layouts(from.input, &(size_t){0});
    self->layout = copy_of(layout->description);
    self->doubt = copy_of(layout->doubt);
    self->text_columns = copy_of(layout->text_columns);
    BW_TRY(plan_download(self));
    bw_put_text(&self->columns, layout->grouping_columns);
    name_download(self, layout);
    BW_NEED(!self->download_name.failed && !self->columns.failed &&
            (self->text_columns || !layout->text_columns));
    BW_TRY(merge_copies(self));
    find_common_items(self);
    return BAGWISE_OK;
}

void dataset_close(dataset *self) {
    free(self->items.items);
    free(self->texts);
    free(self->layout);
    free(self->doubt);
    free(self->text_columns);
    bagwise_buffer_release(&self->columns);
    bagwise_buffer_release(&self->bytes);
    bagwise_buffer_release(&self->download_name);
}

/* ---- Giving it back ---- */

static const read_column added_columns[CELLS] = {{"category", READ_CELL_TEXT},
                                                 {"labelled_by", READ_CELL_TEXT},
                                                 {"confidence", READ_CELL_NUMBER}};

typedef struct annotation {
    download wanted;
    bagwise_buffer *out;
    BW_ARRAY(bagwise_text) cells;
    bagwise_buffer spellings;
} annotation;

static bagwise_status annotate_batch(annotation *self, const reading *from, bagwise_error *error) {
    BW_NEED(BW_RESERVE(self->cells, from->count * CELLS));
    self->spellings.count = 0;
    for (size_t i = 0; i < from->count; i++) {
        bagwise_text *cells = memset(&self->cells.items[i * CELLS], 0, CELLS * sizeof *cells);
        BW_TRY(self->wanted.label(self->wanted.context, from->records[i].text, cells, error));
        for (size_t cell = 0; cell < CELLS; cell++)
            bw_put_text(&self->spellings, cells[cell]);
    }
    const char *spelling = bw_buffer_string(&self->spellings);
    BW_NEED(!self->spellings.failed);
    for (size_t i = 0; i < from->count * CELLS; spelling += self->cells.items[i++].size)
        self->cells.items[i].data = spelling;
    bagwise_text output;
    BW_TRY(read_batch_annotate(from->batch, self->cells.items, &output, error));
    bw_put_text(self->out, output);
    return BAGWISE_OK;
}

static bagwise_status annotate_table(annotation *self, const dataset *data, bagwise_error *error) {
    char names[CELLS][32];
    read_column columns[CELLS];
    for (size_t i = 0; i < CELLS; i++) {
        (void)snprintf(names[i], sizeof names[i], data->naming > 1 ? "%s_%u" : "%s",
                       added_columns[i].name, data->naming);
        columns[i] = (read_column){names[i], added_columns[i].kind};
    }
    if (self->wanted.tags)
        columns[CELL_CATEGORY].kind = READ_CELL_LIST;
    read_options options = data->reading;
    options.added_sheet = self->wanted.summary;
    options.added = columns;
    options.added_count = CELLS;
    options.as_workbook = true;
    SCOPED(end_reading) reading from = {0};
    bagwise_status status = start_reading(&from, &data->path, &options, error);
    while (read_on(&from, &status, error))
        status = annotate_batch(self, &from, error);
    for (bagwise_text tail; status == BAGWISE_OK; bw_put_text(self->out, tail))
        if ((status = reader_finish_annotating(from.input, &tail, error)) || !tail.size)
            break;
    return status;
}

static void put_csv_cell(bagwise_buffer *out, bagwise_text text, const char *after) {
    if (text.size > 0)
        csv_append_guarded(out, text, ',');
    bw_put(out, after);
}

static bagwise_status list_record(void *context, const read_record *record, bagwise_error *error) {
    annotation *self = context;
    bagwise_text cells[CELLS] = {0};
    BW_TRY(self->wanted.label(self->wanted.context, record->text, cells, error));
    self->spellings.count = 0;
    if (record->source)
        bw_put(&self->spellings, record->source);
    else
        bw_format(&self->spellings, "%s:%llu", record->file, (unsigned long long)record->line);
    BW_NEED(!self->spellings.failed);
    put_csv_cell(self->out, bw_buffer_text(&self->spellings), ",");
    put_csv_cell(self->out, bw_text_cut(record->text, LISTED_BYTES), ",");
    self->spellings.count = 0;
    bw_put_text(&self->spellings, cells[CELL_CATEGORY]);
    self->spellings.count -= self->wanted.tags && self->spellings.count;
    for (size_t i = 0; i < self->spellings.count; i++)
        if (!self->spellings.items[i])
            self->spellings.items[i] = ';';
    cells[CELL_CATEGORY] = bw_buffer_text(&self->spellings);
    for (size_t cell = 0; cell < CELLS; cell++)
        put_csv_cell(self->out, cells[cell], cell + 1 < CELLS ? "," : "\r\n");
    return BAGWISE_OK;
}

bagwise_status dataset_annotate(const dataset *self, const download *wanted, bagwise_buffer *out,
                                bagwise_error *error) {
    annotation job = {.wanted = *wanted, .out = out};
    bagwise_status status;
    if (self->is_table) {
        status = annotate_table(&job, self, error);
    } else {
        bw_put(out, "\xef\xbb\xbfsource,text"); /* Excel needs the mark to read UTF-8 */
        for (size_t cell = 0; cell < CELLS; cell++)
            bw_format(out, ",%s", added_columns[cell].name);
        bw_put(out, "\r\n");
        status = read_each_record(self->path, &self->reading, list_record, &job, error);
    }
    free(job.cells.items);
    bagwise_buffer_release(&job.spellings);
    return status;
}

static bagwise_status leave_empty(void *context, bagwise_text text, bagwise_text cells[CELLS],
                                  bagwise_error *error) {
    (void)context, (void)text, (void)cells, (void)error;
    return BAGWISE_OK;
}

/* Tries the download now, so that an hour's labelling cannot end in a refusal. */
static bagwise_status plan_download(dataset *self) {
    for (self->naming = 1; self->is_table && self->naming <= MOST_NAMINGS; self->naming++) {
        SCOPED_BUFFER ignored = {0};
        bagwise_status status = dataset_annotate(self, &(download){.label = leave_empty}, &ignored,
                                                 &(bagwise_error){0});
        if (status == BAGWISE_OK || status == BAGWISE_ERROR_MEMORY)
            return status;
    }
    self->is_table = false;
    return BAGWISE_OK;
}

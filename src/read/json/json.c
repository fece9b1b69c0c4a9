/* JSON Lines, a JSON array, or one object that holds a table. */
#include "base/json.h"
#include "read/json/fields.h"
#include "read/json/reshape.h"
#include "read/json/split.h"
#include "read/table/columns.h"
#include "read/table/header.h"
#include "read/table/odd_rows.h"

enum { DEEPEST = 256 };

typedef struct json_layout {
    json_shape shape;
    bool has_header;      /* the first record is a list of names */
    bool splits_text;     /* each of the text's values is a document */
    bool closed;          /* the bytes so far end in "]"; for `fill` alone */
    bool has_kept;        /* some record of a filtered array has been written back */
    columns chosen;       /* by their places in `used` */
    BW_ARRAY(field) used; /* with no values */
} json_layout;

/* Goes through the records of some bytes. */
typedef struct cursor {
    const input *source;
    json_shape shape;
    bagwise_text rest, record;
    uint64_t line; /* on which `record` starts */
    json_tokener *tokener;
    json_object *value;
    bagwise_buffer mended, quoted;
} cursor;

static cursor cursor_at(const input *source, bagwise_text bytes, uint64_t offset, uint64_t line) {
    json_shape shape = ((const json_layout *)source->state)->shape;
    return (cursor){source,
                    shape,
                    offset ? bytes : json_skip_start(shape, bytes),
                    {bytes.data, 0},
                    .line = line};
}

static void release_cursor(cursor *self) {
    if (self->tokener)
        json_tokener_free(self->tokener);
    json_object_put(self->value);
    bagwise_buffer_release(&self->mended);
    bagwise_buffer_release(&self->quoted);
}

static bool advance(cursor *self) {
    const char *previous = self->record.data;
    self->record = json_take_record(&self->rest, self->shape);
    self->line += span_count(span_between(previous, self->record.data), '\n');
    return self->record.size > 0;
}

/* Sets `value`. `utf8` is the record, mended if need be. */
static bool parse(cursor *self, bagwise_text utf8, bagwise_error *error) {
    utf8 = json_quote_long_integers(utf8, &self->quoted);
    if (out_of_memory || (!self->tokener && !(self->tokener = json_tokener_new_ex(DEEPEST))))
        return fail_memory(error);
    json_tokener_reset(self->tokener);
    json_tokener_set_flags(self->tokener, JSON_TOKENER_STRICT);
    json_object_put(self->value);
    self->value = json_tokener_parse_ex(self->tokener, utf8.data, (int)utf8.size);
    enum json_tokener_error status = json_tokener_get_error(self->tokener);
    const char *cause = json_tokener_error_desc(status);
    char opener = self->shape.opener;
    if (*utf8.data != opener)
        cause = opener == '{' ? "it does not start with {" : "it is not like the first";
    else if (status == json_tokener_continue)
        cause = "it is cut short";
    else if (status == json_tokener_error_depth)
        cause = "it is nested over 256 deep, which is the limit";
    else if (self->value && json_tokener_get_parse_end(self->tokener) < utf8.size)
        cause = "more follows it on its line";
    else if (status == json_tokener_success)
        return self->value || fail_memory(error);
    /* A record may be the whole file, so the line is the fault's own. */
    utf8.size = status == json_tokener_continue
                    ? 0
                    : bw_min(utf8.size, json_tokener_get_parse_end(self->tokener));
    return fail(error, self->source->name, self->line + span_count(utf8, '\n'),
                "this is not a JSON %s (%s); give one object per line, or an array of objects",
                opener == '{' ? "object" : "record", cause);
}

static bool parse_sampled(cursor *self, bagwise_error *error) {
    self->mended.count = 0;
    encoding_mend(&self->mended, self->record);
    return parse(self, bw_buffer_text(&self->mended), error);
}

static size_t cut_records(const input *self, bagwise_text bytes) {
    json_shape shape = ((const json_layout *)self->state)->shape;
    bagwise_text body = self->offset ? bytes : json_skip_start(shape, bytes);
    size_t size = json_whole_records(body, shape);
    return size ? size + bytes.size - body.size : 0;
}

/* If the whole input is one object that holds a table, its rows take the input's place. */
static bool unwrap(input *self, bool *unwrapped, bagwise_error *error) {
    json_layout *layout = self->state;
    bagwise_text sample;
    bool complete;
    layout->shape = (json_shape){.opener = '{'};
    if (!input_sample(self, cut_records, &sample, &complete, error))
        return false;
    SCOPED(release_cursor) cursor at = cursor_at(self, sample, 0, 1);
    SCOPED_BUFFER lines = {0};
    if (!complete || !advance(&at) || span_trim(at.rest).size)
        return true;
    at.record = span_trim(at.record);
    if (!parse_sampled(&at, error) || !json_reshape(self, at.value, &lines, error))
        return false;
    if (!(*unwrapped = lines.count > 0))
        return true;
    stream_skip(self->stream, sample.size);
    layout->shape = (json_shape){*lines.items, .by_lines = true};
    return stream_unread(self->stream, bw_buffer_text(&lines), error);
}

/* A list of numbers keeps its brackets, by which its form is known. */
static void spell_field(const field *each, bagwise_buffer *out) {
    bw_put(out, each->has_figures ? "[" : "");
    field_join(each, each->has_figures ? "," : " ", out);
    bw_put(out, each->has_figures ? "]" : "");
}

/* Passes over bad records, the first of which sets `fault`. */
static bool read_sample(input *self, fields *found, grid *rows, bagwise_error *fault,
                        bagwise_error *error) {
    bagwise_text sample;
    if (!input_sample(self, cut_records, &sample, &rows->complete, error))
        return false;
    SCOPED(release_cursor) cursor at = cursor_at(self, sample, 0, 1);
    SCOPED_BUFFER cell = {0};
    while (grid_height(rows) < GRID_MAX_ROWS && found->plain_count <= MOST_KEYS && advance(&at)) {
        if (!parse_sampled(&at, error)) {
            if (out_of_memory)
                return false;
            *fault = fault->status ? *fault : *error;
            continue;
        }
        fields_read(found, at.value);
        grid_add_row(rows);
        for (size_t i = 0; i < found->all.count; i++, cell.count = 0) {
            spell_field(&found->all.items[i], &cell);
            if (cell.count)
                grid_set(rows, i, bw_buffer_text(&cell));
        }
    }
    rows->complete &= !advance(&at);
    return true;
}

/* Keeps the field for decoding, and renumbers it. */
static void use_field(input *self, const fields *found, size_t *index) {
    json_layout *layout = self->state;
    if (*index == NO_COLUMN)
        return;
    const field *each = &found->all.items[*index];
    for (*index = 0; *index < layout->used.count; ++*index)
        if (strcmp(layout->used.items[*index].path, each->path) == 0)
            return;
    field used = {store_keep(&self->strings, bw_text_of(each->path)).data, .is_map = each->is_map,
                  .has_twin = each->has_twin};
    PUSH(layout->used, used);
}

static bool settle_fields(input *self, const fields *found, bagwise_error *error) {
    json_layout *layout = self->state;
    columns *chosen = &layout->chosen;
    const field *text = &found->all.items[*chosen->text.items];
    layout->splits_text =
        chosen->text.count == 1 && text->is_list && !text->is_deep && name_is_examples(text->path);
    for (size_t i = 0; i < chosen->text.count; i++)
        use_field(self, found, &chosen->text.items[i]);
    for (size_t i = 0; i < chosen->labels.count; i++) {
        label_column *each = &chosen->labels.columns[i];
        use_field(self, found, &each->index);
        const char *dot = strrchr(each->name, '.');
        if (each->form == FORM_FLAG && dot && dot[1])
            each->name = dot + 1;
    }
    use_field(self, found, &chosen->labels.verdict);
    use_field(self, found, &chosen->labels.labeller);
    for (size_t i = 0; i < READ_EXTRAS; i++)
        if (self->options->extra_columns[i])
            use_field(self, found, &chosen->extras[i]);
    INPUT_KEEP(self, layout->used);
    return !self->options->added_count || (!layout->splits_text && layout->shape.opener != '"') ||
           fail_usage(error, "`annotate` adds to each record, but the texts of %s stand in a list",
                      self->name);
}

static bool choose_fields(input *self, const fields *found, const grid *rows, const char *kind,
                          bagwise_error *error) {
    json_layout *layout = self->state;
    bool keyed = layout->shape.opener == '{';
    if (!found->all.items)
        return fail(error, self->name, 0, "its records have no text; check `text-column`");
    layout->has_header = layout->shape.opener == '[' && header_find(rows, self->options) == 0;
    if (!keyed && !layout->has_header && !check_first_row(self, rows, NO_HEADER, 0, error))
        return false;
    SCOPED_BLOCK table_column *all = bw_allocate(found->all.count, sizeof *all);
    for (size_t i = 0; all && i < found->all.count; i++) {
        const field *each = &found->all.items[i];
        bool is_place = !keyed && span_number(bw_text_of(each->path)) != SIZE_MAX;
        all[i] = (table_column){!is_place            ? each->path
                                : layout->has_header ? grid_cell(rows, 0, i)
                                                     : "",
                                .is_deep = each->is_deep, .is_list = each->is_list};
    }
    column_set set = {all, found->all.count, rows, layout->has_header, keyed || layout->has_header};
    return columns_choose(self, &set, kind, &layout->chosen, error) &&
           settle_fields(self, found, error);
}

static bool open_json(input *self, bagwise_error *error) {
    const read_options *options = self->options;
    json_layout *layout = input_new_state(self, sizeof *layout, error);
    bagwise_text head;
    bool unwrapped = false, complete;
    if (!layout || !stream_peek(self->stream, BATCH_SIZE, 0, &head, error))
        return false;
    /* A pipe may have paused before it shows what its records are. */
    if (!self->stream->drained && head.size < SNIFF_SIZE && !memchr(head.data, '"', head.size) &&
        !input_sample(self, input_cut_lines, &head, &complete, error))
        return false;
    bool named_lines = word_in(self->extension.text, "jsonl ndjson");
    if (span_starts(span_trim(head), "{") && !named_lines &&
        (!unwrap(self, &unwrapped, error) ||
         !stream_peek(self->stream, BATCH_SIZE, 0, &head, error)))
        return false;
    if (!unwrapped)
        layout->shape = json_shape_of(head, named_lines || options->skip_bad);
    self->is_partial = unwrapped;
    self->layout.is_array = layout->shape.in_array;
    if (layout->shape.in_array && options->added_count && !self->alone)
        return fail_usage(error, "`annotate` writes one array back; give %s by itself", self->name);
    SCOPED(grid_release) grid rows = {0};
    SCOPED(fields_release) fields found = {.finding = options};
    bagwise_error fault = {0};
    if (!read_sample(self, &found, &rows, &fault, error))
        return false;
    if (found.plain_count > MOST_KEYS) {
        if (!options->text_columns || (input_needs_labels(self) && !options->label_column))
            return fail_as(BAGWISE_ERROR_LIMIT, error, self->name, 0,
                           "it has over 1,000 keys, which is the limit for finding the text and "
                           "the label; name those with `text-column` and `label-column`");
        grid_release(&rows);
        fields_release(&found);
        found = (fields){.finding = options, .only_given = true};
        if (!read_sample(self, &found, &rows, &fault, error))
            return false;
    }
    const char *kind = layout->shape.in_array ? "a JSON array" : "JSON Lines";
    /* A fault is met in its turn, if the other records are enough to go by. */
    bool ok = grid_height(&rows)
                  ? choose_fields(self, &found, &rows,
                                  unwrapped ? "a table in a JSON object" : kind, error)
                  : !fault.status;
    if (!ok && fault.status && !(options->skip_bad && grid_height(&rows)))
        *error = fault;
    return ok;
}

static read_status fill_json(input *self, read_batch *batch, bagwise_error *error) {
    json_layout *layout = self->state;
    read_status status = input_fill(self, batch, error);
    if (status == READ_MORE) {
        /* The last batch has any bracket that follows the last record. */
        SCOPED(release_cursor)
        cursor at = cursor_at(self, bw_buffer_text(&batch->raw), batch->offset, 0);
        const char *after = at.rest.data;
        while (batch->is_last && layout->shape.in_array && advance(&at))
            after = span_end(at.record);
        layout->closed = batch->is_last && span_count(span_between(after, span_end(at.rest)), ']');
    }
    if (status != READ_END || !layout->shape.in_array || layout->closed)
        return status;
    fail(error, self->name, self->line, "the array has no closing ], so the file is cut short");
    return READ_FAILED;
}

static bagwise_text keep_scratch(read_batch *batch) {
    return batch_utf8(batch, batch_keep(batch, bw_buffer_text(&batch->scratch)));
}

static bagwise_text text_at(const void *record, read_batch *batch, size_t index) {
    field_join(&((const fields *)record)->all.items[index], " ", batch_scratch(batch));
    return keep_scratch(batch);
}

/* As a table's cell would have it. */
static bagwise_text label_at(const void *record, read_batch *batch, size_t index) {
    const field *each = &((const fields *)record)->all.items[index];
    bagwise_text values = bw_buffer_text(&each->values);
    if (each->has_figures || span_count(values, '\0') > 1)
        spell_cell(batch_scratch(batch), READ_CELL_LIST, values);
    else
        field_join(each, "", batch_scratch(batch));
    return keep_scratch(batch);
}

static bool add_records(const json_layout *layout, read_batch *batch, const fields *record,
                        uint64_t line, bagwise_error *error) {
    const columns *chosen = &layout->chosen;
    read_record added = {.line = line};
    if (!layout->splits_text) {
        added.text = columns_text(chosen, batch, text_at, record);
        return columns_add_record(chosen, batch, label_at, record, &added, error);
    }
    for (bagwise_text rest = bw_buffer_text(&record->all.items->values); rest.size;) {
        added.text = batch_utf8(batch, batch_keep(batch, span_take_until(&rest, '\0')));
        if (!columns_add_record(chosen, batch, label_at, record, &added, error))
            return false;
    }
    return true;
}

static bool check_added(const cursor *at, bagwise_error *error) {
    const read_options *options = at->source->options;
    for (size_t i = 0; i < options->added_count; i++)
        if (json_object_object_get_ex(at->value, options->added[i].name, NULL))
            return columns_refuse_added(at->source, at->line, options->added[i].name, error);
    return true;
}

static bool decode_json(const input *self, read_batch *batch, bagwise_error *error) {
    const json_layout *layout = self->state;
    SCOPED(fields_release) fields record = {0};
    SCOPED(release_cursor)
    cursor at = cursor_at(self, bw_buffer_text(&batch->raw), batch->offset, batch->line);
    for (size_t i = 0; i < layout->used.count; i++)
        if (!BW_PUSH(record.all, layout->used.items[i]))
            return fail_memory(error);
    bool is_utf8 = batch->is_utf8;
    if (layout->has_header && !batch->offset)
        advance(&at);
    while (advance(&at)) {
        /* An escape may spell half of a character, so such a record is checked again. */
        batch->is_utf8 = is_utf8 && !span_find(at.record, "\\u");
        bool ok = parse(&at, batch_utf8(batch, at.record), error);
        if (ok && !check_added(&at, error))
            return batch_stop_at(batch, at.record.data);
        if (ok)
            fields_read(&record, at.value);
        if (!(ok && add_records(layout, batch, &record, at.line, error)) &&
            !batch_skip_bad(batch, at.record.data, at.line))
            return false;
    }
    return true;
}

/* `cells` is NULL for a header. */
static void append_added(read_batch *batch, const bagwise_text *cells, bool keyed, bool follows) {
    const read_options *options = batch->input->options;
    for (size_t i = 0; i < options->added_count; i++) {
        const read_column *added = &options->added[i];
        bagwise_buffer *value = batch_scratch(batch);
        if (keyed || !cells)
            bw_json_string(value, NULL, added->name);
        bw_put(&batch->output, i || follows ? ", " : "");
        bw_put_text(&batch->output, bw_buffer_text(value));
        if (!cells)
            continue;
        spell_cell_as_json(batch_scratch(batch), added->kind, cells[i]);
        bw_put(&batch->output, keyed ? ": " : "");
        bw_put_text(&batch->output, bw_buffer_text(value));
    }
}

/* The new values go into the record's own bytes, after its last one. */
static void append_record(read_batch *batch, const cursor *at, const bagwise_text *cells) {
    bagwise_text open = span_trim((bagwise_text){at->record.data, at->record.size - 1});
    bw_put_text(&batch->output, open);
    append_added(batch, cells, at->shape.opener == '{', open.size > 1);
    bw_put_text(&batch->output, span_between(span_end(open), span_end(at->record)));
}

/* An array that may lose records gets new commas. */
static void annotate_filtered_array(const input *self, read_batch *batch,
                                    const bagwise_text *cells) {
    json_layout *layout = self->state;
    SCOPED(release_cursor)
    cursor at = cursor_at(self, bw_buffer_text(&batch->raw), batch->offset, 0);
    bool follows = batch->left_out ? layout->has_kept : batch->offset > 0;
    bw_put(&batch->output, batch->offset ? "" : "[");
    for (bool header = layout->has_header && !batch->offset; advance(&at); header = false) {
        const bagwise_text *own = header ? NULL : batch_next_cells(batch, at.record.data, cells);
        if (!own && !header)
            continue;
        bw_put(&batch->output, follows ? ",\n" : "\n");
        append_record(batch, &at, own);
        follows = true;
    }
    if (batch->left_out)
        layout->has_kept = follows;
    bw_put(&batch->output, batch->is_last ? "\n]\n" : "");
}

static bool annotate_json(const input *self, read_batch *batch, const bagwise_text *cells,
                          bagwise_error *error) {
    (void)error;
    const json_layout *layout = self->state;
    if (layout->shape.in_array && (batch->left_out || self->options->skip_bad)) {
        annotate_filtered_array(self, batch, cells);
        return true;
    }
    bagwise_text rest = bw_buffer_text(&batch->raw);
    SCOPED(release_cursor) cursor at = cursor_at(self, rest, batch->offset, 0);
    for (bool header = layout->has_header && !batch->offset; advance(&at); header = false) {
        const bagwise_text *own = header ? NULL : batch_next_cells(batch, at.record.data, cells);
        bw_put_text(&batch->output, span_between(rest.data, at.record.data));
        rest = span_between(span_end(at.record), span_end(rest));
        if (own || header)
            append_record(batch, &at, own);
        while (!own && !header && rest.size && is_space(*rest.data))
            rest = span_after(rest, 1);
    }
    bw_put_text(&batch->output, rest);
    if (!self->alone && batch->is_last && batch->output.count &&
        span_end(bw_buffer_text(&batch->output))[-1] != '\n')
        bw_put(&batch->output, "\n");
    return true;
}

const format json_format = {.description = "JSON",
                            .open = open_json,
                            .cut = cut_records,
                            .fill = fill_json,
                            .decode = decode_json,
                            .annotate = annotate_json,
                            .is_text = true,
                            .has_labels = true,
                            .has_columns = true,
                            .can_join = true};

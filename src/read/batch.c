/* A batch on its way from bytes to records, and back to annotated bytes. */
#include "base/json.h"
#include "read/document/document.h"

read_batch *read_batch_new(void) {
    return bw_allocate_zeroed(1, sizeof(read_batch));
}

void read_batch_free(read_batch *batch) {
    if (!batch)
        return;
    BW_RELEASE(batch->raw);
    BW_RELEASE(batch->members);
    BW_RELEASE(batch->records);
    BW_RELEASE(batch->labels);
    BW_RELEASE(batch->skipped);
    BW_RELEASE(batch->scratch);
    BW_RELEASE(batch->output);
    store_release(&batch->strings);
    free(batch);
}

/* One huge document must not leave its mark on every batch that ever held one. */
static void empty_buffer(bagwise_buffer *buffer) {
    if (buffer->capacity > 8 * BATCH_SIZE || buffer->failed)
        bagwise_buffer_release(buffer);
    buffer->count = 0;
}

void batch_reset(read_batch *batch, const input *source) {
    batch->input = source;
    batch->line = batch->offset = batch->on_disk = 0;
    batch->is_last = batch->has_bad_bytes = false;
    batch->members.count = batch->records.count = batch->labels.count = batch->labels_taken = 0;
    batch->skipped.count = 0;
    batch->left_out = NULL;
    empty_buffer(&batch->raw);
    empty_buffer(&batch->scratch);
    empty_buffer(&batch->output);
    store_release(&batch->strings);
}

bagwise_buffer *batch_scratch(read_batch *batch) {
    batch->scratch.count = 0;
    return &batch->scratch;
}

bagwise_text batch_utf8(read_batch *batch, bagwise_text bytes) {
    if (batch->is_utf8 || bw_is_utf8(bytes))
        return bytes;
    SCOPED_BUFFER text = {0};
    encoding_mend(&text, bytes);
    batch->has_bad_bytes = true;
    return store_take(&batch->strings, &text);
}

void batch_add_class(read_batch *batch, bagwise_text label) {
    label = span_trim(label);
    if (label.size)
        PUSH(batch->labels, label);
}

void batch_add_label(read_batch *batch, bagwise_text label) {
    const read_options *options = batch->input->options;
    if (options->labels == READ_LABELS_IGNORED)
        return;
    const char *separator = options->label_separator, *at;
    while (separator && (at = span_find(label, separator))) {
        batch_add_class(batch, span_between(label.data, at));
        label = span_between(at + strlen(separator), span_end(label));
    }
    batch_add_class(batch, label);
}

void batch_add(read_batch *batch, read_record record) {
    const char *given = batch->input->options->label;
    if (given && batch->labels.count == batch->labels_taken)
        batch_add_label(batch, bw_text_of(given));
    record.label_count = batch->labels.count - batch->labels_taken;
    batch->labels_taken = batch->labels.count;
    if (!record.file)
        record.file = batch->input->name;
    if (batch->has_bad_bytes)
        input_omit(batch->input, OMIT_BAD_BYTES, record.file, record.line);
    batch->has_bad_bytes = false;
    PUSH(batch->records, record);
}

bool batch_add_unlabelled(read_batch *batch, omission_kind why, read_record record) {
    const read_options *options = batch->input->options;
    batch->labels.count = batch->labels_taken;
    if (options->labels == READ_LABELS_REQUIRED && !options->added_count)
        input_omit(batch->input, why, batch->input->name, record.line);
    else
        batch_add(batch, record);
    return true;
}

void batch_add_member(read_batch *batch, member file) {
    file.name = batch_keep(batch, bw_text_of(file.name)).data;
    if (file.label)
        file.label = batch_keep(batch, bw_text_of(file.label)).data;
    batch->on_disk += file.in_batch ? 0 : file.size;
    PUSH(batch->members, file);
}

size_t read_batch_size(const read_batch *batch) {
    return batch->raw.count + batch->on_disk;
}

bool batch_has_enough_members(const read_batch *batch) {
    enum { MOST_MEMBERS = 128 };
    return read_batch_size(batch) >= BATCH_SIZE || batch->members.count >= MOST_MEMBERS ||
           out_of_memory;
}

bool batch_stop_at(read_batch *batch, const char *bad) {
    batch->raw.count = (size_t)(bad - batch->raw.items);
    return false;
}

bool batch_skip_bad(read_batch *batch, const char *start, uint64_t line) {
    batch->labels.count = batch->labels_taken;
    batch->has_bad_bytes = false;
    if (!batch->input->options->skip_bad || out_of_memory)
        return batch_stop_at(batch, start);
    input_omit(batch->input, OMIT_MALFORMED, batch->input->name, line);
    return BW_PUSH(batch->skipped, start);
}

/* The labels' array moves as it grows, so records point into it only once it is whole. */
static bool finish_records(read_batch *batch, bagwise_error *error) {
    for (size_t i = 0, at = 0; i < batch->records.count; i++) {
        read_record *record = &batch->records.items[i];
        if (record->text.size > RECORD_LIMIT)
            return fail_too_large(error, record->file, record->line);
        if (record->label_count)
            record->labels = &batch->labels.items[at];
        at += record->label_count;
    }
    return true;
}

bool batch_decode(read_batch *batch, bagwise_error *error) {
    const input *source = batch->input;
    const char *unit = source->options->keywords ? "keywords" : source->options->split;
    batch->is_utf8 = source->format->is_text && bw_is_utf8(bw_buffer_text(&batch->raw));
    bool whole = source->format->decode(source, batch, error);
    if (finish_records(batch, error) && (!unit || split_records(batch, unit, error)) &&
        !out_of_memory)
        return whole;
    batch->records.count = batch->raw.count = 0;
    return false;
}

bagwise_status read_batch_decode(read_batch *batch, const read_record **records, size_t *count,
                                 bagwise_error *error) {
    bagwise_status status = STATUS_OF(!batch->input || batch_decode(batch, error), error);
    *records = batch->records.items;
    *count = batch->records.count;
    return status;
}

const bagwise_text *batch_next_cells(read_batch *batch, const char *start,
                                     const bagwise_text *cells) {
    while (batch->skipped_passed < batch->skipped.count &&
           batch->skipped.items[batch->skipped_passed] <= start)
        if (batch->skipped.items[batch->skipped_passed++] == start)
            return NULL;
    size_t record = batch->records_passed++;
    return batch->left_out && batch->left_out[record]
               ? NULL
               : cells + record * batch->input->options->added_count;
}

bool read_batch_leave_out(read_batch *batch, const bool *left_out) {
    batch->left_out = left_out;
    return batch->input && batch->input->layout.is_array;
}

void spell_cell(bagwise_buffer *out, read_cell_kind kind, bagwise_text cell) {
    if (kind != READ_CELL_LIST) {
        bw_put_text(out, cell);
        return;
    }
    bw_put(out, "[");
    while (cell.size)
        bw_json_text(out, NULL, span_take_until(&cell, '\0'));
    bw_put(out, "]");
}

void spell_cell_as_json(bagwise_buffer *out, read_cell_kind kind, bagwise_text cell) {
    if (kind == READ_CELL_TEXT && cell.size)
        bw_json_text(out, NULL, cell);
    else
        spell_cell(out, kind, cell.size || kind == READ_CELL_LIST ? cell : bw_text_of("null"));
}

/* Joined files may differ in their encodings, so those come back in UTF-8. */
static bool annotate(read_batch *batch, const bagwise_text *cells, bagwise_text *output,
                     bagwise_error *error) {
    const input *source = batch->input;
    batch->output.count = batch->records_passed = batch->skipped_passed = 0;
    if (source->encoding.marked && batch->offset == 0 && source->alone &&
        !(source->layout.is_workbook && source->options->as_workbook))
        bw_put(&batch->output, BYTE_ORDER_MARK);
    if (!source->format->annotate(source, batch, cells, error))
        return false;
    *output = bw_buffer_text(&batch->output);
    if (!batch->charset || !source->alone)
        return true;
    bool written =
        encoding_append_as(batch_scratch(batch), *output, batch->charset, source->name, error);
    *output = bw_buffer_text(&batch->scratch);
    return written;
}

bagwise_status read_batch_annotate(read_batch *batch, const bagwise_text *cells,
                                   bagwise_text *output, bagwise_error *error) {
    *output = bw_text_of("");
    return STATUS_OF(!batch->input || !batch->raw.count || annotate(batch, cells, output, error),
                     error);
}

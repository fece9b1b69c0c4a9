/* Turns a filled batch into records, on any thread. */
#include "base/utf8.h"
#include "read/document/split.h"
#include "read/open/open.h"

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

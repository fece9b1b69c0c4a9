/* Parquet, through pyarrow: helper.py gives the rows as JSON Lines, and takes the answers back. */
#include "base/error.h"
#include "base/helper.h"
#include "base/json.h"
#include "read/input.h"

typedef struct helpers {
    bw_helper reading, writing;
    bw_mutex lock; /* over `writing`, until all the answers are given */
} helpers;

static bool succeeded(bagwise_status status, const char *name, bagwise_error *error) {
    return bw_locate(error, status, name) == BAGWISE_OK;
}

static read_status pull_rows(stream *self, bagwise_buffer *out, size_t wanted,
                             bagwise_error *error) {
    const helpers *state = self->state;
    size_t got;
    if (!succeeded(bw_helper_read(&state->reading, out->items + out->count, wanted, &got, error),
                   self->name, error))
        return READ_FAILED;
    out->count += got;
    return got ? READ_MORE : READ_END;
}

static void release_helpers(void *data) {
    helpers *state = data;
    bw_child_stop(&state->reading.child);
    bw_child_stop(&state->writing.child);
}

static bool start(const input *self, bw_helper *helper, const char *job, bagwise_error *error) {
    helper->name = "parquet";
    const char *const arguments[] = {job, self->path, NULL};
    return succeeded(bw_helper_start(helper, arguments, error), self->name, error);
}

static bool send(const input *self, const bagwise_buffer *lines, bagwise_error *error) {
    helpers *state = self->stream->state;
    if (out_of_memory)
        return fail_memory(error);
    bw_mutex_lock(&state->lock);
    bagwise_status status = bw_helper_write(&state->writing, bw_buffer_text(lines), error);
    bw_mutex_unlock(&state->lock);
    return succeeded(status, self->name, error);
}

static bool start_writing(const input *self, helpers *state, bagwise_error *error) {
    SCOPED_BUFFER line = {0};
    bw_put(&line, "[");
    for (size_t i = 0; i < self->options->added_count; i++) {
        bw_put(&line, i ? ",[" : "[");
        bw_json_string(&line, NULL, self->options->added[i].name);
        bw_format(&line, ",%d]", (int)self->options->added[i].kind);
    }
    bw_put(&line, "]\n");
    return start(self, &state->writing, "annotate", error) && send(self, &line, error);
}

static bool open_parquet(input *self, bagwise_error *error) {
    static const stream_layer layer = {pull_rows, sizeof(helpers), release_helpers};
    if (!self->rereadable || self->stream->below)
        return fail(error, self->name, 0,
                    "Parquet is read from its end, so it cannot be piped or packed; give the file");
    if (!stream_stack(&self->stream, stream_new(&layer, self->name, error)))
        return false;
    helpers *state = self->stream->state;
    state->lock = BW_MUTEX_INIT;
    self->layout.is_parquet = true;
    self->extension = (file_extension){"jsonl"};
    if (!start(self, &state->reading, "read", error) ||
        (self->options->added_count && !start_writing(self, state, error)) ||
        !json_format.open(self, error))
        return false;
    const char *columns = strchr(self->layout.description, ',');
    self->layout.description = store_format(&self->strings, "Parquet%s", columns ? columns : "");
    return true;
}

static bool decode_parquet(const input *self, read_batch *batch, bagwise_error *error) {
    return json_format.decode(self, batch, error);
}

static bool annotate_parquet(const input *self, read_batch *batch, const bagwise_text *cells,
                             bagwise_error *error) {
    const read_options *options = self->options;
    bagwise_buffer *lines = batch_scratch(batch);
    for (size_t i = 0; i < batch->records.count; i++) {
        const bagwise_text *own = batch_next_cells(batch, NULL, cells);
        if (!own)
            continue;
        bw_put(lines, "{\"row\":");
        bw_put_integer(lines, batch->records.items[i].line);
        for (size_t place = 0; place < options->added_count; place++) {
            bw_format(lines, ",\"%zu\":", place);
            spell_cell_as_json(lines, options->added[place].kind, own[place]);
        }
        bw_put(lines, "}\n");
    }
    return send(self, lines, error);
}

static bool finish_parquet(input *self, bagwise_buffer *out, bagwise_error *error) {
    const helpers *state = self->stream->state;
    bw_child_end_input(&state->writing.child);
    if (!bw_reserve(out, BATCH_SIZE))
        return fail_memory(error);
    return succeeded(bw_helper_read(&state->writing, out->items, BATCH_SIZE, &out->count, error),
                     self->name, error);
}

const format parquet_format = {.description = "Parquet",
                               .open = open_parquet,
                               .cut = input_cut_lines,
                               .decode = decode_parquet,
                               .annotate = annotate_parquet,
                               .finish = finish_parquet,
                               .has_labels = true,
                               .has_columns = true};

#include "document.h"
#include "zip.h"

bool member_is_hidden(const char *name) {
    return *name == '.';
}
void member_add(read_batch *batch, member file) {
    file.name = batch_keep(batch, span_of(file.name)).data;
    if (file.label)
        file.label = batch_keep(batch, span_of(file.label)).data;
    g_array_append_val(batch->members, file);
}
bool member_batch_is_full(const read_batch *batch, size_t size) {
    return size >= BATCH_SIZE || batch->members->len >= 128;
}
bool member_decode_all(const input *self, read_batch *batch, read_error *error) {
    (void)self;
    for (size_t i = 0; i < batch->members->len; i++) {
        const member *file = &g_array_index(batch->members, member, i);
        g_autoptr(stream) source = stream_open(file->name, file->name, error);
        if (!source || !stream_read_all(source, g_string_truncate(batch->scratch, 0), error))
            return false;
        if (file->label)
            batch_add_label(batch, batch_utf8(batch, span_of(file->label)));
        read_text text = batch_utf8(batch, batch_keep(batch, span_in(batch->scratch)));
        batch_add(batch, (read_record){.text = text, .file = file->name, .source = file->name});
    }
    return true;
}
static bool refuse(input *self, read_error *error) {
    return fail(error, self->name, 0, "this format is not read yet");
}
bool zip_identify(const zip *package, zip_content *content, read_error *error) {
    (void)content;
    return fail(error, package->name, 0, "this format is not read yet");
}
const format json_format = {.open = refuse, .has_labels = true},
             xlsx_format = {.open = refuse, .has_labels = true},
             document_format = {.open = refuse, .has_labels = true},
             mail_format = {.open = refuse, .has_labels = true},
             mbox_format = {.open = refuse, .has_labels = true},
             archive_format = {.open = refuse, .has_labels = true};

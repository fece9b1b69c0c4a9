#include "input/corpus.h"

#include "input/pipeline.h"

static bagwise_text copy_text(char **room, bagwise_text text) {
    bagwise_text copy = {*room, text.size};
    memcpy(*room, text.data, text.size);
    *room += text.size;
    *(*room)++ = '\0';
    return copy;
}

/* One allocation holds a document's labels, then all its strings. */
bool corpus_hold(corpus *self, const read_record *record, const char *where, uint64_t number) {
    size_t size = record->text.size + strlen(where) + 2;
    for (size_t i = 0; i < record->label_count; i++)
        size += sizeof(bagwise_text) + record->labels[i].size + 1;
    bagwise_text *labels = bw_arena_allocate(&self->memory, size, 1);
    if (!labels)
        return false;
    char *room = (char *)(labels + record->label_count);
    for (size_t i = 0; i < record->label_count; i++)
        labels[i] = copy_text(&room, record->labels[i]);
    bagwise_document copy = {copy_text(&room, record->text), labels, record->label_count,
                             record->chosen};
    self->count++;
    return BW_PUSH(self->documents, copy) && BW_PUSH(self->texts, copy.text) &&
           BW_PUSH(self->places, copy_text(&room, bw_text_of(where)).data) &&
           BW_PUSH(self->numbers, number);
}

static bool hold_batch(void *context, worker *from) {
    for (size_t i = 0; i < from->count; i++) {
        const read_record *record = &from->records[i];
        if (selection_takes(from->takes, record) &&
            !corpus_hold(context, record, place_of(record).text, from->records_before + i + 1))
            return allocated(false, &from->why);
    }
    return true;
}

static bool note_tags(void *context, bool tags, bagwise_error *why) {
    (void)why;
    ((corpus *)context)->tags = tags;
    return true;
}

bool corpus_read(invocation *call, selection takes, corpus *self) {
    job task = {.activity = "Reading",
                .takes = takes,
                .model = self->model,
                .context = self,
                .start = note_tags,
                .emit = hold_batch};
    return pipeline_run(call, &task);
}

void corpus_free(corpus *self) {
    BW_RELEASE(self->documents);
    BW_RELEASE(self->texts);
    BW_RELEASE(self->places);
    BW_RELEASE(self->numbers);
    bw_arena_release(&self->memory);
}

bool corpus_succeeded(const corpus *self, bagwise_status status, bagwise_error *why) {
    bool blamed = status != BAGWISE_OK && why->document < self->count;
    return succeeded(status, blamed ? self->places.items[why->document] : NULL, why);
}

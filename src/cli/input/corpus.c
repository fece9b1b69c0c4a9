#include "input/corpus.h"

#include <stdlib.h>

#include "input/pipeline.h"

static bagwise_text copy_text(char **room, bagwise_text text) {
    bagwise_text copy = {*room, text.size};
    *room = mempcpy(*room, text.data, text.size);
    *(*room)++ = '\0';
    return copy;
}

/* One allocation holds a document's labels, then all its strings. */
static bool hold(held *self, const read_record *record, bagwise_text place) {
    size_t size = record->text.size + place.size + 2;
    for (size_t i = 0; i < record->label_count; i++)
        size += sizeof(bagwise_text) + record->labels[i].size + 1;
    bagwise_text *labels = malloc(size);
    if (!labels)
        return false;
    char *room = (char *)(labels + record->label_count);
    for (size_t i = 0; i < record->label_count; i++)
        labels[i] = copy_text(&room, from_reader(record->labels[i]));
    self->place = copy_text(&room, place).data;
    self->document = (bagwise_document){copy_text(&room, from_reader(record->text)), labels,
                                        record->label_count};
    return true;
}

static bool hold_batch(void *context, worker *from) {
    corpus *self = context;
    for (size_t i = 0; i < from->count; i++) {
        if (!selection_takes(self->takes, &from->records[i]))
            continue;
        from->scratch.count = 0;
        record_place(&from->scratch, &from->records[i]);
        held *added = bw_extend(&self->storage, sizeof *added);
        self->documents = (void *)self->storage.items;
        if (!allocated(added && hold(added, &from->records[i], bw_buffer_text(&from->scratch)),
                       &from->why))
            return false;
        added->number = from->records_before + i + 1;
        self->count++;
    }
    return true;
}

bool corpus_read(invocation *call, selection takes, corpus *self) {
    self->takes = takes;
    job task = {.activity = "Reading", .takes = takes, .context = self, .emit = hold_batch};
    return pipeline_run(call, &task);
}

void corpus_free(corpus *self) {
    for (size_t i = 0; i < self->count; i++)
        free((void *)self->documents[i].document.labels);
    bagwise_buffer_release(&self->storage);
}

/* Where the document that the library blames came from, or NULL. */
static const char *blamed_place(const corpus *self, const bagwise_document *chosen, size_t blamed) {
    for (size_t i = 0; blamed != BAGWISE_NONE && i < self->count; i++)
        if (self->documents[i].document.text.data == chosen[blamed].text.data)
            return self->documents[i].place;
    return NULL;
}

bool corpus_train(invocation *call, const corpus *self, const bagwise_options *options,
                  corpus_filter *filter, const void *context, bagwise_model **model) {
    bagwise_document *chosen = calloc(self->count, sizeof *chosen);
    if (!allocated(chosen, &call->why))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        chosen[count] = self->documents[i].document;
        count += !filter || filter(context, i, &chosen[count]);
    }
    bagwise_error *error = &call->why;
    bagwise_trainer *trainer = NULL;
    bagwise_status status = bagwise_trainer_new(options, &trainer, error);
    if (status == BAGWISE_OK)
        status = bagwise_trainer_add(trainer, chosen, count, call->threads, error);
    if (status == BAGWISE_OK)
        status = bagwise_trainer_finish(trainer, call->threads, model, error);
    if (status != BAGWISE_OK)
        blame(&call->why, blamed_place(self, chosen, error->document));
    bagwise_trainer_free(trainer);
    free(chosen);
    return status == BAGWISE_OK;
}

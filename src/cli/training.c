#include "training.h"

#include "input/pipeline.h"
#include "models.h"

/* Lays the batch out in `scratch`: room for a document for each record, then their labels. */
static bagwise_document *gather(worker *self, size_t *count) {
    size_t label_count = 0;
    for (size_t i = 0; i < self->count; i++)
        label_count += self->records[i].label_count;
    bagwise_document *documents = bw_extend(&self->scratch, self->count * sizeof(bagwise_document) +
                                                                label_count * sizeof(bagwise_text));
    if (!allocated(documents, &self->why))
        return NULL;
    bagwise_text *labels = (bagwise_text *)(documents + self->count);
    for (size_t i = 0; i < self->count; i++) {
        const read_record *record = &self->records[i];
        if (!selection_takes(TAKE_LEARNABLE, record))
            continue;
        documents[(*count)++] =
            (bagwise_document){from_reader(record->text), labels, record->label_count};
        for (size_t j = 0; j < record->label_count; j++)
            *labels++ = from_reader(record->labels[j]);
    }
    return documents;
}

/* Always false. */
static bool blame_record(worker *self) {
    size_t index = 0;
    for (size_t i = 0; i < self->count; i++)
        if (selection_takes(TAKE_LEARNABLE, &self->records[i]) && index++ == self->why.document)
            return record_failure(&self->records[i], &self->why);
    return false;
}

/* Once one batch has failed, the trainer gives that error to all, earlier ones included. The batch
 * at fault, which can name the record, reports it in its turn, or else finishing does. */
static bool is_another_batchs(const bagwise_error *error) {
    return error->document == BAGWISE_NONE && error->status != BAGWISE_ERROR_MEMORY;
}

static bool add_batch(void *trainer, worker *self) {
    size_t count = 0;
    const bagwise_document *documents = gather(self, &count);
    return documents &&
           (bagwise_trainer_add(trainer, documents, count, 1, &self->why) == BAGWISE_OK ||
            is_another_batchs(&self->why) || blame_record(self));
}

static bool forget_batch(void *trainer, worker *self) {
    size_t count = 0;
    const bagwise_document *documents = gather(self, &count);
    return documents &&
           (bagwise_trainer_forget(trainer, documents, count, &self->why) == BAGWISE_OK ||
            blame_record(self));
}

/* Where inputs differ, the name that sorts first stays, as it does in a merge. */
static bool note_column(bagwise_trainer *trainer, const reader *input, bool label,
                        bagwise_error *why) {
    size_t count = 0;
    const read_layout *layouts = reader_layouts(input, &count);
    const char *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = label ? layouts[i].label_column : layouts[i].text_columns;
        if (name && (!first || strcmp(name, first) < 0))
            first = name;
    }
    const char *key = label ? BAGWISE_NOTE_LABEL_COLUMN : BAGWISE_NOTE_TEXT_COLUMN;
    return !first || succeeded(bagwise_trainer_set_note(trainer, key, first, why), key, why);
}

static bool note_columns(void *trainer, const reader *input, bagwise_error *why) {
    return note_column(trainer, input, false, why) && note_column(trainer, input, true, why);
}

bool training_read(invocation *call, lesson kind, bagwise_trainer *trainer,
                   const bagwise_model *earlier) {
    bool forgetting = kind == LESSON_FORGET;
    const char *separator = call->values[OPTION_LABEL_SEPARATOR];
    job task = {.activity = forgetting ? "Forgetting" : "Learning",
                .takes = TAKE_LEARNABLE,
                .model = earlier,
                .context = trainer,
                .work = forgetting ? NULL : add_batch,
                .emit = forgetting ? forget_batch : NULL,
                .finish = kind == LESSON_FIRST ? note_columns : NULL};
    return pipeline_run(call, &task) &&
           (kind != LESSON_FIRST || !separator ||
            succeeded(bagwise_trainer_set_note(trainer, BAGWISE_NOTE_LABEL_SEPARATOR, separator,
                                               &call->why),
                      BAGWISE_NOTE_LABEL_SEPARATOR, &call->why));
}

bool training_finish(invocation *call, bagwise_trainer *trainer, bagwise_model **model) {
    progress_step(&call->progress, "Building the model");
    return succeeded(bagwise_trainer_finish(trainer, call->threads, model, &call->why),
                     call->model_path, &call->why);
}

#include "training.h"

#include "input/pipeline.h"
#include "mapping.h"

/* Only the input can say whether a new model is a tagger. */
static bool start_trainer(void *context, bool tags, bagwise_error *why) {
    training *self = context;
    return self->trainer ||
           ((!tags || bagwise_options_set(self->options, "tags", "true", why) == BAGWISE_OK) &&
            bagwise_trainer_new(self->options, &self->trainer, why) == BAGWISE_OK);
}

typedef bagwise_status run_step(training *self, const read_record *first,
                                bagwise_document *documents, size_t count, bagwise_error *why);

/* A folder may hold mail and other files, so this takes a run of one kind at a time. A record that
 * is marked as a correction is a run by itself. */
static bool take_runs(training *self, worker *from, run_step *step) {
    size_t count = 0, first = 0;
    bagwise_document *documents = worker_documents(from, &count);
    const read_record *next = from->records, *end = next + from->count;
    while (documents && next < end) {
        const read_record *leader = next;
        size_t run = 0;
        do
            run += from->all_taken || selection_takes(from->takes, next);
        while (++next < end && next->is_mail == leader->is_mail && !leader->correction &&
               !next->correction);
        if (run > 0 && step(self, leader, documents + first, run, &from->why) != BAGWISE_OK) {
            from->why.document += from->why.document == BAGWISE_NONE ? 0 : first;
            return worker_blame(from);
        }
        first += run;
    }
    return documents != NULL;
}

/* Once one batch has failed, the trainer gives that error to all, earlier ones included. The batch
 * at fault, which can name the record, reports it in its turn, or else finishing does. */
static bagwise_status add(training *self, const read_record *record, bagwise_document *documents,
                          size_t count, bagwise_error *why) {
    bagwise_status status = record->correction
                                ? BAGWISE_OK
                                : bagwise_trainer_add(self->trainer, documents, count, 1, why);
    return status == BAGWISE_ERROR_MEMORY || why->document != BAGWISE_NONE ? status : BAGWISE_OK;
}

static bool add_batch(void *context, worker *from) {
    return take_runs(context, from, add);
}

/* A folder holds all the mail that came, and not only what the model got wrong. */
static bool is_in_mail_folder(const invocation *call, const read_record *record) {
    const char *input = call->input_count ? call->inputs[0] : "-";
    return record->is_mail && (call->input_count > 1 || record->line > 0 ||
                               (strcmp(input, "-") != 0 && strcmp(input, record->file) != 0));
}

static bagwise_status change(training *self, const read_record *record, bagwise_document *documents,
                             size_t count, bagwise_error *why) {
    self->has_mail |= record->is_mail;
    if (self->kind == LESSON_CORRECT || (self->kind == LESSON_CORRECT_MAIL && record->is_mail)) {
        self->corrected = true;
        bool chosen = self->kind == LESSON_CORRECT && !is_in_mail_folder(self->call, record);
        for (size_t i = 0; i < count; i++)
            documents[i].chosen = chosen;
        return bagwise_trainer_correct(self->trainer, documents, count, &self->counts, why);
    }
    if (record->correction && self->kind != LESSON_FORGET)
        return bw_report(why, corpus_hold(&self->corrections, record, record->file, 0)
                                  ? BAGWISE_OK
                                  : BAGWISE_ERROR_MEMORY);
    self->counts.added += count;
    if (self->kind == LESSON_FORGET)
        return bagwise_trainer_forget(self->trainer, documents, count, why);
    return self->kind == LESSON_ADD /* which add_batch has done */
               ? BAGWISE_OK
               : bagwise_trainer_add(self->trainer, documents, count, self->call->threads, why);
}

/* In input order, since a later correction overrules an earlier one. */
static bool change_batch(void *context, worker *from) {
    return take_runs(context, from, change);
}

static bool add_keywords(void *context, worker *from) {
    const training *self = context;
    size_t count = 0;
    const bagwise_document *keywords = worker_documents(from, &count);
    return keywords && (bagwise_trainer_add_keywords(self->trainer, keywords, count, &from->why) ==
                            BAGWISE_OK ||
                        worker_blame(from));
}

static bool add_unlabelled(void *context, worker *from) {
    const training *self = context;
    size_t count = 0;
    const bagwise_document *documents = worker_documents(from, &count);
    bagwise_text *texts = bw_extend(&from->scratch, count * sizeof *texts);
    if (!documents || !allocated(texts, &from->why))
        return false;
    for (size_t i = 0; i < count; i++)
        texts[i] = documents[i].text;
    bagwise_status status =
        self->kind == LESSON_FORGET
            ? bagwise_trainer_forget_unlabelled(self->trainer, texts, count, &from->why)
            : bagwise_trainer_add_unlabelled(self->trainer, texts, count, 1, &from->why);
    return status == BAGWISE_OK || worker_blame(from);
}

/* Where inputs differ, the name that sorts first stays, as it does in a merge. */
static const char *first_column(const reader *input, bool label) {
    size_t count = 0;
    const read_layout *layouts = reader_layouts(input, &count);
    const char *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = label ? layouts[i].label_column : layouts[i].text_columns;
        if (name && (!first || strcmp(name, first) < 0))
            first = name;
    }
    return first;
}

static bool note(const training *self, const char *key, const char *value, bagwise_error *why) {
    return !value || succeeded(bagwise_trainer_set_note(self->trainer, key, value, why), key, why);
}

static bool note_columns(void *context, reader *input, bagwise_error *why) {
    training *self = context;
    const char *text = first_column(input, false);
    self->text_columns = text ? bw_copy_text(text, strlen(text)) : NULL;
    if (text && !allocated(self->text_columns, why))
        return false;
    return note(self, BAGWISE_NOTE_TEXT_COLUMN, text, why) &&
           note(self, BAGWISE_NOTE_LABEL_COLUMN, first_column(input, true), why) &&
           note(self, BAGWISE_NOTE_LABEL_SEPARATOR, self->call->values[OPTION_LABEL_SEPARATOR],
                why);
}

static bool read_labelled(training *self) {
    job task = {.activity = self->kind == LESSON_FORGET ? "Forgetting" : "Learning",
                .takes = TAKE_LEARNABLE,
                .may_be_empty = self->earlier && self->kind != LESSON_FORGET,
                .model = self->earlier,
                .context = self,
                .start = start_trainer,
                .work = self->kind == LESSON_ADD ? add_batch : NULL,
                .emit = change_batch,
                .finish = self->earlier ? NULL : note_columns};
    const corpus *held = &self->corrections;
    bagwise_error *why = &self->call->why;
    if (!pipeline_run(self->call, &task))
        return false;
    self->corrected |= held->count > 0;
    return !held->count ||
           corpus_succeeded(held,
                            bagwise_trainer_correct(self->trainer, held->documents.items,
                                                    held->count, &self->counts, why),
                            why);
}

/* The input options describe the documents, and not this table. */
static bool read_keywords(training *self, const char *path) {
    read_options how = {.labels = READ_LABELS_REQUIRED,
                        .keywords = true,
                        .label_separator = self->call->values[OPTION_LABEL_SEPARATOR]};
    job task = {.activity = "Reading keywords",
                .noun = "keyword",
                .takes = TAKE_LEARNABLE,
                .path = path,
                .how = &how,
                .context = self,
                .start = start_trainer,
                .emit = add_keywords};
    return pipeline_run(self->call, &task);
}

/* They overrule the documents, so they come later. The input options are not about this file. */
static bool read_corrections(training *self, const char *path) {
    read_options how = {.labels = READ_LABELS_REQUIRED,
                        .format = "jsonl",
                        .text_columns = "text",
                        .label_column = "label"};
    job task = {.activity = "Correcting",
                .noun = "correction",
                .takes = TAKE_TEXT,
                .may_be_empty = true,
                .path = path,
                .how = &how,
                .context = self,
                .emit = change_batch};
    self->kind = LESSON_CORRECT;
    return pipeline_run(self->call, &task);
}

/* Beside a labelled INPUT, the options that describe a file's layout are about that one. */
static bool read_unlabelled(training *self, const char *path, bool alone) {
    job task = {.activity = "Reading unlabelled text",
                .noun = "unlabelled document",
                .takes = TAKE_TEXT,
                .model = self->earlier,
                .path = path,
                .context = self,
                .work = add_unlabelled,
                .finish = alone && !self->earlier ? note_columns : NULL};
    read_options how = pipeline_read_options(self->call, &task);
    if (!alone)
        how =
            (read_options){.labels = how.labels,
                           .encoding = how.encoding,
                           .language = how.language,
                           .split = how.split,
                           .skip_bad = how.skip_bad,
                           .trusts_first_row = true,
                           .expected_text_columns =
                               self->text_columns ? self->text_columns : how.expected_text_columns};
    task.how = &how;
    return pipeline_run(self->call, &task);
}

bool training_read(training *self) {
    const invocation *call = self->call;
    const char *keywords = call->values[OPTION_KEYWORDS], *pool = call->values[OPTION_UNLABELLED];
    const char *corrections = call->values[OPTION_CORRECTIONS];
    bool labelled = call->input_count > 0 || call->values[OPTION_TEXT] || !(keywords || pool);
    return (!labelled || read_labelled(self)) && (!keywords || read_keywords(self, keywords)) &&
           (!corrections || read_corrections(self, corrections)) &&
           (!pool || read_unlabelled(self, pool, !labelled));
}

bool training_lock(training *self, const char *path) {
    self->path = path;
    return succeeded(bagwise_lock_new(path, &self->lock, &self->call->why), path, &self->call->why);
}

bool training_finish(training *self) {
    invocation *call = self->call;
    progress_step(&call->log, "Building the model");
    return succeeded(bagwise_trainer_finish(self->trainer, call->threads, &self->made, &call->why),
                     call->model_path, &call->why);
}

bool training_save(training *self) {
    OWNED(bagwise_lock) *lock = self->lock;
    self->lock = NULL;
    return mapping_check() && succeeded(bagwise_lock_save(lock, self->made, &self->call->why),
                                        self->path, &self->call->why);
}

void training_free(training *self) {
    bagwise_lock_free(self->lock);
    bagwise_model_free(self->made);
    bagwise_trainer_free(self->trainer);
    bagwise_model_free(self->earlier);
    bagwise_options_free(self->options);
    corpus_free(&self->corrections);
    free(self->text_columns);
}

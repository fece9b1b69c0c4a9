#include "input/pipeline.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "arguments.h"
#include "base/parallel.h"
#include "models.h"
#include "os/system.h"
#include "os/threads.h"
#include "output/numbers.h"

enum {
    INPUT_IN_FLIGHT = 32 << 20,  /* one batch may be larger */
    OUTPUT_IN_FLIGHT = 16 << 20, /* shared among the workers */
    LARGE_BATCH = 4 << 20,       /* the room that a larger one took is not kept for the next */
};

struct pipeline {
    invocation *call;
    const job *task;
    atomic_bool failed;
    worker *workers;
    size_t worker_count;

    bw_mutex reading; /* guards this group */
    reader *input;
    bool ended;
    uint64_t tickets;

    bw_mutex encoding; /* is held by the batch that has all the threads */

    bw_mutex ordering; /* guards this group */
    bw_condition turn_passed;
    uint64_t turn, in_flight;
    worker *idle;
    worker **waiting; /* for their turn, at ticket % worker_count */

    account account; /* belongs to the batch whose turn it is */
};

/* ---- Reading -------------------------------------------------------------------------------- */

/* NULL once a batch has failed. The last to fall idle is used first, as its memory is warm. */
static worker *claim_worker(pipeline *line) {
    bw_mutex_lock(&line->ordering);
    while ((!line->idle || line->in_flight > INPUT_IN_FLIGHT) && !line->failed)
        bw_condition_wait(&line->turn_passed, &line->ordering);
    worker *claimed = line->failed ? NULL : line->idle;
    if (claimed)
        line->idle = claimed->next_idle;
    bw_mutex_unlock(&line->ordering);
    return claimed;
}

static void weigh_batch(worker *self, uint64_t bytes) {
    if (bytes <= self->weight)
        return;
    bw_mutex_lock(&self->owner->ordering);
    self->owner->in_flight += bytes - self->weight;
    self->weight = bytes;
    bw_mutex_unlock(&self->owner->ordering);
}

/* NULL at the end. Each batch starts a thread, but for a first one that may be the only one. */
static worker *take_batch(pipeline *line, bw_team *team) {
    bw_mutex_lock(&line->reading);
    worker *self = line->ended ? NULL : claim_worker(line);
    bool filled = false;
    if (self) {
        self->batch = self->batch ? self->batch : read_batch_new();
        self->count = self->answered = 0;
        self->worked = allocated(self->batch, &self->why) &&
                       reader_fill(line->input, self->batch, &filled, &self->why) == BAGWISE_OK;
        filled = filled && self->worked;
        self = filled || !self->worked ? self : NULL;
    }
    line->ended = !filled;
    if (self) {
        self->ticket = line->tickets++;
        reader_progress(line->input, &self->bytes_read, &self->input_bytes);
        weigh_batch(self, filled ? read_batch_size(self->batch) : 0);
        if (filled && (self->ticket > 0 || self->input_bytes > 2 * self->bytes_read)) {
            bw_use_huge_heaps(line->call->threads);
            (void)bw_team_grow(team);
        }
    }
    bw_mutex_unlock(&line->reading);
    return self;
}

/* ---- Working -------------------------------------------------------------------------------- */

static bool prepare_scorer(worker *self, uint64_t text_bytes) {
    const bagwise_model *model = self->owner->task->model;
    /* Each thread announces the whole input, and so waits for any index that it calls for. */
    uint64_t coming = self->input_bytes == 0 ? text_bytes : !self->scorer ? self->input_bytes : 0;
    bagwise_status status = BAGWISE_OK;
    if (coming > 0)
        status = bagwise_model_expect(model, coming, self->owner->call->threads, &self->why);
    if (status == BAGWISE_OK && !self->scorer)
        status = bagwise_scorer_new(model, &self->scorer, &self->why);
    return succeeded(status, self->owner->call->model_path, &self->why);
}

/* One batch can keep an encoder busy for seconds. So it is first scored on all the threads, which
 * leaves its vectors in the encoder's memory. Twice as many wait on it, so that it never idles. A
 * text that is at fault is reported later. */
static bool encode_ahead(worker *self) {
    pipeline *line = self->owner;
    if (!bagwise_model_encoder(line->task->model) || line->call->threads == 1)
        return true;
    size_t count = 0;
    const bagwise_document *documents = worker_documents(self, &count);
    bagwise_text *texts =
        bw_extend(&self->scratch, count * (sizeof *texts + sizeof(bagwise_answer)));
    if (!documents || !allocated(texts, &self->why))
        return false;
    for (size_t i = 0; i < count; i++)
        texts[i] = documents[i].text;
    bw_mutex_lock(&line->encoding);
    bool done =
        !line->failed &&
        bagwise_predict(line->task->model, texts, count, 2 * line->call->threads,
                        (bagwise_answer *)(texts + count), NULL, &self->why) != BAGWISE_ERROR_IO;
    bw_mutex_unlock(&line->encoding);
    self->scratch.count = 0;
    return done;
}

/* Where the input breaks, the records before the bad one are still answered. */
static bool work_on_batch(worker *self) {
    const job *task = self->owner->task;
    bagwise_error broken;
    bool whole =
        read_batch_decode(self->batch, &self->records, &self->count, &broken) == BAGWISE_OK;
    if (whole || (task->takes == TAKE_ANY && self->count > 0)) {
        uint64_t text_bytes = 0;
        for (size_t i = 0; i < self->count; i++)
            text_bytes += self->records[i].text.size;
        weigh_batch(self, text_bytes);
        self->scratch.count = 0;
        self->all_taken = selection_takes_all(self->takes, self->records, self->count);
        if ((task->scores && !(prepare_scorer(self, text_bytes) && encode_ahead(self))) ||
            (task->work && !task->work(task->context, self)) ||
            !screen_compress(&self->out, &self->why))
            return false;
    }
    if (!whole)
        self->why = broken;
    return whole;
}

bagwise_document *worker_documents(worker *self, size_t *count) {
    self->documents.count = *count = 0;
    bagwise_document *documents = bw_extend(&self->documents, self->count * sizeof *documents);
    if (!allocated(documents, &self->why))
        return NULL;
    for (size_t i = 0; i < self->count; i++) {
        const read_record *record = &self->records[i];
        if (self->all_taken || selection_takes(self->takes, record))
            documents[(*count)++] = (bagwise_document){record->text, record->labels,
                                                       record->label_count, record->chosen};
    }
    return documents;
}

bool worker_blame(worker *self) {
    size_t index = 0;
    for (size_t i = 0; i < self->count; i++)
        if (selection_takes(self->takes, &self->records[i]) && index++ == self->why.document)
            return record_failure(&self->records[i], &self->why);
    return false;
}

/* ---- Emitting ------------------------------------------------------------------------------- */

static bool write_output(worker *self, bagwise_error *why) {
    if (self->out.text.count > 0 && self->out.terminal)
        progress_erase(&self->owner->call->log);
    return screen_flush(&self->out, why);
}

bool worker_wait_turn(worker *self) {
    pipeline *line = self->owner;
    bw_mutex_lock(&line->ordering);
    while (line->turn != self->ticket && !line->failed)
        bw_condition_wait(&line->turn_passed, &line->ordering);
    bw_mutex_unlock(&line->ordering);
    return !line->failed;
}

bool worker_answered(worker *self) {
    self->answered++;
    return self->out.text.count < self->output_held ||
           (worker_wait_turn(self) && write_output(self, &self->why));
}

/* Writes what the failed batch has answered, and says where that leaves the output. */
static void emit_failure(worker *self) {
    pipeline *line = self->owner;
    bagwise_error cause = self->why, ignored;
    line->call->why = cause;
    uint64_t written = line->account.records + self->answered;
    if (line->task->takes != TAKE_ANY || self->out.replacement || self->out.broken ||
        !write_output(self, &ignored) || written == 0)
        return;
    bw_describe(&line->call->why, cause.status, "%s; the output stops after %s", cause.message,
                counted(written, "document").text);
}

static bool emit_batch(worker *self) {
    pipeline *line = self->owner;
    const job *task = line->task;
    self->records_before = line->account.records;
    if (!self->worked || (task->emit && !task->emit(task->context, self)) ||
        !write_output(self, &self->why)) {
        emit_failure(self);
        return false;
    }
    if (self->all_taken)
        account_count_taken(&line->account, self->count);
    else
        account_count(&line->account, line->call, self->records, self->count);
    /* Answers show their own progress, on the terminal or in a pager at the end of a pipe. */
    if (task->takes != TAKE_ANY || self->out.file || !task->scores)
        progress_update(&line->call->log, self->bytes_read, self->input_bytes, task->activity,
                        line->account.records);
    return true;
}

/* Another thread may be waiting on a pipe that stays open for ever, and nothing can call it back.
 * No file has been replaced while input is read, so leaving at once loses nothing. */
static void exit_if_reader_is_stuck(pipeline *line) {
    for (double deadline = bw_seconds() + 1; !bw_mutex_try_lock(&line->reading); bw_sleep(2))
        if (bw_seconds() > deadline) {
            screen_failure(&line->call->log, &line->call->why);
            _exit(EXIT_FAILURE);
        }
    bw_mutex_unlock(&line->reading);
}

static void release_memory(worker *self) {
    read_batch_free(self->batch);
    self->batch = NULL;
    bagwise_buffer_release(&self->documents);
    bagwise_buffer_release(&self->scratch);
    bagwise_buffer_release(&self->out.text);
}

/* Emits the batch if it is its turn, and then those that were waiting behind it. If not, leaves it
 * for the thread that is holding it up, so that a slow batch or core keeps no other idle. */
static void hand_in(worker *self) {
    pipeline *line = self->owner;
    bagwise_scorer *scorer = self->scorer;
    bool done = true;
    bw_mutex_lock(&line->ordering);
    if (self->ticket != line->turn) {
        line->waiting[self->ticket % line->worker_count] = self;
        self = NULL;
    }
    while (self && !line->failed) {
        bw_mutex_unlock(&line->ordering);
        self->scorer = scorer;
        done = emit_batch(self);
        if (self->weight > LARGE_BATCH)
            release_memory(self);
        bw_mutex_lock(&line->ordering);
        line->failed = !done;
        line->in_flight -= self->weight;
        self->weight = 0;
        self->next_idle = line->idle;
        line->idle = self;
        bw_condition_wake_all(&line->turn_passed);
        worker **next = &line->waiting[++line->turn % line->worker_count];
        self = *next;
        *next = NULL;
    }
    bw_mutex_unlock(&line->ordering);
    if (!done)
        exit_if_reader_is_stuck(line);
}

static void work_until_done(void *shared, bw_team *team, unsigned thread) {
    (void)thread;
    bagwise_scorer *scorer = NULL;
    for (worker *self; (self = take_batch(shared, team));) {
        self->scorer = scorer;
        self->worked = self->worked && work_on_batch(self);
        scorer = self->scorer;
        bool large = self->weight > LARGE_BATCH;
        hand_in(self);
        if (large) {
            bagwise_scorer_free(scorer);
            scorer = NULL;
        }
    }
    bagwise_scorer_free(scorer);
}

/* ---- The whole job -------------------------------------------------------------------------- */

read_options pipeline_read_options(const invocation *call, const job *task) {
    const char *const *values = call->values;
    read_options options = {.labels = READ_LABELS_REQUIRED,
                            .format = values[OPTION_FORMAT],
                            .text_columns = values[OPTION_TEXT_COLUMN],
                            .label_column = values[OPTION_LABEL_COLUMN],
                            .delimiter = values[OPTION_DELIMITER],
                            .encoding = values[OPTION_ENCODING],
                            .sheet = values[OPTION_SHEET],
                            .language = values[OPTION_LANGUAGE],
                            .label = values[OPTION_LABEL],
                            .label_separator = values[OPTION_LABEL_SEPARATOR],
                            .split = values[OPTION_SPLIT],
                            .header_rows = values[OPTION_HEADER_ROWS],
                            .skip_bad = values[OPTION_SKIP_BAD] != NULL,
                            .header = values[OPTION_HEADER] != NULL,
                            .no_header = values[OPTION_NO_HEADER] != NULL,
                            .text = values[OPTION_TEXT],
                            .text_name = "--text"};
    if (task->takes != TAKE_LABELLED && task->takes != TAKE_LEARNABLE)
        options.labels = task->takes == TAKE_ALL ? READ_LABELS_OPTIONAL : READ_LABELS_IGNORED;
    const bagwise_model *model = task->model;
    options.multilabel =
        model ? bagwise_model_summary(model).tagger : option_setting(call, "tags") != NULL;
    if (model) {
        options.expected_text_columns = bagwise_model_note(model, BAGWISE_NOTE_TEXT_COLUMN);
        options.expected_label_column = bagwise_model_note(model, BAGWISE_NOTE_LABEL_COLUMN);
        if (!options.label_separator)
            options.label_separator = bagwise_model_note(model, BAGWISE_NOTE_LABEL_SEPARATOR);
    }
    return options;
}

/* For a tagger, a record with no label is an example of none. */
static bool start_job(pipeline *line) {
    const job *task = line->task;
    bagwise_error *why = &line->call->why;
    bool tags = false;
    if (!task->path && (task->takes == TAKE_LABELLED || task->takes == TAKE_LEARNABLE)) {
        tags = task->model ? bagwise_model_summary(task->model).tagger
                           : option_setting(line->call, "tags") != NULL;
        if (!tags && !task->model && reader_has_tags(line->input, &tags, why) != BAGWISE_OK)
            return false;
    }
    line->account.takes = !tags ? task->takes : task->takes == TAKE_LABELLED ? TAKE_ALL : TAKE_TEXT;
    return !task->start || task->start(task->context, tags, why);
}

static bool run_workers(pipeline *line) {
    invocation *call = line->call;
    /* The spare ones let threads go on while a slow batch holds up the others' turns. */
    size_t count = call->threads + bw_max(2, call->threads / 2);
    line->workers = calloc(count, sizeof(worker));
    line->waiting = calloc(count, sizeof(worker *));
    if (!allocated(line->workers && line->waiting, &call->why))
        return false;
    for (; line->worker_count < count; line->worker_count++) {
        worker *added = &line->workers[line->worker_count];
        *added = (worker){.takes = line->account.takes,
                          .out = call->out,
                          .owner = line,
                          .next_idle = line->idle,
                          .output_held = OUTPUT_IN_FLIGHT / count};
        added->out.text = (bagwise_buffer){0};
        line->idle = added;
    }
    bw_team_run(call->threads, work_until_done, line);
    progress_erase(&call->log);
    return !line->failed;
}

static bagwise_text list_classes(const bagwise_model *model, bagwise_buffer *list) {
    for (size_t i = 0, count = model ? bagwise_model_summary(model).classes : 0; i < count; i++)
        bw_put_bytes(list, model_label(model, i), strlen(model_label(model, i)) + 1);
    return bw_buffer_text(list);
}

bool pipeline_run(invocation *call, const job *task) {
    read_options options = task->how ? *task->how : pipeline_read_options(call, task);
    SCOPED_BUFFER classes = {0};
    options.expected_labels = list_classes(task->model, &classes);
    pipeline line = {.call = call,
                     .task = task,
                     .reading = BW_MUTEX_INIT,
                     .encoding = BW_MUTEX_INIT,
                     .ordering = BW_MUTEX_INIT,
                     .turn_passed = BW_CONDITION_INIT,
                     .account = {.paths = task->path ? &task->path : call->inputs,
                                 .path_count = task->path ? 1 : call->input_count,
                                 .noun = task->noun ? task->noun : "document",
                                 .is_argument = options.text != NULL,
                                 .may_be_empty = task->may_be_empty}};
    const account *named = &line.account;
    if (named->path_count == 0 && !options.text && isatty(STDIN_FILENO))
        screen_line(&call->log, STYLE_FAINT, "Reading what you type. Ctrl-D ends it.");
    bool done = allocated(!classes.failed, &call->why) &&
                reader_open(named->paths, named->path_count, &options, &line.input, &call->why) ==
                    BAGWISE_OK &&
                start_job(&line) && run_workers(&line) &&
                account_conclude(&line.account, call, line.input) &&
                (!task->finish || task->finish(task->context, line.input, &call->why));
    for (size_t i = 0; i < line.worker_count; i++)
        release_memory(&line.workers[i]);
    free(line.waiting);
    free(line.workers);
    if (line.input)
        reader_close(line.input);
    account_free(&line.account);
    return done;
}

#include "input/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "models.h"

enum { OUTPUT_HELD_BYTES = 4 << 20, WORKERS_PER_THREAD = 2 };

struct pipeline {
    invocation *call;
    const job *task;
    atomic_bool failed;

    pthread_mutex_t reading; /* guards this group */
    reader *input;
    bool ended;
    uint64_t tickets;
    pthread_t *helpers;
    size_t helper_count;

    pthread_mutex_t ordering; /* guards this group */
    pthread_cond_t turn_passed;
    uint64_t turn;
    worker *workers, *idle;
    worker **waiting; /* for their turn, at ticket % worker_count */
    size_t worker_count;

    account account; /* belongs to the batch whose turn it is */
};

static void *work_until_done(void *shared);

/* Each batch starts a thread, but for a first one that may be the only one. */
static read_status take_batch(worker *self) {
    pipeline *line = self->owner;
    read_status status = READ_END;
    read_error error;
    pthread_mutex_lock(&line->reading);
    if (!line->ended && !line->failed)
        status = reader_fill(line->input, self->batch, &error);
    line->ended = status != READ_MORE;
    if (status != READ_END) {
        self->ticket = line->tickets++;
        reader_progress(line->input, &self->bytes_read, &self->input_bytes);
    }
    bool large = self->ticket > 0 || self->input_bytes > 2 * self->bytes_read;
    if (status == READ_MORE && large && line->helper_count + 1 < line->call->threads &&
        pthread_create(&line->helpers[line->helper_count], NULL, work_until_done, line) == 0)
        line->helper_count++;
    pthread_mutex_unlock(&line->reading);
    if (status == READ_FAILED)
        read_failure(&error, &self->why);
    return status;
}

static bool prepare_scorer(worker *self) {
    const bagwise_model *model = self->owner->task->model;
    /* Each thread announces the whole input, and so waits for any index that it calls for. */
    uint64_t coming = !self->scorer ? self->input_bytes : 0;
    for (size_t i = 0; self->input_bytes == 0 && i < self->count; i++)
        coming += self->records[i].text.size;
    bagwise_error *error = &self->why;
    bagwise_status status = BAGWISE_OK;
    if (coming > 0)
        status = bagwise_model_expect(model, coming, self->owner->call->threads, error);
    if (status == BAGWISE_OK && !self->scorer)
        status = bagwise_scorer_new(model, &self->scorer, error);
    return succeeded(status, self->owner->call->model_path, &self->why);
}

static bool work_on_batch(worker *self) {
    const job *task = self->owner->task;
    read_error error;
    self->scratch.count = 0;
    if (!read_batch_decode(self->batch, &self->records, &self->count, &error))
        return read_failure(&error, &self->why);
    self->all_taken = selection_takes_all(task->takes, self->records, self->count);
    return (!task->scores || prepare_scorer(self)) &&
           (!task->work || task->work(task->context, self));
}

/* False if an earlier batch failed. */
static bool wait_for_turn(const worker *self) {
    pipeline *line = self->owner;
    pthread_mutex_lock(&line->ordering);
    while (line->turn != self->ticket && !line->failed)
        pthread_cond_wait(&line->turn_passed, &line->ordering);
    pthread_mutex_unlock(&line->ordering);
    return !line->failed;
}

static bool write_output(worker *self) {
    if (self->out.text.count > 0 && self->out.terminal)
        progress_erase(&self->owner->call->progress);
    return screen_flush(&self->out, &self->why);
}

static bool emit_batch(worker *self) {
    pipeline *line = self->owner;
    const job *task = line->task;
    self->records_before = line->account.records;
    if (self->all_taken)
        account_count_taken(&line->account, self->count);
    else
        account_count(&line->account, line->call, self->records, self->count);
    if (task->emit && !task->emit(task->context, self))
        return false;
    /* Answers show their own progress, on the terminal or in a pager at the end of a pipe. */
    if (task->takes != TAKE_ANY || self->out.file)
        progress_update(&line->call->progress, self->bytes_read, self->input_bytes, task->activity,
                        line->account.records);
    return write_output(self);
}

/* Another thread may be waiting on a pipe that stays open for ever, and nothing can call it back.
 * No file is being written while input is read, so leaving at once loses nothing. */
static void exit_if_reader_is_stuck(pipeline *line) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_mutex_timedlock(&line->reading, &deadline) != 0) {
        screen_failure(&line->call->log, &line->call->why);
        _exit(EXIT_FAILURE);
    }
    pthread_mutex_unlock(&line->reading);
}

/* NULL once a batch has failed. The last to fall idle is used first, as its memory is warm. */
static worker *claim_worker(pipeline *line) {
    pthread_mutex_lock(&line->ordering);
    while (!line->idle && !line->failed)
        pthread_cond_wait(&line->turn_passed, &line->ordering);
    worker *claimed = line->failed ? NULL : line->idle;
    if (claimed)
        line->idle = claimed->next_idle;
    pthread_mutex_unlock(&line->ordering);
    return claimed;
}

/* Call this with `ordering` held. */
static void release_worker(worker *self) {
    self->next_idle = self->owner->idle;
    self->owner->idle = self;
    pthread_cond_broadcast(&self->owner->turn_passed);
}

/* Emits the batch if it is its turn, and then those that were waiting behind it. If not, leaves it
 * for the thread that is holding it up, so that a slow batch or core keeps no other idle. */
static void hand_in(worker *self) {
    pipeline *line = self->owner;
    bagwise_scorer *scorer = self->scorer;
    bool done = true;
    pthread_mutex_lock(&line->ordering);
    if (self->ticket != line->turn) {
        line->waiting[self->ticket % line->worker_count] = self;
        self = NULL;
    }
    while (self && !line->failed) {
        pthread_mutex_unlock(&line->ordering);
        self->scorer = scorer;
        done = self->worked && emit_batch(self);
        if (!done) {
            line->call->why = self->why;
            progress_erase(&line->call->progress);
        }
        pthread_mutex_lock(&line->ordering);
        line->failed = !done;
        release_worker(self);
        worker **next = &line->waiting[++line->turn % line->worker_count];
        self = *next;
        *next = NULL;
    }
    pthread_mutex_unlock(&line->ordering);
    if (!done)
        exit_if_reader_is_stuck(line);
}

static void *work_until_done(void *shared) {
    pipeline *line = shared;
    bagwise_scorer *scorer = NULL;
    for (worker *self; (self = claim_worker(line));) {
        read_status status = take_batch(self);
        if (status == READ_END) {
            pthread_mutex_lock(&line->ordering);
            release_worker(self);
            pthread_mutex_unlock(&line->ordering);
            break;
        }
        self->scorer = scorer;
        self->worked = status == READ_MORE && work_on_batch(self);
        scorer = self->scorer;
        hand_in(self);
    }
    bagwise_scorer_free(scorer);
    return NULL;
}

bool worker_score(worker *self, const read_record *record, bagwise_answer *answer) {
    bagwise_status status =
        bagwise_score(self->scorer, from_reader(record->text), answer, &self->why);
    return succeeded(status, NULL, &self->why) || record_failure(record, &self->why);
}

bool worker_drain(worker *self) {
    return self->out.text.count < OUTPUT_HELD_BYTES || (wait_for_turn(self) && write_output(self));
}

static bool is_class(const void *model, read_text label) {
    return model_has_class(model, from_reader(label));
}

static read_options choose_read_options(const invocation *call, const job *task) {
    const char *const *values = call->values;
    read_options options = {.labels = READ_LABELS_REQUIRED,
                            .format = values[OPTION_FORMAT],
                            .text_columns = values[OPTION_TEXT_COLUMN],
                            .label_column = values[OPTION_LABEL_COLUMN],
                            .delimiter = values[OPTION_DELIMITER],
                            .encoding = values[OPTION_ENCODING],
                            .sheet = values[OPTION_SHEET],
                            .label = values[OPTION_LABEL],
                            .label_separator = values[OPTION_LABEL_SEPARATOR],
                            .split = values[OPTION_SPLIT],
                            .header = values[OPTION_HEADER] != NULL,
                            .no_header = values[OPTION_NO_HEADER] != NULL,
                            .text = values[OPTION_TEXT],
                            .annotate = values[OPTION_ANNOTATE] != NULL};
    if (task->takes == TAKE_ANY || task->takes == TAKE_ALL)
        options.labels = task->takes == TAKE_ANY ? READ_LABELS_IGNORED : READ_LABELS_OPTIONAL;
    if (task->model) {
        options.remembered_text_columns = bagwise_model_note(task->model, BAGWISE_NOTE_TEXT_COLUMN);
        options.remembered_label_column =
            bagwise_model_note(task->model, BAGWISE_NOTE_LABEL_COLUMN);
        if (!options.label_separator)
            options.label_separator = bagwise_model_note(task->model, BAGWISE_NOTE_LABEL_SEPARATOR);
        options.is_class = is_class;
        options.model = task->model;
    }
    return options;
}

static bool hire_workers(pipeline *line) {
    size_t count = (size_t)line->call->threads * WORKERS_PER_THREAD;
    line->helpers = calloc(line->call->threads, sizeof(pthread_t));
    line->workers = calloc(count, sizeof(worker));
    line->waiting = calloc(count, sizeof(worker *));
    bool enough = line->helpers && line->workers && line->waiting;
    screen out = screen_open(STDOUT_FILENO);
    for (; enough && line->worker_count < count; line->worker_count++) {
        worker *added = &line->workers[line->worker_count];
        added->owner = line;
        added->batch = read_batch_new();
        added->out = out;
        added->next_idle = line->idle;
        line->idle = added;
        enough = added->batch != NULL;
    }
    return allocated(enough, &line->call->why);
}

static void dismiss_workers(pipeline *line) {
    for (size_t i = 0; i < line->worker_count; i++) {
        read_batch_free(line->workers[i].batch);
        bagwise_buffer_release(&line->workers[i].scratch);
        bagwise_buffer_release(&line->workers[i].out.text);
    }
    free(line->waiting);
    free(line->workers);
    free(line->helpers);
}

static bool run_threads(pipeline *line) {
    invocation *call = line->call;
    if (call->input_count == 0 && !call->values[OPTION_TEXT] && isatty(STDIN_FILENO)) {
        screen_line(&call->log, STYLE_FAINT, "Reading what you type. Ctrl-D ends it.");
        screen_show(&call->log);
    }
    work_until_done(line);
    pthread_mutex_lock(&line->reading);
    size_t helpers = line->helper_count; /* final, as the input has ended or a batch has failed */
    pthread_mutex_unlock(&line->reading);
    for (size_t i = 0; i < helpers; i++)
        pthread_join(line->helpers[i], NULL);
    progress_erase(&call->progress);
    return !line->failed;
}

bool pipeline_run(invocation *call, const job *task) {
    read_options options = choose_read_options(call, task);
    read_error error;
    pipeline line = {.call = call,
                     .task = task,
                     .reading = PTHREAD_MUTEX_INITIALIZER,
                     .input = reader_open(call->inputs, call->input_count, &options, &error),
                     .ordering = PTHREAD_MUTEX_INITIALIZER,
                     .turn_passed = PTHREAD_COND_INITIALIZER,
                     .account.takes = task->takes};
    bool done = (line.input || read_failure(&error, &call->why)) && hire_workers(&line) &&
                run_threads(&line) && account_conclude(&line.account, call, line.input) &&
                (!task->finish || task->finish(task->context, line.input, &call->why));
    dismiss_workers(&line);
    if (line.input)
        reader_close(line.input);
    account_free(&line.account);
    return done;
}

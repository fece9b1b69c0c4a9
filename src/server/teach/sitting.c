#include "server/teach/sitting.h"

#include "base/error.h"
#include "os/system.h"

#include <stdio.h>

/* Texts that are chosen for being hard are no fair test, so one in this many is drawn at random. */
enum { RANDOM_EVERY = 4 };

/* ---- The model's file ---- */

/* What another command put in the model is not in the notebook, so a new model would lose it. */
static bagwise_status check_model_is_ours(sitting *self, bagwise_error *error) {
    const char *path = self->options->model_path;
    uint64_t checksum;
    BW_TRY(bagwise_file_checksum(path, &checksum, error));
    if (checksum == 0 || checksum == self->own_checksum)
        return BAGWISE_OK;
    bagwise_model *model;
    BW_TRY(bagwise_model_load(path, &model, error));
    const char *maker = bagwise_model_note(model, BAGWISE_NOTE_MADE_BY);
    bool ours = maker && strcmp(maker, ROUND_MAKER) == 0;
    bagwise_model_free(model);
    if (!ours)
        return BW_FAIL(error, BAGWISE_ERROR_CONFLICT,
                       "another command has changed this model, so it was left as it is; move it "
                       "to another name, and teach will make its own again from your labels");
    self->own_checksum = checksum;
    return BAGWISE_OK;
}

static bagwise_status save_model(sitting *self, const bagwise_model *model, bagwise_error *error) {
    const char *path = self->options->model_path;
    bagwise_lock *lock = NULL;
    bagwise_status status = bagwise_lock_new(path, &lock, error);
    if (status == BAGWISE_OK && (status = check_model_is_ours(self, error)) == BAGWISE_OK &&
        (status = bagwise_lock_save(lock, model, error)) == BAGWISE_OK)
        self->own_checksum = bagwise_model_checksum(model);
    bagwise_lock_free(lock);
    return bw_locate(error, status, path);
}

/* ---- The learner. Each step is entered with the lock, and works without it. ---- */

static void retrain(sitting *self) {
    const server_options *options = self->options;
    uint64_t revision = self->book.revision;
    teach_round *next;
    bagwise_error error = {0};
    bagwise_status status = round_new(&self->book, &next);
    bw_mutex_unlock(&self->lock);
    bool trained = status == BAGWISE_OK &&
                   (status = round_train(next, options->threads, &error)) == BAGWISE_OK;
    if (trained && next->model)
        status = save_model(self, next->model, &error);
    bw_mutex_lock(&self->lock);
    round_free(trained ? self->round : next);
    if (trained)
        self->round = next;
    self->folds_left = trained && next->model ? ROUND_FOLDS : 0;
    self->problem = bw_report(&error, status) == BAGWISE_OK ? (bagwise_error){0} : error;
    self->tried = revision;
    bw_condition_wake_all(&self->changed);
}

/* Folds take turns across rounds, since a quick labeller leaves time for only some. */
static void test_fold(sitting *self, unsigned fold) {
    teach_round *round = self->round;
    bw_mutex_unlock(&self->lock);
    bagwise_error error;
    bagwise_status status = round_test(round, fold, self->options->threads, &error);
    bw_mutex_lock(&self->lock);
    if (bw_report(&error, status) != BAGWISE_OK)
        self->problem = error;
    for (size_t i = 0; i < round->labels.count; i++) {
        const entry *tested = &round->labels.items[i];
        entry *now = round_tests(tested, fold) ? notebook_entry(&self->book, tested->item) : NULL;
        if (now && now->category == tested->category)
            now->verdict = tested->verdict;
    }
    self->folds_left--;
}

static void learn(void *context) {
    sitting *self = context;
    bw_thread_lower_priority();
    bw_mutex_lock(&self->lock);
    for (unsigned turn = 0;;) {
        /* A notebook that could not be read whole must not become the model. */
        if (self->tried != self->book.revision && !self->book.unsaved)
            retrain(self);
        else if (self->closing)
            break;
        else if (self->folds_left > 0)
            test_fold(self, turn++ % ROUND_FOLDS);
        else
            bw_condition_wait(&self->changed, &self->lock);
    }
    bw_mutex_unlock(&self->lock);
}

/* ---- Labelling ---- */

void sitting_start(sitting *self) {
    for (double end = bw_seconds() + 1; self->tried != self->book.revision && bw_seconds() < end;)
        bw_condition_wait_for(&self->changed, &self->lock, 100);
    self->shown = BAGWISE_NONE;
}

size_t sitting_shown(sitting *self) {
    const notebook *book = &self->book;
    if (self->shown != BAGWISE_NONE && !notebook_entry(book, self->shown))
        return self->shown;
    const teach_round *round = self->round;
    self->shown_at_random = false;
    if (round && book->entries.count % RANDOM_EVERY != RANDOM_EVERY - 1)
        for (size_t i = 0; i < round->batch_count; i++)
            if (!notebook_entry(book, round->batch[i]))
                return self->shown = round->batch[i];
    self->shown_at_random = true;
    for (size_t item = 0; item < self->pool.items.count; item++)
        if (!notebook_entry(book, item))
            return self->shown = item;
    return self->shown = BAGWISE_NONE;
}

bagwise_status sitting_label(sitting *self, size_t item, size_t chosen, bagwise_error *error) {
    if (item != sitting_shown(self))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "that text was dealt with in another window; here is the next");
    entry added = {
        .text = self->pool.texts[item], .category = chosen, .random = self->shown_at_random};
    /* The present model gives the first verdict, unless it learnt the text before an undo. */
    const teach_round *round = self->round;
    if (added.random && chosen != BAGWISE_NONE && round && round->model && !round->seen[item]) {
        const char *guess;
        BW_TRY(round_guess(round->model, round->scorer, added.text, &guess, &(bagwise_answer){0},
                           error));
        added.verdict = guess && strcmp(guess, self->book.categories.items[chosen].name) == 0
                            ? GUESSED_RIGHT
                            : GUESSED_WRONG;
    }
    return notebook_add_entry(&self->book, added);
}

void sitting_undo(sitting *self) {
    if (self->book.entries.count == 0)
        return;
    const entry *last = &self->book.entries.items[self->book.entries.count - 1];
    self->shown = last->item;
    self->shown_at_random = last->random;
    notebook_remove_last_entry(&self->book);
}

/* ---- The download ---- */

typedef struct download {
    sitting *sitting;
    char confidence[16];
} download;

static bagwise_status label_row(void *context, bagwise_text text, bagwise_text cells[CELLS],
                                bagwise_error *error) {
    download *job = context;
    const sitting *self = job->sitting;
    size_t item = pool_find(&self->pool, text);
    const entry *given = item == BAGWISE_NONE ? NULL : notebook_entry(&self->book, item);
    if (given && given->category != BAGWISE_NONE) {
        cells[CELL_CATEGORY] = bw_text_of(self->book.categories.items[given->category].name);
        cells[CELL_LABELLED_BY] = bw_text_of("person");
        return BAGWISE_OK;
    }
    const char *guess = NULL;
    bagwise_answer best;
    if (self->round->model)
        BW_TRY(round_guess(self->round->model, self->round->scorer, text, &guess, &best, error));
    if (guess) {
        (void)snprintf(job->confidence, sizeof job->confidence, "%.4f", best.confidence);
        cells[CELL_CATEGORY] = bw_text_of(guess);
        cells[CELL_LABELLED_BY] = bw_text_of("model");
        cells[CELL_CONFIDENCE] = bw_text_of(job->confidence);
    }
    return BAGWISE_OK;
}

bagwise_status sitting_download(sitting *self, bagwise_buffer *out, bagwise_error *error) {
    while (self->tried != self->book.revision && !self->book.unsaved)
        bw_condition_wait(&self->changed, &self->lock);
    if (self->book.unsaved)
        return BW_FAIL(error, BAGWISE_ERROR_IO,
                       "the labels' files cannot be read; mend them first");
    if (!self->round || self->round->revision != self->tried) {
        *error = self->problem;
        return error->status;
    }
    if (self->round->model)
        BW_TRY(bagwise_model_expect(self->round->model, self->pool.bytes.count,
                                    self->options->threads, error));
    return pool_annotate(&self->pool, label_row, &(download){.sitting = self}, out, error);
}

/* ---- Opening and closing ---- */

static bagwise_status take_keyword(void *context, const read_record *record, bagwise_error *error) {
    notebook *book = context;
    for (size_t i = 0, index; i < record->label_count; i++) {
        BW_TRY(bw_locate(error, notebook_add_category(book, record->labels[i], &index, error),
                         record->file));
        if (record->text.size > 0)
            BW_TRY(bw_locate(error, notebook_set_keyword(book, index, record->text, false, error),
                             record->file));
    }
    return BAGWISE_OK;
}

typedef struct given_labels {
    notebook *book;
    size_t overruled; /* rows whose text an earlier row labels otherwise */
    uint64_t first_line;
} given_labels;

static bagwise_status take_label(void *context, const read_record *record, bagwise_error *error) {
    given_labels *given = context;
    notebook *book = given->book;
    size_t item = pool_find(book->pool, record->text);
    if (record->label_count == 0 || item == BAGWISE_NONE)
        return BAGWISE_OK;
    if (record->label_count > 1)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "%s:%llu: the row has several labels, and teach gives each text one",
                       record->file, (unsigned long long)record->line);
    entry added = {.text = book->pool->texts[item]};
    BW_TRY(bw_locate(error, notebook_add_category(book, record->labels[0], &added.category, error),
                     record->file));
    const entry *earlier = notebook_entry(book, item);
    if (earlier && earlier->category != added.category && given->overruled++ == 0)
        given->first_line = record->line;
    return earlier ? BAGWISE_OK : notebook_add_entry(book, added);
}

static bagwise_status take_labels(sitting *self, const teach_options *teaching,
                                  bagwise_error *error) {
    given_labels given = {.book = &self->book};
    BW_TRY(read_each_record(teaching->input, teaching->reading, take_label, &given, error));
    if (given.overruled > 0) {
        char line[200];
        (void)snprintf(line, sizeof line,
                       "Each text keeps its first label. Rows that repeat a text with another "
                       "label: %zu, from line %llu.",
                       given.overruled, (unsigned long long)given.first_line);
        self->options->log(self->options->context, line);
    }
    return BAGWISE_OK;
}

/* Only a new notebook takes them, or each start would bring back what was renamed or undone. */
static bagwise_status take_first_notes(sitting *self, const teach_options *teaching,
                                       bagwise_error *error) {
    notebook *book = &self->book;
    bagwise_output *lock;
    BW_TRY(notebook_begin(book, &lock, error));
    bagwise_status status = BAGWISE_OK;
    bool fresh = book->categories.count == 0;
    if (teaching->keywords && fresh)
        status = read_each_record(teaching->keywords, &(read_options){.keywords = true},
                                  take_keyword, book, error);
    if (teaching->reading->label_column && fresh && status == BAGWISE_OK)
        status = take_labels(self, teaching, error);
    if (!fresh && (teaching->keywords || teaching->reading->label_column))
        self->options->log(self->options->context,
                           "`keywords` and `label-column` are read only at the first start; the "
                           "page has them as you left them.");
    return notebook_end(book, lock, status, error);
}

bagwise_status sitting_open(sitting *self, const server_options *options,
                            const teach_options *teaching, bagwise_error *error) {
    *self = (sitting){.options = options,
                      .learner = {.run = learn, .context = self},
                      .lock = BW_MUTEX_INIT,
                      .changed = BW_CONDITION_INIT,
                      .shown = BAGWISE_NONE};
    const char *path = options->model_path;
    BW_TRY(bw_locate(error, bagwise_check_destination(path, error), path));
    BW_TRY(pool_open(&self->pool, teaching->input, teaching->reading, error));
    BW_TRY(notebook_open(&self->book, &self->pool, path, error));
    BW_TRY(bw_locate(error, check_model_is_ours(self, error), path));
    return take_first_notes(self, teaching, error);
}

bagwise_status sitting_start_learner(sitting *self) {
    BW_NEED(self->has_learner = bw_thread_start(&self->learner));
    return BAGWISE_OK;
}

bagwise_status sitting_close(sitting *self, bagwise_error *error) {
    if (self->has_learner) {
        bw_mutex_lock(&self->lock);
        self->closing = true;
        bw_condition_wake_all(&self->changed);
        bw_mutex_unlock(&self->lock);
        bw_thread_join(&self->learner);
    }
    round_free(self->round);
    notebook_close(&self->book);
    pool_close(&self->pool);
    if (self->problem.status != BAGWISE_OK)
        *error = self->problem;
    return self->problem.status;
}

/* The keywords and labels that the command's options bring to a new store. */
#include "server/teach/session.h"

#include <stdio.h>

static bagwise_status take_keyword(void *context, const read_record *record, bagwise_error *error) {
    label_store *store = context;
    for (size_t i = 0, index; i < record->label_count; i++) {
        BW_TRY(bw_locate(error, store_add_category(store, record->labels[i], &index, error),
                         record->file));
        if (record->text.size > 0)
            BW_TRY(bw_locate(error, store_set_keyword(store, index, record->text, false, error),
                             record->file));
    }
    return BAGWISE_OK;
}

typedef struct given_labels {
    label_store *store;
    size_t overruled; /* rows whose text an earlier row labels otherwise */
    uint64_t first_line;
} given_labels;

static bagwise_status take_label(void *context, const read_record *record, bagwise_error *error) {
    given_labels *given = context;
    label_store *store = given->store;
    size_t item, index;
    BW_TRY(dataset_find(store->data, record->text, &item));
    if (record->label_count == 0 || item == BAGWISE_NONE)
        return BAGWISE_OK;
    if (record->label_count > 1 && !store->tags)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "%s:%llu: the row has several labels; give `tags`", record->file,
                       (unsigned long long)record->line);
    category_set labels = {0};
    for (size_t i = 0; i < record->label_count; i++) {
        BW_TRY(bw_locate(error, store_add_category(store, record->labels[i], &index, error),
                         record->file));
        BW_TRY(bw_locate(error, category_set_add(&labels, index, error), record->file));
    }
    const entry *earlier = store_entry(store, item);
    if (earlier && memcmp(&earlier->categories, &labels, sizeof labels) != 0 &&
        given->overruled++ == 0)
        given->first_line = record->line;
    return earlier ? BAGWISE_OK : store_answer(store, item, LABELLED, &labels, error);
}

static bagwise_status take_labels(session *self, const teach_options *teaching,
                                  bagwise_error *error) {
    given_labels given = {.store = &self->store};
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

/* Only a new store takes them, or each start would bring back what was renamed or undone. */
bagwise_status session_take_options(session *self, const teach_options *teaching,
                                    bagwise_error *error) {
    label_store *store = &self->store;
    OWNED(bagwise_output) *lock = NULL;
    BW_TRY(store_begin(store, &lock, error));
    bagwise_status status = BAGWISE_OK;
    bool fresh = store->categories.count == 0;
    store->tags |= teaching->reading->multilabel;
    if (teaching->keywords && fresh)
        status = read_each_record(teaching->keywords, &(read_options){.keywords = true},
                                  take_keyword, store, error);
    if (teaching->reading->label_column && fresh && status == BAGWISE_OK)
        status = take_labels(self, teaching, error);
    if (!fresh && (teaching->keywords || teaching->reading->label_column))
        self->options->log(self->options->context,
                           "`keywords` and `label-column` are read only at the first start; the "
                           "page has them as you left them.");
    return store_end(store, lock, status, error);
}

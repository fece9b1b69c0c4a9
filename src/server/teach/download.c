/* What the person takes away: each row's cells, and a table of the shares. */
#include "base/sort.h"
#include "read/table/csv.h"
#include "server/teach/session.h"

/* ---- The summary ---- */

static const read_column summary_columns[] = {
    {"category", READ_CELL_TEXT},           {"percent", READ_CELL_NUMBER},
    {"low_95", READ_CELL_NUMBER},           {"high_95", READ_CELL_NUMBER},
    {"estimated_rows", READ_CELL_NUMBER},   {"of_rows", READ_CELL_NUMBER},
    {"checked_at_random", READ_CELL_NUMBER}};

/* The cells are in `spellings`, which the caller releases. */
static bagwise_status make_summary(const teach_round *round, bagwise_buffer *spellings,
                                   read_sheet *sheet) {
    size_t count = round->shares.count;
    for (size_t i = 0; i < count; i++) {
        const bagwise_share *each = &round->shares.items[i];
        bw_format(spellings, "%s%c%.1f%c%.1f%c%.1f%c%.0f%c%zu%c%zu%c", each->label, 0,
                  100 * each->share, 0, 100 * each->low, 0, 100 * each->high, 0,
                  each->share * (double)each->documents, 0, (size_t)each->documents, 0,
                  round->checks, 0);
    }
    *sheet = (read_sheet){"Summary", summary_columns, BW_LENGTH(summary_columns), count,
                          bw_buffer_string(spellings)};
    return spellings->failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
}

bagwise_status session_summary(session *self, bagwise_buffer *out, bagwise_error *error) {
    BW_TRY(session_catch_up(self, error));
    SCOPED_BUFFER spellings = {0};
    read_sheet sheet = {0};
    BW_TRY(make_summary(self->round, &spellings, &sheet));
    bw_put(out, "\xef\xbb\xbf"); /* Excel needs the mark to read UTF-8 */
    const char *cell = sheet.cells;
    for (size_t i = 0; i < (sheet.rows + 1) * sheet.width; i++) {
        bagwise_text text = bw_text_of(i < sheet.width ? sheet.columns[i].name : cell);
        cell += i < sheet.width ? 0 : text.size + 1;
        csv_append_guarded(out, text, ',');
        bw_put(out, (i + 1) % BW_LENGTH(summary_columns) ? "," : "\r\n");
    }
    return BAGWISE_OK;
}

/* ---- The rows ---- */

typedef struct labelling {
    const session *session;
    verdict found;
    bagwise_buffer categories, confidence;
} labelling;

/* Files of 0.2.0 may label two spellings of one item apart, and each keeps its own. */
static const entry *answer_for(const label_store *store, size_t item, bagwise_text text) {
    const entry *latest = item == BAGWISE_NONE ? NULL : store_latest(store, item);
    for (const entry *each = latest; each;
         each = each->twin ? &store->entries.items[each->twin - 1] : NULL)
        if (bw_compare_texts(each->text, span_trim(text)) == 0)
            return each;
    return latest;
}

static bagwise_status label_row(void *context, bagwise_text text, bagwise_text cells[CELLS],
                                bagwise_error *error) {
    labelling *job = context;
    const session *self = job->session;
    size_t item;
    BW_TRY(dataset_find(&self->data, text, &item));
    const entry *answer = answer_for(&self->store, item, text);
    const verdict *found = &job->found;
    BW_TRY(round_judge(self->round, &self->store, answer, text, &job->found, error));
    job->categories.count = job->confidence.count = 0;
    for (size_t i = 0; i < found->given.count; i++)
        bw_put_bytes(&job->categories, found->given.items[i].name,
                     strlen(found->given.items[i].name) + self->store.tags);
    if (found->given.count > found->own)
        bw_format(&job->confidence, "%.4f", found->given.items[found->given.count - 1].probability);
    if (answer && answer->state == LABELLED)
        cells[CELL_LABELLED_BY] = bw_text_of(entry_labelled_by(answer, self->round->checks));
    else if (found->is_guessed || found->own)
        cells[CELL_LABELLED_BY] = bw_text_of("model");
    cells[CELL_CATEGORY] = bw_buffer_text(&job->categories);
    cells[CELL_CONFIDENCE] = bw_buffer_text(&job->confidence);
    return job->categories.failed || job->confidence.failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
}

bagwise_status session_download(session *self, bagwise_buffer *out, bagwise_error *error) {
    BW_TRY(session_catch_up(self, error));
    labelling job = {.session = self};
    SCOPED_BUFFER spellings = {0};
    read_sheet sheet = {0};
    BW_TRY(make_summary(self->round, &spellings, &sheet));
    download wanted = {label_row, &job, self->store.tags, sheet.rows ? &sheet : NULL};
    bagwise_status status = dataset_annotate(&self->data, &wanted, out, error);
    verdict_release(&job.found);
    bagwise_buffer_release(&job.categories);
    bagwise_buffer_release(&job.confidence);
    return status;
}

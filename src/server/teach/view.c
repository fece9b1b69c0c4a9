/* A sitting as the page shows it. Counts of rows include every copy of a text. */
#include "base/error.h"
#include "base/excerpt.h"
#include "base/json.h"
#include "base/wilson.h"
#include "server/teach/sitting.h"

#include <math.h>

enum {
    SHOWN_BYTES = 20000, /* of a longer text, the stretch that pulls hardest */
    GLIMPSE_BYTES = 200,
    SAMPLES = 6,
    SUGGESTED_KEYWORDS = 3,
    FEWEST_TESTS = 10 /* with fewer, the margin is wider than the estimate is worth */
};

static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static void put_input(const sitting *self, bagwise_buffer *out) {
    const text_pool *pool = &self->pool;
    bw_json_object(out, "files");
    bw_json_string(out, "input", name_of(pool->path));
    bw_json_string(out, "layout", pool->layout);
    bw_json_string(out, "labels", name_of(self->book.paths[LABELS_FILE].items));
    bw_json_string(out, "model", name_of(self->options->model_path));
    bw_json_text(out, "download", bw_buffer_text(&pool->download_name));
    bw_json_close(out, "}");
    bw_json_integer(out, "rows", pool->rows);
    /* From the end, which random draws reach last. */
    bw_json_array(out, "samples");
    for (size_t i = 1; i <= bw_min(SAMPLES, pool->items.count); i++)
        bw_json_clipped(out, NULL, pool->texts[pool->items.count - i], GLIMPSE_BYTES);
    bw_json_close(out, "]");
}

static void put_accuracy(const notebook *book, bagwise_buffer *out) {
    size_t tests = 0, right = 0;
    for (size_t i = 0; i < book->entries.count; i++) {
        tests += book->entries.items[i].verdict != UNTESTED;
        right += book->entries.items[i].verdict == GUESSED_RIGHT;
    }
    bw_json_object(out, "accuracy");
    bw_json_integer(out, "tests", tests);
    bw_json_integer(out, "needed", FEWEST_TESTS);
    if (tests >= FEWEST_TESTS) {
        bw_interval likely = bw_wilson((double)right, (double)tests, BW_Z_95);
        bw_json_integer(out, "right", right);
        bw_json_number(out, "low", fmax(0, likely.low));
        bw_json_number(out, "high", fmin(1, likely.high));
    }
    bw_json_close(out, "}");
}

/* NULL for a category that the latest model lacks, as it may be new or renamed. */
static const round_class *class_of(const teach_round *round, const char *name) {
    size_t index = BAGWISE_NONE;
    if (round && round->model)
        (void)bagwise_model_find_class(round->model, bw_text_of(name), &index, NULL);
    return index == BAGWISE_NONE ? NULL : &round->classes[index];
}

static void put_keywords(const notebook *book, size_t index, const round_class *learnt,
                         bagwise_buffer *out) {
    const category *owner = &book->categories.items[index];
    bw_json_array(out, "keywords");
    for (size_t i = 0; i < owner->keywords.count; i++)
        if (!owner->keywords.items[i].rejected)
            bw_json_string(out, NULL, owner->keywords.items[i].word);
    bw_json_close(out, "]");
    bw_json_array(out, "suggested");
    for (size_t i = 0, left = SUGGESTED_KEYWORDS; learnt && i < learnt->suggested.count && left;
         i++)
        if (!notebook_find_keyword(book, index, bw_text_of(learnt->suggested.items[i]))) {
            bw_json_string(out, NULL, learnt->suggested.items[i]);
            left--;
        }
    bw_json_close(out, "]");
}

/* The model's rows are its shares of the round's sample, scaled to the rows not yet seen. */
static void put_categories(const sitting *self, bagwise_buffer *out) {
    const notebook *book = &self->book;
    size_t labels[MAX_CATEGORIES] = {0}, rows[MAX_CATEGORIES] = {0};
    size_t labelled = 0, skipped = 0, unseen_rows = self->pool.rows;
    for (size_t i = 0; i < book->entries.count; i++) {
        const entry *each = &book->entries.items[i];
        size_t copies = each->item != BAGWISE_NONE && notebook_entry(book, each->item) == each
                            ? self->pool.items.items[each->item].rows
                            : 0;
        unseen_rows -= copies;
        if (each->category == BAGWISE_NONE) {
            skipped++;
            continue;
        }
        labelled++;
        labels[each->category]++;
        rows[each->category] += copies;
    }
    const teach_round *round = self->round;
    double scale =
        round && round->sampled_rows ? (double)unseen_rows / (double)round->sampled_rows : 0;
    bw_json_integer(out, "labelled", labelled);
    bw_json_integer(out, "skipped", skipped);
    bw_json_boolean(out, "has_model", round && round->model);
    bw_json_boolean(out, "estimated", round && round->model && !round->sampled_all);
    bw_json_array(out, "categories");
    for (size_t i = 0; i < book->categories.count; i++) {
        const round_class *learnt = class_of(round, book->categories.items[i].name);
        bw_json_object(out, NULL);
        bw_json_string(out, "name", book->categories.items[i].name);
        bw_json_integer(out, "labels", labels[i]);
        bw_json_integer(out, "person_rows", rows[i]);
        bw_json_number(out, "model_rows", learnt ? rint(scale * (double)learnt->rows) : 0);
        put_keywords(book, i, learnt, out);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
}

static bagwise_status put_guess(const sitting *self, bagwise_text text, bagwise_buffer *out,
                                const bagwise_word **words, size_t *count, bagwise_error *error) {
    const teach_round *round = self->round;
    const char *guess;
    bagwise_answer best;
    BW_TRY(round_guess(round->model, round->scorer, text, &guess, &best, error));
    if (!guess || notebook_find(&self->book, bw_text_of(guess)) == BAGWISE_NONE)
        return BAGWISE_OK;
    size_t rival = bagwise_scorer_rank(round->scorer, 2)[1].class_index;
    bw_json_string(out, "guess", guess);
    bw_json_number(out, "confidence", best.confidence);
    bw_json_string(out, "rival", bagwise_model_class(round->model, rival).label);
    return bagwise_explain_words(round->scorer, best.class_index, rival, words, count, error);
}

/* A text that will test the model comes without its guess, which would sway the person. */
static bagwise_status put_document(sitting *self, bagwise_buffer *out, bagwise_error *error) {
    size_t item = sitting_shown(self);
    if (item == BAGWISE_NONE)
        return BAGWISE_OK;
    const pool_item *shown = &self->pool.items.items[item];
    const bagwise_word *words = NULL;
    size_t count = 0;
    bw_json_object(out, "document");
    bw_json_integer(out, "id", item);
    bw_json_integer(out, "rows", shown->rows);
    bw_json_boolean(out, "random", self->shown_at_random);
    if (!self->shown_at_random && self->round && self->round->model)
        BW_TRY(put_guess(self, shown->text, out, &words, &count, error));
    bw_excerpt_json(out, bw_excerpt_of(shown->text, words, count, SHOWN_BYTES));
    bw_json_close(out, "}");
    return BAGWISE_OK;
}

static void put_last(const notebook *book, bagwise_buffer *out) {
    if (book->entries.count == 0)
        return;
    const entry *last = &book->entries.items[book->entries.count - 1];
    bw_json_object(out, "last");
    bw_json_clipped(out, "text", last->text, GLIMPSE_BYTES);
    bw_json_string(out, "category",
                   last->category == BAGWISE_NONE ? NULL
                                                  : book->categories.items[last->category].name);
    bw_json_close(out, "}");
}

bagwise_status sitting_json(sitting *self, bagwise_buffer *out, bagwise_error *error) {
    bw_json_object(out, NULL);
    bw_json_integer(out, "revision", self->book.revision);
    bw_json_boolean(out, "learning", self->tried != self->book.revision);
    bw_json_boolean(out, "testing", self->folds_left > 0);
    bw_json_string(out, "problem", self->problem.status ? self->problem.message : NULL);
    put_input(self, out);
    put_categories(self, out);
    put_accuracy(&self->book, out);
    put_last(&self->book, out);
    BW_TRY(put_document(self, out, error));
    bw_json_close(out, "}");
    return BAGWISE_OK;
}

/* A session as the page shows it. Counts of rows include every copy of a text. */
#include "base/excerpt.h"
#include "base/json.h"
#include "base/wilson.h"
#include "server/teach/session.h"

#include <math.h>

enum {
    SHOWN_BYTES = 20000, /* of a longer text, the stretch that pulls hardest */
    GLIMPSE_BYTES = 200,
    QUOTE_BYTES = 400,
    SAMPLES = 6,
    QUOTES = 2,
    SUGGESTED_KEYWORDS = 3
};

#define WANTED_MARGIN 0.05

static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static void put_input(const session *self, bagwise_buffer *out) {
    const dataset *data = &self->data;
    bw_json_object(out, "files");
    bw_json_string(out, "input", name_of(data->path));
    bw_json_string(out, "layout", data->layout);
    bw_json_string(out, "labels", name_of(self->store.paths[LABELS_FILE].items));
    bw_json_string(out, "model", name_of(self->options->model_path));
    bw_json_text(out, "download", bw_buffer_text(&data->download_name));
    bw_json_array(out, "columns");
    for (size_t at = 0; at < data->columns.count; at += strlen(data->columns.items + at) + 1)
        bw_json_string(out, NULL, data->columns.items + at);
    bw_json_close(out, "]}");
    bw_json_integer(out, "rows", data->rows);
    /* From the end, which random draws reach last. */
    bw_json_array(out, "samples");
    for (size_t i = 1; i <= bw_min(SAMPLES, data->items.count); i++)
        bw_json_clipped(out, NULL, data->texts[data->items.count - i], GLIMPSE_BYTES);
    bw_json_close(out, "]");
}

/* How always guessing the commonest category would do on the random sample: its accuracy or, with
 * tags, its F1. */
static double baseline_of(const teach_round *round) {
    size_t counts[MAX_CATEGORIES] = {0}, most = 0, texts = 0, labels = 0;
    for (size_t i = 0; i < round->entries.count; i++) {
        const entry *each = &round->entries.items[i];
        if (!each->random || !round_learns(round, each))
            continue;
        texts++;
        labels += each->categories.count;
        for (size_t j = 0; j < each->categories.count; j++)
            most = bw_max(most, ++counts[each->categories.items[j]]);
    }
    return 2 * (double)most / (double)(texts + labels);
}

static void put_estimates(const teach_round *round, bagwise_buffer *out) {
    bagwise_summary summary =
        round && round->model ? bagwise_model_summary(round->model) : (bagwise_summary){0};
    bw_json_boolean(out, "has_model", round && round->model);
    bw_json_integer(out, "checks", round ? round->checks : 0);
    bw_json_integer(out, "fewest_checks", FEWEST_CHECKS);
    if (round && summary.sampled >= FEWEST_CHECKS && !isnan(summary.expected_accuracy)) {
        double tests = (double)summary.sampled;
        bw_interval likely = bw_wilson(summary.expected_accuracy * tests, tests, BW_Z_95);
        bw_json_object(out, "accuracy");
        bw_json_integer(out, "tests", summary.sampled);
        bw_json_number(out, "share", summary.expected_accuracy);
        bw_json_number(out, "low", fmax(0, likely.low));
        bw_json_number(out, "high", fmin(1, likely.high));
        bw_json_number(out, "baseline", baseline_of(round));
        bw_json_close(out, "}");
    }
    uint64_t needed = 0;
    for (size_t i = 0; round && i < round->shares.count; i++)
        needed =
            bw_max(needed, bagwise_share_checks_needed(&round->shares.items[i], WANTED_MARGIN));
    bw_json_number(out, "margin", WANTED_MARGIN);
    bw_json_integer(out, "checks_needed", needed);
}

static bagwise_status put_shares(const char *key, const share_list *shares, bagwise_buffer *out,
                                 bagwise_error *error) {
    bw_json_array(out, key);
    for (size_t i = 0; shares && i < shares->count; i++)
        BW_TRY(bagwise_share_json(&shares->items[i], out, error));
    bw_json_close(out, "]");
    return BAGWISE_OK;
}

/* NULL for a category that the latest model lacks, as it may be new or renamed. */
static const word_list *suggestions_for(const teach_round *round, const char *name) {
    size_t index = BAGWISE_NONE;
    if (round && round->model)
        (void)bagwise_model_find_class(round->model, bw_text_of(name), &index, NULL);
    return index == BAGWISE_NONE ? NULL : &round->suggested[index];
}

static void put_keywords(const label_store *store, size_t index, const word_list *words,
                         bagwise_buffer *out) {
    const category *owner = &store->categories.items[index];
    bw_json_array(out, "keywords");
    for (size_t i = 0; i < owner->keywords.count; i++)
        if (!owner->keywords.items[i].rejected)
            bw_json_string(out, NULL, owner->keywords.items[i].word);
    bw_json_close(out, "]");
    bw_json_array(out, "suggested");
    for (size_t i = 0, left = SUGGESTED_KEYWORDS; words && i < words->count && left; i++)
        if (!store_find_keyword(store, index, bw_text_of(words->items[i]))) {
            bw_json_string(out, NULL, words->items[i]);
            left--;
        }
    bw_json_close(out, "]");
}

/* Labels of texts that have left the input still teach, but are counted apart. */
static void put_categories(const session *self, bagwise_buffer *out) {
    const label_store *store = &self->store;
    size_t labels[MAX_CATEGORIES] = {0}, answers[LABELLED + 1] = {0}, absent = 0;
    for (size_t i = 0; i < store->entries.count; i++) {
        const entry *each = &store->entries.items[i];
        if (each->item == BAGWISE_NONE)
            absent += each->state == LABELLED;
        else
            answers[entry_is_partial(each) ? LABELLED : each->state]++;
        for (size_t j = 0; j < each->categories.count; j++)
            labels[each->categories.items[j]]++;
    }
    bw_json_integer(out, "labelled", answers[LABELLED]);
    bw_json_integer(out, "skipped", answers[SKIPPED]);
    bw_json_integer(out, "absent", absent);
    bw_json_array(out, "categories");
    for (size_t i = 0; i < store->categories.count; i++) {
        const char *name = store->categories.items[i].name;
        bw_json_object(out, NULL);
        bw_json_string(out, "name", name);
        bw_json_integer(out, "labels", labels[i]);
        put_keywords(store, i, suggestions_for(self->round, name), out);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
}

/* Only topics that are new to a model come with their items: those that still have no answer. */
static void put_topics(const session *self, bagwise_buffer *out) {
    const proposal *made = &self->proposal;
    const bagwise_topic *topic;
    bool is_new = self->proposal_is_new;
    if (!made->topics || (!is_new && self->store.categories.count >= 2))
        return;
    bw_json_array(out, is_new ? "new_topics" : "topics");
    for (size_t i = 0; (topic = bagwise_topics_at(made->topics, i)); i++) {
        bw_json_object(out, NULL);
        bw_json_string(out, "name", topic->name);
        bw_json_number(out, "share", (double)topic->document_count / (double)made->count);
        bw_json_array(out, "terms");
        for (size_t j = 0; j < topic->term_count; j++)
            bw_json_string(out, NULL, topic->terms[j]);
        bw_json_close(out, "]");
        bw_json_array(out, "examples");
        for (size_t j = 0; j < topic->example_count; j++)
            bw_json_clipped(out, NULL, self->data.texts[made->items[topic->examples[j]]],
                            GLIMPSE_BYTES);
        bw_json_close(out, "]");
        bw_json_array(out, "documents");
        for (size_t j = 0; is_new && j < topic->document_count; j++)
            if (!store_entry(&self->store, made->items[topic->documents[j]]))
                bw_json_integer(out, NULL, made->items[topic->documents[j]]);
        bw_json_close(out, "]}");
    }
    bw_json_close(out, "]");
}

void verdict_json(bagwise_buffer *out, const char *key, const verdict *self) {
    bw_json_array(out, key);
    for (size_t i = 0; i < self->given.count; i++)
        bw_json_string(out, NULL, self->given.items[i].name);
    bw_json_close(out, "]");
    if (self->given.count > self->own)
        bw_json_number(out, "confidence", self->given.items[self->own].probability);
}

/* For the text that the round has just judged. */
static bagwise_status explain_guess(const teach_round *round, bagwise_buffer *out,
                                    const bagwise_word **words, size_t *count,
                                    bagwise_error *error) {
    const bagwise_guess *ranked = bagwise_scorer_rank(round->scorer, 2);
    size_t rival = round->tags ? BAGWISE_NONE : ranked[1].class_index;
    if (!round->tags)
        bw_json_string(out, "rival", bagwise_model_class(round->model, rival).label);
    return bagwise_explain_words(round->scorer, ranked->class_index, rival, words, count, error);
}

/* Only a hard text comes with the model's guess. The estimates rest on the others, and the guess
 * would sway the person. */
static bagwise_status put_document(session *self, bagwise_buffer *out, bagwise_error *error) {
    static const char *const reasons[] = {
        [DRAWN_AT_RANDOM] = "random", [COMMON] = "common", [HARD] = "hard"};
    size_t item = session_shown(self);
    if (item == BAGWISE_NONE)
        return BAGWISE_OK;
    const dataset_item *shown = &self->data.items.items[item];
    const bagwise_word *words = NULL;
    size_t count = 0;
    bw_json_object(out, "document");
    bw_json_integer(out, "id", item);
    bw_json_integer(out, "rows", shown->rows);
    bw_json_string(out, "reason", reasons[self->shown_because]);
    SCOPED_VERDICT found = {0};
    BW_TRY(round_judge(self->shown_because == HARD ? self->round : NULL, &self->store,
                       store_latest(&self->store, item), shown->text, &found, error));
    if (self->shown_because == HARD || found.own)
        verdict_json(out, "guesses", &found);
    if (found.given.count > found.own)
        BW_TRY(explain_guess(self->round, out, &words, &count, error));
    bw_excerpt_json(out, bw_excerpt_of(shown->text, words, count, SHOWN_BYTES));
    bw_json_close(out, "}");
    return BAGWISE_OK;
}

bagwise_status session_view(session *self, bagwise_buffer *out, bagwise_error *error) {
    bw_json_object(out, NULL);
    bw_json_integer(out, "revision", self->store.revision);
    bw_json_integer(out, "history_start", self->store.history_start);
    bw_json_boolean(out, "tags", self->store.tags);
    bw_json_boolean(out, "only_at_random", self->only_at_random);
    bw_json_number(out, "encoded", self->encoded);
    bw_json_boolean(out, "learning", self->tried != self->store.revision);
    bw_json_boolean(out, "proposing", self->proposal_is_due);
    bw_json_string(out, "problem", self->problem.status ? self->problem.message : NULL);
    put_input(self, out);
    put_categories(self, out);
    put_topics(self, out);
    put_estimates(self->round, out);
    BW_TRY(put_shares("shares", self->round ? &self->round->shares : NULL, out, error));
    BW_TRY(put_document(self, out, error));
    bw_json_close(out, "}");
    return BAGWISE_OK;
}

static bool is_own_label(const entry *answer, size_t index) {
    category_set own = answer ? answer->categories : (category_set){0};
    own.count = answer ? answer->own : 0;
    return category_set_has(&own, index);
}

/* The person's own labels, and not the model's, which may be wrong. They are in a random order. */
static void put_quotes(const teach_round *round, bagwise_buffer *out) {
    bw_json_object(out, "quotes");
    for (size_t index = 0; index < round->category_count; index++) {
        bw_json_key(out, round->names[index]);
        bw_json_array(out, NULL);
        for (size_t item = 0, left = QUOTES; item < round->data->items.count && left; item++)
            if (is_own_label(round->answers[item], index)) {
                bw_json_clipped(out, NULL, round->data->texts[item], QUOTE_BYTES);
                left--;
            }
        bw_json_close(out, "]");
    }
    bw_json_close(out, "}");
}

bagwise_status session_results(session *self, const char *column, bagwise_buffer *out,
                               bagwise_error *error) {
    BW_TRY(session_catch_up(self, error));
    bw_json_object(out, NULL);
    put_quotes(self->round, out);
    share_list groups = {0};
    SCOPED(bw_arena_release) bw_arena memory = {0};
    if (column)
        BW_TRY(round_shares(self->round, column, self->options->threads, &groups, &memory, error));
    BW_TRY(put_shares("groups", &groups, out, error));
    bw_json_key(out, bw_text_of("view"));
    BW_TRY(session_view(self, out, error));
    bw_json_close(out, "}");
    return BAGWISE_OK;
}

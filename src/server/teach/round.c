#include "server/teach/round.h"

/* Suggestions and topics come from only so many texts, so that their time does not grow. */
enum { SAMPLE_TEXTS = 5000, SAMPLE_BYTES = 8 << 20, SPARE_KEYWORDS = 8 };

static char *keep_text(teach_round *self, bagwise_text text) {
    return bw_arena_keep(&self->memory, bw_copy_text(text.data, text.size));
}

static bagwise_status copy_category(teach_round *self, const category *from, bagwise_text *name) {
    *name = bw_text_of(from->name);
    BW_NEED(name->data = keep_text(self, *name));
    if (span_is_caseless(*name, NO_ANSWER)) {
        self->no_answer = (size_t)(name - self->names);
        return BAGWISE_OK;
    }
    size_t rejected = 0;
    for (size_t i = 0; i < from->keywords.count; i++) {
        bagwise_text word = bw_text_of(from->keywords.items[i].word);
        if (from->keywords.items[i].rejected)
            self->most_rejected = bw_max(self->most_rejected, ++rejected);
        else
            BW_NEED((word.data = keep_text(self, word)) &&
                    BW_PUSH(self->keywords, (bagwise_document){word, name, 1, false}));
    }
    return BAGWISE_OK;
}

bagwise_status round_new(const label_store *from, teach_round **round) {
    teach_round *self = *round = bw_allocate_zeroed(1, sizeof *self);
    BW_NEED(self);
    self->revision = from->revision;
    self->data = from->data;
    self->tags = from->tags;
    self->no_answer = BAGWISE_NONE;
    self->checks = store_sample_size(from);
    self->category_count = from->categories.count;
    self->names = bw_arena_zeroed(&self->memory, self->category_count, sizeof(bagwise_text));
    self->answers = bw_arena_zeroed(&self->memory, from->data->items.count, sizeof(entry *));
    BW_NEED(self->names && self->answers && BW_RESERVE(self->entries, from->entries.count));
    for (size_t i = 0; i < self->category_count; i++)
        BW_TRY(copy_category(self, &from->categories.items[i], &self->names[i]));
    for (size_t i = 0; i < from->entries.count; i++) {
        if (from->entries.items[i].state == UNANSWERED &&
            !entry_is_partial(&from->entries.items[i]))
            continue;
        entry *copy = &self->entries.items[self->entries.count++];
        *copy = from->entries.items[i];
        BW_NEED(copy->text.data = keep_text(self, copy->text));
        copy->random = entry_is_random(copy, self->checks);
        if (copy->item != BAGWISE_NONE && store_latest(from, copy->item) == &from->entries.items[i])
            self->answers[copy->item] = copy;
        self->has_partial |= entry_is_partial(copy);
        copy->own = copy->categories.count;
    }
    return BAGWISE_OK;
}

void round_free(teach_round *self) {
    if (!self)
        return;
    for (size_t i = 0; self->suggested && i < bagwise_model_summary(self->model).classes; i++)
        free(self->suggested[i].items);
    bagwise_scorer_free(self->scorer);
    bagwise_model_free(self->model);
    for (size_t half = 0; half < HALVES; half++)
        bagwise_model_free(self->held_out[half]);
    free(self->entries.items);
    free(self->keywords.items);
    bw_arena_release(&self->memory);
    free(self);
}

/* ---- Training. `half` is the one to leave out, or HALVES for none, or PARTIAL. ---- */

enum { PARTIAL = HALVES + 1 };

static bool is_taught(const teach_round *self, const entry *given, size_t half) {
    return round_learns(self, given) && !(half == PARTIAL && entry_is_partial(given)) &&
           (given->item == BAGWISE_NONE || given->item % HALVES != half);
}

static bool has_two_classes(const teach_round *self, size_t half) {
    category_set seen = {0};
    for (size_t i = 0; i < self->keywords.count && seen.count < 2; i++)
        (void)category_set_add(&seen, (size_t)(self->keywords.items[i].labels - self->names), NULL);
    for (const entry *each = self->entries.items; each < self->entries.items + self->entries.count;
         each++)
        for (size_t i = 0;
             is_taught(self, each, half) && i < each->categories.count && seen.count < 2; i++)
            (void)category_set_add(&seen, each->categories.items[i], NULL);
    return seen.count == 2;
}

bagwise_document round_document(const teach_round *self, const entry *given, bagwise_text *labels) {
    for (size_t i = 0; i < given->categories.count; i++)
        labels[i] = self->names[given->categories.items[i]];
    return (bagwise_document){.text = given->text,
                              .labels = labels,
                              .label_count = given->categories.count,
                              .chosen = !given->random};
}

/* Leaves `model` NULL if there is nothing to choose between. */
static bagwise_status train(const teach_round *self, size_t half, const bagwise_options *options,
                            unsigned threads, bagwise_model **model, bagwise_error *error) {
    const dataset *data = self->data;
    if (!has_two_classes(self, half))
        return BAGWISE_OK;
    OWNED(bagwise_trainer) *trainer = NULL;
    BW_TRY(bagwise_trainer_new(options, &trainer, error));
    for (size_t i = 0; i < self->entries.count; i++) {
        bagwise_text labels[MAX_TAGS];
        bagwise_document document = round_document(self, &self->entries.items[i], labels);
        if (is_taught(self, &self->entries.items[i], half))
            BW_TRY(bagwise_trainer_add(trainer, &document, 1, 1, error));
    }
    BW_TRY(bagwise_trainer_set_note(trainer, BAGWISE_NOTE_MADE_BY, ROUND_MAKER, error));
    if (data->text_columns)
        BW_TRY(
            bagwise_trainer_set_note(trainer, BAGWISE_NOTE_TEXT_COLUMN, data->text_columns, error));
    BW_TRY(
        bagwise_trainer_add_keywords(trainer, self->keywords.items, self->keywords.count, error));
    BW_TRY(bagwise_trainer_add_unlabelled(trainer, data->texts, data->items.count, threads, error));
    return bagwise_trainer_finish(trainer, threads, model, error);
}

/* A tagger takes every tag that a text lacks for a "no". So a partial entry is learnt with the
 * tags that a model of the whole ones gives it. */
static bagwise_status guess_other_tags(teach_round *self, const bagwise_options *options,
                                       unsigned threads, bagwise_error *error) {
    OWNED(bagwise_model) *model = NULL;
    OWNED(bagwise_scorer) *scorer = NULL;
    bagwise_rule rule;
    BW_TRY(train(self, PARTIAL, options, threads, &model, error));
    if (!model)
        return BAGWISE_OK;
    BW_TRY(bagwise_model_rule(model, NULL, &rule, error));
    BW_TRY(bagwise_scorer_new(model, &scorer, error));
    for (entry *each = self->entries.items; each < self->entries.items + self->entries.count;
         each++) {
        bagwise_decision decision = {0};
        if (entry_is_partial(each))
            BW_TRY(bagwise_decide(scorer, each->text, &rule, &decision, error));
        for (size_t i = 0; i < decision.label_count; i++)
            for (size_t index = 0; index < self->category_count; index++)
                if (span_is(self->names[index],
                            bagwise_model_class(model, decision.labels[i].class_index).label))
                    (void)category_set_add(&each->categories, index, NULL);
    }
    return BAGWISE_OK;
}

bagwise_status round_judge(const teach_round *self, const label_store *store, const entry *said,
                           bagwise_text text, verdict *found, bagwise_error *error) {
    found->given.count = 0;
    found->own = said ? said->categories.count : 0;
    for (size_t i = 0; i < found->own; i++)
        BW_NEED(
            BW_PUSH(found->given,
                    (named_category){store->categories.items[said->categories.items[i]].name, 1}));
    bagwise_decision decision = {.reason = BAGWISE_NO_EVIDENCE};
    if (self && self->model && (!said || said->state == UNANSWERED))
        BW_TRY(bagwise_decide(self->scorer, text, &self->rule, &decision, error));
    found->is_guessed = decision.reason == BAGWISE_ANSWERED;
    for (const bagwise_guess *each = decision.labels; decision.label_count--; each++) {
        const char *name = bagwise_model_class(self->model, each->class_index).label;
        if (!found->own ||
            !category_set_has(&said->categories, store_find(store, bw_text_of(name))))
            BW_NEED(BW_PUSH(found->given, (named_category){name, each->probability}));
    }
    return BAGWISE_OK;
}

/* ---- What the page wants ---- */

/* Takes items with no answer from `first` on, going round, and gives their count. */
static size_t take_sample(const teach_round *self, size_t first, bagwise_text *texts,
                          size_t *items) {
    size_t all = self->data->items.count, count = 0, bytes = 0;
    for (size_t i = 0; i < all && count < SAMPLE_TEXTS && bytes <= SAMPLE_BYTES; i++) {
        size_t item = (first + i) % all;
        if (self->answers[item])
            continue;
        bytes += (texts[count] = self->data->texts[item]).size;
        items[count++] = item;
    }
    return count;
}

/* This sample moves on each round, so that in time the whole input is looked at. */
static bagwise_status choose_batch(teach_round *self, unsigned threads, bagwise_error *error) {
    bagwise_text *texts = bw_arena_allocate(&self->memory, SAMPLE_TEXTS, sizeof *texts);
    size_t *items = bw_arena_allocate(&self->memory, SAMPLE_TEXTS, sizeof *items);
    BW_NEED(texts && items);
    size_t count = take_sample(self, self->entries.count * SAMPLE_TEXTS, texts, items);
    bagwise_suggestion batch[ROUND_BATCH];
    BW_TRY(bagwise_suggest(self->model, texts, count, ROUND_BATCH, threads, batch,
                           &self->batch_count, error));
    for (size_t i = 0; i < self->batch_count; i++)
        self->batch[i] = items[batch[i].document];
    return BAGWISE_OK;
}

/* A suggestion that finds no memory is no loss. */
static void keep_suggestion(void *context, size_t class_index, const bagwise_term *term) {
    teach_round *self = context;
    char *word = term->text.size <= MAX_KEYWORD_BYTES ? keep_text(self, term->text) : NULL;
    (void)(word && BW_PUSH(self->suggested[class_index], word));
}

bagwise_status round_train(teach_round *self, bagwise_options *options, unsigned threads,
                           bagwise_error *error) {
    BW_TRY(bagwise_options_set(options, "tags", self->tags ? "true" : "false", error));
    if (self->has_partial)
        BW_TRY(guess_other_tags(self, options, threads, error));
    BW_TRY(train(self, HALVES, options, threads, &self->model, error));
    for (size_t half = 0; half < HALVES && round_has_shares(self); half++)
        BW_TRY(train(self, half, options, threads, &self->held_out[half], error));
    BW_TRY(round_shares(self, NULL, threads, &self->shares, &self->memory, error));
    if (!self->model)
        return BAGWISE_OK;
    BW_TRY(bagwise_model_expect(self->model, self->data->bytes.count, threads, error));
    BW_TRY(bagwise_model_rule(self->model, NULL, &self->rule, error));
    BW_TRY(bagwise_scorer_new(self->model, &self->scorer, error));
    size_t classes = bagwise_model_summary(self->model).classes;
    BW_NEED(self->suggested = bw_arena_zeroed(&self->memory, classes, sizeof *self->suggested));
    for (size_t i = 0; i < classes; i++)
        BW_TRY(bagwise_suggest_keywords(self->model, i, self->most_rejected + SPARE_KEYWORDS,
                                        keep_suggestion, self, error));
    return choose_batch(self, threads, error);
}

bagwise_status round_propose(const teach_round *self, const bagwise_options *options,
                             unsigned threads, proposal *made, bagwise_error *error) {
    SCOPED_BLOCK bagwise_text *texts = bw_allocate(SAMPLE_TEXTS, sizeof *texts);
    *made = (proposal){.items = bw_allocate(SAMPLE_TEXTS, sizeof *made->items)};
    BW_NEED(texts && made->items);
    bagwise_topic_options wanted = {.new_to = self->model,
                                    .encoder = bagwise_options_encoder(options)};
    made->count = take_sample(self, 0, texts, made->items);
    return bagwise_find_topics(texts, made->count, &wanted, threads, &made->topics, error);
}

void proposal_release(proposal *self) {
    bagwise_topics_free(self->topics);
    free(self->items);
    *self = (proposal){0};
}

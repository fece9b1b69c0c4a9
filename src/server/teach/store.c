#include "server/teach/store.h"

static char *keep_text(label_store *self, bagwise_text text) {
    return bw_arena_keep(&self->texts, bw_copy_text(text.data, text.size));
}

static void forget_history(label_store *self) {
    self->history.count = 0;
    self->history_start = self->revision;
}

void store_clear(label_store *self) {
    forget_history(self);
    for (size_t i = 0; i < self->entries.count; i++)
        if (self->entries.items[i].item != BAGWISE_NONE)
            self->entry_numbers[self->entries.items[i].item] = 0;
    self->entries.count = 0;
    bw_arena_release(&self->texts);
    while (self->categories.count > 0)
        free(self->categories.items[--self->categories.count].keywords.items);
    self->tags = false;
}

bool category_set_has(const category_set *self, size_t index) {
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i] == index)
            return true;
    return false;
}

bagwise_status category_set_add(category_set *self, size_t index, bagwise_error *error) {
    if (category_set_has(self, index))
        return BAGWISE_OK;
    if (self->count == MAX_TAGS)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "a text can have at most %d categories",
                       MAX_TAGS);
    self->items[self->count++] = (uint16_t)index;
    return BAGWISE_OK;
}

/* ---- Categories ---- */

size_t store_find(const label_store *self, bagwise_text name) {
    for (size_t i = 0; i < self->categories.count; i++)
        if (span_is(name, self->categories.items[i].name))
            return i;
    return BAGWISE_NONE;
}

/* Only the library knows which names it allows, how it spells them and which it takes for the same,
 * so this asks a model whose one class has the name. `twin` is the category that it would join. */
static bagwise_status vet_name(label_store *self, bagwise_text name, char **spelling, size_t *twin,
                               bagwise_error *error) {
    OWNED(bagwise_trainer) *trainer = NULL;
    OWNED(bagwise_model) *model = NULL;
    BW_TRY(bagwise_trainer_new(NULL, &trainer, error));
    BW_TRY(bagwise_trainer_add(trainer, &(bagwise_document){bw_text_of("text"), &name, 1}, 1, 1,
                               error));
    BW_TRY(bagwise_trainer_finish(trainer, 1, &model, error));
    *twin = BAGWISE_NONE;
    for (size_t i = 0, found; i < self->categories.count; i++) {
        BW_TRY(bagwise_model_find_class(model, bw_text_of(self->categories.items[i].name), &found,
                                        error));
        *twin = found == BAGWISE_NONE ? *twin : i;
    }
    BW_NEED(*spelling = keep_text(self, bw_text_of(bagwise_model_class(model, 0).label)));
    return BAGWISE_OK;
}

bagwise_status store_add_category(label_store *self, bagwise_text name, size_t *index,
                                  bagwise_error *error) {
    if ((*index = store_find(self, name)) != BAGWISE_NONE)
        return BAGWISE_OK;
    char *spelling = NULL;
    BW_TRY(vet_name(self, name, &spelling, index, error));
    if (*index != BAGWISE_NONE)
        return BAGWISE_OK;
    if ((*index = self->categories.count) == MAX_CATEGORIES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "there can be at most %d categories",
                       MAX_CATEGORIES);
    BW_NEED(BW_PUSH(self->categories, (category){.name = spelling}));
    return BAGWISE_OK;
}

bagwise_status store_rename(label_store *self, size_t index, bagwise_text name,
                            bagwise_error *error) {
    char *spelling = NULL;
    size_t twin;
    BW_TRY(vet_name(self, name, &spelling, &twin, error));
    if (twin != BAGWISE_NONE && twin != index)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "another category has that name; choose another, or merge the two");
    self->categories.items[index].name = spelling;
    return BAGWISE_OK;
}

bagwise_status store_remove_category(label_store *self, size_t index, size_t heir,
                                     bagwise_error *error) {
    if (heir == index)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a category cannot be merged into itself");
    category *gone = &self->categories.items[index];
    for (size_t i = 0; i < gone->keywords.count && heir != BAGWISE_NONE; i++)
        if (!gone->keywords.items[i].rejected)
            BW_TRY(store_set_keyword(self, heir, bw_text_of(gone->keywords.items[i].word), false,
                                     error));
    for (size_t i = 0; i < self->entries.count; i++) {
        category_set before = self->entries.items[i].categories, after = {0};
        for (size_t j = 0; j < before.count; j++) {
            size_t given = before.items[j] == index ? heir : before.items[j];
            if (given == BAGWISE_NONE)
                return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                               "that category has labels; merge it into another");
            BW_TRY(category_set_add(&after, given - (given > index), error));
        }
        self->entries.items[i].categories = after;
    }
    forget_history(self);
    free(gone->keywords.items);
    memmove(gone, gone + 1, (--self->categories.count - index) * sizeof *gone);
    return BAGWISE_OK;
}

/* ---- Keywords ---- */

keyword *store_find_keyword(const label_store *self, size_t index, bagwise_text word) {
    const category *owner = &self->categories.items[index];
    for (size_t i = 0; i < owner->keywords.count; i++)
        if (span_is(word, owner->keywords.items[i].word))
            return &owner->keywords.items[i];
    return NULL;
}

/* One that training refused would stop all learning until it was found. */
static bagwise_status vet_keyword(bagwise_text word, bagwise_error *error) {
    if (word.size > MAX_KEYWORD_BYTES || memchr(word.data, '\0', word.size))
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "a keyword is a word or a short phrase");
    OWNED(bagwise_trainer) *trainer = NULL;
    BW_TRY(bagwise_trainer_new(NULL, &trainer, error));
    bagwise_text label = bw_text_of("label");
    return bagwise_trainer_add_keywords(trainer, &(bagwise_document){word, &label, 1, false}, 1,
                                        error);
}

bagwise_status store_set_keyword(label_store *self, size_t index, bagwise_text word, bool rejected,
                                 bagwise_error *error) {
    if (!rejected)
        BW_TRY(vet_keyword(word, error));
    keyword *known = store_find_keyword(self, index, word);
    keyword added = {known ? known->word : keep_text(self, word), rejected};
    if (known)
        *known = added;
    else
        BW_NEED(added.word && BW_PUSH(self->categories.items[index].keywords, added));
    return BAGWISE_OK;
}

/* ---- Entries ---- */

bagwise_status store_set_tags(label_store *self, bool tags, bagwise_error *error) {
    for (size_t i = 0; !tags && i < self->entries.count; i++) {
        entry *each = &self->entries.items[i];
        each->state = entry_is_partial(each) ? LABELLED : each->state;
        if (each->state == LABELLED && each->categories.count != 1)
            return BW_FAIL(
                error, BAGWISE_ERROR_INPUT,
                "some texts have several categories, or none; give each of them one first");
    }
    if (self->tags && !tags)
        forget_history(self);
    self->tags = tags;
    return BAGWISE_OK;
}

static bagwise_status append(label_store *self, entry added) {
    added.twin = added.item == BAGWISE_NONE ? 0 : self->entry_numbers[added.item];
    BW_NEED(BW_PUSH(self->entries, added));
    if (added.item != BAGWISE_NONE)
        self->entry_numbers[added.item] = (uint32_t)self->entries.count;
    return BAGWISE_OK;
}

bagwise_status store_add_entry(label_store *self, entry added) {
    BW_TRY(dataset_find(self->data, added.text, &added.item));
    BW_NEED(added.text.data = keep_text(self, added.text));
    return append(self, added);
}

bagwise_status store_answer(label_store *self, size_t item, entry_state state,
                            const category_set *categories, bagwise_error *error) {
    category_set given = categories ? *categories : (category_set){0};
    if (state == LABELLED && !self->tags && given.count != 1)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "each text gets exactly one category");
    if (!self->entry_numbers[item])
        BW_TRY(append(self, (entry){.text = self->data->texts[item], .item = item}));
    uint64_t edit = self->revision + 1;
    for (size_t number = self->entry_numbers[item]; number;) {
        entry *each = &self->entries.items[number - 1];
        BW_NEED(BW_PUSH(self->history, (undo_step){edit, number - 1, *each}));
        each->state = state;
        each->categories = given;
        each->edit = edit;
        number = each->twin;
    }
    return BAGWISE_OK;
}

bagwise_status store_undo(label_store *self, uint64_t edit, size_t *item, bagwise_error *error) {
    *item = BAGWISE_NONE;
    for (size_t i = self->history.count; i-- && self->history.items[i].edit >= edit;) {
        const undo_step *step = &self->history.items[i];
        entry *now = &self->entries.items[step->entry];
        if (step->edit == edit && now->edit == edit) {
            *now = step->before;
            *item = now->item;
        }
    }
    if (*item == BAGWISE_NONE)
        return BW_FAIL(
            error, BAGWISE_ERROR_INPUT,
            "that can no longer be undone, but any label can be changed among the texts");
    return BAGWISE_OK;
}

size_t store_sample_size(const label_store *self) {
    size_t size = 0;
    while (size < self->data->items.count && store_entry(self, size))
        size++;
    return size;
}

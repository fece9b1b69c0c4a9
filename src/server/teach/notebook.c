#include "server/teach/notebook.h"

#include "base/error.h"

static bool is_spelt(const char *string, bagwise_text text) {
    return strlen(string) == text.size && memcmp(string, text.data, text.size) == 0;
}

static void release_category(category *gone) {
    for (size_t i = 0; i < gone->keywords.count; i++)
        free(gone->keywords.items[i].word);
    free(gone->keywords.items);
    free(gone->name);
}

void notebook_clear(notebook *self) {
    while (self->entries.count > 0)
        notebook_remove_last_entry(self);
    while (self->categories.count > 0)
        release_category(&self->categories.items[--self->categories.count]);
}

/* ---- Categories ---- */

size_t notebook_find(const notebook *self, bagwise_text name) {
    for (size_t i = 0; i < self->categories.count; i++)
        if (is_spelt(self->categories.items[i].name, name))
            return i;
    return BAGWISE_NONE;
}

/* Only the library knows which names it allows, how it spells them and which it takes for the same,
 * so this asks a model whose one class has the name. `twin` is the category that it would join. */
static bagwise_status vet_name(const notebook *self, bagwise_text name, char **spelling,
                               size_t *twin, bagwise_error *error) {
    bagwise_trainer *trainer = NULL;
    bagwise_model *model = NULL;
    bagwise_document only = {bw_text_of("text"), &name, 1};
    bagwise_status status = bagwise_trainer_new(NULL, &trainer, error);
    if (status == BAGWISE_OK)
        status = bagwise_trainer_add(trainer, &only, 1, 1, error);
    if (status == BAGWISE_OK)
        status = bagwise_trainer_finish(trainer, 1, &model, error);
    *twin = BAGWISE_NONE;
    for (size_t i = 0; i < self->categories.count && status == BAGWISE_OK; i++) {
        size_t found = BAGWISE_NONE;
        status = bagwise_model_find_class(model, bw_text_of(self->categories.items[i].name), &found,
                                          error);
        *twin = found == BAGWISE_NONE ? *twin : i;
    }
    const char *label = status == BAGWISE_OK ? bagwise_model_class(model, 0).label : NULL;
    if (label && !(*spelling = bw_copy_text(label, strlen(label))))
        status = BAGWISE_ERROR_MEMORY;
    bagwise_model_free(model);
    bagwise_trainer_free(trainer);
    return status;
}

bagwise_status notebook_add_category(notebook *self, bagwise_text name, size_t *index,
                                     bagwise_error *error) {
    if ((*index = notebook_find(self, name)) != BAGWISE_NONE)
        return BAGWISE_OK;
    BW_NEED(BW_RESERVE(self->categories, self->categories.count));
    char *spelling = NULL;
    BW_TRY(vet_name(self, name, &spelling, index, error));
    if (*index == BAGWISE_NONE && self->categories.count < MAX_CATEGORIES) {
        self->categories.items[ *index = self->categories.count++] = (category){.name = spelling};
        return BAGWISE_OK;
    }
    free(spelling);
    if (*index == BAGWISE_NONE)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "there can be at most %d categories",
                       MAX_CATEGORIES);
    return BAGWISE_OK;
}

bagwise_status notebook_rename(notebook *self, size_t index, bagwise_text name,
                               bagwise_error *error) {
    char *spelling = NULL;
    size_t twin;
    BW_TRY(vet_name(self, name, &spelling, &twin, error));
    if (twin != BAGWISE_NONE && twin != index) {
        free(spelling);
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "another category has that name; choose another, or merge the two");
    }
    free(self->categories.items[index].name);
    self->categories.items[index].name = spelling;
    return BAGWISE_OK;
}

bagwise_status notebook_remove_category(notebook *self, size_t index, size_t heir,
                                        bagwise_error *error) {
    if (heir == index)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "a category cannot be merged into itself");
    category *gone = &self->categories.items[index];
    for (size_t i = 0; i < gone->keywords.count && heir != BAGWISE_NONE; i++)
        if (!gone->keywords.items[i].rejected)
            BW_TRY(notebook_set_keyword(self, heir, bw_text_of(gone->keywords.items[i].word), false,
                                        error));
    for (size_t i = 0; i < self->entries.count; i++) {
        size_t *given = &self->entries.items[i].category;
        if (*given == index && (*given = heir) == BAGWISE_NONE)
            return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                           "that category has labels; merge it into another");
        *given -= *given > index && *given != BAGWISE_NONE;
    }
    release_category(gone);
    memmove(gone, gone + 1, (--self->categories.count - index) * sizeof *gone);
    return BAGWISE_OK;
}

/* ---- Keywords ---- */

keyword *notebook_find_keyword(const notebook *self, size_t index, bagwise_text word) {
    const category *owner = &self->categories.items[index];
    for (size_t i = 0; i < owner->keywords.count; i++)
        if (is_spelt(owner->keywords.items[i].word, word))
            return &owner->keywords.items[i];
    return NULL;
}

/* One that training refused would stop all learning until it was found. */
static bagwise_status vet_keyword(bagwise_text word, bagwise_error *error) {
    if (word.size > MAX_KEYWORD_BYTES || memchr(word.data, '\0', word.size))
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "a keyword is a word or a short phrase");
    bagwise_trainer *trainer;
    BW_TRY(bagwise_trainer_new(NULL, &trainer, error));
    bagwise_text label = bw_text_of("label");
    bagwise_status status =
        bagwise_trainer_add_keywords(trainer, &(bagwise_document){word, &label, 1}, 1, error);
    bagwise_trainer_free(trainer);
    return status;
}

bagwise_status notebook_set_keyword(notebook *self, size_t index, bagwise_text word, bool rejected,
                                    bagwise_error *error) {
    if (!rejected)
        BW_TRY(vet_keyword(word, error));
    keyword *known = notebook_find_keyword(self, index, word);
    if (!known) {
        category *owner = &self->categories.items[index];
        BW_NEED(BW_RESERVE(owner->keywords, owner->keywords.count));
        known = &owner->keywords.items[owner->keywords.count];
        BW_NEED(known->word = bw_copy_text(word.data, word.size));
        owner->keywords.count++;
    }
    known->rejected = rejected;
    return BAGWISE_OK;
}

/* ---- Entries ---- */

static void number_entry(notebook *self, size_t index, uint32_t number) {
    if (self->entries.items[index].item != BAGWISE_NONE)
        self->entry_numbers[self->entries.items[index].item] = number;
}

bagwise_status notebook_add_entry(notebook *self, entry added) {
    added.item = pool_find(self->pool, added.text);
    BW_NEED(BW_RESERVE(self->entries, self->entries.count) &&
            (added.text.data = bw_copy_text(added.text.data, added.text.size)));
    self->entries.items[self->entries.count++] = added;
    number_entry(self, self->entries.count - 1, (uint32_t)self->entries.count);
    return BAGWISE_OK;
}

void notebook_remove_last_entry(notebook *self) {
    number_entry(self, --self->entries.count, 0);
    free((char *)self->entries.items[self->entries.count].text.data);
}

void notebook_remove_skips(notebook *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->entries.count; i++) {
        entry each = self->entries.items[i];
        number_entry(self, i, each.category == BAGWISE_NONE ? 0 : (uint32_t)kept + 1);
        if (each.category == BAGWISE_NONE)
            free((char *)each.text.data);
        else
            self->entries.items[kept++] = each;
    }
    self->entries.count = kept;
}

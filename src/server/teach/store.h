/* All that the person has said: categories, keywords, labels and skips. Two files beside the model
 * hold it, and they are the truth: an edit that cannot be saved is undone by reading them again. */
#ifndef SERVER_TEACH_STORE_H
#define SERVER_TEACH_STORE_H

#include "server/teach/dataset.h"

enum { MAX_CATEGORIES = 1000, MAX_KEYWORD_BYTES = 200, MAX_TAGS = 31 };

typedef struct keyword {
    char *word;
    bool rejected; /* so that it is not suggested again */
} keyword;

typedef struct category {
    char *name;
    BW_ARRAY(keyword) keywords;
} category;

typedef struct category_set {
    uint16_t count, items[MAX_TAGS];
} category_set;

bool category_set_has(const category_set *self, size_t index);
bagwise_status category_set_add(category_set *self, size_t index, bagwise_error *error);

typedef enum entry_state { UNANSWERED, SKIPPED, LABELLED } entry_state;

typedef struct entry {
    bagwise_text text;
    size_t item; /* BAGWISE_NONE if the input no longer has the text */
    size_t twin; /* from 1, an earlier entry for another spelling of the item; else 0 */
    entry_state state;
    /* A label has exactly one, unless they are tags. With no answer yet, these are the tags that
     * came with a search's matches, and the text may have others. */
    category_set categories;
    uint16_t own;  /* in a round, which adds guesses to a partial one: how many are the person's */
    bool random;   /* the files have it as drawn at random, maybe from an older input */
    uint64_t edit; /* the revision that made it so; 0 if it came from the files */
} entry;

/* What an edit replaced. */
typedef struct undo_step {
    uint64_t edit;
    size_t entry;
    entry before;
} undo_step;

typedef enum store_file { LABELS_FILE, CATEGORIES_FILE, STORE_FILES } store_file;

typedef struct label_store {
    const dataset *data;
    bool tags; /* a text may have any number of categories */
    BW_ARRAY(category) categories;
    BW_ARRAY(entry) entries;
    bw_arena texts;          /* names, keywords, and the entries that were read */
    uint32_t *entry_numbers; /* for each item, its last entry from 1; 0 if it has none */
    BW_ARRAY(undo_step) history;
    uint64_t revision;      /* rises with each change */
    uint64_t history_start; /* edits up to this revision cannot be undone */
    bagwise_buffer paths[STORE_FILES];
    uint64_t hashes[STORE_FILES]; /* of what each file held when last read or written */
    bool unsaved;
} label_store;

static inline bool entry_is_partial(const entry *self) {
    return self->state == UNANSWERED && self->categories.count > 0;
}

/* NULL if the person has never said anything of the item. */
static inline entry *store_latest(const label_store *self, size_t item) {
    return self->entry_numbers[item] ? &self->entries.items[self->entry_numbers[item] - 1] : NULL;
}

/* NULL unless the item is labelled or skipped. */
static inline entry *store_entry(const label_store *self, size_t item) {
    entry *found = store_latest(self, item);
    return found && found->state != UNANSWERED ? found : NULL;
}

static inline bool store_has(const label_store *self, size_t item, entry_state state) {
    const entry *found = store_entry(self, item);
    return found && found->state == state;
}

/* The items before the first with no answer, which is the next to be drawn. They are a random
 * sample of the input as it is now, however each came by its answer. */
size_t store_sample_size(const label_store *self);

static inline bool entry_is_random(const entry *self, size_t sample_size) {
    return self->state != UNANSWERED && (self->random || self->item < sample_size);
}

/* What a table's `labelled_by` column says of a label, so that training treats it rightly. */
static inline const char *entry_labelled_by(const entry *self, size_t sample_size) {
    return entry_is_random(self, sample_size) ? "person" : "chosen";
}

/* store_files.c. Close it even if opening fails. */
bagwise_status store_open(label_store *self, const dataset *data, const char *model_path,
                          bagwise_error *error);
void store_close(label_store *self);

/* Takes in what another program wrote. */
bagwise_status store_refresh(label_store *self, bagwise_error *error);

/* Edits go between these two. The first refreshes, and takes a lock that the caller frees. The
 * second saves if `status` is OK, and else goes back to what the files hold. */
bagwise_status store_begin(label_store *self, bagwise_output **lock, bagwise_error *error);
bagwise_status store_end(label_store *self, bagwise_output *lock, bagwise_status status,
                         bagwise_error *error);

/* store.c. Messages are for the person at the page. */
void store_clear(label_store *self);

/* The category with exactly that name, or BAGWISE_NONE. */
size_t store_find(const label_store *self, bagwise_text name);

/* Gives the category that training would take `name` for, which it adds if there is none. */
bagwise_status store_add_category(label_store *self, bagwise_text name, size_t *index,
                                  bagwise_error *error);
bagwise_status store_rename(label_store *self, size_t index, bagwise_text name,
                            bagwise_error *error);

/* Its labels and keywords go to `heir`. Without one, it must have no labels. */
bagwise_status store_remove_category(label_store *self, size_t index, size_t heir,
                                     bagwise_error *error);

keyword *store_find_keyword(const label_store *self, size_t index, bagwise_text word);
bagwise_status store_set_keyword(label_store *self, size_t index, bagwise_text word, bool rejected,
                                 bagwise_error *error);

bagwise_status store_set_tags(label_store *self, bool tags, bagwise_error *error);

/* For an entry from the files. It copies the text, and sets `item` and `twin`. */
bagwise_status store_add_entry(label_store *self, entry added);

/* Labels an item, skips it or takes its answer away. `categories` may be NULL for none. */
bagwise_status store_answer(label_store *self, size_t item, entry_state state,
                            const category_set *categories, bagwise_error *error);

/* Takes back what one edit did to the items that no later edit has changed, and gives the first. */
bagwise_status store_undo(label_store *self, uint64_t edit, size_t *item, bagwise_error *error);

#endif

/* All that the person has said: categories, keywords, labels and skips. Two files beside the model
 * hold it, and they are the truth: an edit that cannot be saved is undone by reading them again. */
#ifndef SERVER_TEACH_NOTEBOOK_H
#define SERVER_TEACH_NOTEBOOK_H

#include "server/teach/pool.h"

enum { MAX_CATEGORIES = 1000, MAX_KEYWORD_BYTES = 200 };

typedef struct keyword {
    char *word;
    bool rejected; /* so that it is not suggested again */
} keyword;

typedef struct category {
    char *name;
    BW_ARRAY(keyword) keywords;
} category;

/* How a model that had not learnt a text did on it. */
typedef enum verdict { UNTESTED, GUESSED_RIGHT, GUESSED_WRONG } verdict;

typedef struct entry {
    bagwise_text text;
    size_t item;     /* in the pool; BAGWISE_NONE if the input no longer has the text */
    size_t category; /* BAGWISE_NONE for a skip */
    bool random;     /* it was drawn at random, and so may test the model */
    verdict verdict;
} entry;

typedef enum notebook_file { LABELS_FILE, CATEGORIES_FILE, NOTEBOOK_FILES } notebook_file;

typedef struct notebook {
    const text_pool *pool;
    BW_ARRAY(category) categories;
    BW_ARRAY(entry) entries; /* the latest last */
    uint32_t *entry_numbers; /* for each item, from 1; 0 if it has no entry */
    uint64_t revision;       /* rises with each change */
    bagwise_buffer paths[NOTEBOOK_FILES];
    uint64_t hashes[NOTEBOOK_FILES]; /* of what each file held when last read or written */
    bool unsaved;
} notebook;

static inline entry *notebook_entry(const notebook *self, size_t item) {
    return self->entry_numbers[item] ? &self->entries.items[self->entry_numbers[item] - 1] : NULL;
}

/* notebook_files.c. Close it even if opening fails. */
bagwise_status notebook_open(notebook *self, const text_pool *pool, const char *model_path,
                             bagwise_error *error);
void notebook_close(notebook *self);

/* Edits go between these two. The first takes in what another program wrote, and locks it out. The
 * second saves if `status` is OK, and else goes back to what the files hold. */
bagwise_status notebook_begin(notebook *self, bagwise_output **lock, bagwise_error *error);
bagwise_status notebook_end(notebook *self, bagwise_output *lock, bagwise_status status,
                            bagwise_error *error);

/* notebook.c. Messages are for the person at the page. */
void notebook_clear(notebook *self);

/* The category with exactly that name, or BAGWISE_NONE. */
size_t notebook_find(const notebook *self, bagwise_text name);

/* Gives the category that training would take `name` for, which it adds if there is none. */
bagwise_status notebook_add_category(notebook *self, bagwise_text name, size_t *index,
                                     bagwise_error *error);
bagwise_status notebook_rename(notebook *self, size_t index, bagwise_text name,
                               bagwise_error *error);

/* Its labels and keywords go to `heir`. Without one, it must have no labels. */
bagwise_status notebook_remove_category(notebook *self, size_t index, size_t heir,
                                        bagwise_error *error);

keyword *notebook_find_keyword(const notebook *self, size_t index, bagwise_text word);
bagwise_status notebook_set_keyword(notebook *self, size_t index, bagwise_text word, bool rejected,
                                    bagwise_error *error);

/* Copies the text, and sets `item`. */
bagwise_status notebook_add_entry(notebook *self, entry added);
void notebook_remove_last_entry(notebook *self);
void notebook_remove_skips(notebook *self);

#endif

/* Turning the spellings that threads have counted into one ordered list of classes. */
#include "base/error.h"
#include "base/sort.h"
#include "model/labels.h"
#include "model/string_list.h"

typedef struct spelling {
    uint64_t class_hash;
    bagwise_text text;
    int64_t documents;
} spelling;

/* A class is a run of spellings. */
typedef struct class_run {
    const spelling *first;
    size_t count;
} class_run;

typedef struct collation {
    BW_ARRAY(spelling) spellings;
    BW_ARRAY(class_run) classes;
} collation;

static int by_class_and_text(const void *left, const void *right) {
    const spelling *a = left, *b = right;
    if (a->class_hash != b->class_hash)
        return a->class_hash < b->class_hash ? -1 : 1;
    return bw_compare_texts(a->text, b->text);
}

static int commonest_first(const void *left, const void *right) {
    const spelling *a = left, *b = right;
    if (a->documents != b->documents)
        return a->documents > b->documents ? -1 : 1;
    return bw_compare_texts(a->text, b->text);
}

static int by_name(const void *left, const void *right) {
    return bw_compare_texts(((const class_run *)left)->first->text,
                            ((const class_run *)right)->first->text);
}

static bagwise_status gather(collation *job, bw_labels *const *sets, size_t count) {
    BW_NEED(BW_RESERVE(job->spellings, 0));
    for (size_t set = 0; set < count; set++)
        for (uint32_t id = 0; id < sets[set]->names.count; id++) {
            const bw_name *name = &sets[set]->names.items[id];
            if (name->key)
                BW_NEED(BW_PUSH(job->spellings, (spelling){bw_key_hash(sets[set], name->key),
                                                           bw_lexicon_text(&sets[set]->lexicon, id),
                                                           name->documents}));
        }
    spelling *all = job->spellings.items;
    qsort(all, job->spellings.count, sizeof *all, by_class_and_text);
    size_t kept = 0;
    for (size_t i = 0; i < job->spellings.count; i++) {
        if (kept && by_class_and_text(&all[kept - 1], &all[i]) == 0)
            all[kept - 1].documents += all[i].documents;
        else
            all[kept++] = all[i];
    }
    job->spellings.count = kept;
    return BAGWISE_OK;
}

/* A document may be forgotten under another spelling than it was learnt under; the commonest
 * spellings then make up the difference. Returns how many spellings still have documents. */
static size_t settle_class(spelling *spellings, size_t count) {
    qsort(spellings, count, sizeof *spellings, commonest_first);
    int64_t owed = 0;
    for (; count && spellings[count - 1].documents <= 0; count--)
        owed -= spellings[count - 1].documents;
    for (size_t i = 0; i < count; i++) {
        int64_t paid = owed < spellings[i].documents ? owed : spellings[i].documents;
        spellings[i].documents -= paid;
        owed -= paid;
    }
    qsort(spellings, count, sizeof *spellings, commonest_first);
    while (count && spellings[count - 1].documents == 0)
        count--;
    return count;
}

static bagwise_status find_classes(collation *job, bagwise_error *error) {
    spelling *all = job->spellings.items;
    for (size_t first = 0, end = 0; first < job->spellings.count; first = end) {
        while (end < job->spellings.count && all[end].class_hash == all[first].class_hash)
            end++;
        class_run run = {all + first, settle_class(all + first, end - first)};
        BW_NEED(!run.count || BW_PUSH(job->classes, run));
    }
    if (!job->classes.count)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "the model would hold no documents; it needs at least one");
    if (job->classes.count > BAGWISE_MAX_CLASSES)
        return BW_FAIL_TOO_MANY_CLASSES(error);
    qsort(job->classes.items, job->classes.count, sizeof(class_run), by_name);
    return BAGWISE_OK;
}

static bagwise_status store(const collation *job, bw_tables *tables, bw_pool *pool) {
    size_t classes = job->classes.count, written = 0;
    uint64_t *hashes = bw_pool_zeroed(pool, classes, sizeof *hashes);
    uint64_t *firsts = bw_pool_zeroed(pool, classes + 1, sizeof *firsts);
    uint64_t *documents = bw_pool_zeroed(pool, job->spellings.count, sizeof *documents);
    BW_NEED(hashes && firsts && documents);
    bw_string_list texts = {0};
    for (size_t class_id = 0; class_id < classes; class_id++) {
        class_run run = job->classes.items[class_id];
        for (size_t i = 0; i < run.count; i++) {
            bw_string_list_add(&texts, run.first[i].text, true);
            documents[written++] = (uint64_t)run.first[i].documents;
        }
        hashes[class_id] = run.first->class_hash;
        firsts[class_id + 1] = written;
    }
    tables->class_hash = BW_COLUMN(hashes, classes);
    tables->first_spelling = BW_COLUMN(firsts, classes + 1);
    tables->spelling_documents = BW_COLUMN(documents, written);
    return bw_string_list_finish(&texts, pool, &tables->spellings);
}

static bagwise_status renumber(const collation *job, bw_labels *const *sets, size_t count,
                               bw_pool *pool) {
    size_t classes = job->classes.count, spellings = job->spellings.count;
    uint64_t *hashes = bw_pool_zeroed(pool, spellings, sizeof *hashes);
    uint32_t *class_at = bw_pool_zeroed(pool, spellings, sizeof *class_at);
    BW_NEED(hashes && class_at);
    for (size_t i = 0; i < spellings; i++) {
        hashes[i] = job->spellings.items[i].class_hash;
        class_at[i] = (uint32_t)classes;
    }
    for (size_t class_id = 0; class_id < classes; class_id++)
        class_at[job->classes.items[class_id].first - job->spellings.items] = (uint32_t)class_id;
    for (size_t set = 0; set < count; set++) {
        bw_labels *labels = sets[set];
        BW_NEED(labels->class_of_key = bw_pool_zeroed(pool, labels->names.count, sizeof(uint32_t)));
        for (uint32_t id = 0; id < labels->names.count; id++)
            if (labels->names.items[id].is_key)
                labels->class_of_key[id] =
                    class_at[bw_lower_bound(hashes, spellings, bw_key_hash(labels, id))];
    }
    return BAGWISE_OK;
}

static bagwise_status collate(collation *job, bw_labels *const *sets, size_t count,
                              bw_tables *tables, bw_pool *pool, bagwise_error *error) {
    BW_TRY(gather(job, sets, count));
    BW_TRY(find_classes(job, error));
    BW_TRY(store(job, tables, pool));
    return renumber(job, sets, count, pool);
}

bagwise_status bw_labels_collate(bw_labels *const *sets, size_t count, bw_tables *tables,
                                 bw_pool *pool, bagwise_error *error) {
    collation job = {0};
    bagwise_status status = collate(&job, sets, count, tables, pool, error);
    free(job.spellings.items);
    free(job.classes.items);
    return status;
}

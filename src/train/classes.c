#include "train/classes.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "model/labels.h"
#include "model/string_list.h"

/* A class is some consecutive spellings. */
typedef struct class_span {
    const bw_spelling *first;
    size_t count;
} class_span;

typedef struct bw_hashed_class {
    uint64_t hash, class_id;
} bw_hashed_class;

static int by_class_and_text(const void *left, const void *right) {
    const bw_spelling *a = left, *b = right;
    return a->class_hash != b->class_hash ? BW_ORDER(a->class_hash, b->class_hash)
                                          : bw_compare_texts(a->text, b->text);
}

static int commonest_first(const void *left, const void *right) {
    const bw_spelling *a = left, *b = right;
    if (a->documents != b->documents)
        return a->documents > b->documents ? -1 : 1;
    if (a->keywords != b->keywords)
        return a->keywords > b->keywords ? -1 : 1;
    return bw_compare_texts(a->text, b->text);
}

static int by_name(const void *left, const void *right) {
    return bw_compare_texts(((const class_span *)left)->first->text,
                            ((const class_span *)right)->first->text);
}

static void add_up(bw_spellings *spellings) {
    bw_spelling *all = spellings->items;
    qsort(all, spellings->count, sizeof *all, by_class_and_text);
    size_t kept = 0;
    for (size_t i = 0; i < spellings->count; i++) {
        if (kept && by_class_and_text(&all[kept - 1], &all[i]) == 0) {
            all[kept - 1].documents += all[i].documents;
            all[kept - 1].keywords += all[i].keywords;
        } else {
            all[kept++] = all[i];
        }
    }
    spellings->count = kept;
}

/* A document may be taken out under another spelling than it was learnt under, or under none. The
 * commonest then makes up the difference while it stays the class's name, and after that the rarest
 * do. Returns how many spellings are still in use. */
static size_t settle_class(bw_spelling *spellings, size_t count) {
    int64_t owed = 0;
    for (size_t i = count; i-- && spellings[i].documents < 0; spellings[i].documents = 0)
        owed -= spellings[i].documents;
    while (owed && count > 1 && spellings->documents) {
        bw_spelling poorer = *spellings;
        poorer.documents--;
        if (commonest_first(&poorer, spellings + 1) > 0)
            break;
        *spellings = poorer;
        owed--;
    }
    for (size_t i = count; i--;) {
        int64_t paid = owed < spellings[i].documents ? owed : spellings[i].documents;
        spellings[i].documents -= paid;
        owed -= paid;
    }
    qsort(spellings, count, sizeof *spellings, commonest_first);
    while (count && !spellings[count - 1].documents && !spellings[count - 1].keywords)
        count--;
    return count;
}

static size_t find_classes(const bw_spellings *spellings, class_span *classes) {
    bw_spelling *all = spellings->items;
    size_t count = 0;
    for (size_t first = 0, end = 0; first < spellings->count; first = end) {
        while (end < spellings->count && all[end].class_hash == all[first].class_hash)
            end++;
        qsort(all + first, end - first, sizeof *all, commonest_first);
        classes[count] = (class_span){all + first, settle_class(all + first, end - first)};
        count += classes[count].count != 0;
    }
    qsort(classes, count, sizeof *classes, by_name);
    return count;
}

bagwise_status bw_classes_store(bw_spellings *spellings, bw_tables *tables, bw_arena *arena,
                                bagwise_error *error) {
    BW_NEED(BW_RESERVE(*spellings, 0));
    add_up(spellings);
    SCOPED_BLOCK class_span *classes = bw_allocate(spellings->count, sizeof *classes);
    BW_NEED(classes);
    size_t count = find_classes(spellings, classes);
    if (count > BAGWISE_MAX_CLASSES)
        return BW_FAIL_TOO_MANY_CLASSES(error);
    BW_NEED(BW_START(tables->class_hash, count, arena) &&
            BW_START(tables->first_spelling, count + 1, arena) &&
            BW_START(tables->spelling_documents, spellings->count, arena) &&
            BW_START(tables->spelling_keywords, spellings->count, arena));
    bw_string_list texts = {0};
    bool has_keywords = false;
    bw_push(&tables->first_spelling, 0);
    for (const class_span *span = classes; span < classes + count; span++) {
        for (const bw_spelling *at = span->first; at < span->first + span->count; at++) {
            bw_string_list_add(&texts, at->text, true);
            bw_push(&tables->spelling_documents, (uint64_t)at->documents);
            bw_push(&tables->spelling_keywords, (uint64_t)at->keywords);
            has_keywords |= at->keywords != 0;
        }
        bw_push(&tables->class_hash, span->first->class_hash);
        bw_push(&tables->first_spelling, tables->spelling_documents.count);
    }
    tables->spelling_keywords.count *= has_keywords;
    return bw_string_list_finish(&texts, arena, &tables->spellings);
}

bagwise_status bw_class_finder_init(bw_class_finder *finder, const bw_tables *tables,
                                    bw_arena *arena) {
    finder->count = tables->class_hash.count;
    BW_NEED(finder->sorted = bw_arena_allocate(arena, finder->count, sizeof *finder->sorted));
    for (size_t class_id = 0; class_id < finder->count; class_id++)
        finder->sorted[class_id] =
            (bw_hashed_class){bw_at(&tables->class_hash, class_id), class_id};
    return bw_sort(finder->sorted, finder->count, sizeof *finder->sorted, 1);
}

static int by_hash(const void *left, const void *right) {
    return (bw_load64(left) > bw_load64(right)) - (bw_load64(left) < bw_load64(right));
}

uint32_t bw_find_hashed_class(const bw_class_finder *finder, uint64_t hash) {
    const bw_hashed_class *found =
        bsearch(&hash, finder->sorted, finder->count, sizeof *found, by_hash);
    return (uint32_t)(found ? found->class_id : finder->count + 1);
}

#include "train/relabel.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/utf8.h"
#include "model/labels.h"
#include "model/model.h"
#include "model/string_list.h"
#include "train/sample.h"

#include <inttypes.h>

/* Gives a column new memory, and returns its values to be changed. NULL if memory runs out. */
static uint64_t *rewrite(bw_column *column, bw_arena *arena) {
    uint64_t *values = bw_arena_allocate(arena, column->count, sizeof *values);
    for (size_t i = 0; values && i < column->count; i++)
        values[i] = bw_at(column, i);
    *column = BW_COLUMN(values, column->count);
    return values;
}

/* The documents that have both classes or, if `other` is BAGWISE_NONE, the first alone. */
static uint64_t count_documents(const bw_fingerprint_table *prints, size_t one, size_t other) {
    uint64_t count = 0;
    for (size_t row = 0; row < prints->text.count; row++) {
        bw_range members = bw_range_at(&prints->first_member, bw_at(&prints->label_set, row));
        size_t found = other == BAGWISE_NONE && members.end - members.first == 1;
        for (size_t i = members.first; i < members.end; i++)
            found +=
                bw_at(&prints->member_class, i) == one || bw_at(&prints->member_class, i) == other;
        count += found == 2;
    }
    return count;
}

/* ---- Renaming and merging ---- */

static bagwise_status rename_class(bw_run *run, size_t renamed, uint64_t hash, bagwise_text name) {
    bw_tables *tables = &run->tables;
    uint64_t *hashes = rewrite(&tables->class_hash, &run->arena);
    BW_NEED(hashes);
    hashes[renamed] = hash;
    bw_range own = bw_range_at(&tables->first_spelling, renamed);
    bw_string_list spellings = {0};
    for (size_t i = 0; i < tables->spelling_documents.count; i++) {
        bool is_own = i >= own.first && i < own.end;
        bw_string_list_add(&spellings, is_own ? name : bw_string_at(&tables->spellings, i), is_own);
    }
    return bw_string_list_finish(&spellings, &run->arena, &tables->spellings);
}

/* The sums do not tell which words a document with both labels gave to each. */
static bagwise_status check_disjoint(const bagwise_model *model, size_t one, size_t other,
                                     bagwise_error *error) {
    if (!model->settings.can_forget && (model->settings.tags || model->labelled > model->documents))
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "documents with both labels would count twice, and this model has no "
                       "fingerprints to rule that out; train it again with the new labels");
    uint64_t both = count_documents(&model->tables.fingerprints, one, other);
    return !both ? BAGWISE_OK
                 : BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                           "%" PRIu64 " of the documents have both labels, and would count twice; "
                           "correct those to one label first, or train again with the new labels",
                           both);
}

static bagwise_status move_class(const bagwise_model *model, size_t moved, bagwise_text to,
                                 size_t target, bw_run *run, bagwise_error *error) {
    if (target != BAGWISE_NONE && target != moved) {
        BW_TRY(check_disjoint(model, moved, target, error));
        to = bw_class_name(&model->tables, target);
    }
    SCOPED(bw_labels_release) bw_labels labels = {0};
    uint32_t spelling;
    BW_TRY(bw_labels_add(&labels, model->settings.labels, to, &spelling, error));
    return rename_class(run, moved, bw_key_hash(&labels, labels.names.items[spelling].key),
                        bw_lexicon_text(&labels.lexicon, spelling));
}

/* ---- Retiring ----
 *
 * A tagger keeps the documents, as ones without the tag. A classifier loses those that had no other
 * label. Its sums by class stay exact, but the model counts a term's documents and the texts'
 * lengths only for all classes together, so those shrink in proportion to the sums. */

typedef struct retiring {
    bw_run *run;
    size_t class_id;
    double leaving; /* the share of the class's documents that go */
    uint64_t documents_left;
    double token_sum, own_token_sum;
} retiring;

static uint64_t shrunk(uint64_t count, double share_lost) {
    return (uint64_t)((double)count * (1 - share_lost) + 0.5);
}

static bagwise_status retire_cells(retiring *job, unsigned depth) {
    bw_level *level = &job->run->tables.level[depth];
    uint64_t *sums = rewrite(&level->cell_sum, &job->run->arena);
    uint64_t *documents = rewrite(&level->documents, &job->run->arena);
    BW_NEED(sums && documents);
    for (size_t node = 0; node < level->documents.count; node++) {
        double own = 0, others = 0;
        for (bw_range at = bw_range_at(&level->first_cell, node); at.first < at.end; at.first++) {
            bool is_own = bw_at(&level->cell_class, at.first) == job->class_id;
            *(is_own ? &own : &others) += (double)sums[at.first];
            sums[at.first] *= !is_own;
        }
        uint64_t left = shrunk(documents[node], own > 0 ? job->leaving * own / (own + others) : 0);
        if (own > 0 && job->leaving == 1)
            left = bw_min(left, documents[node] - 1);
        documents[node] = others > 0 ? bw_max(bw_min(left, job->documents_left), 1) : 0;
        job->token_sum += depth ? 0 : own + others;
        job->own_token_sum += depth ? 0 : own;
    }
    return BAGWISE_OK;
}

/* Merging drops the votes themselves, and then any text that has no copies left. */
static bagwise_status retire_copies(const retiring *job, bw_sample_table *sample) {
    uint64_t *copies = rewrite(&sample->copies, &job->run->arena);
    BW_NEED(copies);
    for (size_t text = 0; text < sample->hash.count; text++)
        for (bw_range at = bw_range_at(&sample->first_vote, text); at.first < at.end; at.first++)
            if (bw_at(&sample->vote_class, at.first) == job->class_id)
                copies[text] -= bw_min(copies[text], bw_at(&sample->vote_documents, at.first));
    return BAGWISE_OK;
}

static bagwise_status retire_class(const bagwise_model *model, size_t class_id, bw_run *run) {
    bw_tables *tables = &run->tables;
    double own = model->class_documents[class_id], gone = 0;
    if (!model->settings.tags && model->settings.can_forget)
        gone = (double)count_documents(&tables->fingerprints, class_id, BAGWISE_NONE);
    else if (!model->settings.tags) /* at least these had no other label */
        gone = bw_at_least(own - (model->labelled - model->documents), 0);
    retiring job = {run, class_id, gone / bw_at_least(own, 1), (uint64_t)(model->documents - gone)};
    for (unsigned level = 0; level < tables->levels; level++)
        BW_TRY(retire_cells(&job, level));
    BW_TRY(retire_copies(&job, &tables->keywords));
    if (!model->settings.tags)
        BW_TRY(retire_copies(&job, &tables->sample));

    uint64_t *counts = rewrite(&tables->counts, &run->arena);
    uint64_t *documents = rewrite(&tables->spelling_documents, &run->arena);
    uint64_t *keywords = rewrite(&tables->spelling_keywords, &run->arena);
    BW_NEED(counts && documents && keywords);
    double share_lost = job.leaving * job.own_token_sum / bw_at_least(job.token_sum, 1);
    counts[BW_COUNT_DOCUMENTS] = job.documents_left;
    counts[BW_COUNT_TOKENS] = shrunk(counts[BW_COUNT_TOKENS], share_lost);
    counts[BW_COUNT_NORM] = shrunk(counts[BW_COUNT_NORM], share_lost);
    for (bw_range at = bw_range_at(&tables->first_spelling, class_id); at.first < at.end;
         at.first++) {
        documents[at.first] = 0;
        if (tables->spelling_keywords.count)
            keywords[at.first] = 0;
    }
    return BAGWISE_OK;
}

bagwise_status bw_relabel(const bagwise_model *model, bagwise_text from, const bagwise_text *to,
                          bw_run *run, bagwise_error *error) {
    if (model->tables.fingerprints.combined.count)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "the model holds documents that release 0.1.0 learnt, whose fingerprints do "
                       "not tell their classes; train it again");
    size_t source, target = BAGWISE_NONE;
    BW_TRY(bagwise_model_find_class(model, from, &source, error));
    if (to)
        BW_TRY(bagwise_model_find_class(model, *to, &target, error));
    if (source == BAGWISE_NONE)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "the model has no class \"%.*s\"; name one of its own, such as \"%.200s\"",
                       (int)bw_text_cut(from, 200).size, from.data, bw_example_label(model, from));
    bool loses_class = !to || (target != BAGWISE_NONE && target != source);
    if (loses_class && model->classes <= (model->settings.tags ? 1U : 2U))
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "that would leave the model nothing to choose from; teach it another class "
                       "first");
    return to ? move_class(model, source, *to, target, run, error)
              : retire_class(model, source, run);
}

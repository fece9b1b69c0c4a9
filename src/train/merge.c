#include "train/merge.h"

#include "base/error.h"
#include "base/scope.h"
#include "train/prune.h"
#include "train/sample.h"

static bagwise_status add_counts(const bw_source *sources, size_t count, bw_run *merged) {
    uint64_t *counts = bw_arena_zeroed(&merged->arena, BW_COUNTS, sizeof *counts);
    BW_NEED(counts);
    bool withdraws = false;
    for (const bw_source *source = sources; source < sources + count; source++) {
        withdraws |= source->negative;
        for (bw_count kind = 0; kind < BW_COUNTS; kind++)
            counts[kind] +=
                (source->negative ? UINT64_MAX : 1) * bw_at(&source->run->tables.counts, kind);
    }
    for (bw_count kind = BW_COUNT_TOKENS; kind < BW_COUNTS; kind++)
        if (withdraws && counts[kind] > INT64_MAX) /* retiring a class left an estimate */
            counts[kind] = 0;
    merged->tables.counts = BW_COLUMN(counts, BW_COUNTS);
    return BAGWISE_OK;
}

bagwise_status bw_merge_names(bw_source *sources, size_t count, bw_spellings *spellings,
                              unsigned threads, bw_run *merged, bw_arena *scratch,
                              bagwise_error *error) {
    BW_TRY(add_counts(sources, count, merged));
    BW_TRY(bw_classes_store(spellings, &merged->tables, &merged->arena, error));
    BW_RELEASE(*spellings);
    bw_class_finder finder;
    BW_TRY(bw_class_finder_init(&finder, &merged->tables, scratch));
    for (bw_source *source = sources; source < sources + count; source++) {
        const bw_column *hashes = &source->run->tables.class_hash;
        size_t tokens = bw_string_count(&source->run->tables.tokens);
        BW_NEED(source->tokens = bw_arena_allocate(scratch, tokens, sizeof(uint32_t)));
        BW_NEED(source->classes = bw_arena_allocate(scratch, hashes->count + 1, sizeof(uint32_t)));
        for (size_t class_id = 0; class_id < hashes->count; class_id++)
            source->classes[class_id] = bw_find_hashed_class(&finder, bw_at(hashes, class_id));
        source->classes[hashes->count] = (uint32_t)finder.count;
    }
    return bw_merge_tokens(sources, count, threads, merged, error);
}

static bagwise_status list_spellings(const bw_source *source, bw_spellings *spellings) {
    const bw_tables *tables = &source->run->tables;
    const bw_column *keywords = &tables->spelling_keywords;
    for (size_t class_id = 0; class_id < tables->class_hash.count; class_id++) {
        bw_range range = bw_range_at(&tables->first_spelling, class_id);
        for (size_t i = range.first; i < range.end; i++) {
            bw_spelling spelling = {bw_at(&tables->class_hash, class_id),
                                    bw_string_at(&tables->spellings, i),
                                    (int64_t)bw_at(&tables->spelling_documents, i),
                                    keywords->count ? (int64_t)bw_at(keywords, i) : 0};
            spelling.text.size--;
            spelling.documents *= source->negative ? -1 : 1;
            BW_NEED(BW_PUSH(*spellings, spelling));
        }
    }
    return BAGWISE_OK;
}

bagwise_status bw_merge(const bw_run *runs, size_t count, bool final, unsigned threads,
                        bw_run *merged, bagwise_error *error) {
    SCOPED(bw_arena_release) bw_arena scratch = {0};
    SCOPED_BLOCK bw_spellings spellings = {0};
    bw_source *sources = bw_arena_allocate(&scratch, count, sizeof *sources);
    BW_NEED(sources);
    for (size_t i = 0; i < count; i++) {
        sources[i] = (bw_source){.run = &runs[i], .negative = final && runs[i].withdrawn};
        BW_TRY(list_spellings(&sources[i], &spellings));
    }
    merged->encoded = runs->encoded;
    BW_TRY(bw_merge_names(sources, count, &spellings, threads, merged, &scratch, error));
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        BW_TRY(bw_merge_samples(sources, count, kind, merged, error));
    BW_TRY(bw_merge_terms(sources, count, threads, merged, error));
    bw_arena_release(&scratch);
    return bw_prune_run(merged);
}

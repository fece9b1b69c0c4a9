#include "methods/experts/folds.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/scope.h"
#include "text/groups.h"

enum { LEADING_TOKENS = 400 };

/* Texts are grouped as they are spelt out. Each class's groups then go to the folds in turn. */
bagwise_status bw_deal_folds(const bagwise_model *draft, size_t count, unsigned threads,
                             bw_arena *arena, uint8_t **folds, bagwise_error *error) {
    const bw_sample_table *sample = &draft->tables.sample;
    size_t texts = sample->hash.count;
    SCOPED_BLOCK bagwise_document *documents = bw_allocate_zeroed(texts, sizeof *documents);
    SCOPED_BLOCK bw_member *members = bw_allocate(texts, sizeof *members);
    SCOPED_BLOCK size_t *dealt = bw_allocate_zeroed(draft->classes + 1, sizeof *dealt);
    BW_NEED(documents && members && dealt && (*folds = bw_arena_zeroed(arena, texts, 1)));
    SCOPED_BUFFER spelt = {0};
    for (size_t i = 0; i < texts; i++) {
        bw_range own = bw_range_at(&sample->first_token, i);
        size_t before = spelt.count;
        for (size_t at = own.first; at < bw_min(own.end, own.first + LEADING_TOKENS); at++) {
            bw_put_text(&spelt, bw_string_at(&draft->tables.tokens, bw_at(&sample->tokens, at)));
            bw_put(&spelt, " ");
        }
        documents[i].text.size = spelt.count - before;
    }
    bw_put(&spelt, " ");
    BW_NEED(!spelt.failed);
    for (size_t i = 0, at = 0; i < texts; at += documents[i++].text.size)
        documents[i].text.data = spelt.items + at;
    bw_text_rules rules = {.style = draft->settings.text.style, .ngrams = 1};
    BW_TRY(bw_group_copies(&rules, documents, texts, threads, members, error));
    for (size_t i = 0, fold = 0; i < texts; i++) {
        bw_range votes = bw_range_at(&sample->first_vote, members[i].document);
        size_t class_id =
            votes.first < votes.end ? bw_at(&sample->vote_class, votes.first) : draft->classes;
        if (!i || members[i].group != members[i - 1].group)
            fold = (class_id + dealt[class_id]++) % count;
        (*folds)[members[i].document] = (uint8_t)fold;
    }
    return BAGWISE_OK;
}

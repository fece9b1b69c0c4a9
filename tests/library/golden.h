/* What the golden models' writer and their test share. */
#ifndef TESTS_LIBRARY_GOLDEN_H
#define TESTS_LIBRARY_GOLDEN_H

#include "harness.h"

typedef struct golden {
    const char *name, *recipe;
    bool exported, hinted, chosen, repeated, pooled;
} golden;

static const golden goldens[] = {
    {"auto", "", false, false},
    {"auto-export", "", true, false},
    {"auto-stems", "stem=english stop-words=english prior=uniform ngrams=2", false, false},
    {"multinomial", "method=multinomial", false, false},
    {"multinomial-tfidf", "method=multinomial weight=tfidf unseen=smooth ngrams=3", false, false},
    {"complement", "method=complement alpha=0.5 ngrams=2 max-terms=40 tokens=whitespace", false,
     false},
    {"bernoulli", "method=bernoulli vocabulary=[card,parcel,refund,not arrived,password]", false,
     false},
    {"auto-tags", "tags=true", false, false},
    {"multinomial-tags", "method=multinomial tags=true", false, false},
    {"auto-hints", "", false, true},
    {"auto-hints-tags", "tags=true", false, true},
    {"auto-hints-export", "", true, true},
    {"auto-hints-pool", "", .hinted = true, .pooled = true},
    {"auto-repeats", "", .repeated = true},
    {"auto-chosen", "", false, false, true},
    {"auto-hints-encoder", "encoder=toy", false, true},
    {"auto-hints-encoder-export", "encoder=toy", true, true},
};

static inline corpus golden_rows(const char *name) {
    return rows(read_file(format("%s/%s.txt", GOLDEN_FOLDER, name)).data);
}

static inline bagwise_model *train_golden(const golden *which, const char *tokenizer) {
    bagwise_trainer *trainer = trainer_of(format("tokenizer=%s %s", tokenizer, which->recipe));
    corpus documents = golden_rows("corpus");
    for (size_t i = 0; which->chosen && i < documents.count; i += 3)
        documents.documents[i].chosen = true;
    assert_ok(bagwise_trainer_set_note(trainer, "text-column", "body", &error));
    for (int times = 0; times <= which->repeated; times++)
        assert_ok(bagwise_trainer_add(trainer, documents.documents, documents.count, 1, &error));
    if (which->hinted) {
        corpus keywords = rows("billing|refund\nbilling|charged twice\npress|interview");
        assert_ok(
            bagwise_trainer_add_keywords(trainer, keywords.documents, keywords.count, &error));
        /* A text that also has a label teaches the pool nothing. */
        for (size_t i = 0; which->pooled && i < documents.count; i++)
            documents.documents[i].text =
                text_of(format("%s please", documents.documents[i].text.data));
        assert_ok(bagwise_trainer_add_unlabelled(trainer, texts_of(documents), documents.count, 1,
                                                 &error));
    }
    bagwise_model *model = finish(trainer, 1);
    return which->exported ? export_of(model, 2, 0) : model;
}

#endif

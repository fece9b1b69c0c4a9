/* Trains a model for each recipe on seeded text, and writes NAME.bw, NAME.answers and NAME.json
 * into the current folder, for comparison with what another processor or kernel writes. */
#include "bagwise.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { TRAINING = 1500, QUERIES = 300, CLASSES = 5, TEXT_BYTES = 4096, THREADS = 2 };

typedef struct recipe {
    const char *name;
    const char *options[3][2];
} recipe;

static const recipe recipes[] = {
    {"auto", {{"method", "auto"}}},
    {"auto-stems", {{"stem", "english"}, {"stop-words", "english"}, {"min-df", "2"}}},
    {"few-labels", {{"method", "auto"}}},
    {"tags", {{"tags", "true"}}},
    {"multinomial", {{"method", "multinomial"}}},
    {"tfidf", {{"method", "multinomial"}, {"weight", "tfidf"}, {"ngrams", "3"}}},
    {"whitespace", {{"method", "multinomial"}, {"tokens", "whitespace"}, {"keep-case", "true"}}},
    {"complement", {{"method", "complement"}, {"weight", "binary"}, {"alpha", "0.3"}}},
    {"bernoulli", {{"method", "bernoulli"}, {"ngrams", "2"}}},
};

static const bagwise_text labels[CLASSES] = {
    {"billing", 7}, {"Zoll", 4}, {"état", 5}, {"配送", 6}, {"other", 5}};

static const char *const words[] = {
    "the",    "Running", "runs",     "REFUND",  "not",   "Straße",  "ΟΔΟΣ",   "İstanbul",
    "привет", "ﬁancé",   "Ｗｉｄｅ", "e\u0301", "配送",  "ภาษาไทย", "한국어", "مرحبا",
    "हिन्दी",  "😀",       "👍🏽", "€",       "$12.5", "don't",   "x²",     "a\u00ADb"};

static const char *const gaps[] = {" ", " ", " ", " ", ", ", "! ", "?", "\n", "\t", "\u00A0", ""};

/* A 64-bit linear congruential generator: rand() differs between C libraries. */
static size_t below(uint64_t *state, size_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % bound;
}

static char *append(char *end, const char *text) {
    while (*text)
        *end++ = *text++;
    return end;
}

/* Tokens of many lengths, and every ASCII byte, land on every lane and edge of a vector. */
static char *append_token(uint64_t *state, size_t class_index, char *end) {
    size_t kind = below(state, 16);
    if (kind < 3)
        return append(end, words[below(state, COUNT(words))]);
    if (kind == 3) {
        *end++ = (char)below(state, 128);
        return end;
    }
    uint64_t spelling = below(state, 1 + below(state, 3000));
    if (kind == 4)
        spelling = 3000 + class_index * 40 + below(state, 60);
    for (size_t left = 1 + below(&spelling, kind == 5 ? 140 : 18); left > 0; left--)
        *end++ = "aAbcdeFgmnoZz019"[below(&spelling, 16)];
    return end;
}

static bagwise_text make_text(uint64_t *state, size_t class_index, char *buffer) {
    char *end = buffer;
    for (size_t left = below(state, 120); left > 0 && end - buffer < TEXT_BYTES - 200; left--) {
        end = append_token(state, class_index, end);
        end = append(end, gaps[below(state, COUNT(gaps))]);
    }
    return (bagwise_text){buffer, (size_t)(end - buffer)};
}

static void require(bool holds, const char *subject, const char *problem) {
    if (!holds) {
        fprintf(stderr, "%s: %s\n", subject, problem);
        exit(EXIT_FAILURE);
    }
}

static void write_file(const char *name, const char *suffix, const void *bytes, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "%s.%s", name, suffix);
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, path, "not written");
}

static bagwise_model *train(const recipe *how, const bagwise_document *documents,
                            const bagwise_text *pool) {
    bool few_labels = strcmp(how->name, "few-labels") == 0;
    const bagwise_document keyword = {{"refund", 6}, labels, 1};
    bagwise_error error;
    bagwise_options *options = NULL;
    bagwise_trainer *trainer = NULL;
    bagwise_model *model = NULL;
    bool failed = bagwise_options_new(&options, &error);
    for (size_t i = 0; !failed && i < COUNT(how->options) && how->options[i][0]; i++)
        failed = bagwise_options_set(options, how->options[i][0], how->options[i][1], &error);
    failed =
        failed || bagwise_trainer_new(options, &trainer, &error) ||
        bagwise_trainer_add(trainer, documents, few_labels ? 60 : TRAINING, THREADS, &error) ||
        (few_labels && (bagwise_trainer_add_keywords(trainer, &keyword, 1, &error) ||
                        bagwise_trainer_add_unlabelled(trainer, pool, QUERIES, THREADS, &error))) ||
        bagwise_trainer_finish(trainer, THREADS, &model, &error);
    require(!failed, how->name, error.message);
    bagwise_trainer_free(trainer);
    bagwise_options_free(options);
    return model;
}

static void write_results(const char *name, const bagwise_model *model, const bagwise_text *texts) {
    static bagwise_answer answers[QUERIES];
    static double log_probabilities[QUERIES * CLASSES];
    bagwise_error error;
    require(!bagwise_predict(model, texts, QUERIES, THREADS, answers, log_probabilities, &error),
            name, error.message);
    bagwise_text bytes = bagwise_model_bytes(model);
    write_file(name, "bw", bytes.data, bytes.size);
    write_file(name, "answers", log_probabilities, sizeof log_probabilities);
}

/* Every decision, and an evaluation of them. */
static void write_decisions(const char *name, const bagwise_model *model,
                            const bagwise_document *documents) {
    bagwise_error error;
    bagwise_rule rule;
    bagwise_scorer *scorer = NULL;
    bagwise_evaluation *evaluation = NULL;
    bagwise_buffer out = {0};
    bagwise_policy policy = {.has_precision = bagwise_model_summary(model).sampled > 0,
                             .precision = 0.9};
    bool failed = bagwise_model_rule(model, &policy, &rule, &error) ||
                  bagwise_scorer_new(model, &scorer, &error);
    for (size_t i = 0; !failed && i < QUERIES; i++) {
        bagwise_decision decision;
        failed = bagwise_decide(scorer, documents[i].text, &rule, &decision, &error) ||
                 bagwise_decision_json(scorer, &decision, 2, &out, &error);
    }
    failed = failed || bagwise_evaluation_new(model, &policy, &evaluation, &error) ||
             bagwise_evaluation_add(evaluation, documents, NULL, QUERIES, THREADS, &error) ||
             bagwise_evaluation_json(evaluation, &out, &error);
    require(!failed, name, error.message);
    write_file(name, "json", out.items, out.count);
    bagwise_buffer_release(&out);
    bagwise_evaluation_free(evaluation);
    bagwise_scorer_free(scorer);
}

int main(void) {
    const char *wanted = getenv("BAGWISE_KERNEL");
    if (wanted && *wanted)
        require(strcmp(wanted, bagwise_kernel()) == 0, wanted, "this kernel is not in use");

    static char buffers[TRAINING + QUERIES][TEXT_BYTES];
    static bagwise_document documents[TRAINING + QUERIES];
    static bagwise_text queries[QUERIES];
    uint64_t state = 1;
    for (size_t i = 0; i < TRAINING + QUERIES; i++) {
        size_t class_index = below(&state, CLASSES);
        bagwise_text text = make_text(&state, class_index, buffers[i]);
        size_t label_count = 1 + (i % 9 == 0 && class_index + 1 < CLASSES);
        documents[i] = (bagwise_document){text, &labels[class_index], label_count};
        if (i >= TRAINING)
            queries[i - TRAINING] = text;
    }

    for (size_t i = 0; i < COUNT(recipes); i++) {
        bagwise_model *model = train(&recipes[i], documents, queries);
        write_results(recipes[i].name, model, queries);
        write_decisions(recipes[i].name, model, documents + TRAINING);
        bagwise_model_free(model);
    }
    printf("%zu models trained with the %s kernel\n", COUNT(recipes), bagwise_kernel());
    return EXIT_SUCCESS;
}

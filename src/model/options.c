#include "model/options.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "text/analyzer.h"
#include "text/encoder.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct option_rule {
    bagwise_option_info info;
    const char *wanted; /* for messages */
    double least, most;
    const char *methods; /* those that it applies to, unless all */
} option_rule;

#define OPTION(name, kind, topic, initial, values, help)                                           \
    .info = {name, BAGWISE_OPTION_##kind, BAGWISE_TOPIC_##topic, initial, values, help}
#define FLAG(name, topic, initial, help)                                                           \
    OPTION(name, FLAG, topic, initial, "false|true", help), .wanted = "true or false"
#define TEXTBOOK "multinomial, complement or bernoulli"
#define BETWEEN(low, high) .least = (low), .most = (high)

/* In the order of bw_option. */
static const option_rule rules[BW_OPTIONS] = {
    {OPTION("method", CHOICE, METHOD, "auto", "auto|multinomial|complement|bernoulli",
            "A tuned blend, or a textbook method"),
     .wanted = "auto, multinomial, complement or bernoulli"},
    {OPTION("weight", CHOICE, METHOD, "count", "count|binary|tfidf",
            "A term's value in a textbook method"),
     .wanted = "count, binary or tfidf", .methods = TEXTBOOK},
    {OPTION("alpha", REAL, METHOD, "1", "A", "Smoothing, for a textbook method"),
     .wanted = "a number above 0 (from 1e-100 to 1e100), such as 0.1", BETWEEN(1e-100, 1e100),
     .methods = TEXTBOOK},
    {OPTION("unseen", CHOICE, METHOD, "ignore", "ignore|smooth",
            "What multinomial does with new words"),
     .wanted = "ignore or smooth", .methods = "multinomial"},
    {OPTION("prior", CHOICE, METHOD, "data", "data|uniform", "Whether larger classes are likelier"),
     .wanted = "data or uniform", .methods = "auto, multinomial or bernoulli"},
    {OPTION("ngrams", WHOLE, TERMS, NULL, "N", "Use runs of up to N tokens as terms"),
     .wanted = "a whole number from 1 to 8", BETWEEN(1, BAGWISE_MAX_NGRAMS)},
    {OPTION("tokens", CHOICE, TERMS, "words", "words|whitespace", "How to split text"),
     .wanted = "words or whitespace"},
    {FLAG("keep-case", TERMS, "false", "Tell upper from lower case in text")},
    {OPTION("stop-words", LIST, TERMS, "none", "none|english|FILE", "Words to leave out"),
     .wanted = "none, english or a list"},
    {OPTION("vocabulary", LIST, TERMS, NULL, "FILE", "Use only the terms listed, one on each line"),
     .wanted = "a list"},
    {OPTION("stem", CHOICE, TERMS, "none", "none|LANGUAGE", "Cut words to their stems"),
     .wanted = "none or a Snowball language, such as english, german or spanish"},
    {OPTION("min-df", WHOLE, TERMS, "1", "N", "Use only terms in N documents or more"),
     .wanted = "a whole number of documents, from 1", BETWEEN(1, 1e15)},
    {OPTION("max-df", REAL, TERMS, "1", "SHARE", "Use no term found in more of the documents"),
     .wanted = "a share above 0 and up to 1, such as 0.9", BETWEEN(1e-100, 1)},
    {OPTION("max-terms", WHOLE, TERMS, "0", "N", "Use at most N terms, or 0 for all"),
     .wanted = "a whole number, or 0 for all", BETWEEN(0, 1e15)},
    {OPTION("labels", CHOICE, TERMS, "folded", "folded|cased|exact",
            "Which spellings of a label are one class"),
     .wanted = "folded, cased or exact"},
    {FLAG("forget", FILE, "true", "Save space, and give up forgetting and correcting")},
    {FLAG("tags", METHOD, "false", "Make a tagger, which says yes or no to each label")},
    {OPTION("tokenizer", WHOLE, TERMS, "2", "N", "1, to merge with models made by 0.1.0"),
     .wanted = "1 or 2", BETWEEN(1, 2)},
    {OPTION("encoder", NAME, METHOD, NULL, "english|multilingual|NAME|FOLDER",
            "Also go by what texts mean, with a sentence encoder"),
     .wanted = "english, multilingual, a name on Hugging Face, or a folder", .methods = "auto"},
};

const bagwise_option_info *bagwise_option_at(size_t index) {
    return index < BW_OPTIONS ? &rules[index].info : NULL;
}

const char *bw_option_name(bw_option option) {
    return rules[option].info.name;
}

bw_option bw_find_option(const char *name) {
    bw_option option = 0;
    while (option < BW_OPTIONS && strcmp(rules[option].info.name, name) != 0)
        option++;
    return option;
}

/* Reads and spells a number with a decimal point, whatever the program's locale. */
static bagwise_status read_number(const option_rule *rule, const char *text,
                                  bw_option_value *value) {
    char *end;
    double number, spelt = NAN;
    BW_NEED(bw_read_double(text, &number, &end));
    value->number = number += 0.0;
    for (int digits = 15; digits <= 17 && spelt != number; digits++)
        BW_NEED(bw_write_double(value->text, sizeof value->text, digits, number) &&
                bw_read_double(value->text, &spelt, NULL));
    bool valid = end != text && !*end && number >= rule->least && number <= rule->most &&
                 (rule->info.kind == BAGWISE_OPTION_REAL || number == floor(number));
    return valid ? BAGWISE_OK : BAGWISE_ERROR_OPTION;
}

static int compare_lines(const void *a, const void *b) {
    return bw_compare_texts(*(const bagwise_text *)a, *(const bagwise_text *)b);
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

/* Lists that differ only in order, spacing or line ends give the same model. */
static bagwise_status tidy_list(bagwise_text text, bw_bytes *list) {
    SCOPED_ARRAY(bagwise_text) lines = {0};
    for (size_t at = 0, end; at < text.size; at = end + 1) {
        while (at < text.size && is_blank(text.data[at]))
            at++;
        for (end = at; end < text.size && text.data[end] != '\n' && text.data[end] != '\r';)
            end++;
        bagwise_text line = {text.data + at, end - at};
        while (line.size && is_blank(line.data[line.size - 1]))
            line.size--;
        BW_NEED(!line.size || BW_PUSH(lines, line));
    }
    if (lines.count)
        qsort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    for (size_t i = 0; i < lines.count; i++)
        if (i == 0 || bw_compare_texts(lines.items[i - 1], lines.items[i]) != 0)
            BW_NEED(bw_append(list, lines.items[i].data, lines.items[i].size) &&
                    bw_append(list, "\n", 1));
    return BAGWISE_OK;
}

/* The place of `text` among the choices, or BAGWISE_NONE. A placeholder is no choice. */
static size_t find_choice(const char *choices, const char *text) {
    for (size_t place = 0; *choices >= 'a'; place++) {
        size_t size = strcspn(choices, "|");
        if (strncmp(choices, text, size) == 0 && !text[size])
            return place;
        choices += size + (choices[size] == '|');
    }
    return BAGWISE_NONE;
}

static bagwise_status read_value(const option_rule *rule, const char *text,
                                 bw_option_value *value) {
    bagwise_option_kind kind = rule->info.kind;
    if (kind == BAGWISE_OPTION_WHOLE || kind == BAGWISE_OPTION_REAL)
        return read_number(rule, text, value);
    if (kind == BAGWISE_OPTION_NAME) {
        (void)snprintf(value->text, sizeof value->text, "%s", text);
        return bw_is_encoder_name(text) ? BAGWISE_OK : BAGWISE_ERROR_OPTION;
    }
    size_t place = find_choice(rule->info.values, text);
    if (place == BAGWISE_NONE) {
        text = rule == &rules[BW_OPTION_STEM] ? bw_find_stemmer(text) : NULL;
        place = 1;
    }
    if (!text)
        return BAGWISE_ERROR_OPTION;
    (void)snprintf(value->text, sizeof value->text, "%s", text);
    value->number = (double)place;
    if (kind != BAGWISE_OPTION_LIST || place == 0)
        return BAGWISE_OK;
    return tidy_list((bagwise_text){bw_english_stop_words, strlen(bw_english_stop_words)},
                     &value->list);
}

/* Keeps `value` if it was read without fault, and frees what is left over. */
static bagwise_status settle(bw_option_value *held, bw_option_value value, bagwise_status status) {
    free(status == BAGWISE_OK ? held->list.items : value.list.items);
    if (status == BAGWISE_OK)
        *held = value;
    return status;
}

bagwise_status bagwise_options_set(bagwise_options *options, const char *name, const char *value,
                                   bagwise_error *error) {
    bw_option option = bw_find_option(name);
    if (option == BW_OPTIONS)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "there is no option \"%.60s\"", name);
    bw_option_value read = {.given = true};
    bagwise_status status = read_value(&rules[option], value, &read);
    if (status == BAGWISE_ERROR_OPTION)
        bw_describe(error, status, "`%s` must be %s, not \"%.60s\"", name, rules[option].wanted,
                    value);
    return bw_report(error, settle(&options->values[option], read, status));
}

bagwise_status bagwise_options_set_list(bagwise_options *options, const char *name,
                                        bagwise_text lines, bagwise_error *error) {
    bw_option option = bw_find_option(name);
    if (option == BW_OPTIONS || rules[option].info.kind != BAGWISE_OPTION_LIST)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "\"%.60s\" is not an option that takes a list",
                       name);
    if (!bw_is_utf8(lines))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "the `%s` list is not valid UTF-8", name);
    bw_option_value read = {.text = "list", .number = 1, .given = true};
    bagwise_status status = tidy_list(lines, &read.list);
    return bw_report(error, settle(&options->values[option], read, status));
}

bagwise_status bagwise_options_set_encoder(bagwise_options *options, bagwise_encoder *encoder,
                                           bagwise_error *error) {
    BW_TRY(bagwise_options_set(options, "encoder", bagwise_encoder_spec_of(encoder)->name, error));
    bw_hold_encoder(&options->encoder, encoder);
    return BAGWISE_OK;
}

bagwise_encoder *bagwise_options_encoder(const bagwise_options *options) {
    return options->encoder;
}

bagwise_status bw_options_set_whole(bagwise_options *options, bw_option option, uint64_t number,
                                    bagwise_error *error) {
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRIu64, number);
    return bagwise_options_set(options, rules[option].info.name, text, error);
}

bool bw_option_applies(const bagwise_options *options, bw_option option) {
    const char *methods = rules[option].methods;
    return !methods || strstr(methods, options->values[BW_OPTION_METHOD].text);
}

bagwise_status bw_options_check_conflicts(const bagwise_options *options, bagwise_error *error) {
    const bw_option_value *values = options->values;
    for (bw_option option = 0; option < BW_OPTIONS; option++)
        if (values[option].given && !bw_option_applies(options, option))
            return BW_FAIL(
                error, BAGWISE_ERROR_OPTION, "`%s` does not apply to %s; it needs `method` %s",
                rules[option].info.name, values[BW_OPTION_METHOD].text, rules[option].methods);
    if (values[BW_OPTION_METHOD].number == BW_AUTO && values[BW_OPTION_TAGS].number != 0 &&
        values[BW_OPTION_PRIOR].number != 0)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`prior` uniform does not apply to auto with `tags`, which fits how common "
                       "each label is; for more tags, predict with a lower `min-confidence`");
    if (values[BW_OPTION_METHOD].number == BW_BERNOULLI &&
        values[BW_OPTION_WEIGHT].number == BW_WEIGHT_TFIDF)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "`weight` tfidf does not apply to bernoulli, which only asks whether a term "
                       "is present; it needs `method` multinomial or complement");
    return BAGWISE_OK;
}

bagwise_status bw_options_init(bagwise_options *options) {
    for (bw_option option = 0; option < BW_OPTIONS; option++)
        if (rules[option].info.initial)
            BW_TRY(
                read_value(&rules[option], rules[option].info.initial, &options->values[option]));
    return BAGWISE_OK;
}

bagwise_status bw_options_copy(bagwise_options *options, const bagwise_options *source) {
    bw_hold_encoder(&options->encoder, source->encoder);
    for (bw_option option = 0; option < BW_OPTIONS; option++) {
        const bw_bytes *list = &source->values[option].list;
        options->values[option] = source->values[option];
        options->values[option].list = (bw_bytes){0};
        BW_NEED(!list->count || bw_append(&options->values[option].list, list->items, list->count));
    }
    return BAGWISE_OK;
}

void bw_options_release(bagwise_options *options) {
    for (bw_option option = 0; option < BW_OPTIONS; option++)
        BW_RELEASE(options->values[option].list);
    bw_hold_encoder(&options->encoder, NULL);
}

bagwise_status bagwise_options_new(bagwise_options **options, bagwise_error *error) {
    *options = bw_allocate_zeroed(1, sizeof **options);
    bagwise_status status = *options ? bw_options_init(*options) : BAGWISE_ERROR_MEMORY;
    if (status != BAGWISE_OK) {
        bagwise_options_free(*options);
        *options = NULL;
    }
    return bw_report(error, status);
}

void bagwise_options_free(bagwise_options *options) {
    if (options)
        bw_options_release(options);
    free(options);
}

#include "model/settings.h"

#include "base/error.h"
#include "base/scope.h"
#include "base/sort.h"
#include "model/string_list.h"
#include "text/encoder.h"

#include <stdio.h>

static bagwise_text list_of(const bagwise_options *options, bw_option option) {
    const bw_bytes *list = &options->values[option].list;
    return (bagwise_text){list->items, list->count};
}

/* Unless told otherwise, n-grams reach as far as the vocabulary's longest phrase. */
static bagwise_status fit_vocabulary(bw_settings *settings, bagwise_error *error) {
    SCOPED(bw_analyzer_release) bw_analyzer analyzer = {0};
    BW_TRY(bw_analyzer_init(&analyzer, &settings->text, error));
    size_t longest = analyzer.vocabulary.longest;
    if (!longest)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "the vocabulary has no terms; put a word or phrase on each line");
    const bw_option_value *ngrams = &settings->options.values[BW_OPTION_NGRAMS];
    size_t reach = ngrams->given ? (size_t)ngrams->number : BAGWISE_MAX_NGRAMS;
    if (longest > reach)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "the vocabulary has a phrase of %zu tokens, but n-grams stop at %zu; %s",
                       longest, reach, ngrams->given ? "leave ngrams unset" : "shorten it");
    return ngrams->given
               ? BAGWISE_OK
               : bw_options_set_whole(&settings->options, BW_OPTION_NGRAMS, longest, error);
}

static bagwise_status resolve(bw_settings *settings, bagwise_error *error) {
    bagwise_options *options = &settings->options;
    const bw_option_value *values = options->values;
    BW_TRY(bw_options_check_conflicts(options, error));
    settings->method = (bw_method)values[BW_OPTION_METHOD].number;
    settings->weight = settings->method == BW_BERNOULLI
                           ? BW_WEIGHT_BINARY
                           : (bw_weight)values[BW_OPTION_WEIGHT].number;
    bool version_1 = values[BW_OPTION_TOKENIZER].number == 1;
    settings->labels = (bw_label_rules){(bw_label_rule)values[BW_OPTION_LABELS].number, version_1};
    settings->alpha = values[BW_OPTION_ALPHA].number;
    settings->max_df = values[BW_OPTION_MAX_DF].number;
    settings->min_df = (uint64_t)values[BW_OPTION_MIN_DF].number;
    settings->max_terms = (uint64_t)values[BW_OPTION_MAX_TERMS].number;
    settings->smooths_unseen = values[BW_OPTION_UNSEEN].number != 0;
    settings->uniform_prior = values[BW_OPTION_PRIOR].number != 0;
    settings->can_forget = values[BW_OPTION_FORGET].number != 0;
    settings->tags = values[BW_OPTION_TAGS].number != 0;

    bw_text_rules *text = &settings->text;
    text->style.whitespace = values[BW_OPTION_TOKENS].number != 0;
    text->style.keep_case = values[BW_OPTION_KEEP_CASE].number != 0;
    text->style.version_1 = version_1;
    text->stem = values[BW_OPTION_STEM].number != 0 ? values[BW_OPTION_STEM].text : NULL;
    text->stop_words = list_of(options, BW_OPTION_STOP_WORDS);
    text->vocabulary = list_of(options, BW_OPTION_VOCABULARY);
    if (values[BW_OPTION_VOCABULARY].given)
        BW_TRY(fit_vocabulary(settings, error));
    if (!values[BW_OPTION_NGRAMS].given && settings->method != BW_AUTO)
        BW_TRY(bw_options_set_whole(options, BW_OPTION_NGRAMS, 1, error));
    text->edges = settings->method == BW_AUTO;
    text->selective = !values[BW_OPTION_NGRAMS].given;
    text->ngrams = text->selective ? 3 : (unsigned)values[BW_OPTION_NGRAMS].number;
    return BAGWISE_OK;
}

bagwise_status bw_settings_init(bw_settings *settings, const bagwise_options *options,
                                bagwise_error *error) {
    BW_TRY(options ? bw_options_copy(&settings->options, options)
                   : bw_options_init(&settings->options));
    return resolve(settings, error);
}

bagwise_status bagwise_options_check(const bagwise_options *options, bagwise_error *error) {
    SCOPED(bw_settings_release) bw_settings settings = {0};
    return bw_report(error, bw_settings_init(&settings, options, error));
}

void bw_settings_release(bw_settings *settings) {
    bw_options_release(&settings->options);
}

static bagwise_status load_option(bagwise_options *options, const bw_tables *tables,
                                  const char *name, const char *text, bagwise_error *error) {
    bw_option option = bw_find_option(name);
    if ((option != BW_OPTION_STOP_WORDS && option != BW_OPTION_VOCABULARY) ||
        strcmp(text, "none") == 0)
        return bagwise_options_set(options, name, text, error);
    /* Even the English list comes from the model, since a later release's may differ. */
    const bw_column *list =
        option == BW_OPTION_STOP_WORDS ? &tables->stop_words : &tables->vocabulary;
    BW_TRY(bagwise_options_set_list(options, name, (bagwise_text){list->data, list->count}, error));
    bw_option_value *value = &options->values[option];
    (void)snprintf(value->text, sizeof value->text, "%s", text);
    return BAGWISE_OK;
}

/* Until the program gives the model its encoder, a description stands for that. */
static bagwise_status load_encoder(bagwise_options *options, const bw_encoder_table *table,
                                   bagwise_error *error) {
    bagwise_encoder_spec spec = {options->values[BW_OPTION_ENCODER].text, table->identity.data,
                                 .dimensions = bw_dimensions(table)};
    if (!*spec.name && !spec.dimensions)
        return BAGWISE_OK;
    bagwise_status status = bagwise_encoder_new(&spec, &options->encoder, NULL);
    return status == BAGWISE_ERROR_OPTION ? BW_FAIL_DAMAGED(error, "its encoder is impossible")
                                          : status;
}

bagwise_status bw_settings_load(bw_settings *settings, const bw_tables *tables,
                                bagwise_error *error) {
    bagwise_error cause;
    bagwise_status status = bw_options_init(&settings->options);
    if (status == BAGWISE_OK && tables->version == 1)
        status = bw_options_set_whole(&settings->options, BW_OPTION_TOKENIZER, 1, &cause);
    for (size_t i = 0; status == BAGWISE_OK && i < bw_string_count(&tables->options); i += 2)
        status = load_option(&settings->options, tables, bw_string_at(&tables->options, i).data,
                             bw_string_at(&tables->options, i + 1).data, &cause);
    if (status == BAGWISE_OK)
        status = resolve(settings, &cause);
    if (status == BAGWISE_OK)
        return load_encoder(&settings->options, &tables->encoder, error);
    if (status == BAGWISE_ERROR_MEMORY)
        return status;
    return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                   "the model's settings may be newer than this release (%.200s); upgrade bagwise",
                   cause.message);
}

const char *bw_settings_text(const bw_settings *settings, bw_option option) {
    const char *text = option < BW_OPTIONS ? settings->options.values[option].text : "";
    return *text && bw_option_applies(&settings->options, option) ? text : NULL;
}

bagwise_status bw_settings_store(const bw_settings *settings, bw_tables *tables, bw_arena *arena) {
    if (settings->options.encoder) {
        const bagwise_encoder_spec *spec = bagwise_encoder_spec_of(settings->options.encoder);
        tables->encoder.identity = BW_COLUMN(spec->identity, strlen(spec->identity) + 1);
        tables->encoder.dimensions = BW_COLUMN(&spec->dimensions, 1);
    }
    bw_string_list pairs = {0};
    for (bw_option option = 0; option < BW_OPTIONS; option++) {
        const char *text = bw_settings_text(settings, option);
        if (text)
            bw_string_list_add_pair(&pairs, bw_option_name(option), text);
    }
    tables->stop_words = BW_COLUMN(settings->text.stop_words.data, settings->text.stop_words.size);
    tables->vocabulary = BW_COLUMN(settings->text.vocabulary.data, settings->text.vocabulary.size);
    return bw_string_list_finish(&pairs, arena, &tables->options);
}

bagwise_status bw_settings_match(const bw_settings *ours, const bw_settings *theirs,
                                 bagwise_error *error) {
    for (bw_option option = 0; option < BW_OPTIONS; option++) {
        const char *name = bw_option_name(option), *one = ours->options.values[option].text,
                   *other = theirs->options.values[option].text;
        if (strcmp(one, other) != 0)
            return BW_FAIL(
                error, BAGWISE_ERROR_MISMATCH,
                "the models differ in `%s` (%s and %s); train one again with the other's value",
                name, *one ? one : "unset", *other ? other : "unset");
        if (bw_compare_texts(list_of(&ours->options, option), list_of(&theirs->options, option)))
            return BW_FAIL(error, BAGWISE_ERROR_MISMATCH,
                           "the models differ in their `%s` list; train them with the same one",
                           name);
    }
    return ours->options.encoder
               ? bw_encoders_match(ours->options.encoder, theirs->options.encoder, error)
               : BAGWISE_OK;
}

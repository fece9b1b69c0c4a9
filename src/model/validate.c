/* A checksum shows that a file is as it was written, not that its writer can be trusted. */
#include "base/error.h"
#include "model/format.h"
#include "model/notes.h"
#include "model/options.h"
#include "model/sample.h"
#include "text/tokenizer.h"

static bool all_below(const bw_column *view, uint64_t limit) {
    const bw_column column = *view;
    uint64_t highest = 0;
    if (column.mask < limit)
        return true;
    for (size_t i = 0; i < column.count; i++)
        highest = bw_max(highest, bw_at(&column, i));
    return !column.count || highest < limit;
}

/* Whether `starts` cuts `rows` rows into `groups` groups of from `least` to `most` rows. */
static bool partitions(const bw_column *starts, size_t groups, size_t rows, size_t least,
                       size_t most) {
    const bw_column column = *starts;
    if (column.count != groups + 1 || !column.count || bw_at(&column, 0) != 0)
        return false;
    uint64_t previous = 0, widest = 0;
    for (size_t i = 1; i <= groups; i++) {
        uint64_t start = bw_at(&column, i);
        widest = bw_max(widest, start - previous - least);
        previous = start;
    }
    /* A step backwards wraps to a vast width. */
    return previous == rows && widest <= most - least;
}

static bool strings_fit(const bw_strings *strings, size_t least, size_t most) {
    return strings->bytes.width == 1 && strings->starts.count <= BAGWISE_MAX_TERMS + 1 &&
           partitions(&strings->starts, bw_string_count(strings), strings->bytes.count, least,
                      most);
}

static bool are_c_strings(const bw_strings *strings, size_t least, size_t most) {
    if (!strings_fit(strings, least + 1, most + 1))
        return false;
    for (size_t i = 0; i < bw_string_count(strings); i++) {
        bagwise_text text = bw_string_at(strings, i);
        if (memchr(text.data, 0, text.size) != text.data + text.size - 1 || !bw_is_utf8(text))
            return false;
    }
    return true;
}

static bool are_pairs(const bw_strings *pairs, size_t most) {
    return are_c_strings(pairs, 0, UINT32_MAX) && bw_string_count(pairs) % 2 == 0 &&
           bw_string_count(pairs) <= 2 * most;
}

static bool are_reals(const bw_column *column, size_t count, double least, double most) {
    for (size_t i = 0; i < column->count; i++)
        if (!(bw_real_at(column, i) >= least && bw_real_at(column, i) <= most))
            return false;
    return column->count == count;
}

static bool settings_valid(const bw_tables *tables) {
    return are_pairs(&tables->options, BW_OPTIONS) && are_pairs(&tables->notes, BW_MAX_NOTES) &&
           tables->stop_words.width == 1 && tables->vocabulary.width == 1 &&
           tables->counts.count == BW_COUNTS && all_below(&tables->counts, INT64_MAX) &&
           bw_at(&tables->counts, BW_COUNT_DOCUMENTS) - 1 < BAGWISE_MAX_DOCUMENTS;
}

static bool classes_valid(const bw_tables *tables, uint64_t documents) {
    size_t classes = tables->class_hash.count, spellings = tables->spelling_documents.count;
    for (size_t i = 0; i < spellings; i++)
        if (bw_at(&tables->spelling_documents, i) - 1 >= documents)
            return false;
    return classes && classes <= BAGWISE_MAX_CLASSES &&
           are_c_strings(&tables->spellings, 1, BAGWISE_MAX_LABEL_BYTES) &&
           bw_string_count(&tables->spellings) == spellings &&
           partitions(&tables->first_spelling, classes, spellings, 1, UINT32_MAX);
}

static bool level_valid(const bw_tables *tables, unsigned level, uint64_t documents) {
    const bw_level *own = &tables->level[level];
    size_t nodes = own->documents.count, cells = own->cell_sum.count;
    size_t classes = tables->class_hash.count, tokens = bw_string_count(&tables->tokens);
    bool children_valid = level + 1 >= tables->levels
                              ? own->first_child.count == 0
                              : partitions(&own->first_child, nodes,
                                           tables->level[level + 1].documents.count, 0, tokens);
    const bw_strings *names = bw_level_names(tables, level);
    return children_valid && bw_max(nodes, cells) <= BAGWISE_MAX_TERMS &&
           (names ? nodes == bw_string_count(names) && !own->last_token.count
                  : own->last_token.count == nodes) &&
           all_below(&own->last_token, tokens) && all_below(&own->documents, documents + 1) &&
           partitions(&own->first_cell, nodes, cells, 0, classes) &&
           own->cell_class.count == cells && all_below(&own->cell_class, classes) &&
           all_below(&own->cell_sum, INT64_MAX);
}

static bool terms_valid(const bw_tables *tables, uint64_t documents) {
    if (!strings_fit(&tables->tokens, 0, BAGWISE_MAX_TOKEN_BYTES) ||
        !strings_fit(&tables->families, 1, BAGWISE_MAX_TOKEN_BYTES) ||
        !bw_string_count(&tables->tokens) || bw_string_at(&tables->tokens, 0).size)
        return false;
    for (unsigned level = 0; level <= tables->levels; level++)
        if (!level_valid(tables, level, documents))
            return false;
    return true;
}

static bool sample_valid(const bw_tables *tables, uint64_t documents) {
    const bw_sample_table *sample = &tables->sample;
    size_t texts = sample->hash.count, votes = sample->vote_class.count;
    size_t classes = tables->class_hash.count;
    return texts <= BW_SAMPLE_TEXTS && sample->copies.count == texts &&
           all_below(&sample->copies, documents + 1) &&
           partitions(&sample->first_token, texts, sample->tokens.count, 1, BW_SAMPLE_LONGEST) &&
           all_below(&sample->tokens, bw_string_count(&tables->tokens)) &&
           partitions(&sample->first_vote, texts, votes, 1, classes) &&
           all_below(&sample->vote_class, classes) && sample->vote_documents.count == votes &&
           all_below(&sample->vote_documents, documents + 1);
}

static bool derived_valid(const bw_tables *tables) {
    const bw_derived_table *derived = &tables->derived;
    size_t classes = tables->class_hash.count, trials = derived->trial_credit.count;
    size_t tried_classes = derived->class_trials.count;
    return derived->bounds.count == BW_BOUNDS && bw_at(&derived->bounds, BW_LEAST_DOCUMENTS) &&
           all_below(&derived->bounds, INT64_MAX) && derived->terms.count == tables->levels + 1 &&
           all_below(&derived->terms, BAGWISE_MAX_TERMS + 1) &&
           are_reals(&derived->totals, derived->terms.count * classes, 0, 1e40) &&
           are_reals(&derived->biases, classes, -1e40, 1e40) &&
           are_reals(&derived->parameters, derived->parameters.count, 0, 1e40) &&
           are_reals(&derived->trial_confidence, trials, 0, 1) &&
           are_reals(&derived->trial_credit, trials, 0, 1) &&
           (tried_classes == 0 || tried_classes == classes) &&
           derived->class_successes.count == tried_classes;
}

bagwise_status bw_validate(const bw_tables *tables, bagwise_error *error) {
    if (tables->stamps.count != BW_STAMPS || !settings_valid(tables))
        return BW_FAIL_DAMAGED(error, "its settings are impossible");
    if (bw_at(&tables->stamps, BW_STAMP_TOKENIZER) != BW_TOKENIZER_VERSION)
        return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                       "the model was made by a newer tokeniser than this release's; upgrade "
                       "bagwise");
    uint64_t documents = bw_at(&tables->counts, BW_COUNT_DOCUMENTS);
    if (!classes_valid(tables, documents))
        return BW_FAIL_DAMAGED(error, "its classes are impossible");
    if (!terms_valid(tables, documents))
        return BW_FAIL_DAMAGED(error, "its terms are impossible");
    if (!sample_valid(tables, documents))
        return BW_FAIL_DAMAGED(error, "its sample is impossible");
    if (!derived_valid(tables))
        return BW_FAIL_DAMAGED(error, "its totals are impossible");
    return BAGWISE_OK;
}

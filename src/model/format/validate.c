/* A checksum shows that a file is as it was written, not that its writer can be trusted. */
#include "base/error.h"
#include "base/sort.h"
#include "model/format/column_stats.h"
#include "model/format/format.h"
#include "text/glyph.h"

static bool all_below(const bw_column *column, uint64_t limit) {
    return column->mask < limit || !column->count || bw_measure_column(column).highest < limit;
}

/* Whether `starts` cuts `rows` rows into `groups` groups of from `least` to `most` rows. */
static bool partitions(const bw_column *starts, size_t groups, size_t rows, size_t least,
                       size_t most) {
    if (!starts->count)
        return !groups && !rows;
    if (starts->count != groups + 1 || bw_at(starts, 0) != 0)
        return false;
    bw_column_stats stats = bw_measure_column(starts);
    return bw_at(starts, groups) == rows && stats.narrowest_step >= least &&
           stats.widest_step <= most;
}

static bool strings_fit(const bw_strings *strings, size_t least, size_t most) {
    return strings->bytes.width == 1 && strings->starts.count <= BAGWISE_MAX_TERMS + 1 &&
           partitions(&strings->starts, bw_string_count(strings), strings->bytes.count, least,
                      most);
}

/* Searching needs the order, and a name that came many times would make indexing quadratic. */
static bool are_names(const bw_strings *names, size_t least) {
    if (!strings_fit(names, least, BAGWISE_MAX_TOKEN_BYTES))
        return false;
    const bw_strings own = *names;
    uint64_t before = 0;
    for (size_t i = 0; i < bw_string_count(&own); i++) {
        uint64_t key = bw_text_key(bw_string_at(&own, i));
        if (key <= before && i &&
            bw_compare_texts(bw_string_at(&own, i - 1), bw_string_at(&own, i)) >= 0)
            return false;
        before = key;
    }
    return true;
}

/* Whether each node's children are in strict order of their last tokens, all below `tokens`: then
 * every setback in the column is at some node's first child. */
static bool children_ascend(const bw_column *first_child, const bw_column *last_token,
                            size_t tokens) {
    const bw_column starts = *first_child, values = *last_token;
    bw_column_stats stats = bw_measure_column(&values);
    size_t allowed = 0;
    for (size_t node = 1, before = 0; node < starts.count; node++) {
        /* Most nodes of a deep level have no children. */
        while (node + 8 < starts.count && bw_at(&starts, node + 7) == before)
            node += 8;
        size_t first = bw_at(&starts, node);
        if (first == before || first == values.count)
            continue;
        allowed += bw_at(&values, first) <= bw_at(&values, first - 1);
        before = first;
    }
    return stats.highest < tokens && stats.setbacks == allowed;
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

static bool are_weights(const bw_column *column) {
    return are_reals(column, column->count, -1e40, 1e40);
}

bagwise_status bw_validate_settings(const bw_tables *tables, bagwise_error *error) {
    enum { MOST_OPTIONS = 256 };
    const bw_column *identity = &tables->encoder.identity;
    bool valid = are_pairs(&tables->options, MOST_OPTIONS) && tables->stop_words.width == 1 &&
                 tables->vocabulary.width == 1 && identity->width == 1 &&
                 (identity->count ? !identity->data[identity->count - 1]
                                  : !tables->encoder.dimensions.count);
    return valid ? BAGWISE_OK : BW_FAIL_DAMAGED(error, "its settings are impossible");
}

static bool labels_ascend(const bw_tables *tables) {
    const bw_column *first = &tables->first_spelling;
    for (size_t class_id = 1; class_id < tables->class_hash.count; class_id++)
        if (bw_compare_texts(bw_string_at(&tables->spellings, bw_at(first, class_id - 1)),
                             bw_string_at(&tables->spellings, bw_at(first, class_id))) >= 0)
            return false;
    return true;
}

static bool classes_valid(const bw_tables *tables, uint64_t documents) {
    size_t classes = tables->class_hash.count, spellings = tables->spelling_documents.count;
    const bw_column *keywords = &tables->spelling_keywords;
    if (keywords->count && keywords->count != spellings)
        return false;
    for (size_t i = 0; i < spellings; i++)
        if (!bw_at(&tables->spelling_documents, i) && !(keywords->count && bw_at(keywords, i)))
            return false;
    return all_below(&tables->spelling_documents, documents + 1) &&
           all_below(keywords, UINT32_MAX) && classes && classes <= BAGWISE_MAX_CLASSES &&
           are_c_strings(&tables->spellings, 1, BAGWISE_MAX_LABEL_BYTES) &&
           bw_string_count(&tables->spellings) == spellings &&
           partitions(&tables->first_spelling, classes, spellings, 1, UINT32_MAX) &&
           labels_ascend(tables);
}

static bool level_valid(const bw_tables *tables, unsigned level, uint64_t documents,
                        size_t classes) {
    const bw_level *own = &tables->level[level];
    size_t nodes = own->documents.count, cells = own->cell_sum.count;
    size_t tokens = bw_string_count(&tables->tokens);
    bool children_valid = level + 1 >= tables->levels
                              ? own->first_child.count == 0
                              : partitions(&own->first_child, nodes,
                                           tables->level[level + 1].documents.count, 0, tokens);
    const bw_strings *names = bw_level_names(tables, level);
    return children_valid && bw_max(nodes, cells) <= BAGWISE_MAX_TERMS &&
           (names ? nodes == bw_string_count(names) && !own->last_token.count
                  : own->last_token.count == nodes &&
                        children_ascend(&tables->level[level - 1].first_child, &own->last_token,
                                        tokens)) &&
           all_below(&own->documents, documents + 1) &&
           partitions(&own->first_cell, nodes, cells, 0, classes) &&
           own->cell_class.count == cells && all_below(&own->cell_class, classes) &&
           all_below(&own->cell_sum, INT64_MAX);
}

static bool terms_valid(const bw_tables *tables, uint64_t documents, size_t classes) {
    if (!are_names(&tables->tokens, 0) || !are_names(&tables->families, 1) ||
        !bw_string_count(&tables->tokens) || bw_string_at(&tables->tokens, 0).size)
        return false;
    for (unsigned level = 0; level <= tables->levels; level++)
        if (!level_valid(tables, level, documents, classes))
            return false;
    return true;
}

static bool sample_valid(const bw_tables *tables, const bw_sample_table *sample, size_t most_texts,
                         size_t least_votes, uint64_t most_copies) {
    size_t texts = sample->hash.count, votes = sample->vote_class.count;
    size_t classes = tables->class_hash.count;
    if (sample->copies.count != texts || (sample->chosen.count && sample->chosen.count != texts))
        return false;
    for (size_t text = 0; text < sample->chosen.count; text++)
        if (bw_at(&sample->chosen, text) > bw_at(&sample->copies, text))
            return false;
    return texts <= most_texts && all_below(&sample->copies, most_copies + 1) &&
           partitions(&sample->first_token, texts, sample->tokens.count, 1, BW_SAMPLE_LONGEST) &&
           all_below(&sample->tokens, bw_string_count(&tables->tokens)) &&
           partitions(&sample->first_vote, texts, votes, least_votes, classes) &&
           all_below(&sample->vote_class, classes) && sample->vote_documents.count == votes &&
           all_below(&sample->vote_documents, most_copies + 1);
}

static bool fingerprints_valid(const bw_tables *tables, uint64_t documents) {
    const bw_fingerprint_table *own = &tables->fingerprints;
    size_t rows = own->text.count + own->combined.count, classes = tables->class_hash.count;
    size_t sets = own->first_member.count - (own->first_member.count != 0);
    return (!rows || rows == documents) && own->label_set.count == own->text.count &&
           all_below(&own->label_set, sets) && all_below(&own->chosen, own->text.count) &&
           partitions(&own->first_member, sets, own->member_class.count, 0, classes) &&
           all_below(&own->member_class, classes);
}

static bool class_outcomes_valid(const bw_derived_table *derived, size_t classes) {
    const bw_column *texts = &derived->class_texts, *right = &derived->class_right;
    if ((texts->count && texts->count != classes) || right->count != texts->count)
        return false;
    for (size_t i = 0; i < texts->count; i++)
        if (bw_at(right, i) > bw_at(texts, i))
            return false;
    return all_below(texts, BW_SAMPLE_TEXTS + 1);
}

static bool derived_valid(const bw_tables *tables) {
    const bw_derived_table *derived = &tables->derived;
    size_t classes = tables->class_hash.count, texts = derived->credit.count;
    for (size_t id = 0; id < BW_EXPERT_IDS; id++)
        if (!are_weights(&tables->experts[id].weights))
            return false;
    return derived->bounds.count == BW_BOUNDS && bw_at(&derived->bounds, BW_LEAST_DOCUMENTS) &&
           all_below(&derived->bounds, INT64_MAX) && derived->terms.count == tables->levels + 1 &&
           all_below(&derived->terms, BAGWISE_MAX_TERMS + 1) &&
           are_reals(&derived->totals, derived->terms.count * classes, 0, 1e40) &&
           are_reals(&derived->biases, classes, -1e40, 1e40) && are_weights(&derived->parameters) &&
           are_reals(&derived->confidence, texts, 0, 1) &&
           are_reals(&derived->credit, texts, 0, 1) &&
           are_reals(&derived->likeness, derived->spread_weight.count * texts, -1, 1e40) &&
           are_reals(&derived->spread_weight, derived->spread_weight.count > 0, 0, 1e40) &&
           are_weights(&derived->head) && are_weights(&derived->repeats) &&
           class_outcomes_valid(derived, classes);
}

static bool outcomes_valid(const bw_outcome_table *table, size_t classes) {
    size_t count = table->kind.count, guesses = table->guess_class.count;
    return are_reals(&table->figures, table->figures.count ? BW_OUTCOME_FIGURES : 0, 0,
                     BW_SAMPLE_TEXTS) &&
           all_below(&table->kind, BW_TEXT_KINDS) &&
           are_reals(&table->weight, count, 1e-12, BAGWISE_MAX_DOCUMENTS) &&
           are_reals(&table->likeness, count, -1, 1e40) &&
           partitions(&table->first_guess, count, guesses, 1, classes) &&
           all_below(&table->guess_class, classes) && table->probability.count == guesses &&
           table->truth.count == guesses && table->guess_weight.count == guesses &&
           all_below(&table->probability, 1ULL << 32) &&
           all_below(&table->truth, BW_TRUTH_UNITS + 1) && all_below(&table->guess_weight, 1 << 16);
}

static bool tags_valid(const bw_tag_table *tags, size_t classes) {
    size_t links = tags->links.class_id.count, cutoffs = tags->cutoff.count;
    if (!tags->links.first.count)
        return !tags->weights.count && !tags->figures.count && !cutoffs;
    return are_weights(&tags->weights) &&
           are_reals(&tags->figures, tags->weights.count ? BW_TAG_FIGURES : 1, 0,
                     BW_SAMPLE_TEXTS) &&
           partitions(&tags->links.first, classes, links, 0, classes) &&
           all_below(&tags->links.class_id, classes) && tags->links.weight.count == links &&
           are_reals(&tags->cutoff, cutoffs, 0, 1) &&
           are_reals(&tags->cutoff_given, cutoffs, 0, 1e40) &&
           are_reals(&tags->cutoff_right, cutoffs, 0, 1e40) &&
           are_reals(&tags->cutoff_tagged, cutoffs, 0, 1);
}

static bool vectors_valid(const bw_tables *tables) {
    size_t dimensions = bw_dimensions(&tables->encoder);
    bool valid = true;
    for (const bw_vector_table *own = tables->vectors; own < tables->vectors + BW_SAMPLE_KINDS;
         own++) {
        size_t rows = own->text.count;
        valid &= (dimensions || !rows) && own->spelling.count == rows &&
                 own->copies.count == rows && all_below(&own->copies, UINT32_MAX) &&
                 own->values.width == 1 && own->values.count == rows * dimensions;
    }
    return valid;
}

bagwise_status bw_validate(const bw_tables *tables, bool tags, bagwise_error *error) {
    if (!are_pairs(&tables->notes, BW_MAX_NOTES) || tables->counts.count != BW_COUNTS ||
        !all_below(&tables->counts, INT64_MAX) ||
        bw_at(&tables->counts, BW_COUNT_DOCUMENTS) > BAGWISE_MAX_DOCUMENTS)
        return BW_FAIL_DAMAGED(error, "its settings are impossible");
    uint64_t documents = bw_at(&tables->counts, BW_COUNT_DOCUMENTS);
    size_t cell_classes = tables->class_hash.count + tags;
    if (!classes_valid(tables, documents))
        return BW_FAIL_DAMAGED(error, "its classes are impossible");
    if (!terms_valid(tables, documents, cell_classes))
        return BW_FAIL_DAMAGED(error, "its terms are impossible");
    if (!fingerprints_valid(tables, documents))
        return BW_FAIL_DAMAGED(error, "its fingerprints are impossible");
    size_t sampled = bw_dimensions(&tables->encoder) ? BW_ENCODED_TEXTS : BW_SAMPLE_TEXTS;
    if (!vectors_valid(tables) ||
        !sample_valid(tables, &tables->sample, sampled, !tags, documents) ||
        !sample_valid(tables, &tables->pool, BW_POOL_TEXTS, 0, UINT32_MAX) ||
        !sample_valid(tables, &tables->keywords, BW_MAX_KEYWORDS, 1, UINT32_MAX))
        return BW_FAIL_DAMAGED(error, "its sample is impossible");
    if (!derived_valid(tables) || !outcomes_valid(&tables->outcomes, tables->class_hash.count) ||
        !tags_valid(&tables->tags, tables->class_hash.count))
        return BW_FAIL_DAMAGED(error, "its totals are impossible");
    return BAGWISE_OK;
}

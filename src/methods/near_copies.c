#include "methods/near_copies.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sort.h"

/* More documents than this, or than a tenth of the text's class, are no accident of the sample:
 * they are how the class is worded, and new texts will be worded so too. */
enum { MOST_COPIES = 100, CLASS_PARTS = 10, SLOTS = 256 };

static uint64_t most_near_copies(const bw_left_out *text) {
    const bagwise_model *model = text->query->model;
    double others = -1;
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        if (text->class_documents[class_id] > 0)
            others =
                fmax(others, model->class_documents[class_id] - text->class_documents[class_id]);
    size_t peers = (size_t)bw_at_least(others < 0 ? model->documents - text->documents : others, 1);
    return bw_min(bw_min(bw_max(peers / CLASS_PARTS, 2), MOST_COPIES), peers - 1);
}

/* Whether two thirds of the text's terms are in at least this many documents. */
static bool is_mostly_in(const bw_left_out *text, uint64_t documents) {
    const bw_query *query = text->query;
    size_t held = 0;
    for (unsigned level = 0; level < query->bag.levels; level++) {
        const bw_column *holders = &query->model->tables.level[level].documents;
        for (bw_range grams = bw_grams_of(&query->bag, level); grams.first < grams.end;
             grams.first++)
            held += text->values.items[grams.first] &&
                    bw_at(holders, query->nodes.items[grams.first]) >= documents;
    }
    return 3 * held >= 2 * query->bag.size;
}

/* The units in a cell that are not the text's own. */
static uint64_t units_left(const bw_left_out *text, const bw_level *level, size_t cell,
                           size_t gram) {
    size_t class_id = bw_at(&level->cell_class, cell);
    double copies =
        class_id < text->query->model->classes ? text->class_documents[class_id] : text->documents;
    uint64_t sum = bw_at(&level->cell_sum, cell);
    uint64_t own = text->values.items[gram] * (uint64_t)(int64_t)copies;
    return sum > own ? sum - own : 0;
}

/* Terms that seem to be in the same documents, and one of them. */
typedef struct passage {
    uint64_t signature;
    uint32_t terms, documents, gram;
} passage;

/* Each slot keeps the signature that most of its terms have, as in Boyer and Moore's vote.
 * Returns how many terms were rare enough to count. */
static size_t count_level(const bw_left_out *text, unsigned level, uint64_t most, passage *slots) {
    const bw_query *query = text->query;
    const bw_level *own = &query->model->tables.level[level];
    size_t end = bw_min(query->bag.level_start[level + 1], query->bag.size - query->bag.leads);
    size_t counted = 0;
    for (size_t gram = query->bag.level_start[level]; gram < end; gram++) {
        if (!text->values.items[gram])
            continue;
        uint32_t node = query->nodes.items[gram];
        uint64_t others = bw_at(&own->documents, node) - (uint64_t)(int64_t)text->documents;
        if (others - 1 >= most)
            continue;
        bw_range cells = bw_range_at(&own->first_cell, node);
        uint64_t signature = bw_hash_chain(others << 32 | bw_at(&own->cell_class, cells.first),
                                           units_left(text, own, cells.first, gram) << 32);
        signature = bw_hash_chain(signature + bw_at(&own->cell_class, cells.end - 1),
                                  units_left(text, own, cells.end - 1, gram));
        passage *slot = &slots[bw_fold_multiply(signature, BW_GOLDEN_RATIO) % SLOTS];
        if (!slot->terms)
            *slot = (passage){signature, 1, (uint32_t)others, (uint32_t)gram};
        else
            slot->terms += slot->signature == signature ? 1 : -1U;
        counted++;
    }
    return counted;
}

/* Taking out many documents for a small shared part would strip the class of the text's other
 * words. So a passage must be a 240th of the text's terms for each document, up to a sixth. */
static bool is_footer(const passage *shared, size_t terms) {
    return (size_t)240 * shared->terms < bw_min(shared->documents, 40) * terms;
}

/* Their other terms are unknown, so they are taken to hold all the text's. */
static void take_along(bw_left_out *text, size_t gram) {
    const bw_query *query = text->query;
    unsigned level = 0;
    while (gram >= query->bag.level_start[level + 1])
        level++;
    const bw_level *own = &query->model->tables.level[level];
    uint32_t node = query->nodes.items[gram];
    bw_range cells = bw_range_at(&own->first_cell, node);
    for (size_t cell = cells.first; cell < cells.end; cell++) {
        size_t class_id = bw_at(&own->cell_class, cell);
        *(class_id < query->model->classes ? &text->class_shares[class_id] : &text->share) +=
            (double)units_left(text, own, cell, gram) / text->values.items[gram];
    }
    text->documents = (double)bw_at(&own->documents, node);
}

/* The passage that marks the text's near-copies, or one in no documents. */
static passage find_passage(const bw_left_out *text, uint64_t most) {
    const bw_bag *bag = &text->query->bag;
    passage slots[SLOTS] = {0}, widest = {0};
    size_t rare = 0;
    for (unsigned level = 0; level < bag->levels; level++)
        rare += count_level(text, level, most, slots);
    uint32_t longest = 0;
    for (passage *slot = slots; slot < slots + SLOTS; slot++) {
        if (is_footer(slot, bag->size))
            slot->terms = 0;
        longest = slot->terms > longest ? slot->terms : longest;
    }
    /* The more terms a text has, and the fewer documents there are to hold its rare ones, the more
     * it shares with some document by chance. */
    double per_document = (double)rare / bw_at_least(text->query->model->documents, 1);
    if (longest < 2 + 0.4 * sqrt((double)bag->size) + 4 * per_document)
        return widest;
    /* Where each copy changes a different word, the passage that they all share is not the longest.
     */
    for (const passage *slot = slots; slot < slots + SLOTS; slot++)
        if (slot->terms > 1 && 3 * slot->terms >= longest && slot->documents > widest.documents)
            widest = *slot;
    return widest;
}

/* The rarest term that is in as many documents as the twins stands for them. */
static passage find_twins(const bw_left_out *text) {
    const bw_query *query = text->query;
    uint64_t least = text->twins.end;
    passage rarest = {0};
    for (unsigned level = 0; level < query->bag.levels; level++)
        for (size_t gram = query->bag.level_start[level]; gram < query->bag.level_start[level + 1];
             gram++) {
            if (!text->values.items[gram])
                continue;
            uint64_t documents =
                bw_at(&query->model->tables.level[level].documents, query->nodes.items[gram]);
            if (documents < text->twins.first || documents >= least)
                continue;
            least = documents;
            rarest = (passage){.documents = (uint32_t)(documents - (uint64_t)text->documents),
                               .gram = (uint32_t)gram};
        }
    return rarest;
}

void bw_add_near_copies(bw_left_out *text, bool takes_template) {
    uint64_t few = most_near_copies(text), most = few, copies = (uint64_t)text->documents;
    while (takes_template && is_mostly_in(text, copies + most + 1))
        most = 2 * most + 1;
    passage shared = find_passage(text, most);
    if (copies + shared.documents < text->twins.first)
        shared = find_twins(text);
    if (shared.documents)
        take_along(text, shared.gram);
    text->is_template = shared.documents > few || (shared.documents && text->twins.first);
}

/* ---- Twins ---- */

enum { LONGEST_TWIN = 64 };

static bool has_digit(bagwise_text token) {
    for (size_t i = 0; i < token.size; i++)
        if (token.data[i] >= '0' && token.data[i] <= '9')
            return true;
    return false;
}

bool bw_may_be_renumbered(const bw_query *query) {
    return query->analyzer.length <= LONGEST_TWIN && has_digit(query->text);
}

static bool ends_in_number(const bw_query *query, size_t gram) {
    return has_digit(bw_lexicon_text(&query->analyzer.lexicon, query->bag.tokens.items[gram]));
}

bool bw_is_renumbered(const bw_query *query, double left_out) {
    const bw_bag *bag = &query->bag;
    size_t words = 0, numbers = 0;
    if (query->analyzer.length > LONGEST_TWIN)
        return false;
    for (unsigned level = 0; level < bw_min(bag->levels, 2); level++)
        for (size_t gram = bag->level_start[level]; gram < bag->level_start[level + 1]; gram++) {
            uint32_t node = query->nodes.items[gram];
            if (ends_in_number(query, gram) ||
                (level && ends_in_number(query, bag->parents.items[gram])))
                numbers++;
            else if (!bag->counts.items[gram])
                continue;
            else if (node != BW_NO_ID &&
                     (double)bw_at(&query->model->tables.level[level].documents, node) > left_out)
                words++;
            else
                return false;
        }
    return words && numbers;
}

/* A hash of what twins share; 0 if that is too little of the text. */
static uint64_t outline_of(const bw_tables *tables, size_t text) {
    const bw_sample_table *sample = &tables->sample;
    bw_range own = bw_range_at(&sample->first_token, text),
             votes = bw_range_at(&sample->first_vote, text);
    uint64_t hash = votes.first < votes.end
                        ? bw_hash_chain(1, bw_at(&sample->vote_class, votes.first) << 32)
                        : 0;
    size_t length = own.end - own.first, shared = 0, unshared = 0;
    for (; length <= LONGEST_TWIN && own.first < own.end; own.first++) {
        size_t token = bw_at(&sample->tokens, own.first);
        if (has_digit(bw_string_at(&tables->tokens, token)))
            continue;
        bool is_shared = bw_at(&tables->level[0].documents, token) > bw_at(&sample->copies, text);
        hash = is_shared ? bw_hash_chain(hash, token) : hash;
        ++*(is_shared ? &shared : &unshared);
    }
    return 4 * shared >= length && shared >= 2 * unshared ? hash : 0;
}

bagwise_status bw_count_twins(const bagwise_model *model, bw_arena *arena, const bw_range **twins) {
    const bw_sample_table *sample = &model->tables.sample;
    size_t count = sample->hash.count;
    struct outlined {
        uint64_t outline, text;
    } *texts = bw_arena_allocate(arena, count, sizeof *texts);
    bw_range *documents = bw_arena_zeroed(arena, count, sizeof *documents);
    BW_NEED(texts && documents);
    double sampled = 0;
    for (size_t text = 0; text < count; text++) {
        texts[text] = (struct outlined){outline_of(&model->tables, text), text};
        sampled += (double)bw_at(&sample->copies, text);
    }
    /* The less of the model the sample holds, the more twins there may be outside it. */
    double most = 1.25 + 3 * bw_at_least(model->documents / bw_at_least(sampled, 1) - 1, 0);
    BW_TRY(bw_sort(texts, count, sizeof *texts, 1));
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t total = 0;
        for (; end < count && texts[end].outline == texts[first].outline; end++)
            total += bw_at(&sample->copies, texts[end].text);
        for (size_t i = first; texts[first].outline && end - first > 1 && i < end; i++)
            documents[texts[i].text] =
                (bw_range){total, (size_t)fmin(most * (double)total, model->documents) + 2};
    }
    *twins = documents;
    return BAGWISE_OK;
}

#include "methods/experts/keywords.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sort.h"
#include "model/search.h"

/* ---- Reading one ---- */

static bool is_word_byte(bagwise_text text, size_t at) {
    unsigned char byte = at < text.size ? (unsigned char)text.data[at] : 0;
    return byte >= 0x80 || (unsigned)(byte - '0') < 10 || (unsigned)((byte | 0x20) - 'a') < 26;
}

static bool has_word_at(bagwise_text text, size_t at, const char *word) {
    size_t size = strlen(word);
    return (!at || text.data[at - 1] == ' ') && size < text.size - at &&
           memcmp(text.data + at, word, size) == 0;
}

/* Other tools give these signs meanings, and the tokeniser would silently drop them. Returns why
 * the keyword cannot be taken, or NULL. */
static const char *find_operator(bagwise_text text) {
    bool has_lower_case = false;
    for (size_t at = 0; at < text.size; at++)
        has_lower_case |= text.data[at] >= 'a' && text.data[at] <= 'z';
    for (size_t at = 0; at < text.size; at++) {
        char sign = text.data[at];
        bool opens = (!at || text.data[at - 1] == ' ') && is_word_byte(text, at + 1);
        bool touches = is_word_byte(text, at - 1) || is_word_byte(text, at + 1);
        if ((opens && (sign == '!' || (sign == '-' && (unsigned char)text.data[at + 1] > '9'))) ||
            (has_lower_case && has_word_at(text, at, "NOT ")))
            return "a keyword can only speak for a label; give the word to the label that it does "
                   "suggest";
        if ((sign == '|' && (touches || has_word_at(text, at, "| "))) ||
            (has_lower_case && (has_word_at(text, at, "OR ") || has_word_at(text, at, "AND "))))
            return "a keyword is one word or phrase; put each in a row of its own";
        if ((sign == '*' && (touches || has_lower_case)) ||
            (sign == '?' && is_word_byte(text, at + 1)) ||
            ((sign == '[' || sign == '\\' || sign == '^') && is_word_byte(text, at + 1)))
            return "the only pattern is a * at the end of the last word, as in educat*";
    }
    return NULL;
}

/* A keyword's last token may end in a star. It then matches any token that starts with the rest of
 * it, which is its prefix. */
enum { STARRED_BYTES = BAGWISE_MAX_TOKEN_BYTES + 1 + BW_SLACK };

static bagwise_text star(const char *prefix, size_t size, char starred[STARRED_BYTES]) {
    memset(starred + size, '*', BW_SLACK);
    return (bagwise_text){memcpy(starred, prefix, size), size + 1};
}

bagwise_status bw_read_keyword(bw_analyzer *analyzer, bagwise_text keyword, bagwise_error *error) {
    while (keyword.size && (unsigned char)keyword.data[keyword.size - 1] <= ' ')
        keyword.size--;
    bool starred = is_word_byte(keyword, keyword.size - 2) && keyword.data[keyword.size - 1] == '*';
    bagwise_text words = {keyword.data, keyword.size - starred};
    const char *reason = find_operator(words);
    BW_TRY(bw_analyzer_read(analyzer, words, error));
    size_t kept = bw_analyzer_kept(analyzer);
    if (!reason && (kept - 1 >= BW_SAMPLE_LONGEST || (starred && kept < analyzer->length)))
        reason = "a keyword must be a word or a phrase, and not a stop word; take it out";
    if (!reason && starred && analyzer->rules.stem)
        reason = "with `stem` a keyword matches a word's other forms already; give a whole word";
    if (reason)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "%s", reason);
    uint32_t *last = &analyzer->tokens.items[kept];
    bagwise_text prefix = bw_lexicon_text(&analyzer->lexicon, *last);
    char room[STARRED_BYTES];
    return starred ? bw_lexicon_add(&analyzer->lexicon, star(prefix.data, prefix.size, room), last)
                   : BAGWISE_OK;
}

/* ---- Matching them ---- */

typedef struct keywords {
    size_t longest_prefix;
    bool is_prefix_size[BAGWISE_MAX_TOKEN_BYTES];
    size_t count;
    uint64_t starts[]; /* the sorted hashes of the phrases with which a longer keyword starts */
} keywords;

/* Before format 3 a star was like any other sign. */
static bagwise_status prepare(const bagwise_model *model, bw_arena *arena, const void **state) {
    const bw_tables *tables = &model->tables;
    const bw_sample_table *table = &tables->keywords;
    if (!table->hash.count)
        return BAGWISE_OK;
    keywords *self =
        bw_arena_zeroed(arena, 1, sizeof *self + table->tokens.count * sizeof(uint64_t));
    BW_NEED(*state = self);
    bool has_stars = !model->image.size || tables->version >= 3;
    for (size_t i = 0; i < table->hash.count; i++) {
        bw_range own = bw_range_at(&table->first_token, i);
        bagwise_text token = bw_string_at(&tables->tokens, bw_at(&table->tokens, own.first));
        for (uint64_t hash = 0; ++own.first < own.end; self->starts[self->count++] = hash) {
            hash = bw_hash_chain(hash, bw_hash_bytes(token.data, token.size, 0));
            token = bw_string_at(&tables->tokens, bw_at(&table->tokens, own.first));
        }
        if (has_stars && token.size > 1 && token.data[token.size - 1] == '*') {
            self->is_prefix_size[token.size - 1] = true;
            self->longest_prefix = bw_max(self->longest_prefix, token.size - 1);
        }
    }
    return bw_sort(self->starts, self->count, sizeof *self->starts, 1);
}

typedef struct matching {
    const keywords *self;
    const bw_query *query;
    double *matches; /* by class; optional */

    /* The tokens of the keyword in hand, and those that have matched, as runs. */
    const uint32_t *tokens;
    size_t length, known;
    uint32_t last_token;

    size_t explained; /* a class */
    double say;       /* of each of its matches, which is shared equally among the tokens */
    bw_token_part *parts;
} matching;

static void note_match(matching *job, size_t class_id) {
    if (job->matches)
        job->matches[class_id]++;
    for (const uint32_t *token = job->tokens; token < job->tokens + job->length; token++) {
        job->known += *token != job->last_token;
        job->last_token = *token;
        if (job->parts) {
            job->parts[*token].counts = true;
            job->parts[*token].part +=
                class_id == job->explained ? job->say / (double)job->length : 0;
        }
    }
}

static void match_phrase(matching *job, uint64_t hash) {
    const bw_sample_table *table = &job->query->model->tables.keywords;
    uint32_t row = bw_column_find(&table->hash, hash);
    if (row == BW_NO_ID)
        return;
    for (bw_range votes = bw_range_at(&table->first_vote, row); votes.first < votes.end;
         votes.first++)
        note_match(job, bw_at(&table->vote_class, votes.first));
}

/* Of the phrase with the hash `before`, followed by a token's first bytes and a star. */
static uint64_t starred_hash(uint64_t before, bagwise_text token, size_t size) {
    char room[STARRED_BYTES];
    return bw_hash_chain(before, bw_hash_bytes(star(token.data, size, room).data, size + 1, 0));
}

/* Adds a token to the phrase with this hash. Returns whether a longer keyword starts so. */
static bool match_token(matching *job, uint32_t number, uint64_t *hash) {
    const keywords *self = job->self;
    const bw_lexicon *lexicon = &job->query->analyzer.lexicon;
    bagwise_text token = bw_lexicon_text(lexicon, number);
    uint64_t whole = bw_hash_chain(*hash, bw_lexicon_token(lexicon, number).hash);
    for (size_t size = 1; size <= bw_min(self->longest_prefix, token.size); size++) {
        uint64_t starred = self->is_prefix_size[size] ? starred_hash(*hash, token, size) : whole;
        if (starred != whole)
            match_phrase(job, starred);
    }
    match_phrase(job, *hash = whole);
    size_t start = bw_lower_bound(self->starts, self->count, whole);
    return start < self->count && self->starts[start] == whole;
}

/* Returns how many tokens matched. */
static size_t match_text(matching job) {
    for (job.tokens = job.query->analyzer.tokens.items + 1; *job.tokens != BW_EDGE; job.tokens++) {
        uint64_t hash = 0;
        job.length = 1;
        while (match_token(&job, job.tokens[job.length - 1], &hash) &&
               job.tokens[job.length] != BW_EDGE)
            job.length++;
    }
    return job.known;
}

size_t bw_count_keywords(const void *state, const bw_query *query, double *matches) {
    return match_text((matching){state, query, matches});
}

bool bw_is_keyword(const bagwise_model *model, bagwise_text token) {
    const bw_column *hashes = &model->tables.keywords.hash;
    uint64_t whole = bw_hash_chain(0, bw_hash_bytes(token.data, token.size, 0));
    bool found = bw_column_find(hashes, whole) != BW_NO_ID;
    for (size_t size = 1; !found && size <= token.size; size++)
        found = bw_column_find(hashes, starred_hash(0, token, size)) != BW_NO_ID;
    return found;
}

/* ---- Their opinion ---- */

/* A class gets the root of how often its keywords occur. With more classes a keyword has more
 * rivals to outweigh, but a tag has none. */
static double strength_of(const bagwise_model *model) {
    return model->settings.tags ? 1 : (1 + bw_log((double)model->classes)) / 2;
}

static bagwise_status opine(bw_query *query, bw_opinion *opinion, bagwise_error *error) {
    (void)error;
    opinion->known = bw_count_keywords(opinion->state, query, opinion->of_class);
    opinion->has_evidence = opinion->known > 0;
    for (size_t class_id = 0; opinion->known && class_id < query->model->classes; class_id++)
        if (opinion->of_class[class_id] > 0)
            opinion->of_class[class_id] =
                sqrt(opinion->of_class[class_id]) * strength_of(query->model);
    return BAGWISE_OK;
}

/* Each of n matches has a say of strength / sqrt(n). */
static void explain(const bw_query *query, const bw_opinion *opinion, size_t class_id, double scale,
                    bw_token_part *parts) {
    double strength = strength_of(query->model);
    double say = scale * strength * strength / bw_at_least(opinion->of_class[class_id], strength);
    match_text(
        (matching){opinion->state, query, .explained = class_id, .say = say, .parts = parts});
}

const bw_expert bw_keywords_expert = {.name = "keywords",
                                      .id = 0,
                                      .starts = {2, 5},
                                      .prepare = prepare,
                                      .opine = opine,
                                      .explain = explain,
                                      .reason_offset = offsetof(bagwise_reason, from_keyword)};

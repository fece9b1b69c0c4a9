#include "text/analyzer.h"

#include "base/error.h"
#include "base/sort.h"

#include <libstemmer.h>

/* What happens to a token, worked out when it is first met. */
typedef struct bw_rewrite {
    uint32_t stem;
    bool known;
    bool starts_stop_phrase;
} bw_rewrite;

bool bw_phrase_set_has(const bw_phrase_set *set, uint64_t hash) {
    size_t place = bw_lower_bound(set->hashes.items, set->hashes.count, hash);
    return place < set->hashes.count && set->hashes.items[place] == hash;
}

/* Snowball's names are in lower case. */
static bool names_stemmer(const char *language, const char *name) {
    while (*name && (*language >= 'A' && *language <= 'Z' ? *language | ' ' : *language) == *name)
        language++, name++;
    return !*name && !*language;
}

const char *bw_find_stemmer(const char *language) {
    for (const char **name = sb_stemmer_list(); *name; name++)
        if (names_stemmer(language, *name))
            return *name;
    return NULL;
}

static uint64_t hash_of(const bw_analyzer *analyzer, uint32_t token) {
    return bw_lexicon_token(&analyzer->lexicon, token).hash;
}

uint64_t bw_analyzer_hash(const bw_analyzer *analyzer) {
    uint64_t hash = 0;
    for (size_t i = 1; i <= bw_analyzer_kept(analyzer); i++)
        hash = bw_hash_chain(hash, hash_of(analyzer, analyzer->tokens.items[i]));
    return hash;
}

static bagwise_status find_rewrite(bw_analyzer *analyzer, uint32_t token, bw_rewrite *rewrite) {
    while (analyzer->rewrites.count <= token)
        BW_NEED(BW_PUSH(analyzer->rewrites, (bw_rewrite){0}));
    *rewrite = analyzer->rewrites.items[token];
    if (rewrite->known)
        return BAGWISE_OK;
    uint64_t hash = bw_hash_chain(0, hash_of(analyzer, token));
    *rewrite = (bw_rewrite){token, true, bw_phrase_set_opens(&analyzer->stop_words, hash)};
    if (analyzer->stemmer) {
        bagwise_text word = bw_lexicon_text(&analyzer->lexicon, token);
        const sb_symbol *stem =
            sb_stemmer_stem(analyzer->stemmer, (const sb_symbol *)word.data, (int)word.size);
        BW_NEED(stem);
        word = (bagwise_text){(const char *)stem, (size_t)sb_stemmer_length(analyzer->stemmer)};
        if (word.size && bw_is_utf8(word))
            BW_TRY(bw_lexicon_add(&analyzer->lexicon, word, &rewrite->stem));
    }
    analyzer->rewrites.items[token] = *rewrite;
    return BAGWISE_OK;
}

/* How many of `tokens` the longest stop phrase at their start covers. */
static size_t stop_phrase_length(const bw_analyzer *analyzer, const uint32_t *tokens,
                                 size_t count) {
    uint64_t hash = 0;
    size_t longest = 0;
    for (size_t i = 0; i < bw_min(count, analyzer->stop_words.longest); i++) {
        hash = bw_hash_chain(hash, hash_of(analyzer, tokens[i]));
        if (bw_phrase_set_has(&analyzer->stop_words, hash))
            longest = i + 1;
        else if (!bw_phrase_set_opens(&analyzer->stop_words, hash))
            break;
    }
    return longest;
}

static bagwise_status drop_and_stem(bw_analyzer *analyzer) {
    uint32_t *tokens = analyzer->tokens.items + 1;
    bw_spans *sources = analyzer->tokenizer.folding.keeps_sources ? &analyzer->sources : NULL;
    size_t kept = 0;
    for (size_t i = 0, dropped; i < analyzer->length; i += bw_max(dropped, 1)) {
        bw_rewrite rewrite;
        BW_TRY(find_rewrite(analyzer, tokens[i], &rewrite));
        dropped = rewrite.starts_stop_phrase
                      ? stop_phrase_length(analyzer, tokens + i, analyzer->length - i)
                      : 0;
        if (dropped)
            continue;
        if (sources) {
            sources->starts.items[kept] = sources->starts.items[i];
            sources->ends.items[kept] = sources->ends.items[i];
        }
        tokens[kept++] = rewrite.stem;
    }
    analyzer->tokens.count = kept + 2;
    return BAGWISE_OK;
}

static bagwise_status keep_sources(bw_analyzer *analyzer, const bw_piece *piece, size_t offset) {
    bw_spans *sources = &analyzer->sources;
    BW_NEED(bw_spans_reserve(sources, analyzer->length + piece->count));
    for (size_t i = 0; i < piece->count; i++) {
        sources->starts.items[analyzer->length + i] = (uint32_t)offset + piece->source_starts[i];
        sources->ends.items[analyzer->length + i] = (uint32_t)offset + piece->source_ends[i];
    }
    return BAGWISE_OK;
}

static bagwise_status read_tokens(bw_analyzer *analyzer, bagwise_text text) {
    bw_ids *tokens = &analyzer->tokens;
    analyzer->length = 0;
    BW_NEED(BW_RESERVE(*tokens, 2));
    bw_piece piece;
    for (size_t at = 0; at < text.size; at += piece.size) {
        BW_TRY(bw_tokenize_piece(&analyzer->tokenizer, text, at, &piece));
        BW_NEED(BW_RESERVE(*tokens, analyzer->length + piece.count + 2));
        BW_TRY(bw_lexicon_add_piece(&analyzer->lexicon, &analyzer->tokenizer.kernel, &piece,
                                    tokens->items + 1 + analyzer->length));
        if (analyzer->tokenizer.folding.keeps_sources)
            BW_TRY(keep_sources(analyzer, &piece, at));
        analyzer->length += piece.count;
    }
    tokens->count = analyzer->length + 2;
    if (analyzer->stemmer || analyzer->stop_words.longest)
        BW_TRY(drop_and_stem(analyzer));
    tokens->items[0] = tokens->items[tokens->count - 1] = BW_EDGE;
    return BAGWISE_OK;
}

bagwise_status bw_analyzer_read(bw_analyzer *analyzer, bagwise_text text, bagwise_error *error) {
    if (text.size > BAGWISE_MAX_DOCUMENT_BYTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT, "a document is over 256 MiB; split it");
    bagwise_status status = read_tokens(analyzer, text);
    if (status == BAGWISE_ERROR_INPUT)
        return BW_FAIL_NOT_UTF8(error);
    return status == BAGWISE_ERROR_LIMIT ? BW_FAIL_TOO_MANY_TERMS(error) : status;
}

/* Reads each line as the analyzer now stands, so that a list matches whatever a text becomes. */
static bagwise_status read_phrases(bw_analyzer *analyzer, bagwise_text lines, bw_phrase_set *set,
                                   bagwise_error *error) {
    size_t longest = 0;
    for (size_t at = 0, end; at < lines.size; at = end + 1) {
        const char *newline = memchr(lines.data + at, '\n', lines.size - at);
        end = newline ? (size_t)(newline - lines.data) : lines.size;
        BW_TRY(bw_analyzer_read(analyzer, (bagwise_text){lines.data + at, end - at}, error));
        if (!bw_analyzer_kept(analyzer))
            continue;
        longest = bw_max(longest, bw_analyzer_kept(analyzer));
        uint64_t hash = 0;
        for (size_t i = 1; i <= bw_analyzer_kept(analyzer); i++) {
            hash = bw_hash_chain(hash, hash_of(analyzer, analyzer->tokens.items[i]));
            BW_NEED(BW_PUSH(set->hashes, ~hash));
        }
        BW_NEED(BW_PUSH(set->hashes, hash));
    }
    set->longest = longest;
    return bw_sort(set->hashes.items, set->hashes.count, sizeof *set->hashes.items, 1);
}

bagwise_status bw_analyzer_reset(bw_analyzer *analyzer) {
    analyzer->rewrites.count = 0;
    return bw_lexicon_reset(&analyzer->lexicon);
}

bagwise_status bw_analyzer_init(bw_analyzer *analyzer, const bw_text_rules *rules,
                                bagwise_error *error) {
    analyzer->rules = *rules;
    analyzer->tokenizer = (bw_tokenizer){bw_choose_kernel(), .folding.style = rules->style};
    BW_TRY(bw_analyzer_reset(analyzer));
    BW_TRY(read_phrases(analyzer, rules->stop_words, &analyzer->stop_words, error));
    if (rules->stem)
        BW_NEED(analyzer->stemmer = sb_stemmer_new(rules->stem, "UTF_8"));
    BW_TRY(read_phrases(analyzer, rules->vocabulary, &analyzer->vocabulary, error));
    return analyzer->lexicon.count > 1 ? bw_analyzer_reset(analyzer) : BAGWISE_OK;
}

void bw_analyzer_release(bw_analyzer *analyzer) {
    bw_tokenizer_release(&analyzer->tokenizer);
    bw_lexicon_release(&analyzer->lexicon);
    sb_stemmer_delete(analyzer->stemmer);
    free(analyzer->stop_words.hashes.items);
    free(analyzer->vocabulary.hashes.items);
    free(analyzer->rewrites.items);
    free(analyzer->tokens.items);
    bw_spans_release(&analyzer->sources);
}

#include "text/lexicon.h"

#include "base/error.h"

/* Slots for each lexeme: a sparse index keeps the first guess right. Tokens go in runs that fit
 * the first-level cache, so that their misses overlap. */
enum { SPREAD = 3, RUN = 128 };

#define LONG_KEY (UINT64_C(0xFF) << 56)

/* A long token gets a key that matches no lexeme. */
static inline bw_token_key short_key(const char *padded, size_t size) {
    static const char window[32] =
        "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
    size = bw_min(size, BW_SHORT_TOKEN + 1);
    const char *mask = window + 16 - size;
    uint64_t high = bw_load64(padded + 8) & bw_load64(mask + 8) & UINT64_MAX >> 8;
    return (bw_token_key){bw_load64(padded) & bw_load64(mask), high | (uint64_t)size << 56};
}

static inline bool same_key(bw_token_key a, bw_token_key b) {
    return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
}

static inline uint64_t index_hash(const void *table, uint32_t id) {
    const bw_lexicon *lexicon = table;
    bw_token_key key = lexicon->lexemes.items[id].key;
    return key.high >= LONG_KEY ? key.low : bw_hash_words(lexicon->seed, key.low, key.high);
}

static bagwise_status make_room(bw_lexicon *lexicon, size_t more) {
    size_t count = lexicon->lexemes.count;
    if (count > BAGWISE_MAX_TERMS)
        return BAGWISE_ERROR_LIMIT;
    BW_NEED(BW_RESERVE(lexicon->lexemes, count + more));
    BW_NEED(bw_slots_reserve(&lexicon->index, count + more, SPREAD, count, index_hash, lexicon));
    return BAGWISE_OK;
}

static uint32_t append(bw_lexicon *lexicon, bw_probe probe, bw_token_key key) {
    uint32_t id = (uint32_t)lexicon->lexemes.count++;
    bw_lexeme *lexeme = &lexicon->lexemes.items[id];
    *lexeme = (bw_lexeme){.key = key};
    bagwise_text text = bw_lexicon_text(lexicon, id);
    lexeme->hash = bw_hash_bytes(text.data, text.size, 0);
    lexeme->unspaced = bw_is_unspaced(text);
    bw_probe_fill(&lexicon->index, probe, id);
    return id;
}

static uint32_t add_short(bw_lexicon *lexicon, bw_token_key key, uint64_t hash) {
    bw_probe probe = bw_probe_start(&lexicon->index, hash);
    for (uint32_t id; (id = bw_probe_next(&lexicon->index, &probe)) != BW_NO_ID;)
        if (same_key(lexicon->lexemes.items[id].key, key))
            return id;
    return append(lexicon, probe, key);
}

/* BW_NO_ID if memory runs out. */
static uint32_t add_long(bw_lexicon *lexicon, bagwise_text token) {
    if (token.size > BAGWISE_MAX_TOKEN_BYTES) {
        token.size = BAGWISE_MAX_TOKEN_BYTES;
        for (int i = 0; i < 3 && (token.data[token.size] & 0xC0) == 0x80; i++)
            token.size--;
    }
    uint64_t hash = bw_hash_bytes(token.data, token.size, lexicon->seed.first);
    bw_probe probe = bw_probe_start(&lexicon->index, hash);
    for (uint32_t id; (id = bw_probe_next(&lexicon->index, &probe)) != BW_NO_ID;) {
        bagwise_text held = bw_lexicon_text(lexicon, id);
        if (held.size == token.size && memcmp(held.data, token.data, token.size) == 0)
            return id;
    }
    bw_token_key key = {hash, LONG_KEY | token.size << 40 | lexicon->long_tokens.count};
    return bw_append(&lexicon->long_tokens, token.data, token.size) ? append(lexicon, probe, key)
                                                                    : BW_NO_ID;
}

bagwise_status bw_lexicon_add(bw_lexicon *lexicon, bagwise_text token, uint32_t *id) {
    BW_TRY(make_room(lexicon, 1));
    if (token.size > BW_SHORT_TOKEN) {
        *id = add_long(lexicon, token);
        return *id == BW_NO_ID ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
    }
    char padded[16] = {0};
    memcpy(padded, token.data, token.size);
    bw_token_key key = short_key(padded, token.size);
    *id = add_short(lexicon, key, bw_hash_words(lexicon->seed, key.low, key.high));
    return BAGWISE_OK;
}

static bagwise_status add_run(bw_lexicon *lexicon, const char *bytes, const uint32_t *starts,
                              const uint32_t *ends, size_t count, uint32_t *restrict ids) {
    BW_TRY(make_room(lexicon, count));
    const bw_slots index = lexicon->index;
    const bw_seed seed = lexicon->seed;
    const bw_lexeme *lexemes = lexicon->lexemes.items;
    bw_token_key keys[RUN];
    uint64_t hashes[RUN];
    for (size_t i = 0; i < count; i++) {
        keys[i] = short_key(bytes + starts[i], ends[i] - starts[i]);
        hashes[i] = bw_hash_words(seed, keys[i].low, keys[i].high);
        bw_slots_prefetch(&index, hashes[i]);
    }
    uint8_t missed[RUN];
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        ids[i] = bw_slots_guess(&index, hashes[i]);
        __builtin_prefetch(&lexemes[ids[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        missed[misses] = (uint8_t)i;
        misses += !same_key(lexemes[ids[i]].key, keys[i]);
    }
    for (size_t miss = 0; miss < misses; miss++) {
        size_t i = missed[miss], size = ends[i] - starts[i];
        ids[i] = size <= BW_SHORT_TOKEN
                     ? add_short(lexicon, keys[i], hashes[i])
                     : add_long(lexicon, (bagwise_text){bytes + starts[i], size});
        BW_NEED(ids[i] != BW_NO_ID);
    }
    return BAGWISE_OK;
}

bagwise_status bw_lexicon_add_piece(bw_lexicon *lexicon, const bw_piece *piece, uint32_t *ids) {
    for (size_t first = 0; first < piece->count; first += RUN)
        BW_TRY(add_run(lexicon, piece->bytes, piece->starts + first, piece->ends + first,
                       bw_min(RUN, piece->count - first), ids + first));
    return BAGWISE_OK;
}

bagwise_status bw_lexicon_reset(bw_lexicon *lexicon) {
    BW_NEED(bw_slots_reset(&lexicon->index, 0, 0));
    lexicon->lexemes.count = lexicon->long_tokens.count = 0;
    lexicon->seed = bw_random_seed();
    uint32_t edge;
    return bw_lexicon_add(lexicon, (bagwise_text){"", 0}, &edge);
}

void bw_lexicon_release(bw_lexicon *lexicon) {
    BW_RELEASE(lexicon->lexemes);
    BW_RELEASE(lexicon->long_tokens);
    free(lexicon->index.slots);
    lexicon->index = (bw_slots){0};
}

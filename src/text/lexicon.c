#include "text/lexicon.h"

#include "base/error.h"

/* Tokens go in runs that fit the first-level cache, so that their misses overlap. */
enum { RUN = 256 };

#define LONG_KEY (UINT64_C(0xFF) << 56)

/* The bits of a key that a token of some size fills, with that size in the last byte. */
#define FIRST_BYTES(count) ((UINT64_C(1) << 4 * (count) << 4 * (count)) - 1)
#define UP_TO_8(size)                                                                              \
    { FIRST_BYTES(size), (uint64_t)(size) << 56 }
#define FROM_9(size)                                                                               \
    { UINT64_MAX, FIRST_BYTES((size)-8) | (uint64_t)(size) << 56 }

/* A long token gets a key that matches no other. */
static inline bw_token_key short_key(const char *padded, uint32_t size) {
    static const bw_token_key masks[BW_SHORT_TOKEN + 2] = {UP_TO_8(0),
                                                           UP_TO_8(1),
                                                           UP_TO_8(2),
                                                           UP_TO_8(3),
                                                           UP_TO_8(4),
                                                           UP_TO_8(5),
                                                           UP_TO_8(6),
                                                           UP_TO_8(7),
                                                           UP_TO_8(8),
                                                           FROM_9(9),
                                                           FROM_9(10),
                                                           FROM_9(11),
                                                           FROM_9(12),
                                                           FROM_9(13),
                                                           FROM_9(14),
                                                           FROM_9(15),
                                                           {0, UINT64_C(16) << 56}};
    const bw_token_key *mask = &masks[size > BW_SHORT_TOKEN ? BW_SHORT_TOKEN + 1 : size];
    return (bw_token_key){bw_load64(padded) & mask->low,
                          (bw_load64(padded + 8) | LONG_KEY) & mask->high};
}

static inline bool same_key(bw_token_key a, bw_token_key b) {
    return ((a.low ^ b.low) | (a.high ^ b.high)) == 0;
}

/* Text varies enough that one multiplication spreads it. */
static inline uint64_t short_hash(bw_seed seed, bw_token_key key) {
    return bw_fold_multiply(key.low ^ seed.first, key.high ^ seed.second);
}

static inline uint64_t index_hash(const void *table, uint32_t id) {
    const bw_lexicon *lexicon = table;
    bw_token_key key = lexicon->keys.items[id];
    return key.high >= LONG_KEY ? key.low : short_hash(lexicon->seed, key);
}

static bagwise_status make_room(bw_lexicon *lexicon, size_t more) {
    size_t count = lexicon->count;
    if (count > BAGWISE_MAX_TERMS)
        return BAGWISE_ERROR_LIMIT;
    size_t wanted = count + more;
    BW_NEED(BW_RESERVE(lexicon->keys, wanted) && BW_RESERVE(lexicon->hashes, wanted) &&
            BW_RESERVE(lexicon->scratch, wanted) && BW_RESERVE(lexicon->unspaced, wanted));
    BW_NEED(bw_slots_reserve(&lexicon->index, wanted, count, index_hash, lexicon));
    return BAGWISE_OK;
}

static uint32_t append(bw_lexicon *lexicon, bw_probe probe, bw_token_key key) {
    uint32_t id = (uint32_t)lexicon->count++;
    lexicon->keys.items[id] = key;
    bagwise_text text = bw_lexicon_text(lexicon, id);
    lexicon->hashes.items[id] = bw_hash_bytes(text.data, text.size, 0);
    lexicon->scratch.items[id] = 0;
    lexicon->has_unspaced |= lexicon->unspaced.items[id] = bw_is_unspaced(text);
    bw_probe_fill(&lexicon->index, probe, id);
    return id;
}

static uint32_t add_short(bw_lexicon *lexicon, bw_token_key key, uint64_t hash) {
    bw_probe probe = bw_probe_start(&lexicon->index, hash);
    for (uint32_t id; (id = bw_probe_next(&lexicon->index, &probe)) != BW_NO_ID;)
        if (same_key(lexicon->keys.items[id], key))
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
    bw_token_key key = short_key(padded, (uint32_t)token.size);
    *id = add_short(lexicon, key, short_hash(lexicon->seed, key));
    return BAGWISE_OK;
}

static bagwise_status add_run(bw_lexicon *lexicon, const char *bytes, const uint32_t *starts,
                              const uint32_t *ends, size_t count, uint32_t *restrict ids) {
    BW_TRY(make_room(lexicon, count));
    const bw_slots index = lexicon->index;
    const bw_seed seed = lexicon->seed;
    const bw_token_key *held = lexicon->keys.items;
    const uint32_t *scratch = lexicon->scratch.items;
    bw_token_key keys[RUN];
    uint64_t hashes[RUN];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        keys[i] = short_key(bytes + starts[i], ends[i] - starts[i]);
        hashes[i] = short_hash(seed, keys[i]);
        bw_slots_prefetch(&index, hashes[i]);
    }
    uint8_t missed[RUN];
    size_t misses = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        ids[i] = bw_slots_guess(&index, hashes[i]);
        __builtin_prefetch(&held[ids[i]]);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&scratch[ids[i]]); /* for the bag */
        missed[misses] = (uint8_t)i;
        misses += !same_key(held[ids[i]], keys[i]);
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
    lexicon->count = lexicon->long_tokens.count = 0;
    lexicon->has_unspaced = false;
    lexicon->seed = bw_random_seed();
    uint32_t edge;
    return bw_lexicon_add(lexicon, (bagwise_text){"", 0}, &edge);
}

void bw_lexicon_release(bw_lexicon *lexicon) {
    lexicon->count = 0;
    BW_RELEASE(lexicon->keys);
    BW_RELEASE(lexicon->hashes);
    BW_RELEASE(lexicon->scratch);
    BW_RELEASE(lexicon->unspaced);
    BW_RELEASE(lexicon->long_tokens);
    free(lexicon->index.slots);
    lexicon->index = (bw_slots){0};
}

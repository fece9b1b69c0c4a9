#include "text/lexicon.h"

#include "base/error.h"

/* Tokens go in runs that fit the first-level cache, so that their misses overlap. */
enum { RUN = 256 };

/* One look at a slot says whether it is a token's, and gives its number. An empty one has BW_EDGE,
 * which needs no slot. */
typedef struct __attribute__((packed, aligned(4))) bw_lexicon_slot {
    uint64_t key;
    uint32_t id;
} slot;

/* The token's slot, or the empty one that it would take. */
static inline slot *find(const bw_lexicon *lexicon, uint64_t key) {
    size_t place = key & lexicon->slot_mask;
    while (lexicon->slots[place].key != key && lexicon->slots[place].id != BW_EDGE)
        place = (place + 1) & lexicon->slot_mask;
    return &lexicon->slots[place];
}

/* A label that is not UTF-8 could end in what a short token is filled out with. */
static uint64_t key_of(const bw_lexicon *lexicon, bagwise_text token) {
    return (uint8_t)token.data[token.size - 1] == 0xFF
               ? bw_hash_bytes(token.data, token.size, lexicon->seed.first)
               : bw_key_of(lexicon->seed, token);
}

/* Tokens return in order of arrival, so that the common ones get the first slot that they try. */
static bagwise_status grow_slots(bw_lexicon *lexicon, size_t wanted) {
    size_t size = (size_t)2 << (63 - __builtin_clzll(wanted));
    slot *slots = bw_allocate(size, sizeof *slots);
    BW_NEED(slots);
    bw_free(lexicon->slots);
    lexicon->slots = memset(slots, 0, size * sizeof *slots);
    lexicon->slot_mask = size - 1;
    for (size_t first = BW_EDGE + 1; first < lexicon->count; first += RUN) {
        uint64_t keys[RUN];
        size_t count = bw_min(RUN, lexicon->count - first);
        for (size_t i = 0; i < count; i++) {
            keys[i] = key_of(lexicon, bw_lexicon_text(lexicon, (uint32_t)(first + i)));
            __builtin_prefetch(&slots[keys[i] & lexicon->slot_mask]);
        }
        for (size_t i = 0; i < count; i++)
            *find(lexicon, keys[i]) = (slot){keys[i], (uint32_t)(first + i)};
    }
    return BAGWISE_OK;
}

/* The slots are kept at most two thirds full. */
static bagwise_status make_room(bw_lexicon *lexicon, size_t tokens, size_t bytes) {
    if (lexicon->count > BAGWISE_MAX_TERMS)
        return BAGWISE_ERROR_LIMIT;
    size_t wanted = lexicon->count + tokens, slots = wanted + wanted / 2;
    BW_NEED(BW_RESERVE(lexicon->bytes, lexicon->bytes.count + bytes) &&
            BW_RESERVE(lexicon->starts, wanted) && BW_RESERVE(lexicon->tokens, wanted));
    return slots > lexicon->slot_mask ? grow_slots(lexicon, slots) : BAGWISE_OK;
}

/* Numbers the token that has been put after the last one's bytes. */
static uint32_t append(bw_lexicon *lexicon, size_t size) {
    uint32_t id = (uint32_t)lexicon->count++;
    bagwise_text text = {lexicon->bytes.items + lexicon->bytes.count, size};
    lexicon->starts.items[id + 1] = lexicon->bytes.count += size;
    bool unspaced = bw_is_unspaced(text);
    lexicon->tokens.items[id] = (bw_token){bw_hash_bytes(text.data, size, 0), 0, unspaced};
    lexicon->has_unspaced |= unspaced;
    return id;
}

bagwise_status bw_lexicon_add(bw_lexicon *lexicon, bagwise_text token, uint32_t *id) {
    *id = BW_EDGE;
    if (!token.size)
        return BAGWISE_OK;
    token = bw_cut_token(token);
    BW_TRY(make_room(lexicon, 1, token.size));
    token.data = memcpy(lexicon->bytes.items + lexicon->bytes.count, token.data, token.size);
    uint64_t key = key_of(lexicon, token);
    slot *found = find(lexicon, key);
    if (found->id == BW_EDGE)
        *found = (slot){key, append(lexicon, token.size)};
    *id = found->id;
    return BAGWISE_OK;
}

/* For a token that is not in the first slot that it tries. BW_EDGE if memory runs out. */
__attribute__((noinline)) static uint32_t find_or_add(bw_lexicon *lexicon, uint64_t key,
                                                      bagwise_text token) {
    slot *found = find(lexicon, key);
    token = bw_cut_token(token);
    if (found->id == BW_EDGE && BW_RESERVE(lexicon->bytes, lexicon->bytes.count + token.size)) {
        bw_copy_short(lexicon->bytes.items + lexicon->bytes.count, token.data, token.size);
        *found = (slot){key, append(lexicon, token.size)};
    }
    return found->id;
}

static bagwise_status add_run(bw_lexicon *lexicon, const bw_kernel *kernel, const char *bytes,
                              const uint32_t *starts, const uint32_t *ends, size_t count,
                              uint32_t *restrict ids) {
    BW_TRY(make_room(lexicon, count, 0));
    const slot *slots = lexicon->slots;
    const bw_token *tokens = lexicon->tokens.items;
    const size_t mask = lexicon->slot_mask;
    uint64_t keys[RUN];
    kernel->keys(lexicon->seed, bytes, starts, ends, count, keys);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&slots[keys[i] & mask]);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const slot *first = &slots[keys[i] & mask];
        __builtin_prefetch(&tokens[ids[i] = first->id]);
        if (__builtin_expect(first->key != keys[i], 0))
            BW_NEED(ids[i] = find_or_add(lexicon, keys[i],
                                         (bagwise_text){bytes + starts[i], ends[i] - starts[i]}));
    }
    return BAGWISE_OK;
}

bagwise_status bw_lexicon_add_piece(bw_lexicon *lexicon, const bw_kernel *kernel,
                                    const bw_piece *piece, uint32_t *ids) {
    for (size_t first = 0; first < piece->count; first += RUN)
        BW_TRY(add_run(lexicon, kernel, piece->bytes, piece->starts + first, piece->ends + first,
                       bw_min(RUN, piece->count - first), ids + first));
    return BAGWISE_OK;
}

/* It fails only on a zeroed lexicon, which stays empty. */
bagwise_status bw_lexicon_reset(bw_lexicon *lexicon) {
    lexicon->count = lexicon->bytes.count = 0;
    BW_TRY(make_room(lexicon, 1, 0));
    lexicon->slot_mask = 1;
    lexicon->slots[0] = lexicon->slots[1] = (slot){0};
    lexicon->has_unspaced = false;
    lexicon->seed = bw_random_seed();
    lexicon->starts.items[0] = 0;
    append(lexicon, 0);
    return BAGWISE_OK;
}

void bw_lexicon_keep_texts(bw_lexicon *lexicon) {
    BW_RELEASE(lexicon->tokens);
    bw_free(lexicon->slots);
    lexicon->slots = NULL;
    lexicon->slot_mask = 0;
}

void bw_lexicon_release(bw_lexicon *lexicon) {
    bw_lexicon_keep_texts(lexicon);
    BW_RELEASE(lexicon->bytes);
    BW_RELEASE(lexicon->starts);
    lexicon->count = 0;
}

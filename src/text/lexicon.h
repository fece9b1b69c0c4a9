/* Numbers each distinct token in order of arrival. */
#ifndef BW_TEXT_LEXICON_H
#define BW_TEXT_LEXICON_H

#include "base/hash.h"
#include "base/slots.h"
#include "text/tokenizer.h"

/* The empty token, which stands for the start or the end of a text. */
#define BW_EDGE 0

#define BW_SHORT_TOKEN 15

/* A short token is its own key: its bytes, zeros, and its size in the last byte. A long one has its
 * seeded hash, then its offset in `long_tokens` (40 bits), its size (16) and a last byte of 0xFF.
 */
typedef struct bw_token_key {
    uint64_t low, high;
} bw_token_key;

/* The arrays are by token. Kept apart, the common tokens' share of each fits the cache. */
typedef struct bw_lexicon {
    size_t count;
    BW_ARRAY(bw_token_key) keys;
    bw_u64s hashes; /* stable */
    bw_ids scratch; /* the bag's; 0 between documents */
    BW_ARRAY(bool) unspaced;
    bw_bytes long_tokens;
    bw_slots index;
    bw_seed seed;
    bool has_unspaced;
} bw_lexicon;

/* Empties a lexicon, or starts a zeroed one. It then holds only BW_EDGE. */
bagwise_status bw_lexicon_reset(bw_lexicon *lexicon);
void bw_lexicon_release(bw_lexicon *lexicon);

/* Both cut a token at BAGWISE_MAX_TOKEN_BYTES. BAGWISE_ERROR_LIMIT means too many tokens. */
bagwise_status bw_lexicon_add(bw_lexicon *lexicon, bagwise_text token, uint32_t *id);
bagwise_status bw_lexicon_add_piece(bw_lexicon *lexicon, const bw_piece *piece, uint32_t *ids);

/* Valid until the lexicon grows, and followed by 8 readable bytes. */
static inline bagwise_text bw_lexicon_text(const bw_lexicon *lexicon, uint32_t id) {
    const bw_token_key *key = &lexicon->keys.items[id];
    if (key->high >> 56 <= BW_SHORT_TOKEN)
        return (bagwise_text){(const char *)key, key->high >> 56};
    return (bagwise_text){lexicon->long_tokens.items + (key->high & 0xFFFFFFFFFF),
                          key->high >> 40 & 0xFFFF};
}

#endif

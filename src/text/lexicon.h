/* Numbers each distinct token in order of arrival. */
#ifndef BW_TEXT_LEXICON_H
#define BW_TEXT_LEXICON_H

#include "base/slots.h"
#include "text/tokenizer.h"

/* The empty token, which stands for the start or the end of a text. */
#define BW_EDGE 0

/* What filling a bag reads of a token, within one cache line. */
typedef struct bw_token {
    uint64_t hash;    /* stable */
    uint32_t scratch; /* the bag's, and 0 between documents, unless a counter has marked it */
    bool unspaced;
} bw_token;

typedef struct bw_lexicon {
    size_t count;
    bw_bytes bytes; /* the tokens, end to end */
    bw_u64s starts; /* in those, and then the last token's end */
    BW_ARRAY(bw_token) tokens;
    bool has_unspaced;

    struct bw_lexicon_slot *slots;
    size_t slot_mask;
    bw_seed seed;
} bw_lexicon;

/* Empties a lexicon, or starts a zeroed one. It then holds only BW_EDGE. */
bagwise_status bw_lexicon_reset(bw_lexicon *lexicon);
void bw_lexicon_release(bw_lexicon *lexicon);

/* Frees all but what bw_lexicon_text needs, until the lexicon is reset. */
void bw_lexicon_keep_texts(bw_lexicon *lexicon);

/* Both cut a token at BAGWISE_MAX_TOKEN_BYTES. BAGWISE_ERROR_LIMIT means too many tokens. */
bagwise_status bw_lexicon_add(bw_lexicon *lexicon, bagwise_text token, uint32_t *id);
bagwise_status bw_lexicon_add_piece(bw_lexicon *lexicon, const bw_kernel *kernel,
                                    const bw_piece *piece, uint32_t *ids);

static inline bw_token bw_lexicon_token(const bw_lexicon *lexicon, uint32_t id) {
    return lexicon->tokens.items[id];
}

/* Valid until the lexicon grows, and followed by BW_SLACK readable bytes. */
static inline bagwise_text bw_lexicon_text(const bw_lexicon *lexicon, uint32_t id) {
    const uint64_t *start = lexicon->starts.items + id;
    return (bagwise_text){lexicon->bytes.items + start[0], start[1] - start[0]};
}

#endif

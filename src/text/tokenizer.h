/* Bytes to folded tokens, one cache-sized piece of a text at a time. */
#ifndef BW_TEXT_TOKENIZER_H
#define BW_TEXT_TOKENIZER_H

#include "text/fold.h"

/* It starts zeroed but for its kernel and its folding's style. */
typedef struct bw_tokenizer {
    bw_kernel kernel;
    bw_spans words;
    bw_ids offsets; /* the scan's faces and leads */
    bw_case_folding folding;
} bw_tokenizer;

/* Token i is bytes [starts[i], ends[i]), which are followed by BW_SLACK readable bytes. */
typedef struct bw_piece {
    const char *bytes;
    const uint32_t *starts, *ends;
    const uint32_t *source_starts, *source_ends; /* in the piece, if the folder keeps sources */
    size_t count;
    size_t size; /* of the text that it covers */
    bool ascii;
} bw_piece;

void bw_tokenizer_release(bw_tokenizer *tokenizer);

/* Tokenises a piece of a text, from 0 or the end of the last piece. Fails with BAGWISE_ERROR_INPUT
 * unless it is UTF-8. The piece is valid until the next call. */
bagwise_status bw_tokenize_piece(bw_tokenizer *tokenizer, bagwise_text whole, size_t at,
                                 bw_piece *piece);

#endif

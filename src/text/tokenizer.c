#include "text/tokenizer.h"

#include "base/error.h"

void bw_tokenizer_release(bw_tokenizer *tokenizer) {
    bw_spans_release(&tokenizer->words);
    free(tokenizer->offsets.items);
    bw_case_folding_release(&tokenizer->folding);
}

static bool starts_unspaced_token(bagwise_text rest, bw_token_style style) {
    if (style.whitespace || !bw_is_unspaced(rest))
        return false;
    rest.size = (uint8_t)rest.data[0] >= 0xF0 ? 4 : 3;
    bw_glyph glyph = bw_fold_character(rest, style);
    return glyph.role == BW_UNSPACED && !glyph.joins;
}

/* A piece ends at a space if one is near, or else as soon as that would cut no token. */
static size_t piece_size(bagwise_text text, bw_token_style style) {
    enum { NEAR = 64 };
    if (text.size <= BW_PIECE_BYTES)
        return text.size;
    for (size_t size = BW_PIECE_BYTES; size > BW_PIECE_BYTES - NEAR; size--)
        if (text.data[size] == ' ')
            return size;
    size_t size = BW_PIECE_BYTES;
    while (size < text.size && bw_is_word_byte((uint8_t)text.data[size], style) &&
           !starts_unspaced_token((bagwise_text){text.data + size, text.size - size}, style))
        size++;
    /* No emoticon holds eyes after its first byte, and none has more than three. */
    for (size_t back = 1; size == BW_PIECE_BYTES && !style.whitespace && back < 3; back++)
        if (bw_are_eyes(text.data[size - back]))
            return size - back;
    return size;
}

bagwise_status bw_tokenize_piece(bw_tokenizer *tokenizer, bagwise_text whole, size_t at,
                                 bw_piece *piece) {
    bagwise_text text = {whole.data + at, whole.size - at};
    bw_token_style style = tokenizer->folding.style;
    size_t size = piece_size(text, style), most = bw_min(size, BW_PIECE_BYTES) + 1 + BW_SCAN_BLOCK;
    bw_case_folding *folding = &tokenizer->folding;
    BW_NEED(BW_RESERVE(folding->bytes, size + BW_SCAN_BLOCK) &&
            bw_spans_reserve(&tokenizer->words, 2 * most) &&
            BW_RESERVE(tokenizer->offsets, 2 * most));
    bw_scan scan = {.whole = whole,
                    .lowered = folding->bytes.items,
                    .starts = tokenizer->words.starts.items,
                    .ends = tokenizer->words.ends.items,
                    .faces = tokenizer->offsets.items,
                    .leads = tokenizer->offsets.items + most};
    tokenizer->kernel.scan(text.data, size, style, &scan);
    if (scan.face_count)
        bw_add_emoticons(text.data, &scan);
    *piece = (bw_piece){scan.lowered, scan.starts, scan.ends, scan.starts,
                        scan.ends,    scan.count,  size,      !scan.high_bytes};
    if (piece->ascii)
        return BAGWISE_OK;
    BW_TRY(bw_fold_words(folding, &scan, size));
    *piece = (bw_piece){folding->bytes.items,
                        folding->tokens.starts.items,
                        folding->tokens.ends.items,
                        folding->sources.starts.items,
                        folding->sources.ends.items,
                        folding->count,
                        size,
                        false};
    return BAGWISE_OK;
}

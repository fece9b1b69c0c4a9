#include "text/tokenizer.h"

#include "base/error.h"

enum { PIECE_BYTES = 1 << 14 };

void bw_tokenizer_init(bw_tokenizer *tokenizer, bw_token_style style) {
    *tokenizer = (bw_tokenizer){.scan = bw_choose_kernel(), .folder.style = style};
}

void bw_tokenizer_release(bw_tokenizer *tokenizer) {
    free(tokenizer->lowered.items);
    bw_spans_release(&tokenizer->words);
    bw_folder_release(&tokenizer->folder);
}

bagwise_status bw_tokenize_piece(bw_tokenizer *tokenizer, bagwise_text text, bw_piece *piece) {
    bw_token_style style = tokenizer->folder.style;
    size_t size = bw_min(text.size, PIECE_BYTES), most_words = size + 1;
    while (size < text.size && bw_is_word_byte((uint8_t)text.data[size], style))
        size++;
    BW_NEED(BW_RESERVE(tokenizer->lowered, size + BW_SCAN_BLOCK));
    BW_NEED(bw_spans_reserve(&tokenizer->words, most_words + BW_SCAN_BLOCK));
    bw_scan scan = {.lowered = tokenizer->lowered.items,
                    .starts = tokenizer->words.starts.items,
                    .ends = tokenizer->words.ends.items};
    tokenizer->scan(text.data, size, style, &scan);
    *piece =
        (bw_piece){scan.lowered, scan.starts, scan.ends, scan.starts, scan.ends, scan.count, size};
    if (scan.ascii)
        return BAGWISE_OK;

    bw_folder *folder = &tokenizer->folder;
    BW_TRY(bw_fold_words(folder, &scan));
    *piece = (bw_piece){folder->bytes.items,
                        folder->tokens.starts.items,
                        folder->tokens.ends.items,
                        folder->sources.starts.items,
                        folder->sources.ends.items,
                        folder->count,
                        size};
    return BAGWISE_OK;
}

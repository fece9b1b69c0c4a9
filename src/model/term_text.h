/* A term as people read it: its tokens joined by spaces, with the text's edges named. */
#ifndef BW_MODEL_TERM_TEXT_H
#define BW_MODEL_TERM_TEXT_H

#include "base/memory.h"
#include "text/glyph.h"

/* Appends the term made of `count` tokens. Unspaced characters are joined as they were. */
static inline bool bw_spell_term(bw_bytes *out, const bagwise_text *tokens, size_t count,
                                 bw_token_style style) {
    if (count == 3 && !tokens[0].size && !tokens[1].size)
        return bw_append(out, "<lead> ", 7) && bw_append(out, tokens[2].data, tokens[2].size);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        bagwise_text token = tokens[i];
        if (!token.size)
            token = i ? (bagwise_text){"<end>", 5} : (bagwise_text){"<start>", 7};
        bool spaced =
            i && (style.whitespace || !bw_is_unspaced(tokens[i - 1]) || !bw_is_unspaced(token));
        ok = ok && bw_append(out, " ", spaced) && bw_append(out, token.data, token.size);
    }
    return ok;
}

#endif

#include "output/quote.h"

#include "output/text.h"

enum { QUOTE_COLUMNS = 200, QUOTE_BYTES = 2000, INDENT = 4 };

void quote_print(screen *out, bagwise_text text) {
    while (text.size > 0 && bw_is_ascii_space(*text.data))
        text = (bagwise_text){text.data + 1, text.size - 1};
    bagwise_text quote = text_fit(bw_text_cut(text, QUOTE_BYTES), QUOTE_COLUMNS);
    bw_repeat(&out->text, " ", INDENT);
    out->column = out->indent = INDENT;
    screen_quote(out, STYLE_PLAIN, quote);
    screen_say(out, STYLE_FAINT, quote.size < text.size ? "…" : "");
    out->indent = 0;
    screen_newline(out);
}

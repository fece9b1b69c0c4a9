#include "read/module/formats.h"

locale_t utf8_locale;

__attribute__((constructor)) static void prepare(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    xmlInitParser();
}

static const formats_module symbols = {FORMATS_SYMBOLS(BW_ADDRESS_OF)};

BW_MODULE(symbols);

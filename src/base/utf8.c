#include "base/utf8.h"

#include <utf8proc.h>

bw_character bw_character_at(bagwise_text text, size_t offset) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data + offset;
    if (*bytes < 0x80)
        return (bw_character){*bytes, 1};
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.size - offset), &code);
    return size > 0 ? (bw_character){code, (size_t)size} : (bw_character){-1, 1};
}

bagwise_text bw_text_cut(bagwise_text text, size_t bytes) {
    if (text.size <= bytes)
        return text;
    while (bytes > 0 && (text.data[bytes] & 0xc0) == 0x80)
        bytes--;
    return (bagwise_text){text.data, bytes};
}

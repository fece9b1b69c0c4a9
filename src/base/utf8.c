#include "base/utf8.h"

#include "base/maths.h"
#include "base/memory.h"

#include <utf8proc.h>

size_t bw_ascii_prefix(bagwise_text bytes) {
    enum { WORDS = 16, BLOCK = WORDS * sizeof(uint64_t) };
    size_t at = 0;
    for (; bytes.size - at >= BLOCK; at += BLOCK) {
        uint64_t all = 0;
        for (size_t i = 0; i < WORDS; i++)
            all |= bw_load64(bytes.data + at + i * sizeof all);
        if (all & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < bytes.size && (unsigned char)bytes.data[at] < 0x80)
        at++;
    return at;
}

enum { STRETCH = 256, LOOK_BACK = 3 };

/* Whether each byte of a stretch suits the three before it. This is vector code. */
BW_VECTORISED static bool is_sound(const unsigned char *at) {
    unsigned char wrong = 0;
    for (const unsigned char *end = at + STRETCH; at < end; at++) {
        unsigned char byte = at[0], last = at[-1];
        wrong |= ((last >= 0xC0) | (at[-2] >= 0xE0) | (at[-3] >= 0xF0)) ^ ((byte & 0xC0) == 0x80);
        wrong |= ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xED) & (byte > 0x9F)) |
                 ((last == 0xF0) & (byte < 0x90)) | ((last == 0xF4) & (byte > 0x8F)) |
                 ((byte & 0xFE) == 0xC0) | (byte > 0xF4);
    }
    return !wrong;
}

size_t bw_utf8_prefix(bagwise_text bytes) {
    size_t at = 0;
    while ((at += bw_ascii_prefix((bagwise_text){bytes.data + at, bytes.size - at})) < bytes.size) {
        size_t stop = bw_min(at + STRETCH, bytes.size);
        if (at >= LOOK_BACK && stop - at == STRETCH &&
            is_sound((const unsigned char *)bytes.data + at))
            for (at = stop - 1; (bytes.data[at] & 0xC0) == 0x80;)
                at--; /* to the last character, which may be unfinished */
        for (bw_character next; at < stop; at += next.size)
            if ((next = bw_character_at(bytes, at)).code < 0)
                return at;
    }
    return at;
}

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

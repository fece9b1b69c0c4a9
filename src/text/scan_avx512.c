#include "text/scan.h"

#include <immintrin.h>

static inline uint64_t within(__m512i bytes, char low, char high) {
    return _mm512_cmple_epu8_mask(_mm512_sub_epi8(bytes, _mm512_set1_epi8(low)),
                                  _mm512_set1_epi8((char)(high - low)));
}

static inline uint64_t equal(__m512i bytes, char wanted) {
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(wanted));
}

static inline bw_block_masks classify(const char *block, char *lowered, bw_token_style style) {
    __m512i bytes = _mm512_loadu_si512(block);
    uint64_t upper = within(bytes, 'A', 'Z'), high = _mm512_movepi8_mask(bytes);
    _mm512_storeu_si512(lowered, _mm512_mask_add_epi8(bytes, style.keep_case ? 0 : upper, bytes,
                                                      _mm512_set1_epi8(0x20)));
    if (style.whitespace)
        return (bw_block_masks){~(equal(bytes, ' ') | within(bytes, '\t', '\r')), 0, high, 0};
    return (bw_block_masks){high | upper | within(bytes, 'a', 'z') | within(bytes, '0', '9'),
                            equal(bytes, '!') | equal(bytes, '?') | equal(bytes, '$'), high,
                            within(bytes, ':', '=')};
}

#define SCAN_LISTS_POSITIONS
static inline size_t list_positions(uint64_t mask, uint32_t base, uint32_t *positions) {
    const __m512i every_offset = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i offsets = _mm512_maskz_compress_epi8(mask, every_offset);
    size_t count = (size_t)__builtin_popcountll(mask), done = 0;
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(offsets));
        _mm512_storeu_si512(positions + done,
                            _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        offsets = _mm512_alignr_epi32(offsets, offsets, 4);
        done += 16;
    } while (done < count);
    return count;
}

#define SCAN_KERNEL bw_scan_avx512
#include "text/scan_body.h"

#include "text/scan.h"

#include <immintrin.h>

static inline __m256i within(__m256i bytes, char low, char high) {
    __m256i offset = _mm256_sub_epi8(bytes, _mm256_set1_epi8(low));
    return _mm256_cmpeq_epi8(_mm256_min_epu8(offset, _mm256_set1_epi8((char)(high - low))), offset);
}

static inline __m256i equal(__m256i bytes, char wanted) {
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted));
}

static inline uint64_t bits(__m256i matches, unsigned half) {
    return (uint64_t)(uint32_t)_mm256_movemask_epi8(matches) << half;
}

static inline bw_block_masks classify(const char *block, char *lowered, bw_token_style style) {
    bw_block_masks masks = {0};
    for (unsigned half = 0; half < BW_SCAN_BLOCK; half += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + half));
        __m256i upper = within(bytes, 'A', 'Z');
        __m256i case_bit = upper & _mm256_set1_epi8(style.keep_case ? 0 : 0x20);
        _mm256_storeu_si256((__m256i *)(lowered + half), bytes | case_bit);
        masks.high |= bits(bytes, half);
        if (style.whitespace) {
            masks.word |= bits(~(equal(bytes, ' ') | within(bytes, '\t', '\r')), half);
        } else {
            __m256i lower_or_digit = within(bytes, 'a', 'z') | within(bytes, '0', '9');
            masks.word |= bits(bytes | upper | lower_or_digit, half);
            masks.single |= bits(equal(bytes, '!') | equal(bytes, '?') | equal(bytes, '$'), half);
            masks.eyes |= bits(within(bytes, ':', '='), half);
        }
    }
    return masks;
}

#define SCAN_KERNEL bw_scan_avx2
#include "text/scan_body.h"

#include "base/buffer.h"

#include <math.h>
#include <stdio.h>

bool bw_reserve(bagwise_buffer *out, size_t extra) {
    if (out->capacity - out->count > extra)
        return true;
    out->failed =
        out->failed || extra > SIZE_MAX / 4 || !BW_RESERVE(*out, bw_max(out->count + extra, 240));
    return !out->failed;
}

void bw_vformat(bagwise_buffer *out, const char *format, va_list values) {
    size_t needed = 64;
    while (bw_reserve(out, needed)) {
        size_t room = out->capacity - out->count;
        va_list copy;
        va_copy(copy, values);
        int length = vsnprintf(out->items + out->count, room, format, copy);
        va_end(copy);
        needed = length > 0 ? (size_t)length : 0;
        if (needed < room) {
            out->count += needed;
            return;
        }
    }
}

void bw_format(bagwise_buffer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    bw_vformat(out, format, values);
    va_end(values);
}

void bw_repeat(bagwise_buffer *out, const char *string, size_t times) {
    for (size_t i = 0; i < times; i++)
        bw_put(out, string);
}

const char *bw_buffer_string(bagwise_buffer *buffer) {
    if (!bw_reserve(buffer, 0))
        return "";
    buffer->items[buffer->count] = '\0';
    return buffer->items;
}

/* number / 10^decimals, with all those decimals, of which there are up to 22. */
static void put_fixed(bagwise_buffer *out, uint64_t number, unsigned decimals) {
    char digits[24];
    size_t start = sizeof digits;
    for (unsigned place = 0; number > 0 || place <= decimals; place++, number /= 10) {
        if (place > 0 && place == decimals)
            digits[--start] = '.';
        digits[--start] = (char)('0' + number % 10);
    }
    bw_put_bytes(out, digits + start, sizeof digits - start);
}

void bw_put_integer(bagwise_buffer *out, uint64_t number) {
    put_fixed(out, number, 0);
}

/* Whatever printf writes between the digits is the locale's decimal point. */
static void put_general(bagwise_buffer *out, double value) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.17g", value);
    size_t whole = strspn(text, "-0123456789"), point = strcspn(text + whole, "e0123456789");
    bw_put_bytes(out, text, whole);
    bw_put(out, point > 0 ? "." : "");
    bw_put(out, text + whole + point);
}

/* printf would take longer than scoring a line does. With |value| = m / 2^s, the first k for which
 * m 10^k lies within 10^k / 2 of a multiple of 2^s gives the fewest decimals that read back as it.
 * In this range k stays under 22, so that 128 bits hold the product. */
void bw_put_number(bagwise_buffer *out, double value) {
    __extension__ typedef unsigned __int128 wide;
    double size = fabs(value);
    if (size < 0x1p-16 || size >= 0x1p52) {
        put_general(out, value);
        return;
    }
    int exponent = 0;
    wide scaled = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int shift = 53 - exponent;
    wide unit = (wide)1 << shift;
    unsigned decimals = 0;
    for (wide power = 1;; power *= 10, scaled *= 10, decimals++) {
        wide rest = scaled & (unit - 1);
        if (2 * rest < power || 2 * (unit - rest) < power)
            break;
    }
    bw_put(out, value < 0 ? "-" : "");
    put_fixed(out, (uint64_t)((scaled + unit / 2) >> shift), decimals);
}

#include "output/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

phrase phrase_of(const char *format, ...) {
    phrase result;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

phrase grouped(uint64_t number) {
    phrase digits = phrase_of("%" PRIu64, number);
    phrase result = {{0}};
    char *out = result.text;
    for (size_t i = 0, count = strlen(digits.text); i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

phrase counted(uint64_t number, const char *noun) {
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return phrase_of("%s %s%s", grouped(number).text, noun, number == 1 ? "" : plural);
}

phrase percent(double share) {
    if (share >= 0.9995 && share < 1)
        return phrase_of(">99.9%%");
    if (share > 0 && share < 0.0005)
        return phrase_of("<0.1%%");
    return phrase_of("%.1f%%", 100 * share);
}

phrase byte_size(uint64_t bytes) {
    if (bytes < 1000)
        return counted(bytes, "byte");
    if (bytes < 999500)
        return phrase_of("%.0f kB", (double)bytes / 1e3);
    return phrase_of("%.1f MB", (double)bytes / 1e6);
}

phrase bar(double share, size_t columns) {
    static const char *const eighths[] = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    phrase result = {{0}};
    char *out = result.text;
    size_t left = (size_t)lround(fmin(fmax(share, 0), 1) * 8 * (double)smaller(columns, 24));
    for (; left > 0; left -= smaller(left, 8))
        out = stpcpy(out, eighths[smaller(left, 8) - 1]);
    return result;
}

/* number / 10^decimals, with all those decimals, of which there are up to 22. */
static void add_fixed(buffer *out, uint64_t number, unsigned decimals) {
    char digits[24];
    size_t start = sizeof digits;
    for (unsigned place = 0; number > 0 || place <= decimals; place++, number /= 10) {
        if (place > 0 && place == decimals)
            digits[--start] = '.';
        digits[--start] = (char)('0' + number % 10);
    }
    buffer_add(out, digits + start, sizeof digits - start);
}

void add_integer(buffer *out, uint64_t number) {
    add_fixed(out, number, 0);
}

/* printf would take longer than scoring a line does. With |value| = m / 2^s, the first k for which
 * m 10^k lies within 10^k / 2 of a multiple of 2^s gives the fewest decimals that read back as it.
 * In this range k stays under 22, so that 128 bits hold the product. */
void add_exact(buffer *out, double value) {
    __extension__ typedef unsigned __int128 wide;
    double size = fabs(value);
    if (size < 0x1p-16 || size >= 0x1p52) {
        buffer_format(out, "%.17g", value);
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
    buffer_put(out, value < 0 ? "-" : "");
    add_fixed(out, (uint64_t)((scaled + unit / 2) >> shift), decimals);
}

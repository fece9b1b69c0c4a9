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

phrase and_more(uint64_t count, uint64_t named) {
    return count > named ? phrase_of(" and %s more", grouped(count - named).text) : (phrase){{0}};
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
    size_t left = (size_t)lround(fmin(fmax(share, 0), 1) * 8 * (double)bw_min(columns, 24));
    for (; left > 0; left -= bw_min(left, 8))
        out = stpcpy(out, eighths[bw_min(left, 8) - 1]);
    return result;
}

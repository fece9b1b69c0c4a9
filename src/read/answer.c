#include "answer.h"

#include "csv.h"

void answer_append_confidence(GString *out, double confidence) {
    unsigned rest = confidence > 0 ? (unsigned)(MIN(confidence, 1) * 10000 + 0.5) : 0;
    for (unsigned place = 10000; place; rest %= place, place /= 10) {
        g_string_append_c(out, (char)('0' + rest / place));
        if (place == 10000)
            g_string_append_c(out, '.');
    }
}

void answer_append_cells(GString *out, const read_answer *answer, char delimiter) {
    g_string_append_c(out, delimiter);
    if (answer->label.size)
        csv_append_guarded(out, answer->label, delimiter);
    g_string_append_c(out, delimiter);
    answer_append_confidence(out, answer->confidence);
}

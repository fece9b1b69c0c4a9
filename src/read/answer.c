#include "read/answer.h"

#include "read/table/csv.h"

void read_spell_confidence(double confidence, char digits[READ_CONFIDENCE_SIZE]) {
    unsigned scaled = confidence > 0 ? (unsigned)(MIN(confidence, 1) * 10000 + 0.5) : 0;
    digits[0] = (char)('0' + scaled / 10000);
    digits[1] = '.';
    for (size_t at = READ_CONFIDENCE_SIZE - 1; at > 1; at--, scaled /= 10)
        digits[at] = (char)('0' + scaled % 10);
}

void answer_append_confidence(GString *out, double confidence) {
    char digits[READ_CONFIDENCE_SIZE];
    read_spell_confidence(confidence, digits);
    span_append(out, (read_text){digits, sizeof digits});
}

void answer_append_cells(GString *out, const read_answer *answer, char delimiter) {
    g_string_append_c(out, delimiter);
    if (answer->label.size)
        csv_append_guarded(out, answer->label, delimiter);
    g_string_append_c(out, delimiter);
    answer_append_confidence(out, answer->confidence);
}

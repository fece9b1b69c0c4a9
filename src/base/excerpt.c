#include "base/excerpt.h"

#include "base/json.h"
#include "base/utf8.h"

#include <math.h>

static size_t end_of(const bagwise_word *word) {
    return word->offset + word->size;
}

/* Where the window starts. It stays at the text's start unless another pulls clearly harder. */
static size_t strongest_window(const bagwise_word *words, size_t count, size_t most_bytes) {
    size_t best = 0;
    double best_sum = 0;
    double sum = 0;
    for (size_t first = 0, last = 0; last < count; last++) {
        sum += fabs(words[last].pull);
        while (first < last && end_of(&words[last]) - words[first].offset > most_bytes)
            sum -= fabs(words[first++].pull);
        if (end_of(&words[last]) <= most_bytes) {
            best_sum = 1.25 * sum;
        } else if (sum > best_sum) {
            best_sum = sum;
            best = words[first].offset;
        }
    }
    return best;
}

bw_excerpt bw_excerpt_of(bagwise_text text, const bagwise_word *words, size_t count,
                         size_t most_bytes) {
    bw_excerpt self = {.text = text};
    self.at = strongest_window(words, count, most_bytes);
    self.end =
        self.at +
        bw_text_cut((bagwise_text){text.data + self.at, text.size - self.at}, most_bytes).size;
    self.cut_before = self.at > 0;
    self.cut_after = self.end < text.size;
    for (size_t i = 0; i < count && words[i].offset < self.end; i++) {
        if (words[i].offset < self.at)
            continue;
        if (end_of(&words[i]) > self.end && self.word) {
            self.end = words[i].offset;
            break;
        }
        self.word = self.word ? self.word : &words[i];
        self.last_word = &words[i];
        self.strongest = fmax(self.strongest, fabs(words[i].pull));
    }
    return self;
}

bool bw_excerpt_next(bw_excerpt *self, bw_shaded *next) {
    size_t start = self->at;
    if (start >= self->end)
        return false;
    const bagwise_word *word = self->word;
    bool in_word = word && word->offset <= start;
    if (in_word) {
        self->at = bw_min(end_of(word), self->end);
        self->word = word == self->last_word ? NULL : word + 1;
    } else {
        self->at = word ? word->offset : self->end;
    }
    next->text = (bagwise_text){self->text.data + start, self->at - start};
    next->pull = in_word && self->strongest > 0 ? word->pull / self->strongest : 0;
    return true;
}

void bw_excerpt_json(bagwise_buffer *out, bw_excerpt excerpt) {
    bw_json_boolean(out, "cut_before", excerpt.cut_before);
    bw_json_boolean(out, "cut_after", excerpt.cut_after);
    bw_json_array(out, "text");
    for (bw_shaded next; bw_excerpt_next(&excerpt, &next);) {
        bw_json_text(out, NULL, next.text);
        bw_json_number(out, NULL, rint(100 * next.pull));
    }
    bw_json_close(out, "]");
}

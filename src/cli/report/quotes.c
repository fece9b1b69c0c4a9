#include "report/quotes.h"

#include <math.h>

#include "base/excerpt.h"
#include "base/json.h"

enum { QUOTE_BYTES = 700 };

/* The text is a flat list: a string, its pull from -100 to 100, the next string, and so on. */
static bool add_text(const quotes *self, bagwise_buffer *out, worker *from, const mistake *found) {
    bagwise_answer again;
    const bagwise_word *words = NULL;
    size_t count = 0;
    size_t rival = found->truth < self->totals->model_classes ? found->truth : BAGWISE_NONE;
    if (!worker_score(from, found->record, &again) ||
        (rival != BAGWISE_NONE &&
         !succeeded(bagwise_explain_words(from->scorer, again.class_index, rival, &words, &count,
                                          &from->why),
                    NULL, &from->why)))
        return false;
    bw_excerpt_json(out,
                    bw_excerpt_of(from_reader(found->record->text), words, count, QUOTE_BYTES));
    return true;
}

static bool describe(const quotes *self, bagwise_buffer *out, worker *from, const mistake *found) {
    bagwise_buffer place = {0};
    record_place(&place, found->record);
    const char *name = bw_buffer_string(&place);
    /* Of a path, the file and its label's folder say enough. */
    const char *slash = strrchr(name, '/');
    const char *folder = slash ? memrchr(name, '/', (size_t)(slash - name)) : NULL;
    const char *start = found->record->source ? folder : slash;
    bw_json_object(out, NULL);
    bw_json_clipped(out, "source", bw_text_of(start ? start + 1 : name), NAME_BYTES);
    bagwise_buffer_release(&place);
    const class_tally *classes = self->totals->classes;
    bw_json_clipped(out, "label", bw_text_of(classes[found->truth].label), NAME_BYTES);
    bw_json_clipped(out, "predicted", bw_text_of(classes[found->answer.class_index].label),
                    NAME_BYTES);
    bw_json_number(out, "confidence", found->answer.confidence);
    if (self->with_text && !add_text(self, out, from, found))
        return false;
    bw_json_close(out, "}");
    return allocated(!out->failed, &from->why);
}

bool quotes_consider(void *context, worker *from, const mistake *found) {
    quotes *self = context;
    double confidence = found->answer.confidence;
    if (self->count == QUOTES_KEPT && confidence <= self->kept[QUOTES_KEPT - 1].confidence)
        return true;
    if (self->count == QUOTES_KEPT)
        bagwise_buffer_release(&self->kept[--self->count].json);
    size_t at = self->count++;
    for (; at > 0 && confidence > self->kept[at - 1].confidence; at--)
        self->kept[at] = self->kept[at - 1];
    self->kept[at] = (quote){.confidence = confidence};
    return describe(self, &self->kept[at].json, from, found);
}

void quotes_free(quotes *self) {
    for (size_t i = 0; i < self->count; i++)
        bagwise_buffer_release(&self->kept[i].json);
}

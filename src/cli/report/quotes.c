#include "report/quotes.h"

#include <math.h>

#include "output/json.h"
#include "work/excerpt.h"

enum { QUOTE_BYTES = 700 };

/* The text is a flat list: a string, its pull from -100 to 100, the next string, and so on. */
static bool add_text(const quotes *self, buffer *out, worker *from, const mistake *found) {
    bagwise_answer again;
    excerpt shown;
    size_t rival = found->truth < self->totals->model_classes ? found->truth : BAGWISE_NONE;
    if (!worker_score(from, found->record, &again) ||
        !succeeded(excerpt_choose(&shown, from->scorer, from_reader(found->record->text),
                                  again.class_index, rival, QUOTE_BYTES, &from->why.library),
                   NULL, &from->why))
        return false;
    json_boolean(out, "cut_before", shown.cut_before);
    json_boolean(out, "cut_after", shown.cut_after);
    json_array(out, "text");
    for (piece next; excerpt_next(&shown, &next);) {
        json_text(out, NULL, next.text);
        json_number(out, NULL, rint(100 * next.pull));
    }
    json_close(out, "]");
    return true;
}

static bool describe(const quotes *self, buffer *out, worker *from, const mistake *found) {
    buffer place = {0};
    record_place(&place, found->record);
    const char *name = buffer_string(&place);
    /* Of a path, the file and its label's folder say enough. */
    const char *slash = strrchr(name, '/');
    const char *folder = slash ? memrchr(name, '/', (size_t)(slash - name)) : NULL;
    const char *start = found->record->source ? folder : slash;
    json_object(out, NULL);
    json_clipped(out, "source", text_of(start ? start + 1 : name), NAME_BYTES);
    buffer_free(&place);
    const class_tally *classes = self->totals->classes;
    json_clipped(out, "label", text_of(classes[found->truth].label), NAME_BYTES);
    json_clipped(out, "predicted", text_of(classes[found->answer.class_index].label), NAME_BYTES);
    json_number(out, "confidence", found->answer.confidence);
    if (self->with_text && !add_text(self, out, from, found))
        return false;
    json_close(out, "}");
    return allocated(!out->failed, &from->why);
}

bool quotes_consider(void *context, worker *from, const mistake *found) {
    quotes *self = context;
    double confidence = found->answer.confidence;
    if (self->count == QUOTES_KEPT && confidence <= self->kept[QUOTES_KEPT - 1].confidence)
        return true;
    if (self->count == QUOTES_KEPT)
        buffer_free(&self->kept[--self->count].json);
    size_t at = self->count++;
    for (; at > 0 && confidence > self->kept[at - 1].confidence; at--)
        self->kept[at] = self->kept[at - 1];
    self->kept[at] = (quote){.confidence = confidence};
    return describe(self, &self->kept[at].json, from, found);
}

void quotes_free(quotes *self) {
    for (size_t i = 0; i < self->count; i++)
        buffer_free(&self->kept[i].json);
}

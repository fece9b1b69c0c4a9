/* Each class's most telling terms, without those that only repeat a better one. */
#include "base/buffer.h"
#include "base/error.h"

/* A good trigram comes with two bigrams and three words that are nearly as good. */
enum { CANDIDATES_PER_TERM = 6, MOST_VARIED = 100 };

typedef struct filter {
    bagwise_term_visitor *visit;
    void *context;
    size_t top, class_index, kept;
    bagwise_buffer spellings;       /* of the terms kept for this class */
    size_t starts[MOST_VARIED + 1]; /* of each, and of the end */
} filter;

/* Whether `part` is a run of the tokens of `whole`. */
static bool holds(bagwise_text whole, bagwise_text part) {
    for (size_t at = 0; at + part.size <= whole.size; at++)
        if ((at == 0 || whole.data[at - 1] == ' ') &&
            (at + part.size == whole.size || whole.data[at + part.size] == ' ') &&
            memcmp(whole.data + at, part.data, part.size) == 0)
            return true;
    return false;
}

static void offer(void *context, size_t class_index, const bagwise_term *term) {
    filter *self = context;
    if (class_index != self->class_index)
        self->kept = self->spellings.count = 0;
    self->class_index = class_index;
    if (self->kept == self->top || self->spellings.failed)
        return;
    for (size_t i = 0; i < self->kept; i++) {
        bagwise_text better = {self->spellings.items + self->starts[i],
                               self->starts[i + 1] - self->starts[i]};
        if (holds(better, term->text) || holds(term->text, better))
            return;
    }
    bw_put_text(&self->spellings, term->text);
    self->starts[++self->kept] = self->spellings.count;
    self->visit(self->context, class_index, term);
}

bagwise_status bagwise_model_top_terms(const bagwise_model *model, size_t top,
                                       bagwise_term_visitor *visit, void *context,
                                       bagwise_error *error) {
    size_t terms = bagwise_model_summary(model).terms;
    if (top > MOST_VARIED)
        return bagwise_model_telling_terms(model, bw_min(top, terms), visit, context, error);
    filter self = {.visit = visit, .context = context, .top = top};
    bagwise_status status = bagwise_model_telling_terms(
        model, bw_min(top * CANDIDATES_PER_TERM, terms), offer, &self, error);
    if (self.spellings.failed)
        status = BAGWISE_ERROR_MEMORY;
    bagwise_buffer_release(&self.spellings);
    return bw_report(error, status);
}

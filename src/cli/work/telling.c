#include "work/telling.h"

enum { CANDIDATES_PER_TERM = 6, MOST_VARIED = 100 };

typedef struct telling_term {
    size_t class_index, offset, size;
} telling_term;

static size_t term_count(const telling *self) {
    return self->terms.count / sizeof(telling_term);
}

static const telling_term *term_at(const telling *self, size_t index) {
    return (const telling_term *)self->terms.items + index;
}

static bagwise_text text_at(const telling *self, size_t index) {
    const telling_term *term = term_at(self, index);
    return (bagwise_text){bw_buffer_text(&self->text).data + term->offset, term->size};
}

/* Whether `part` is a run of the tokens of `whole`. */
static bool holds(bagwise_text whole, bagwise_text part) {
    for (size_t at = 0; at + part.size <= whole.size; at++)
        if ((at == 0 || whole.data[at - 1] == ' ') &&
            (at + part.size == whole.size || whole.data[at + part.size] == ' ') &&
            memcmp(whole.data + at, part.data, part.size) == 0)
            return true;
    return false;
}

static void keep(void *context, size_t class_index, const bagwise_term *term) {
    telling *self = context;
    size_t count = term_count(self);
    if (count > 0 && term_at(self, count - 1)->class_index != class_index)
        self->class_start = count;
    if (count - self->class_start == self->top || self->text.failed)
        return;
    for (size_t i = self->class_start; self->varied && i < count; i++)
        if (holds(text_at(self, i), term->text) || holds(term->text, text_at(self, i)))
            return;
    telling_term kept = {class_index, self->text.count, term->text.size};
    bw_put_bytes(&self->terms, &kept, sizeof kept);
    bw_put_bytes(&self->text, term->text.data, term->text.size);
}

bool telling_gather(telling *self, const bagwise_model *model, size_t top, bool varied,
                    bagwise_error *why) {
    self->top = top;
    self->varied = varied && top <= MOST_VARIED;
    size_t candidates =
        bw_min(self->varied ? top * CANDIDATES_PER_TERM : top, bagwise_model_summary(model).terms);
    return succeeded(bagwise_model_telling_terms(model, candidates, keep, self, why), NULL, why) &&
           allocated(!self->terms.failed && !self->text.failed, why);
}

void telling_free(telling *self) {
    bagwise_buffer_release(&self->terms);
    bagwise_buffer_release(&self->text);
}

bool telling_next(telling *self, size_t class_index, bagwise_text *term) {
    while (self->next < term_count(self) && term_at(self, self->next)->class_index < class_index)
        self->next++;
    if (self->next == term_count(self) || term_at(self, self->next)->class_index > class_index)
        return false;
    *term = text_at(self, self->next++);
    return true;
}

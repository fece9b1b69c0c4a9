#include "work/telling.h"

typedef struct telling_term {
    size_t class_index, offset, size;
} telling_term;

static void keep(void *context, size_t class_index, const bagwise_term *term) {
    telling *self = context;
    telling_term kept = {class_index, self->text.size, term->text.size};
    buffer_add(&self->terms, &kept, sizeof kept);
    buffer_add(&self->text, term->text.data, term->text.size);
}

bool telling_gather(telling *self, const bagwise_model *model, size_t top, failure *why) {
    return succeeded(bagwise_model_telling_terms(model, top, keep, self, &why->library), NULL,
                     why) &&
           allocated(!self->terms.failed && !self->text.failed, why);
}

void telling_free(telling *self) {
    buffer_free(&self->terms);
    buffer_free(&self->text);
}

bool telling_next(telling *self, size_t class_index, bagwise_text *term) {
    const telling_term *terms = self->terms.data;
    size_t count = self->terms.size / sizeof *terms;
    while (self->next < count && terms[self->next].class_index < class_index)
        self->next++;
    if (self->next == count || terms[self->next].class_index > class_index)
        return false;
    const telling_term *found = &terms[self->next++];
    *term = (bagwise_text){buffer_text(&self->text).data + found->offset, found->size};
    return true;
}

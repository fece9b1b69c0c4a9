/* Opening models, and turning the command's options into the library's. */
#ifndef CLI_WORK_MODELS_H
#define CLI_WORK_MODELS_H

#include "command.h"

#define NOTE_TEXT_COLUMN "text-column"
#define NOTE_LABEL_COLUMN "label-column"
#define NOTE_LABEL_SEPARATOR "label-separator"

/* The names that bagwise_model_option takes. Ends in NULL. */
extern const char *const model_settings[];

bool model_open(invocation *call, const char *path, bagwise_model **model);

/* Opens the command's MODEL, and refuses one that cannot predict before any input is read. */
bool model_open_to_score(invocation *call, bagwise_model **model);

/* The caller frees `*options` even after a failure. */
bool model_options(invocation *call, bagwise_options **options);

bool model_check_destination(invocation *call);
bool model_is_method(const bagwise_model *model, const char *method);
bool model_has_class(const bagwise_model *model, bagwise_text label);

/* Adds what the model says of itself, its classes apart, to an open JSON object. */
void model_json_summary(bagwise_buffer *out, const bagwise_model *model);

static inline const char *model_label(const bagwise_model *model, size_t class_index) {
    return bagwise_model_class(model, class_index).label;
}

#endif

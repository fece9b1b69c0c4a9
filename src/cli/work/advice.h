/* What a person should know about a model that has just been made. */
#ifndef CLI_WORK_ADVICE_H
#define CLI_WORK_ADVICE_H

#include "output/numbers.h"
#include "output/screen.h"

/* Its documents, classes, terms and bytes. */
phrase model_dimensions(const bagwise_model *model);

/* Its size and, for the auto method, how well it expects to do. */
void advise_saved(screen *log, const char *verb, const char *path, const bagwise_model *model);
void advise_accuracy(screen *out, const bagwise_model *model);

/* Labels that may be one class, and classes that are weak or too small. */
void advise_similar_labels(screen *log, const bagwise_model *model);
void advise_weak_classes(screen *log, const bagwise_model *model);

#endif

/* What a person should know about a model that has just been made. */
#ifndef CLI_OUTPUT_SUMMARY_H
#define CLI_OUTPUT_SUMMARY_H

#include "output/numbers.h"
#include "output/screen.h"

/* Its documents, classes, terms and bytes. */
phrase model_dimensions(const bagwise_model *model);

/* Its keywords and unlabelled text, if it has any. */
void summarize_extras(screen *out, const bagwise_model *model);

/* Its size and, for the auto method, how well it expects to do. */
void summarize_saved(screen *log, const char *verb, const char *path, const bagwise_model *model);
void summarize_accuracy(screen *out, const bagwise_model *model);

/* Labels that may be one class. */
void summarize_similar_labels(screen *log, const bagwise_model *model);

/* That, and all else that might make a new model better. */
void summarize_advice(screen *log, const bagwise_model *model);

#endif

/* The arithmetic behind a label, set out for a person. */
#ifndef CLI_OUTPUT_CALCULATION_H
#define CLI_OUTPUT_CALCULATION_H

#include "output/screen.h"

typedef struct calculation {
    const bagwise_model *model;
    bagwise_scorer *scorer;      /* which has just scored the text */
    const bagwise_guess *ranked; /* the best classes: at least two, even if one is shown */
    size_t classes_shown, terms_shown;
    bool tagger; /* each class then has a table of its own, and no rival */
} calculation;

/* How many classes fit side by side. */
size_t calculation_columns(const screen *out);

bool calculation_print(const calculation *self, screen *out, bagwise_error *why);

#endif

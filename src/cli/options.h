/* Every option of every command. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <stdint.h>

/* In the order of --help. */
typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_TEXT,
    OPTION_TOP,
    OPTION_TERMS,
    OPTION_MIN_CONFIDENCE,
    OPTION_PRECISION,
    OPTION_ANNOTATE,
    OPTION_FOLDS,
    OPTION_BY_TERM,
    OPTION_NO_TEXT,
    OPTION_JSON,
    OPTION_THREADS,
    OPTION_QUIET,
    OPTION_HELP,

    OPTION_FORMAT,
    OPTION_TEXT_COLUMN,
    OPTION_LABEL_COLUMN,
    OPTION_HEADER,
    OPTION_NO_HEADER,
    OPTION_DELIMITER,
    OPTION_ENCODING,
    OPTION_SHEET,
    OPTION_SPLIT,
    OPTION_LABEL_SEPARATOR,
    OPTION_LABEL,

    OPTION_METHOD,
    OPTION_WEIGHT,
    OPTION_ALPHA,
    OPTION_UNSEEN,
    OPTION_PRIOR,
    OPTION_NO_FORGET,

    OPTION_KEEP_LABEL_CASE,
    OPTION_NGRAMS,
    OPTION_TOKENS,
    OPTION_KEEP_CASE,
    OPTION_STOP_WORDS,
    OPTION_STEM,
    OPTION_VOCABULARY,
    OPTION_MIN_DF,
    OPTION_MAX_DF,
    OPTION_MAX_TERMS,
    OPTION_COUNT
} option_id;

typedef uint64_t option_set;

#define ONLY(id) ((option_set)1 << (id))
#define SPAN(first, last) (2 * ONLY(last) - ONLY(first))

#define COMMON_OPTIONS SPAN(OPTION_THREADS, OPTION_HELP)
#define INPUT_OPTIONS SPAN(OPTION_FORMAT, OPTION_SPLIT)
#define LABELLED_INPUT_OPTIONS SPAN(OPTION_FORMAT, OPTION_LABEL)
#define TEXT_OPTIONS SPAN(OPTION_KEEP_LABEL_CASE, OPTION_MAX_TERMS)
#define MODEL_OPTIONS (SPAN(OPTION_METHOD, OPTION_PRIOR) | TEXT_OPTIONS)

typedef struct option_spec {
    const char *name;
    const char *value; /* what --help calls its value; NULL for a flag */
    const char *help;
    char letter;
} option_spec;

extern const option_spec option_specs[OPTION_COUNT];

#endif

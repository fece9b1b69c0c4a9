/* What a command is, and what it is given to run. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options.h"
#include "output/progress.h"
#include "output/screen.h"

typedef struct invocation invocation;

typedef enum operands {
    INPUTS,
    MODEL_ALONE,
    MODEL_AND_INPUTS,
    MODEL_AND_ANY_INPUTS, /* none means standard input */
    MODELS
} operands;

typedef struct command {
    const char *name;
    const char *usage;    /* what follows the name */
    const char *summary;  /* for the list of commands */
    const char *about;    /* for its own --help */
    const char *examples; /* one on each line */
    operands operands;
    option_set options;
    bool (*run)(invocation *call);
} command;

struct invocation {
    const command *command;
    const char *values[OPTION_COUNT]; /* NULL if not given, and "" for a flag that is */
    const char *model_path;
    const char **inputs;
    size_t input_count;
    unsigned threads;
    screen out, log;
    progress progress;
    bagwise_error why;
};

/* Ends in NULL. */
extern const command *const commands[];

extern const command train_command, predict_command, explain_command, test_command, cv_command,
    audit_command, inspect_command, vectorize_command, learn_command, forget_command, merge_command,
    export_command, report_command;

#endif

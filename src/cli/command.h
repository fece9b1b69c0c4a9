/* What a command is, and what it is given to run. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "options.h"
#include "output/screen.h"

/* In the order of --help. X(name) stands for `name_command`, which is in commands/. */
// clang-format off
#define COMMON_COMMANDS(X) \
    X(train) \
    X(predict) \
    X(explain) \
    X(test) \
    X(learn) \
    X(teach) \
    X(serve)

#define OTHER_COMMANDS(X) \
    X(topics) \
    X(shares) \
    X(cv) \
    X(audit) \
    X(suggest) \
    X(report) \
    X(inspect) \
    X(vectorize) \
    X(forget) \
    X(relabel) \
    X(merge) \
    X(export)
// clang-format on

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
    const char *usage;    /* what follows the name; -o is required if it is here */
    const char *summary;  /* for the list of commands */
    const char *about;    /* for its own --help */
    const char *examples; /* one on each line */
    const char *top;      /* what --top means for it */
    operands operands;
    option_set options;
    bool (*run)(invocation *call);
} command;

struct invocation {
    const command *command;
    const char *values[OPTION_NONE]; /* NULL if not given, and "" for a flag that is */
    const char *model_path;
    const char **inputs;
    size_t input_count;
    unsigned threads;
    screen out, log;
    bagwise_error why;
};

#define DECLARE_COMMAND(name) extern const command name##_command;
COMMON_COMMANDS(DECLARE_COMMAND)
OTHER_COMMANDS(DECLARE_COMMAND)

/* The common ones come first. Ends in NULL. */
extern const command *const commands[];
extern const size_t common_command_count;

static inline option_set command_options(const command *chosen) {
    return chosen->options | COMMON_OPTIONS;
}

/* A blank line parts results from each other and, on a terminal, from the summary above them. */
static inline void begin_paragraph(invocation *call, size_t index) {
    if (index > 0 || (call->out.terminal && !call->log.muted))
        screen_newline(&call->out);
}

#endif

/* From the command line to an invocation. Every failure here is a usage error. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "command.h"

/* Sets `call->command`. */
bool arguments_find_command(invocation *call, const char *name);

/* `words` starts with the command's name. The caller frees `call->inputs`. */
bool arguments_parse(invocation *call, int count, char **words);

/* These leave `*value` as it is if the option was not given. */
bool option_integer(invocation *call, option_id id, size_t least, size_t most, size_t *value);
bool option_limit(invocation *call, option_id id, size_t *value); /* "all" is SIZE_MAX */

bool options_apart(invocation *call, option_id one, option_id other);

/* From --precision, --min-confidence and --guess. */
bool option_policy(invocation *call, bagwise_policy *policy);

/* What was given for one of the library's options, such as "method", or NULL. */
const char *option_setting(const invocation *call, const char *name);

/* The INPUT or MODEL that is the same file as `path` (NULL for standard output), or NULL. */
const char *arguments_input_at(const invocation *call, const char *path);

#endif

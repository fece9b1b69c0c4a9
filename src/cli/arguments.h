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
bool option_share(invocation *call, option_id id, double *value);

bool options_apart(invocation *call, option_id one, option_id other);

#endif

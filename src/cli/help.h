/* What the program says of itself: --help in help.c, and the rest in manual.c. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

void help_overview(screen *out);
void help_command(screen *out, const command *chosen);

/* Adds the page for "man", or the completions for "bash" or "zsh". False for any other kind. */
bool help_generate(bagwise_buffer *out, const char *kind);

extern const char help_purpose[], help_inputs[];

typedef struct option_group {
    const char *title;
    option_set options;
} option_group;

enum { OPTION_GROUPS = 4 };
extern const option_group option_groups[OPTION_GROUPS];

/* Steps through `options` from `*id` = 0, worded for `chosen` unless that is NULL. */
bool help_next_option(const command *chosen, option_set options, option_id *id, option_spec *spec);

#endif

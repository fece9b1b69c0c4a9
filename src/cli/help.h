#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

void help_overview(screen *out);
void help_command(screen *out, const command *chosen);

#endif

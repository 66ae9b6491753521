/* Runs argp, with mistakes reported in one line like every other error. */
#pragma once

#include <argp.h>

/* Parses a command's options, or exits. `argv[0]` is "phasetrace NAME". */
void command_line_parse(const struct argp *argp, int argc, char **argv, void *input);

/* Stores the command after "--", or nullptr. Returns how many arguments come before it. */
int command_line_split(int argc, char **argv, char ***command);

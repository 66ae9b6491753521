/* Starts the user's command, and learns how it ended. */
#pragma once

#include "util/error.h"

struct command;

/*
 * Forks a child that waits for command_release(). Call it before changing anything that a child
 * inherits: signals, limits, priority.
 */
struct command *command_fork(char **argv, struct error *err);
/* A child that was never released exits without running anything. Accepts nullptr. */
void command_free(struct command *command);

int command_pid(const struct command *command);
void command_release(struct command *command);
/* Ends a command that has not reached its own code yet. */
void command_cancel(struct command *command);

/* Does not wait. `status` is as a shell gives it: 128 more than a fatal signal. */
bool command_has_exited(struct command *command, int *status);
/* Once it has exited: false if that was because exec failed. */
bool command_check_exec(struct command *command, struct error *err);

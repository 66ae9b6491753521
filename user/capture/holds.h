/* The source that holds our command, so that the others can probe it from its first call. */
#pragma once

#include "capture/processes.h"

/* It has to come first among the sources. Call it before opening anything large. */
struct source *holds_new(int command_pid, struct error *err);

/* In capture.c: handles every record so far, and returns the processes as they then are. */
struct processes *capture_catch_up(struct capture *capture);

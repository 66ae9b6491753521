/*
 * Keeps the memory of a JVM that we launched until its last samples have their names. It traces
 * only the main thread, which in the java launcher just waits: the JVM's own signals and new
 * threads cost nothing more.
 */
#pragma once

#include "capture/source.h"

struct exit_hold;

/* `last_look` is called once the records are drained. nullptr if the process cannot be traced. */
struct exit_hold *exit_hold_new(struct capture *capture, u32 pid, void (*last_look)(void *context),
				void *context);
void exit_hold_free(struct exit_hold *hold); /* Accepts nullptr. */

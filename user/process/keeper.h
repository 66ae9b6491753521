/*
 * Holds our command and its descendants, with ptrace, wherever probes have to be put in first.
 *
 * The keeper is a process of its own. It passes on signals and new threads at once, however busy
 * the collector is, and when either of the two dies, every hold ends.
 */
#pragma once

#include "process/process.h"

struct hold {
	u32 tid;
	enum hold_point point;
	u32 by_sigstop;
	/* In the answer: resume the thread and follow it no further. */
	u32 let_go;
};

struct keeper;

/* Takes hold of a child that has not called exec yet. Call it before opening anything large. */
struct keeper *keeper_start(int pid, struct error *err);
/* Follows only the main thread of a running process, and holds it only at its exit. */
struct keeper *keeper_start_for_exit(int pid, struct error *err);
/* Lets everything go. Accepts nullptr. */
void keeper_stop(struct keeper *keeper);

int keeper_pid(const struct keeper *keeper);
/* Readable when a thread is held, or the keeper has ended. */
int keeper_fd(const struct keeper *keeper);

/* Call when readable. False if the keeper has ended. */
bool keeper_next_hold(struct keeper *keeper, struct hold *hold);
void keeper_release(struct keeper *keeper, const struct hold *hold);

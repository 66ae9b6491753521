#pragma once

/* Why a walk ended. Recordings hold these numbers: only add to the end. */
enum stack_end {
	STACK_COMPLETE,	  /* It reached the thread's entry point, or the thread has no user side. */
	STACK_TOO_DEEP,	  /* It has more frames than a sample holds. */
	STACK_NO_MAPPING, /* An address lies in no known code. */
	STACK_NO_RULE,	  /* The code has no unwind information that we can follow. */
	STACK_UNREADABLE, /* Stack memory was paged out, or beyond the part that was copied. */
	STACK_BAD_FRAME,  /* A rule led to an impossible frame. */
	STACK_IN_TRANSIT, /* A library was being replaced, or a runtime was rebuilding frames. */
	STACK_NOT_TAKEN,  /* The thread left the CPU too often for each stack to be walked. */
};

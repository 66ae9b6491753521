/* Finds the calls that take far longer than their phase's median, and where their time goes. */
#pragma once

#include "analysis/explain/subject.h"

struct slow_tail {
	struct subjects *subjects;
	const struct history *history;
	struct table usual;	      /* By the address of a phase's subject. */
	VEC(struct timed_call) calls; /* That wait for their phase's summaries. */
	u64 judged_ns;
};

void slow_tail_init(struct slow_tail *tail, struct subjects *subjects,
		    const struct history *history);
/* Takes SUMMARY, SPLIT and SLOW_CALL, and the SPAN events that are to be judged as calls. */
void slow_tail_consume(struct slow_tail *tail, const struct event *event);
/* Judges the calls that still wait. */
void slow_tail_finish(struct slow_tail *tail);
void slow_tail_free(struct slow_tail *tail);

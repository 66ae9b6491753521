/* Says why workers, calls and safepoints were slow, in captures that were made with --explain. */
#pragma once

#include "analysis/cycles.h"
#include "analysis/explain/findings.h"
#include "analysis/explain/slow_tail.h"

struct explanation {
	bool was_asked; /* Of any capture. */
	struct findings findings;
	u64 cycles_forgotten; /* Too long, or too eventful, for their history to be kept. */
	struct subjects subjects;

	bool active;
	u64 cpus;
	struct history history;
	struct slow_tail tail;
	const struct cycles *cycles;
};

/* It joins the cycles as their annotator. The struct must not move afterwards. */
void explanation_init(struct explanation *explanation, struct cycles *cycles);
/* After the cycles have seen the event, and likewise have finished. */
void explanation_consume(struct explanation *explanation, const struct event *event);
void explanation_finish(struct explanation *explanation, const struct profile *profile);
void explanation_free(struct explanation *explanation);

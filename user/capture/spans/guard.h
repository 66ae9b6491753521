/*
 * The overhead guard. A process earns credit as it uses CPU time, and its probes spend it. When
 * they overspend, the phases that cost most are taken out, and put back for a slice whenever the
 * debt is paid. The other phases stay in, and exact.
 */
#pragma once

#include "capture/spans/attachments.h"

struct guard {
	s64 credit_ns;
	s64 known_debt_ns; /* What is left of the debt of phases that have been taken out. */
	u64 cpu_ns;	   /* The process's CPU time and */
	u64 spent_ns;	   /* the cost of its probes, when the credit was last settled. */
	u64 cpu_at_ranking_ns;
	u64 probed_since_ns;
	u64 covered_until_ns; /* By COVERAGE events. */
	VEC(u32) hot_phases;  /* Sorted. */
};

struct guard_context {
	struct capture *capture;
	struct probe_sets *sets;
	double budget;
};

/* Call it before the process's first probe goes in. */
void guard_begin(struct guard *guard, const struct guard_context *context, struct process *process);

/*
 * Settles the account: at each RECORD_OVER_BUDGET, and at each tick once there are hot phases.
 * Returns whether it has changed the wishes.
 */
bool guard_review(struct guard *guard, const struct guard_context *context, struct process *process,
		  struct probe_wishes *wishes);

/* Emits the rest of the coverage, and frees the guard. */
void guard_end(struct guard *guard, const struct guard_context *context, struct process *process,
	       const struct probe_wishes *wishes);

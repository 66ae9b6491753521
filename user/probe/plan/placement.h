/* What the choices of entry and exit sites share. */
#pragma once

#include "probe/function_plan.h"
#include "probe/plan/flow_graph.h"

/*
 * How many quick instructions a span may leave out at each end. Together they take a small
 * fraction of the time of one probe.
 */
constexpr int MAX_SKIPPED = 32;

struct placement {
	const struct flow_graph *graph;
	struct plan_rules rules;
	/* The sites as they would be at the first instruction, and at a return. */
	struct site entry;
	struct site exit;
	/* No open span will tell which hits matter, so each return must hit just one site. */
	bool exits_stand_alone;
};

bool placement_allows(const struct placement *placement, u32 node);
/* Whether a span may begin after this instruction, or end before it. */
bool placement_may_skip(const struct instruction *instruction);

enum probe_kind placement_kind(const struct instruction *instruction);
/* The cost of one hit, in emulated hits. */
double placement_cost(enum probe_kind kind);

/* Adds a site to a plan. `hits` is how often it adds a trap to a call. */
void placement_add(const struct placement *placement, struct function_plan *plan, u32 node,
		   const struct site *site, double hits);
/* The same, at an instruction that need not be in the graph. */
void placement_add_at(struct function_plan *plan, const struct instruction *instruction,
		      const struct site *site, double hits);
/* Adds the exit by trampoline, at a node where sp points at the return address. */
void placement_add_trampoline(const struct placement *placement, struct function_plan *plan,
			      u32 node, double hits);

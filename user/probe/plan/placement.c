#include "probe/plan/placement.h"

#include "probe/plan/site_motion.h"

bool placement_allows(const struct placement *placement, u32 node)
{
	const struct instruction *instruction = &flow_node(placement->graph, node)->instruction;

	for (size_t i = 0; i < placement->rules.refused_count; i++) {
		if (placement->rules.refused[i] == instruction->address)
			return false;
	}
	/* Code that jumps over a lock prefix makes two instructions of the same bytes. */
	return instruction->probeable && !flow_node_over(placement->graph, instruction->address);
}

bool placement_may_skip(const struct instruction *instruction)
{
	return !instruction->slow && !instruction_calls(instruction);
}

enum probe_kind placement_kind(const struct instruction *instruction)
{
	return instruction->emulated ? PROBE_EMULATED : PROBE_STEPPED;
}

double placement_cost(enum probe_kind kind)
{
	static const double costs[PROBE_KINDS] = {
		[PROBE_EMULATED] = 1,
		[PROBE_STEPPED] = 15,
		[PROBE_RETURN] = 0.7,
	};

	return costs[kind];
}

void placement_add_at(struct function_plan *plan, const struct instruction *instruction,
		      const struct site *site, double hits)
{
	struct planned_site planned = { instruction->address, .kind = placement_kind(instruction),
					.site = *site };

	vec_push(&plan->sites, planned);
	plan->hits[planned.kind] += hits;
}

void placement_add(const struct placement *placement, struct function_plan *plan, u32 node,
		   const struct site *site, double hits)
{
	const struct flow_graph *graph = placement->graph;

	placement_add_at(plan, &flow_node(graph, node)->instruction, site, hits);
	vec_last(&plan->sites)->site.follows_entry =
		site->role == SITE_EXIT &&
		flow_node(graph, node)->part == flow_node(graph, ENTRY_NODE)->part;
}

void placement_add_trampoline(const struct placement *placement, struct function_plan *plan,
			      u32 node, double hits)
{
	struct planned_site planned = { flow_node(placement->graph, node)->instruction.address,
					.kind = PROBE_RETURN, .site = placement->exit };

	site_move_past_return(&planned.site);
	vec_push(&plan->sites, planned);
	plan->hits[PROBE_RETURN] += hits;
}

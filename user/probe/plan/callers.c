#include "probe/plan/callers.h"

#include "probe/plan/site_motion.h"
#include "probe/plan/trampoline.h"

/* At both ends of a call, sp is one word above the return address. */
static struct site outside_call(struct site site)
{
	site_move_past_return(&site);
	return site;
}

static void add_handover(struct function_plan *plan, const struct placement *placement,
			 const struct instruction *instruction, enum handover handover, double hits)
{
	struct site site = outside_call(placement->exit);

	site.handover = handover;
	site.return_count = 1;
	site.returns[0] = handover == HANDOVER_AT_CALL ? instruction->length : 0;
	placement_add_at(plan, instruction, &site, hits);
}

void callers_place_handovers(const struct call_sites *calls, const struct placement *placement,
			     struct function_plan *plan)
{
	double share = 1.0 / calls->count;

	vec_each(planned, &plan->sites) {
		struct site *site = &planned->site;

		if (site->handover != HANDOVER_AT_JUMP)
			continue;
		vec_each(each, calls)
			site->returns[site->return_count++] =
				(s32)(each->line->address - planned->address);
	}
	vec_each(each, calls) {
		add_handover(plan, placement, each->line, HANDOVER_AT_RETURN, share);
		add_handover(plan, placement, &each->call, HANDOVER_AT_CALL, share);
	}
}

bool callers_can_time(const struct placement *placement, struct call_sites *calls)
{
	const struct flow_graph *graph = placement->graph;
	const struct symbol *symbol = binary_function_at(graph->binary, flow_entry(graph));

	/* The symbol spares most libraries the search for references. */
	return flow_node(graph, ENTRY_NODE)->can_depart && !(symbol && symbol->exported) &&
	       !trampoline_would_disturb(graph) && call_sites_find_all(placement, calls);
}

bool callers_place_entries(const struct call_sites *calls, const struct placement *placement,
			   struct function_plan *plan)
{
	struct site site = outside_call(placement->entry);

	/* A function that loads the goroutine's register may be called without it. */
	vec_each(node, &placement->graph->nodes)
		if (site.pairing == PAIR_BY_GOROUTINE &&
		    instruction_writes(&node->instruction, REG_GOROUTINE))
			return false;
	site.flags = SITE_IN_CALLER;
	vec_each(each, calls) {
		site.returns[0] = each->call.length;
		placement_add_at(plan, &each->call, &site, 1.0 / calls->count);
	}
	return true;
}

/* Moves the site to the first emulated instruction of the line, or else leaves it at the start. */
static const struct instruction *move_along(const struct call_site *call, struct site *site)
{
	struct holdings holdings = holdings_at_entry();
	struct site moved = *site;
	size_t at = 0;

	/* A slow call's stack is taken here, and must show the place of the call. */
	if (site->operand_mask & 1 << OPERAND_RESULT)
		return call->line;
	for (; at < call->line_length && !call->line[at].emulated; at++) {
		if (site->pairing == PAIR_BY_GOROUTINE &&
		    instruction_writes(&call->line[at], REG_GOROUTINE))
			return call->line;
		holdings_advance(&holdings, &call->line[at]);
	}
	if (at == call->line_length || !site_move_from_entry(&moved, &holdings))
		return call->line;
	*site = moved;
	return &call->line[at];
}

void callers_place_exits(const struct call_sites *calls, const struct placement *placement,
			 struct function_plan *plan)
{
	vec_each(call, calls) {
		struct site site = outside_call(placement->exit);
		const struct instruction *instruction = move_along(call, &site);

		site.flags = SITE_IN_CALLER;
		placement_add_at(plan, instruction, &site, 1.0 / calls->count);
	}
}

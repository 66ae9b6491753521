#include "probe/function_plan.h"

#include "probe/plan/entry_sites.h"
#include "probe/plan/exit_sites.h"
#include "probe/plan/flow_estimate.h"
#include "probe/plan/go_prologue.h"
#include "probe/plan/site_motion.h"
#include "probe/plan/trampoline.h"

#define MAX_FUNCTION_INSTRUCTIONS 500000
#define MAX_RESOLVER_INSTRUCTIONS 1000

/* A site in a function that is tail-called also traps that function's other callers. */
#define FOREIGN_SITE_WEIGHT 2
/* Any plan that times the whole call is better than one that does not. */
#define CAVEAT_WEIGHT 1000

struct choice {
	struct function_plan plan;
	double weight;
};

double function_plan_cost(const struct function_plan *plan)
{
	double cost = 0;

	for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
		cost += plan->hits[kind] * placement_cost(kind);
	return cost;
}

static bool has_foreign_site(const struct flow_graph *graph, const struct function_plan *plan)
{
	vec_each(planned, &plan->sites) {
		const u32 *index = table_find(&graph->node_at, &planned->address);

		if (flow_part_of(graph, *index)->is_tail_called)
			return true;
	}
	return false;
}

static double weight_of(const struct flow_graph *graph, const struct function_plan *plan)
{
	return function_plan_cost(plan) + has_foreign_site(graph, plan) * FOREIGN_SITE_WEIGHT +
	       (plan->caveat ? CAVEAT_WEIGHT : 0);
}

/* Takes `plan`, and keeps it if it is the best so far. */
static void consider(struct choice *best, const struct flow_graph *graph, struct function_plan plan)
{
	struct choice candidate = { plan, weight_of(graph, &plan) };

	if (best->plan.sites.count && best->weight <= candidate.weight) {
		vec_free(&candidate.plan.sites);
		return;
	}
	vec_free(&best->plan.sites);
	*best = candidate;
}

static struct function_plan plan_entry(const struct placement *placement,
				       const struct entry_site *entry)
{
	struct function_plan plan = {};

	placement_add(placement, &plan, entry->node, &entry->site, 1);
	return plan;
}

/*
 * An entry site cannot tell a loop from a tail call that leads back to it. Where there are both,
 * the tail calls end the span themselves.
 */
static void end_at_reentries(const struct placement *placement, struct function_plan *plan)
{
	const struct flow_graph *graph = placement->graph;
	struct site site = placement->exit;

	plan->sites.items[0].site.flags &= ~SITE_REENTERS;
	site.operand_mask = 0;
	flow_each_in(edge, graph, ENTRY_NODE)
	{
		site.condition = flow_node(graph, edge->from)->instruction.condition;
		if (flow_part_of(graph, edge->from)->is_tail_called && edge->is_jump &&
		    placement_allows(placement, edge->from))
			placement_add(placement, plan, edge->from, &site, 0);
	}
}

static void consider_direct_exits(struct choice *best, const struct placement *placement,
				  const struct entry_sites *entries)
{
	scoped(tail_free) struct tail *tail = tail_find(placement);

	vec_each(entry, entries) {
		struct function_plan plan = plan_entry(placement, entry);

		if (!tail_place_exits(tail, entry->node, &plan)) {
			vec_free(&plan.sites);
			continue;
		}
		if ((entry->site.flags & SITE_LOOPS) && (entry->site.flags & SITE_REENTERS))
			end_at_reentries(placement, &plan);
		if (plan.hits[PROBE_RETURN])
			plan.sites.items[0].site.flags |= SITE_TAIL_TRAMPOLINE;
		if (placement->graph->is_incomplete)
			plan.caveat =
				"runs code that cannot be decoded, so calls may stay unfinished";
		consider(best, placement->graph, plan);
	}
}

static void consider_trampoline(struct choice *best, const struct placement *placement,
				const struct entry_sites *entries)
{
	struct choice cheapest = {};

	vec_each(entry, entries) {
		/* Each pass over the site would set another trampoline. */
		if (!entry->at_return_address || entry->site.flags)
			continue;

		struct function_plan plan = plan_entry(placement, entry);

		plan.sites.items[0].site.flags |= SITE_TRAMPOLINE;
		placement_add_trampoline(placement, &plan, entry->node, 1);
		consider(&cheapest, placement->graph, plan);
	}
	/* The search through callees is slow, so it comes last. */
	if (cheapest.plan.sites.count &&
	    (!best->plan.sites.count || cheapest.weight < best->weight) &&
	    trampoline_fits_function(placement->graph, &placement->rules))
		consider(best, placement->graph, cheapest.plan);
	else
		vec_free(&cheapest.plan.sites);
}

static struct site site_at_frame(const struct site *template, enum pairing pairing)
{
	struct site site = template ? *template : (struct site){};

	site.pairing = pairing;
	site.flags = 0;
	site.condition = CONDITION_ALWAYS;
	site.frame_base = REG_SP;
	site.frame_offset = 0;
	return site;
}

static struct placement placement_make(const struct flow_graph *graph, bool is_go,
				       const struct site *entry, const struct site *exit,
				       const struct plan_rules *rules)
{
	enum pairing pairing =
		is_go && go_keeps_goroutine(graph) ? PAIR_BY_GOROUTINE : PAIR_BY_FRAME;
	struct placement placement = { graph, *rules, site_at_frame(entry, pairing),
				       site_at_frame(exit, pairing) };

	if (is_go || site_reads_register(&placement.exit, REG_IP) ||
	    trampoline_would_disturb(graph))
		placement.rules.trampoline_harmless = placement.rules.closed_trampoline_harmless =
			false;
	return placement;
}

bool function_plan_make(struct function_plan *plan, struct binary *binary, u64 address,
			const struct site *entry, const struct site *exit,
			const struct plan_rules *rules, struct error *err)
{
	scoped(flow_graph_free) struct flow_graph graph;
	scoped_vec struct entry_sites entries = {};
	bool is_go = go_owns(binary, address);
	struct choice best = {};

	*plan = (struct function_plan){};
	flow_graph_build(&graph, binary, address, MAX_FUNCTION_INSTRUCTIONS);
	flow_estimate(&graph);

	struct placement placement = placement_make(&graph, is_go, entry, exit, rules);

	entry_sites_find(&placement, &entries);
	if (!entries.count)
		return error_set(err, 0, "the kernel takes no probe at the start of the function");
	if (exit) {
		consider_direct_exits(&best, &placement, &entries);
		consider_trampoline(&best, &placement, &entries);
	} else {
		vec_each(site, &entries)
			consider(&best, &graph, plan_entry(&placement, site));
	}
	if (!best.plan.sites.count)
		return error_set(err, 0, "the kernel takes no probe at the end of the function");
	*plan = best.plan;
	if (exit && is_go && placement.entry.pairing == PAIR_BY_FRAME &&
	    flow_part_of(&graph, ENTRY_NODE)->has_calls)
		plan->caveat = "hides its goroutine, so a call stays unfinished if its stack moves";
	return true;
}

bool probe_kind_at(struct binary *binary, u64 address, enum probe_kind *kind)
{
	struct instruction instruction;

	instruction_decode(binary, address, &instruction);
	*kind = placement_kind(&instruction);
	return instruction.probeable;
}

static bool is_new_function(struct binary *binary, u64 address, const u64 *known, size_t count)
{
	u64 start, end;

	for (size_t i = 0; i < count; i++) {
		if (known[i] == address)
			return false;
	}
	return binary_function_range(binary, address, &start, &end) && start == address;
}

size_t ifunc_candidates(struct binary *binary, u64 resolver, u64 *addresses, size_t capacity)
{
	scoped(flow_graph_free) struct flow_graph graph;
	size_t count = 0;

	flow_graph_build(&graph, binary, resolver, MAX_RESOLVER_INSTRUCTIONS);
	vec_each(node, &graph.nodes) {
		u64 address = instruction_constant(&node->instruction);

		if (address && count < capacity &&
		    is_new_function(binary, address, addresses, count))
			addresses[count++] = address;
	}
	return count;
}

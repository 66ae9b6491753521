#include "probe/function_plan.h"

#include "binary/go_table.h"
#include "probe/plan/callers.h"
#include "probe/plan/dead_paths.h"
#include "probe/plan/entry_sites.h"
#include "probe/plan/exit_sites.h"
#include "probe/plan/flow_estimate.h"
#include "probe/plan/site_motion.h"
#include "probe/plan/trampoline.h"

constexpr int MAX_FUNCTION_INSTRUCTIONS = 500000;
constexpr int MAX_RESOLVER_INSTRUCTIONS = 1000;

/* A site in a function that is tail-called also traps that function's other callers. */
constexpr int FOREIGN_SITE_WEIGHT = 2;
/* Any plan that times the whole call is better than one that does not. */
constexpr int CAVEAT_WEIGHT = 1000;
/* To save less than a hit or two, it is not worth searching the file for callers. */
constexpr int MAX_WEIGHT_WITHOUT_CALLERS = 4;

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

		if (index && flow_part_of(graph, *index)->is_tail_called)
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
	site_drop_results(&site);
	flow_each_in(edge, graph, ENTRY_NODE) {
		site.condition = flow_node(graph, edge->from)->instruction.condition;
		if (flow_reenters(graph, edge) && edge->is_jump &&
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

static void consider_callers(struct choice *best, const struct placement *placement,
			     const struct entry_sites *entries)
{
	scoped_vec struct call_sites calls = {};
	struct function_plan plan = {};

	if ((best->plan.sites.count && best->weight < MAX_WEIGHT_WITHOUT_CALLERS) ||
	    !callers_can_time(placement, &calls))
		return;
	vec_each(entry, entries) {
		if (entry->site.flags)
			continue;

		struct function_plan from_inside = plan_entry(placement, entry);

		callers_place_exits(&calls, placement, &from_inside);
		consider(best, placement->graph, from_inside);
	}
	if (callers_place_entries(&calls, placement, &plan)) {
		callers_place_exits(&calls, placement, &plan);
		consider(best, placement->graph, plan);
	}
}

static void forbid_trampoline(struct plan_rules *rules)
{
	rules->trampoline_harmless = rules->closed_trampoline_harmless = false;
}

static struct function_plan plan_call(struct placement *placement)
{
	const struct flow_graph *graph = placement->graph;
	scoped_vec struct entry_sites entries = {};
	struct choice best = {};
	struct go_function go;
	bool is_go = go_function_at(graph->binary, flow_entry(graph), &go);
	/* Assembly may keep anything in the goroutine's register. */
	bool has_goroutine = is_go && !go.is_assembly && go_passes_in_registers(graph->binary);

	placement->entry.pairing = has_goroutine ? PAIR_BY_GOROUTINE : PAIR_BY_FRAME;
	placement->exit.pairing = placement->entry.pairing;
	if (is_go || trampoline_would_disturb(graph))
		forbid_trampoline(&placement->rules);
	entry_sites_find(placement, &entries);
	consider_direct_exits(&best, placement, &entries);
	consider_trampoline(&best, placement, &entries);
	consider_callers(&best, placement, &entries);
	if (is_go && !has_goroutine && flow_part_of(graph, ENTRY_NODE)->has_calls)
		best.plan.caveat =
			"hides its goroutine, so a call stays unfinished if its stack moves";
	return best.plan;
}

static struct function_plan plan_entry_alone(const struct placement *placement)
{
	scoped_vec struct entry_sites entries = {};
	struct choice best = {};

	entry_sites_find(placement, &entries);
	vec_each(entry, &entries) {
		struct function_plan plan = plan_entry(placement, entry);

		if (entry->site.flags & SITE_LOOPS)
			plan.caveat = "loops back to its start, and each round counts as an entry";
		plan.sites.items[0].site.flags = 0;
		consider(&best, placement->graph, plan);
	}
	return best.plan;
}

static struct function_plan plan_exit_alone(struct placement *placement)
{
	struct function_plan plan = {};

	/* No span watches the frame, so nothing would notice the kernel's limit of depth. */
	forbid_trampoline(&placement->rules);
	placement->exits_stand_alone = true;

	scoped(tail_free) struct tail *tail = tail_find(placement);

	if (!tail_place_exits(tail, NO_NODE, &plan))
		vec_free(&plan.sites);
	return plan;
}

static struct site site_at_return_address(const struct site *template)
{
	struct site site = template ? *template : (struct site){};

	site.flags = 0;
	site.condition = CONDITION_ALWAYS;
	site.frame_base = REG_SP;
	site.frame_offset = 0;
	return site;
}

static void raise_barriers(struct flow_graph *graph, const struct plan_rules *rules)
{
	for (size_t i = 0; i < rules->barrier_count; i++) {
		const u32 *index = table_find(&graph->node_at, &rules->barriers[i]);
		struct instruction *instruction =
			index ? &flow_node(graph, *index)->instruction : nullptr;

		if (!instruction)
			continue;
		instruction->slow = true;
		instruction->probeable &= *index == ENTRY_NODE || instruction->flow == FLOW_RETURN;
	}
}

bool function_plan_make(struct function_plan *plan, struct binary *binary, u64 address,
			const struct site *entry, const struct site *exit,
			const struct plan_rules *rules, struct error *err)
{
	struct flow_limits limits = { MAX_FUNCTION_INSTRUCTIONS, .stops_at_tail_calls = !entry,
				      .assumes_own_functions =
					      entry && !rules->trampoline_harmless };
	scoped(flow_graph_free) struct flow_graph graph;
	struct placement placement = { &graph, *rules, site_at_return_address(entry),
				       site_at_return_address(exit) };

	flow_graph_build(&graph, binary, address, limits);
	dead_paths_cut(&graph);
	raise_barriers(&graph, rules);
	flow_estimate(&graph);
	if (entry && exit)
		*plan = plan_call(&placement);
	else
		*plan = entry ? plan_entry_alone(&placement) : plan_exit_alone(&placement);
	return plan->sites.count ||
	       error_set(err, 0, "no instruction there both takes a probe and sees every call");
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
	for (size_t i = 0; i < count; i++) {
		if (known[i] == address)
			return false;
	}
	return binary_function_begins_at(binary, address);
}

size_t ifunc_candidates(struct binary *binary, u64 resolver, u64 *addresses, size_t capacity)
{
	scoped(flow_graph_free) struct flow_graph graph;
	size_t count = 0;

	flow_graph_build(&graph, binary, resolver,
			 (struct flow_limits){ MAX_RESOLVER_INSTRUCTIONS });
	vec_each(node, &graph.nodes) {
		u64 address = instruction_constant(&node->instruction);

		if (address && count < capacity &&
		    is_new_function(binary, address, addresses, count))
			addresses[count++] = address;
	}
	return count;
}

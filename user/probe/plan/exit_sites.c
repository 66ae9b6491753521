#include "probe/plan/exit_sites.h"

#include <math.h>

#include "probe/plan/callees.h"
#include "probe/plan/callers.h"
#include "probe/plan/site_motion.h"
#include "probe/plan/trampoline.h"

constexpr int NOT_IN_TAIL = 0;
/* Keeps sites on paths that seem never to run from looking free. */
constexpr double MIN_RUNS = 1e-6;

struct tail_node {
	u32 node;
	u32 length;	  /* Of the longest path from here on. */
	struct site site; /* The exit, as it would be here. */

	double cost; /* Of the best way to see every call that gets here. */
	bool takes_site;
	bool is_needed;
};

struct tail {
	const struct placement *placement;
	const struct flow_graph *graph;
	VEC(struct tail_node) nodes; /* Each after its successors. */
	u32 *number_of;		     /* For each node of the graph, 1 + its place in `nodes`. */
	VEC(u32) trampolines;	     /* The tail jumps at which one is set. */
	bool ends_early;
	struct call_sites callers; /* Where calls that would end early can end instead. */
	u32 entry;
};

static struct tail_node *tail_node(const struct tail *tail, u32 index)
{
	u32 number = tail->number_of[index];

	return number == NOT_IN_TAIL ? nullptr : &tail->nodes.items[number - 1];
}

static void add_to_tail(struct tail *tail, u32 index, u32 length, const struct site *site)
{
	vec_push(&tail->nodes, { index, length, *site });
	tail->number_of[index] = tail->nodes.count;
}

/* The trampoline is set whichever way a branch goes, so it needs a jump of its own. */
static bool plan_trampoline(struct tail *tail, u32 index)
{
	const struct flow_graph *graph = tail->graph;

	if (!trampoline_fits_tail_call(graph, &tail->placement->rules, index))
		return false;
	if (!flow_node(graph, index)->is_stub) {
		if (!placement_allows(tail->placement, index))
			return false;
		vec_push(&tail->trampolines, index);
		return true;
	}
	flow_each_in(edge, graph, index) {
		if (flow_node(graph, edge->from)->instruction.flow != FLOW_JUMP ||
		    !placement_allows(tail->placement, edge->from))
			return false;
	}
	flow_each_in(edge, graph, index)
		vec_push(&tail->trampolines, edge->from);
	return true;
}

static void add_departure(struct tail *tail, u32 index)
{
	struct site site = tail->placement->exit;

	if (flow_node(tail->graph, index)->departure == DEPARTURE_TAIL_CALL) {
		if (plan_trampoline(tail, index))
			return;
		site_drop_results(&site);
		if (!tail->ends_early && !tail->placement->exits_stand_alone &&
		    site.pairing == PAIR_BY_FRAME)
			call_sites_find_some(tail->placement, &tail->callers, SITE_RETURNS);
		tail->ends_early = true;
		if (tail->callers.count)
			site.handover = HANDOVER_AT_JUMP;
	}
	add_to_tail(tail, index, 0, &site);
}

static bool can_share_site(const struct tail *tail, const struct tail_node *a,
			   const struct tail_node *b)
{
	/* If `a` took a site of its own, a call would hit both that and the shared one. */
	return !tail->placement->exits_stand_alone &&
	       memcmp(&a->site, &b->site, sizeof(a->site)) == 0;
}

/* Only the frame is known to survive such a call. */
static bool may_end_before(const struct tail *tail, const struct instruction *instruction,
			   const struct site *site)
{
	return placement_may_skip(instruction) ||
	       (instruction_calls(instruction) && !site->operand_mask &&
		callee_stands_for_instructions(callee_name(tail->graph->binary, instruction)));
}

static void extend_tail(struct tail *tail, u32 index)
{
	const struct instruction *instruction = &flow_node(tail->graph, index)->instruction;
	const struct tail_node *first = nullptr;
	u32 length = 0;

	flow_each_out(edge, tail->graph, index) {
		const struct tail_node *next = tail_node(tail, edge->to);

		if (!next || (first && !can_share_site(tail, first, next)))
			return;
		first = next;
		length = MAX(length, next->length + 1);
	}
	if (!first || length > MAX_SKIPPED || !may_end_before(tail, instruction, &first->site))
		return;

	struct site site = first->site;

	if (instruction_calls(instruction) || site_move_before(&site, instruction))
		add_to_tail(tail, index, length, &site);
}

struct tail *tail_find(const struct placement *placement)
{
	const struct flow_graph *graph = placement->graph;
	struct tail *tail = xmalloc(sizeof(*tail));

	*tail = (struct tail){ placement, graph,
			       .number_of = xcalloc(graph->nodes.count, sizeof(u32)) };
	vec_each(index, &graph->postorder) {
		if (flow_node(graph, *index)->departure)
			add_departure(tail, *index);
		else
			extend_tail(tail, *index);
	}
	return tail;
}

void tail_free(struct tail **tail)
{
	vec_free(&(*tail)->nodes);
	vec_free(&(*tail)->trampolines);
	vec_free(&(*tail)->callers);
	free((*tail)->number_of);
	free(*tail);
}

/* The traps that a site here would add to a call. */
static double hits_at(const struct tail *tail, u32 index)
{
	return index == tail->entry ? 0 : MAX(flow_node(tail->graph, index)->runs, MIN_RUNS);
}

static double cost_at(const struct tail *tail, u32 index)
{
	const struct flow_node *node = flow_node(tail->graph, index);

	/* A loop may go round any number of times. */
	if (index != tail->entry && (node->in_loop || !placement_allows(tail->placement, index)))
		return INFINITY;
	return hits_at(tail, index) * placement_cost(placement_kind(&node->instruction));
}

/* The cost of seeing every call that takes this edge into a node of the tail. */
static double cost_along(const struct tail *tail, const struct flow_edge *edge)
{
	const struct tail_node *before = tail_node(tail, edge->from);

	if (before)
		return before->cost * MAX(edge->share, MIN_RUNS);
	if (flow_node(tail->graph, edge->from)->instruction.flow == FLOW_BRANCH)
		return cost_at(tail, edge->from);
	return INFINITY;
}

static double cost_before(const struct tail *tail, u32 index)
{
	const struct flow_node *node = flow_node(tail->graph, index);
	double cost = 0;

	/* A blind jump may land on any instruction of the function, but not on a stub. */
	if (node->parent == NO_NODE || (tail->graph->blind_jump != NO_NODE && !node->is_stub))
		return INFINITY;
	flow_each_in(edge, tail->graph, index)
		cost += cost_along(tail, edge);
	return cost;
}

static void weigh(struct tail *tail)
{
	for (size_t i = tail->nodes.count; i > 0; i--) {
		struct tail_node *member = &tail->nodes.items[i - 1];
		double here = cost_at(tail, member->node), before = cost_before(tail, member->node);

		/* Of equals, the later site leaves out less. */
		member->takes_site = here <= before;
		member->cost = MIN(here, before);
		member->is_needed = flow_node(tail->graph, member->node)->departure;
	}
}

static void place_before(struct tail *tail, const struct tail_node *member,
			 struct function_plan *plan)
{
	flow_each_in(edge, tail->graph, member->node) {
		struct tail_node *before = tail_node(tail, edge->from);
		u8 taken = flow_node(tail->graph, edge->from)->instruction.condition;
		struct site site = member->site;

		if (before) {
			before->is_needed = true;
			continue;
		}
		site.condition = edge->is_jump ? taken : condition_negated(taken);
		placement_add(tail->placement, plan, edge->from, &site, hits_at(tail, edge->from));
	}
}

static void place_trampolines(const struct tail *tail, struct function_plan *plan)
{
	vec_each(index, &tail->trampolines) {
		const struct flow_node *jump = flow_node(tail->graph, *index);

		placement_add_trampoline(tail->placement, plan, *index, MAX(jump->runs, MIN_RUNS));
		plan->hits[placement_kind(&jump->instruction)] += hits_at(tail, *index);
	}
}

bool tail_place_exits(struct tail *tail, u32 entry, struct function_plan *plan)
{
	tail->entry = entry;
	weigh(tail);
	vec_each(member, &tail->nodes) {
		if (!member->is_needed)
			continue;
		if (isinf(member->cost))
			return false;
		if (member->takes_site)
			placement_add(tail->placement, plan, member->node, &member->site,
				      hits_at(tail, member->node));
		else
			place_before(tail, member, plan);
	}
	place_trampolines(tail, plan);
	if (tail->callers.count) {
		callers_place_handovers(&tail->callers, tail->placement, plan);
		plan->caveat = "can end in a jump to another function, whose time is left out if "
			       "the caller cannot be probed, as in a call through a pointer";
	} else if (tail->ends_early) {
		plan->caveat = "can end in a jump to another function, whose time is left out";
	}
	return true;
}

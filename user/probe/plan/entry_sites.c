#include "probe/plan/entry_sites.h"

#include "probe/plan/foreign_jumps.h"
#include "probe/plan/go_prologue.h"
#include "probe/plan/site_motion.h"

/* Only assembly jumps into the middle of a function, and then from the same source file. */
constexpr int NEIGHBOURHOOD_BYTES = 8192;

/* Whether other functions run code in (entry, last], as mempcpy does in memcpy. */
static bool is_shared(const struct flow_graph *graph, u64 last)
{
	u64 entry = flow_entry(graph);
	const struct symbol *symbol = binary_function_at(graph->binary, last);

	return (symbol && symbol->address > entry) ||
	       foreign_jump_leads_into(graph, entry + 1, last, NEIGHBOURHOOD_BYTES);
}

/* The flags that a site needs because of the ways that lead back to this node. */
static u8 flags_for_joins(const struct flow_graph *graph, u32 index)
{
	const struct flow_node *node = flow_node(graph, index);
	bool is_blind = graph->blind_jump != NO_NODE;
	u8 flags = 0;

	flow_each_in(edge, graph, index) {
		if ((edge->from == node->parent && !edge->is_jump) ||
		    (flow_node(graph, edge->from)->is_orphan && !is_blind && index == ENTRY_NODE))
			continue;
		if (index == ENTRY_NODE && flow_reenters(graph, edge))
			flags |= SITE_REENTERS;
		else
			flags |= SITE_LOOPS;
	}
	if (is_blind && index != ENTRY_NODE &&
	    node->height == flow_node(graph, graph->blind_jump)->height)
		flags |= SITE_LOOPS;
	return flags;
}

static u32 next_in_line(const struct flow_graph *graph, u32 index)
{
	flow_each_out(edge, graph, index) {
		if (!edge->is_jump)
			return edge->to;
	}
	return NO_NODE;
}

static void offer(const struct placement *placement, struct entry_sites *sites, u32 index,
		  const struct holdings *holdings, struct site site)
{
	const struct flow_graph *graph = placement->graph;
	const struct register_move *sp = &holdings->of[REG_SP];
	struct entry_site offered = { index, site, sp->from == REG_SP && sp->bytes && !sp->addend };

	if (!placement_allows(placement, index) || !site_move_from_entry(&offered.site, holdings))
		return;
	/* Of several single-stepped sites, only the first and the last can be the best. */
	if (sites->count > 1 && !flow_node(graph, vec_last(sites)->node)->instruction.emulated)
		sites->count--;
	vec_push(sites, offered);
}

static void walk_line(const struct placement *placement, struct entry_sites *sites)
{
	const struct flow_graph *graph = placement->graph;
	u64 prologue_last = go_prologue_last(graph, placement->entry.pairing == PAIR_BY_GOROUTINE);
	struct holdings holdings = holdings_at_entry();
	struct site site = placement->entry;
	u32 index = ENTRY_NODE;

	for (int skipped = 0; index != NO_NODE && skipped <= MAX_SKIPPED; skipped++) {
		const struct instruction *instruction = &flow_node(graph, index)->instruction;
		bool in_prologue = instruction->address <= prologue_last;
		u8 flags = in_prologue ? 0 : flags_for_joins(graph, index);

		/* Only for want of anything else does a site go into a loop. */
		if (flags & ~site.flags && sites->count)
			return;
		site.flags |= flags;
		site.condition = CONDITION_ALWAYS;
		if (instruction->address == prologue_last && instruction->condition)
			site.condition = condition_negated(instruction->condition);
		if (!in_prologue || site.condition)
			offer(placement, sites, index, &holdings, site);
		if (!placement_may_skip(instruction) ||
		    (instruction->flow != FLOW_NEXT && !in_prologue))
			return;
		holdings_advance(&holdings, instruction);
		index = next_in_line(graph, index);
	}
}

void entry_sites_find(const struct placement *placement, struct entry_sites *sites)
{
	const struct flow_graph *graph = placement->graph;

	walk_line(placement, sites);
	while (sites->count && vec_last(sites)->node != ENTRY_NODE &&
	       is_shared(graph, flow_node(graph, vec_last(sites)->node)->instruction.address))
		sites->count--;
}

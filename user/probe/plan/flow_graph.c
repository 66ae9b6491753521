#include "probe/plan/flow_graph.h"

#include <stdckdint.h>

#include "probe/plan/callees.h"
#include "probe/plan/x86_jump_table.h"

/* Instructions that a compiler may schedule between an epilogue and its tail call. */
constexpr int MAX_EPILOGUE_GAP = 8;
constexpr int MAX_TABLE_EDGES = 1000000;

struct arrival {
	u32 from;
	u64 address;
	bool is_jump;
};

struct builder {
	struct flow_graph *graph;
	struct flow_limits limits;
	bool finding_orphans;
	struct table part_at;
	/*
	 * A node takes its heights from the first path to reach it. So paths that may never run,
	 * which are those past a call or through a jump table, wait for the certain ones.
	 */
	VEC(struct arrival) certain;
	VEC(struct arrival) doubtful;
	size_t next_doubtful;
	VEC(u32) unresolved_jumps;
};

static bool part_holds(const struct flow_part *part, u64 address)
{
	return address >= part->start && address < part->end;
}

static s32 height_after(const struct flow_node *node, enum reg reg, s32 before)
{
	const struct register_move *move = &node->instruction.move;

	if (!instruction_writes(&node->instruction, reg) || instruction_calls(&node->instruction))
		return before;
	if (move->to != reg || move->bytes != WORD_BYTES ||
	    (move->from != REG_SP && move->from != REG_BP))
		return HEIGHT_UNKNOWN;

	s32 base = move->from == REG_SP ? node->height : node->bp_height;
	s32 height;

	if (base == HEIGHT_UNKNOWN || ckd_sub(&height, base, move->addend))
		return HEIGHT_UNKNOWN;
	return height;
}

/* Whether a jump to the start of another part begins a function, rather than a cold part. */
static bool is_tail_call(const struct flow_graph *graph, const struct flow_node *from)
{
	const char *name = callee_name(graph->binary, &from->instruction);

	if (from->height != 0)
		return false;
	return *name ? !strstr(name, ".cold") : from->instruction.flow == FLOW_JUMP;
}

static u32 part_for(struct builder *builder, const struct arrival *arrival)
{
	struct flow_graph *graph = builder->graph;
	const struct flow_node *from =
		arrival->from == NO_NODE ? nullptr : flow_node(graph, arrival->from);
	struct flow_part part = {};

	if (from && part_holds(flow_part_of(graph, arrival->from), arrival->address))
		return from->part;
	if (!binary_function_range(graph->binary, arrival->address, &part.start, &part.end))
		part = (struct flow_part){};

	u32 *number = table_put(&builder->part_at, &part.start);

	if (!*number) {
		part.is_tail_called =
			from && (flow_part_of(graph, arrival->from)->is_tail_called ||
				 (arrival->address == part.start && is_tail_call(graph, from)));
		vec_push(&graph->parts, part);
		*number = graph->parts.count;
	}
	return *number - 1;
}

static void decode_node(struct builder *builder, const struct arrival *arrival,
			struct flow_node *node)
{
	struct flow_graph *graph = builder->graph;
	bool leaves_part = arrival->is_jump &&
			   !part_holds(flow_part_of(graph, arrival->from), arrival->address);
	u64 slot = leaves_part ? callee_stub_slot(graph->binary, arrival->address) : 0;

	if (slot || (leaves_part && builder->limits.stops_at_tail_calls &&
		     is_tail_call(graph, flow_node(graph, arrival->from)))) {
		node->is_stub = true;
		node->part = flow_node(graph, arrival->from)->part;
		node->instruction = (struct instruction){
			.address = arrival->address,
			.flow = FLOW_INDIRECT_JUMP,
			.memory = { .base = REG_IP, .displacement = slot },
		};
		return;
	}
	node->part = part_for(builder, arrival);
	if (!instruction_decode(graph->binary, arrival->address, &node->instruction))
		graph->is_incomplete = true;
}

static u32 add_node(struct builder *builder, const struct arrival *arrival)
{
	struct flow_graph *graph = builder->graph;
	struct flow_node node = {
		.parent = arrival->from,
		.height = builder->finding_orphans ? HEIGHT_UNKNOWN : 0,
		.bp_height = HEIGHT_UNKNOWN,
		.is_orphan = builder->finding_orphans,
	};

	if (arrival->from != NO_NODE) {
		const struct flow_node *from = flow_node(graph, arrival->from);

		node.height = height_after(from, REG_SP, from->height);
		node.bp_height = height_after(from, REG_BP, from->bp_height);
		if (from->height != HEIGHT_UNKNOWN && node.height == HEIGHT_UNKNOWN &&
		    node.bp_height == HEIGHT_UNKNOWN)
			graph->loses_stack = true;
	}
	decode_node(builder, arrival, &node);
	vec_push(&graph->nodes, node);

	u32 index = graph->nodes.count - 1;

	*(u32 *)table_put(&graph->node_at, &arrival->address) = index;
	return index;
}

static void add_edge(struct flow_graph *graph, const struct arrival *arrival, u32 index)
{
	struct flow_node *from = flow_node(graph, arrival->from), *to = flow_node(graph, index);

	vec_push(&graph->edges,
		 { arrival->from, index, from->first_out, to->first_in, arrival->is_jump });
	from->first_out = to->first_in = graph->edges.count - 1;
}

static bool call_may_return(const struct flow_graph *graph, u32 index)
{
	const struct instruction *call = &flow_node(graph, index)->instruction;
	const struct flow_part *part = flow_part_of(graph, index);
	u64 next = instruction_end(call), start, end;

	if (part->end ? next >= part->end
		      : binary_function_range(graph->binary, next, &start, &end))
		return false;
	return !callee_never_returns(callee_name(graph->binary, call));
}

static void follow_indirect_jump(struct builder *builder, u32 index)
{
	scoped_vec struct jump_targets targets = {};

	if (builder->doubtful.count < MAX_TABLE_EDGES)
		jump_table_read(builder->graph, index, &targets);
	vec_each(target, &targets)
		vec_push(&builder->doubtful, { index, *target, true });
	if (!targets.count)
		vec_push(&builder->unresolved_jumps, index);
}

static void follow_slot(struct builder *builder, u32 index)
{
	struct flow_graph *graph = builder->graph;
	struct flow_node *node = flow_node(graph, index);
	u64 own = builder->limits.assumes_own_functions
			  ? binary_slot_own_function(graph->binary,
						     node->instruction.memory.displacement)
			  : 0;

	if (own && !callee_is_often_replaced(callee_name(graph->binary, &node->instruction)))
		vec_push(&builder->certain, { index, own, true });
	else
		node->departure = DEPARTURE_TAIL_CALL;
}

static void follow(struct builder *builder, u32 index)
{
	struct flow_node *node = flow_node(builder->graph, index);
	struct flow_part *part = &builder->graph->parts.items[node->part];
	struct arrival next = { index, instruction_end(&node->instruction), false };
	struct arrival jump = { index, node->instruction.target, true };

	switch (node->instruction.flow) {
	case FLOW_BRANCH:
		vec_push(&builder->certain, jump);
		vec_push(&builder->certain, next);
		break;
	case FLOW_NEXT:
		vec_push(&builder->certain, next);
		break;
	case FLOW_JUMP:
		vec_push(&builder->certain, jump);
		break;
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
		part->has_calls = true;
		if (call_may_return(builder->graph, index))
			vec_push(&builder->doubtful, next);
		break;
	case FLOW_INDIRECT_JUMP:
		if (node->instruction.memory.base == REG_IP) {
			follow_slot(builder, index);
			break;
		}
		part->has_indirect_jumps = true;
		follow_indirect_jump(builder, index);
		break;
	case FLOW_RETURN:
		node->departure = DEPARTURE_RETURN;
		break;
	case FLOW_STOP:
		break;
	}
}

static void arrive(struct builder *builder, struct arrival arrival)
{
	struct flow_graph *graph = builder->graph;
	const u32 *known = table_find(&graph->node_at, &arrival.address);

	if (!known && graph->nodes.count >= builder->limits.max_nodes) {
		graph->is_incomplete = true;
		return;
	}

	u32 index = known ? *known : add_node(builder, &arrival);

	if (arrival.from != NO_NODE)
		add_edge(graph, &arrival, index);
	if (!known)
		follow(builder, index);
}

static void explore(struct builder *builder, u64 root)
{
	arrive(builder, (struct arrival){ NO_NODE, root });
	while (builder->certain.count || builder->next_doubtful < builder->doubtful.count) {
		if (builder->certain.count)
			arrive(builder, builder->certain.items[--builder->certain.count]);
		else
			arrive(builder, builder->doubtful.items[builder->next_doubtful++]);
	}
}

/* The first instruction from `address` on that is neither in the graph nor padding; else `end`. */
static u64 next_orphan(const struct flow_graph *graph, u64 address, u64 end)
{
	struct instruction skipped;

	while (address < end) {
		const u32 *known = table_find(&graph->node_at, &address);

		if (known && flow_node(graph, *known)->instruction.length)
			address = instruction_end(&flow_node(graph, *known)->instruction);
		else if (instruction_decode(graph->binary, address, &skipped) && skipped.padding)
			address = instruction_end(&skipped);
		else
			return address;
	}
	return end;
}

/* Landing pads and the targets of blind jumps are found as what is left over. */
static void explore_orphans(struct builder *builder, u32 part_index)
{
	struct flow_graph *graph = builder->graph;
	const struct flow_part part = graph->parts.items[part_index];

	if (!part.has_calls && !part.has_indirect_jumps)
		return;

	u64 address = next_orphan(graph, part.start, part.end);

	for (; address < part.end; address = next_orphan(graph, address, part.end)) {
		graph->parts.items[part_index].has_orphans = true;
		if (!listing_begins(flow_listing(graph, part_index), address) ||
		    flow_graph_has(graph, address) ||
		    graph->nodes.count >= builder->limits.max_nodes) {
			graph->is_incomplete |= part.has_indirect_jumps;
			return;
		}
		explore(builder, address);
	}
}

static bool follows_epilogue(const struct flow_graph *graph, u32 index)
{
	for (int steps = 0; steps < MAX_EPILOGUE_GAP; steps++) {
		index = flow_node(graph, index)->parent;
		if (index == NO_NODE)
			break;

		const struct instruction *before = &flow_node(graph, index)->instruction;

		if (before->flow != FLOW_NEXT)
			break;
		/* A pop into a scratch register only drops the arguments of a call. */
		if (instruction_writes(before, REG_SP))
			return before->writes & REGS_CALLEE_SAVED;
	}
	return false;
}

/* An indirect jump with no table is either a tail call, or a computed goto. */
static void classify_jump(struct flow_graph *graph, u32 index)
{
	struct flow_node *node = flow_node(graph, index);
	const struct flow_part *part = flow_part_of(graph, index);
	/* Without calls there are no landing pads, so only a jump can lead to orphans. */
	bool has_labels = part->has_orphans && !part->has_calls;
	/* A loop that probes a large frame is followed once, so its epilogue seems to overshoot. */
	bool overshoots = node->height < 0 && node->height != HEIGHT_UNKNOWN;

	if (follows_epilogue(graph, index) || overshoots || (node->height == 0 && !has_labels)) {
		node->departure = DEPARTURE_TAIL_CALL;
		return;
	}
	if (graph->blind_jump == NO_NODE)
		graph->blind_jump = index;
	graph->is_incomplete |= !part->end;
}

void flow_graph_build(struct flow_graph *graph, struct binary *binary, u64 entry,
		      struct flow_limits limits)
{
	struct builder builder = { graph, limits, .part_at = TABLE(u64, u32) };

	*graph = (struct flow_graph){ binary, .node_at = TABLE(u64, u32), .blind_jump = NO_NODE };
	vec_extend(&graph->edges, 1);
	explore(&builder, entry);
	builder.finding_orphans = true;
	for (u32 i = 0; i < graph->parts.count && graph->nodes.count < limits.max_nodes; i++)
		explore_orphans(&builder, i);
	graph->is_incomplete |= graph->nodes.count >= limits.max_nodes;
	vec_each(index, &builder.unresolved_jumps)
		classify_jump(graph, *index);

	table_free(&builder.part_at);
	vec_free(&builder.certain);
	vec_free(&builder.doubtful);
	vec_free(&builder.unresolved_jumps);
}

void flow_graph_free(struct flow_graph *graph)
{
	vec_each(part, &graph->parts)
		listing_free(&part->listing);
	vec_free(&graph->nodes);
	vec_free(&graph->edges);
	vec_free(&graph->parts);
	vec_free(&graph->postorder);
	table_free(&graph->node_at);
}

const struct listing *flow_listing(const struct flow_graph *graph, u32 part)
{
	struct flow_part *listed = &graph->parts.items[part];

	if (listed->end && !listed->listing.end)
		listing_read(&listed->listing, graph->binary, listed->start);
	return &listed->listing;
}

const struct flow_node *flow_node_over(const struct flow_graph *graph, u64 address)
{
	for (u64 start = address - 1; address - start < MAX_INSTRUCTION_BYTES; start--) {
		const u32 *index = table_find(&graph->node_at, &start);

		if (index && instruction_end(&flow_node(graph, *index)->instruction) > address)
			return flow_node(graph, *index);
	}
	return nullptr;
}

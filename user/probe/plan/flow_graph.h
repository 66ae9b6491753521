/*
 * Every instruction that one call of a function can run without a further call: its own, its
 * cold parts', and those of the functions that it tail-calls directly.
 *
 * It may hold paths that never run, such as the one after a call that does not return. It lacks
 * none, except those from the unwinder to landing pads, and those from a blind jump.
 */
#pragma once

#include "probe/plan/listing.h"
#include "probe/plan/x86_instruction.h"
#include "util/table.h"
#include "util/vec.h"

constexpr u32 NO_NODE = UINT32_MAX;
constexpr int ENTRY_NODE = 0;
constexpr int HEIGHT_UNKNOWN = INT32_MIN;

enum departure {
	DEPARTURE_NONE,
	DEPARTURE_RETURN,
	DEPARTURE_TAIL_CALL, /* One that cannot be followed: indirect, or to a PLT stub. */
};

struct flow_node {
	struct instruction instruction;
	u32 parent;    /* The node from which it was first reached. */
	u32 first_out; /* Lists of edges, which end at 0. */
	u32 first_in;
	u32 part;
	/* The bytes from sp, and from bp, up to the return address. */
	s32 height;
	s32 bp_height;
	enum departure departure;
	bool is_stub;	/* It stands for all of a PLT stub or callee, which others share. */
	bool is_orphan; /* No known path leads here from the entry. */

	/* Set by flow_estimate(). */
	bool in_loop;
	bool can_depart;
	double runs; /* In one call that returns. */
};

struct flow_edge {
	u32 from;
	u32 to;
	u32 next_out;
	u32 next_in;
	bool is_jump; /* It does not just go on to the next instruction. */
	double share; /* Of the runs of `from`. Set by flow_estimate(). */
};

/* The extent of one function or cold part. It is empty for code that has neither FDE nor size. */
struct flow_part {
	u64 start;
	u64 end;
	struct listing listing; /* Read on first use, by flow_listing(). */
	bool is_tail_called;
	bool has_calls;
	bool has_orphans;
	bool has_indirect_jumps;
};

struct flow_graph {
	struct binary *binary;
	VEC(struct flow_node) nodes;
	VEC(struct flow_edge) edges;
	VEC(struct flow_part) parts;
	struct table node_at;
	/* Each node after its successors, loops aside. Set by flow_estimate(). */
	VEC(u32) postorder;

	/* A jump inside the function whose targets are unknown, or NO_NODE. */
	u32 blind_jump;
	/* A way out may be missing: some code could not be decoded, or there is too much of it. */
	bool is_incomplete;
	/* sp takes a value from which the return address cannot be found again. */
	bool loses_stack;
};

struct flow_limits {
	size_t max_nodes;
	bool stops_at_tail_calls;
	/* Take a jump through the GOT to the file's own function as one that nothing replaces. */
	bool assumes_own_functions;
};

void flow_graph_build(struct flow_graph *graph, struct binary *binary, u64 entry,
		      struct flow_limits limits);
void flow_graph_free(struct flow_graph *graph);

const struct listing *flow_listing(const struct flow_graph *graph, u32 part);

/* The node that begins before this address and covers it, or nullptr. */
const struct flow_node *flow_node_over(const struct flow_graph *graph, u64 address);

static inline bool flow_graph_has(const struct flow_graph *graph, u64 address)
{
	return table_find(&graph->node_at, &address);
}

static inline struct flow_node *flow_node(const struct flow_graph *graph, u32 index)
{
	return &graph->nodes.items[index];
}

static inline u64 flow_entry(const struct flow_graph *graph)
{
	return flow_node(graph, ENTRY_NODE)->instruction.address;
}

static inline const struct flow_part *flow_part_of(const struct flow_graph *graph, u32 index)
{
	return &graph->parts.items[flow_node(graph, index)->part];
}

/* For an edge to the entry: whether it begins another call, rather than another round of a loop. */
static inline bool flow_reenters(const struct flow_graph *graph, const struct flow_edge *edge)
{
	return flow_node(graph, edge->from)->is_stub ||
	       flow_part_of(graph, edge->from)->is_tail_called;
}

#define flow_each_edge(edge, graph, first, next)                                                  \
	for (struct flow_edge *edge = &(graph)->edges.items[first]; edge != (graph)->edges.items; \
	     edge = &(graph)->edges.items[edge->next])
#define flow_each_out(edge, graph, index) \
	flow_each_edge(edge, graph, flow_node(graph, index)->first_out, next_out)
#define flow_each_in(edge, graph, index) \
	flow_each_edge(edge, graph, flow_node(graph, index)->first_in, next_in)

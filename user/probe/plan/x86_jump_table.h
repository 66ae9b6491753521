/* Where the indirect jump of a `switch` can lead. */
#pragma once

#include "probe/plan/flow_graph.h"

struct jump_targets {
	u64 *items;
	size_t count;
	size_t capacity;
};

/*
 * Adds nothing unless the node jumps through a table. A wrong guess at its size would hide paths,
 * so it is read for as long as its entries are instructions of the function.
 */
void jump_table_read(const struct flow_graph *graph, u32 jump, struct jump_targets *targets);

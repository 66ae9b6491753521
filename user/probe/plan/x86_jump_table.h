/* Where the indirect jump of a `switch` can lead. */
#pragma once

#include "probe/plan/flow_graph.h"

struct jump_targets {
	u64 *items;
	size_t count;
	size_t capacity;
};

/*
 * Adds nothing unless the node jumps through a table. The table's size is not looked for, since
 * a wrong one would hide paths: it is read for as long as its entries are instructions.
 */
void jump_table_read(const struct flow_graph *graph, u32 jump, struct jump_targets *targets);

/* Finds ways into a function's code that its graph does not show. */
#pragma once

#include "probe/plan/flow_graph.h"

/*
 * Whether code within `reach` bytes of the entry may jump into [first, last], or call an address
 * there other than the entry.
 */
bool foreign_jump_leads_into(const struct flow_graph *graph, u64 first, u64 last, u64 reach);

/* Whether all that can lead to the entry is the file's direct calls of it, and its own loops. */
bool is_only_called_directly(const struct flow_graph *graph);

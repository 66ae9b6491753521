/* What is special about functions that Go compiled. */
#pragma once

#include "probe/plan/flow_graph.h"

/*
 * The address of the last instruction that must run before a span begins, or 0. It is the final
 * branch of the check that grows the stack and starts over, or else the load of the goroutine.
 */
u64 go_prologue_last(const struct flow_graph *graph, bool needs_goroutine);

#pragma once

#include "probe/plan/flow_graph.h"

/*
 * Finds calls that never return by the padding after them, and cuts the path past each. It would
 * join whatever comes next, and often close a loop that is not there. The padding stays in the
 * graph as an orphan, so a wrong guess misses no exit.
 */
void dead_paths_cut(struct flow_graph *graph);

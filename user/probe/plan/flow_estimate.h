/* Finds the loops of a flow graph, and guesses how often each instruction runs. */
#pragma once

#include "probe/plan/flow_graph.h"

void flow_estimate(struct flow_graph *graph);

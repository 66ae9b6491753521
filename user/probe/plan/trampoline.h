/* Decides where replacing a return address can do no harm and lose no return. */
#pragma once

#include "probe/function_plan.h"
#include "probe/plan/flow_graph.h"

/* Whether the function itself uses its return address. If so, the two below do not apply. */
bool trampoline_would_disturb(const struct flow_graph *graph);

/* From the function's entry until it returns. */
bool trampoline_fits_function(const struct flow_graph *graph, const struct plan_rules *rules);
/* From a tail call that cannot be followed until that returns. */
bool trampoline_fits_tail_call(const struct flow_graph *graph, const struct plan_rules *rules,
			       u32 node);

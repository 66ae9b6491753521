/* Sites in a function's callers, for where its own code has no cheap or no complete ones. */
#pragma once

#include "probe/plan/call_sites.h"

/*
 * For a function that leaves by a jump which cannot be followed. Adds sites around the calls to
 * a plan, and tells its HANDOVER_AT_JUMP sites of them.
 */
void callers_place_handovers(const struct call_sites *calls, const struct placement *placement,
			     struct function_plan *plan);

/* Finds the calls, if they are the only way into the function and sites around them will do. */
bool callers_can_time(const struct placement *placement, struct call_sites *calls);
/* False if a call cannot be entered from there. */
bool callers_place_entries(const struct call_sites *calls, const struct placement *placement,
			   struct function_plan *plan);
void callers_place_exits(const struct call_sites *calls, const struct placement *placement,
			 struct function_plan *plan);

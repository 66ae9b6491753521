/* Ends spans in the callers of a function that leaves by a jump which cannot be followed. */
#pragma once

#include "probe/plan/placement.h"

struct caller {
	struct instruction call;
	struct instruction after;
};

struct callers {
	struct caller items[SITE_RETURNS];
	size_t count;
};

/* The direct calls of the function that can be probed on both sides. */
void callers_find(struct callers *callers, const struct placement *placement);
/* Adds their sites to a plan, and tells its HANDOVER_AT_JUMP sites of them. */
void callers_place(const struct callers *callers, const struct placement *placement,
		   struct function_plan *plan);

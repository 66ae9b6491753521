/*
 * The places where a span may end. A function's tail is
 * the code from which every path returns after a few quick instructions. Each path through the
 * tail needs one site, which may also be the branch that leads into it.
 */
#pragma once

#include "probe/plan/placement.h"

struct tail;

struct tail *tail_find(const struct placement *placement);
void tail_free(struct tail **tail);

/*
 * Adds the cheapest sites, given that the entry's node, unless it is NO_NODE, is probed anyway.
 * False if some path has no instruction that takes a probe.
 */
bool tail_place_exits(struct tail *tail, u32 entry, struct function_plan *plan);

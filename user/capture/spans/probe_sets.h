/* The probes for all phases in one file, planned once and shared by the processes that map it. */
#pragma once

#include "capture/source.h"
#include "capture/spans/site_chains.h"
#include "probe/resolve/resolve.h"

/* Which of a file's phases a set is for. */
struct phase_subset {
	u32 list;    /* From probe_sets_add_list(), or 0 for the empty list. */
	u32 in_list; /* Those in it, or else all others. */
};

struct probe_sets;

/* `costs_ns` is what a hit of each enum probe_kind costs. */
struct probe_sets *probe_sets_new(struct capture *capture, const struct phase_specs *specs,
				  const u32 *costs_ns);
void probe_sets_free(struct probe_sets *sets); /* Accepts nullptr. */

/* False where it is already known that no phase is in the file. */
bool probe_sets_may_match(struct probe_sets *sets, struct object *object);

/*
 * nullptr if there is nothing to probe. Equal requests get the same set, until one of its addresses
 * is refused. Each is given back with probe_sets_release().
 */
struct probe_set *probe_sets_get(struct probe_sets *sets, struct object *object,
				 struct plan_rules rules, struct phase_subset subset);
void probe_sets_release(struct probe_sets *sets, struct probe_set *set); /* Accepts nullptr. */

/* Later sets avoid this instruction. */
void probe_sets_refuse(struct probe_sets *sets, struct object *object, u64 address);
void probe_sets_forget(struct probe_sets *sets, struct object *object);

/* Numbers a sorted list of phases. */
u32 probe_sets_add_list(struct probe_sets *sets, const u32 *phases, size_t count);

/* Whether a beginning and an end have been found for the index-th phase spec. */
bool probe_sets_found(const struct probe_sets *sets, size_t index);
